use std::io::{ErrorKind, IsTerminal, Write};

use anyhow::Context;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// Writes to standard output. A broken pipe, as from `head`, is not an error.
pub fn print(text: &str) -> anyhow::Result<()> {
    print_if_read(text).map(drop)
}

/// The same, and says whether anybody still reads.
pub fn print_if_read(text: &str) -> anyhow::Result<bool> {
    match std::io::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        result => result
            .map(|()| true)
            .context("cannot write to standard output"),
    }
}

/// Text without control characters, so that input cannot inject terminal escapes.
pub fn plain(text: &str) -> String {
    ack_batch_api::conditions::shorten(text, usize::MAX)
}

/// Whether standard output is a terminal, unless NO_COLOR or CLICOLOR_FORCE decides.
pub fn takes_colour() -> bool {
    anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never
}

/// Writes a line to standard error, where a failure has nowhere to be reported.
pub fn report(line: &str) {
    drop(writeln!(std::io::stderr(), "{}", plain(line)));
}

pub fn report_errors(errors: ack_batch_plan::Errors) {
    for line in errors.into_lines() {
        report(&format!("error: {line}"));
    }
}

/// A line on a terminal's standard error, which is wiped when this is dropped.
pub struct Progress {
    on_terminal: bool,
}

impl Progress {
    pub fn start() -> Self {
        Self {
            on_terminal: std::io::stderr().is_terminal(),
        }
    }

    pub fn show(&self, line: &str) {
        if self.on_terminal {
            drop(write!(std::io::stderr(), "\r\x1b[K{line}"));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.show("");
    }
}
