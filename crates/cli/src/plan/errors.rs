//! All that is wrong with the input, so that one run shows it.

use std::fmt::Display;

use ack_batch_api::InvalidSpec;
use ack_batch_api::conditions::shorten;

use crate::output;

/// Beyond this many, errors are only counted.
const MOST: usize = 1000;
const LONGEST: usize = 2000;

#[derive(Default)]
pub(super) struct Errors {
    shown: Vec<String>,
    more: usize,
}

impl Errors {
    pub fn is_empty(&self) -> bool {
        self.shown.is_empty()
    }

    pub fn add(&mut self, error: impl Display) {
        if self.shown.len() < MOST {
            self.add_last(error);
        } else {
            self.more += 1;
        }
    }

    /// Adds the error that ends the reading, however many came before it.
    pub fn add_last(&mut self, error: impl Display) {
        self.shown.push(shorten(&format!("{error:#}"), LONGEST));
    }

    /// Adds the problems of one object, in the order of their lines.
    pub fn add_located(
        &mut self,
        file: &str,
        mut problems: Vec<InvalidSpec>,
        line_of: impl Fn(&str) -> u64,
    ) {
        let room = MOST.saturating_sub(self.shown.len());
        self.more += problems.len().saturating_sub(room);
        problems.truncate(room);
        let mut located: Vec<_> = problems.iter().map(|it| (line_of(&it.path), it)).collect();
        located.sort_by_key(|(line, _)| *line);
        for (line, problem) in located {
            self.add(format_args!("{file}:{line}: {problem}"));
        }
    }

    pub fn report(&self) {
        for error in &self.shown {
            output::report(&format!("error: {error}"));
        }
        if self.more > 0 {
            output::report(&format!("error: and {} more", self.more));
        }
    }
}
