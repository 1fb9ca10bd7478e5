//! All that is wrong with the input, so that one run shows it.

use std::fmt::Display;

use ack_batch_api::InvalidSpec;
use ack_batch_api::conditions::shorten;

/// Beyond this many, errors are only counted.
const MOST: usize = 1000;
const LONGEST: usize = 2000;

#[derive(Default)]
pub struct Errors {
    shown: Vec<String>,
    more: usize,
}

impl Errors {
    pub(super) fn is_empty(&self) -> bool {
        self.shown.is_empty()
    }

    pub(super) fn add(&mut self, error: impl Display) {
        if self.shown.len() < MOST {
            self.add_last(error);
        } else {
            self.more += 1;
        }
    }

    /// Adds the error that ends the reading, however many came before it.
    pub(super) fn add_last(&mut self, error: impl Display) {
        self.shown.push(shorten(&format!("{error:#}"), LONGEST));
    }

    /// Adds the problems of one object, in the order of their lines.
    pub(super) fn add_located(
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

    pub fn into_lines(self) -> impl Iterator<Item = String> {
        let more = (self.more > 0).then(|| format!("and {} more", self.more));
        self.shown.into_iter().chain(more)
    }
}

impl From<anyhow::Error> for Errors {
    fn from(error: anyhow::Error) -> Self {
        let mut errors = Self::default();
        errors.add(error);
        errors
    }
}
