use std::io::IsTerminal;

use clap::ValueEnum;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// ACK's levels. Its three highest all mean `error` here.
#[derive(Clone, Copy, ValueEnum)]
pub enum Level {
    Debug,
    Info,
    Warn,
    #[value(aliases = ["dpanic", "panic", "fatal"])]
    Error,
}

pub fn start(level: Level, for_people: bool) {
    let level = match level {
        Level::Debug => LevelFilter::DEBUG,
        Level::Info => LevelFilter::INFO,
        Level::Warn => LevelFilter::WARN,
        Level::Error => LevelFilter::ERROR,
    };
    // Library logs are off at every level: they would hold keys, requests and replies.
    let subscriber =
        tracing_subscriber::registry().with(Targets::new().with_target("ack_batch", level));
    let layer = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false);
    if for_people {
        subscriber
            .with(layer.with_ansi(std::io::stderr().is_terminal()))
            .init();
    } else {
        subscriber
            .with(layer.json().flatten_event(true).with_span_list(false))
            .init();
    }
}
