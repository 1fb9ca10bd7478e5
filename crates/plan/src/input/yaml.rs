//! Reads YAML and JSON as kubectl does, and remembers the line of every field.

use std::borrow::Cow;
use std::cell::Cell;
use std::rc::Rc;

use anyhow::anyhow;
use serde::de::IgnoredAny;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Error, MessageFormatter, Spanned, UserMessageFormatter};

use super::files::Text;
use super::node::Node;

const DEEPEST: usize = 64;
/// The limit on alias expansion in one document.
const MOST_REPEATED: usize = 200_000;

/// What the rest of the input may hold, with its aliases expanded.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    /// Keys and values.
    nodes: usize,
    bytes: usize,
}

impl Budget {
    pub const WHOLE: Self = Self {
        nodes: 2_000_000,
        bytes: 64 << 20,
    };
}

pub(super) enum Failure {
    /// Of this file alone.
    Malformed(anyhow::Error),
    /// Nothing more may be read.
    OverBudget(anyhow::Error),
}

pub(super) fn documents(text: &Text, budget: &mut Budget) -> Result<Vec<Node>, Failure> {
    let (mut all, mut lines_before) = (Vec::new(), 0);
    for part in parts(&text.content) {
        let left = Rc::new(Cell::new(*budget));
        let parsed = serde_saphyr::from_multiple_with_options(&part, options(left.clone()));
        *budget = left.get();
        let parsed: Vec<Spanned<Node>> =
            parsed.map_err(|error| explain(&text.file, lines_before, &error))?;
        for mut document in parsed.into_iter().map(Node::placed) {
            document.shift(lines_before);
            all.push(document);
        }
        lines_before += part.matches('\n').count() as u64;
    }
    Ok(all)
}

/// JSON objects one after another, as `jq` prints them, are not valid YAML, so they are split first.
fn parts(text: &str) -> Vec<Cow<'_, str>> {
    if !text.trim_start().starts_with('{') {
        return vec![text.into()];
    }
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let (mut parts, mut start) = (Vec::new(), 0);
    while let Some(value) = values.next() {
        if value.is_err() {
            return vec![text.into()];
        }
        parts.push(escaped(&text[start..values.byte_offset()]).into());
        start = values.byte_offset();
    }
    parts
}

/// Escapes the characters that JSON allows in a string, and YAML does not.
fn escaped(json: &str) -> String {
    let mut yaml = String::with_capacity(json.len());
    for character in json.chars() {
        if matches!(character, '\u{7f}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}') {
            yaml.extend(format!("\\u{:04x}", u32::from(character)).chars());
        } else {
            yaml.push(character);
        }
    }
    yaml
}

/// What the parser reads is taken from `left`.
fn options(left: Rc<Cell<Budget>>) -> serde_saphyr::Options {
    let Budget { nodes, bytes } = left.get();
    let options = serde_saphyr::options! {
        with_snippet: false,
        legacy_octal_numbers: true,
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MOST_REPEATED },
        budget: serde_saphyr::budget! {
            max_depth: DEEPEST,
            flow_nesting_limit: DEEPEST,
            max_nodes: nodes,
            max_total_scalar_bytes: bytes,
            max_events: usize::MAX,
            max_documents: nodes,
            max_merge_keys: nodes,
            // Many aliases of one anchor, such as shared tags, are normal and not a YAML bomb.
            enforce_alias_anchor_ratio: false,
        },
    };
    options.with_budget_report(move |used| {
        left.set(Budget {
            nodes: nodes.saturating_sub(used.nodes),
            bytes: bytes.saturating_sub(used.total_scalar_bytes),
        });
    })
}

fn explain(file: &str, lines_before: u64, error: &Error) -> Failure {
    let line = lines_before + error.location().map_or(1, |at| at.line());
    let located = |problem: &str| anyhow!("{file}:{line}: {problem}");
    let too_deep = format!("the input is nested deeper than the limit of {DEEPEST}");
    let mut cause = error;
    while let Error::AliasError { error, .. } = cause {
        cause = error;
    }
    Failure::Malformed(match cause {
        Error::Budget {
            breach: BudgetBreach::Depth { .. },
            ..
        } => located(&too_deep),
        Error::Budget { .. } | Error::AliasReplayLimitExceeded { .. } => {
            let problem =
                "with its aliases expanded, the input is past the limit on size; plan it in parts";
            return Failure::OverBudget(located(problem));
        }
        _ => match UserMessageFormatter.format_message(cause) {
            // The scanner's own depth limit is hit first, and has no error variant to match.
            words if words.contains("recursion limit") => located(&too_deep),
            words => located(&words),
        },
    })
}
