//! `make bench`: holds the release build against its targets, and prints a table.

// Like the lab, this reports a broken set-up by panicking with a clear message.
#![allow(clippy::expect_used, clippy::cast_precision_loss)]

mod backlog;
mod definitions;
mod estate;
mod export;
mod flow;
mod latency;
mod layouts;
mod lists;
mod report;
mod revisions;
mod rig;
mod scale;
mod submit;

use std::process::ExitCode;

use clap::builder::RangedU64ValueParser;
use clap::{Parser, ValueEnum};

use crate::report::Report;

#[derive(Parser)]
struct Arguments {
    /// What to measure [default: all but scale]
    parts: Vec<Part>,
    /// The sizes of the backlogs
    #[arg(long, value_delimiter = ',', default_value = "1000,10000")]
    jobs: Vec<usize>,
    /// The number of jobs in the part `scale`, which ends 2,000 of them
    #[arg(long, default_value = "100000", value_parser = RangedU64ValueParser::<usize>::from(2000..))]
    scale: usize,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Backlog,
    Layouts,
    Definitions,
    Revisions,
    Lists,
    Flow,
    Latency,
    Submit,
    Export,
    Estate,
    Scale,
}

#[tokio::main]
async fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let wanted = |part| arguments.parts.is_empty() || arguments.parts.contains(&part);
    let mut report = Report::start();
    if wanted(Part::Backlog) {
        backlog::measure(&mut report, &arguments.jobs).await;
    }
    if wanted(Part::Layouts) {
        layouts::measure(&mut report).await;
    }
    if wanted(Part::Definitions) {
        definitions::measure(&mut report).await;
    }
    if wanted(Part::Revisions) {
        revisions::measure(&mut report).await;
    }
    if wanted(Part::Lists) {
        lists::measure(&mut report).await;
    }
    if wanted(Part::Flow) {
        flow::measure(&mut report).await;
    }
    if wanted(Part::Latency) {
        latency::measure(&mut report).await;
    }
    if wanted(Part::Submit) {
        submit::measure(&mut report).await;
    }
    if wanted(Part::Export) {
        export::measure(&mut report).await;
    }
    if wanted(Part::Estate) {
        estate::measure(&mut report).await;
    }
    if arguments.parts.contains(&Part::Scale) {
        scale::measure(&mut report, arguments.scale).await;
    }
    report.finish()
}
