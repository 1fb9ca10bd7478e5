//! Reads YAML and JSON as kubectl does, and remembers the line of every field.

use std::borrow::Cow;
use std::fmt;

use anyhow::anyhow;
use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Error, MessageFormatter, Spanned, UserMessageFormatter};

use super::files::Text;

const DEEPEST: usize = 64;
/// The limit on YAML nodes in a file, with its aliases expanded.
const MOST_NODES: usize = 4_000_000;
/// The limit on alias expansion in one document.
const MOST_REPEATED: usize = 200_000;

pub(super) struct Document {
    pub value: Value,
    pub lines: Lines,
}

/// Where a value starts, and where each of its members or items does.
#[derive(Default)]
pub(super) struct Lines {
    pub line: u64,
    pub inner: Vec<(String, Lines)>,
}

impl Lines {
    /// The line of a path such as `spec.items[2].name`, or of as much of it as there is.
    pub fn of(&self, path: &str) -> u64 {
        let steps = self.inner.iter().filter_map(|(key, inner)| {
            let rest = path.strip_prefix(key.as_str())?;
            let ends = rest.is_empty() || rest.starts_with(['.', '[']);
            ends.then(|| (inner, rest.strip_prefix('.').unwrap_or(rest)))
        });
        // A key may hold a dot itself, so the longest one that fits is meant.
        let step = steps.min_by_key(|(_, rest)| rest.len());
        step.map_or(self.line, |(inner, rest)| inner.of(rest))
    }

    fn shift(&mut self, by: u64) {
        self.line += by;
        self.inner.iter_mut().for_each(|(_, inner)| inner.shift(by));
    }
}

pub(super) fn documents(text: &Text) -> anyhow::Result<Vec<Document>> {
    let (mut all, mut lines_before) = (Vec::new(), 0);
    for part in parts(&text.content) {
        let parsed: Vec<Spanned<Document>> =
            serde_saphyr::from_multiple_with_options(&part, options())
                .map_err(|error| explain(&text.file, lines_before, &error))?;
        for mut document in parsed.into_iter().map(placed) {
            document.lines.shift(lines_before);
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

fn options() -> serde_saphyr::Options {
    serde_saphyr::options! {
        with_snippet: false,
        legacy_octal_numbers: true,
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MOST_REPEATED },
        budget: serde_saphyr::budget! {
            max_depth: DEEPEST,
            flow_nesting_limit: DEEPEST,
            max_nodes: MOST_NODES,
            max_events: 2 * MOST_NODES,
            max_documents: MOST_NODES,
            max_merge_keys: MOST_NODES,
            // Many aliases of one anchor, such as shared tags, are normal and not a YAML bomb.
            enforce_alias_anchor_ratio: false,
        },
    }
}

fn explain(file: &str, lines_before: u64, error: &Error) -> anyhow::Error {
    let line = lines_before + error.location().map_or(1, |at| at.line());
    anyhow!("{file}:{line}: {}", problem(error))
}

fn problem(error: &Error) -> String {
    let too_deep = format!("the input is nested deeper than the limit of {DEEPEST}");
    match error {
        Error::AliasError { error, .. } => problem(error),
        Error::Budget {
            breach: BudgetBreach::Depth { .. },
            ..
        } => too_deep,
        Error::Budget { .. } | Error::AliasReplayLimitExceeded { .. } => {
            "with its aliases expanded, the input is past the limit on size; plan it in parts"
                .to_owned()
        }
        _ => match UserMessageFormatter.format_message(error) {
            // The scanner's own depth limit is hit first, and has no error variant to match.
            words if words.contains("recursion limit") => too_deep,
            words => words.into_owned(),
        },
    }
}

fn placed(spanned: Spanned<Document>) -> Document {
    let mut document = spanned.value;
    document.lines.line = spanned.referenced.line();
    document
}

impl<'de> Deserialize<'de> for Document {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Builder)
    }
}

struct Builder;

fn document(value: impl Into<Value>, inner: Vec<(String, Lines)>) -> Document {
    Document {
        value: value.into(),
        lines: Lines { line: 0, inner },
    }
}

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Document, E> {
            Ok(document(value, Vec::new()))
        }
    )*};
}

impl<'de> Visitor<'de> for Builder {
    type Value = Document;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_str: &str);

    /// As in kubectl, a whole float such as 1.0 is read as an integer.
    fn visit_f64<E>(self, value: f64) -> Result<Document, E> {
        let whole = value.to_string().parse::<i64>();
        Ok(document(
            whole.map_or(Value::from(value), Value::from),
            Vec::new(),
        ))
    }

    fn visit_unit<E>(self) -> Result<Document, E> {
        Ok(document(Value::Null, Vec::new()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Document, A::Error> {
        let (mut items, mut inner) = (Vec::new(), Vec::new());
        while let Some(item) = seq.next_element()?.map(placed) {
            inner.push((format!("[{}]", items.len()), item.lines));
            items.push(item.value);
        }
        Ok(document(items, inner))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Document, A::Error> {
        let (mut members, mut inner) = (Map::new(), Vec::new());
        while let Some((key, mut member)) = map.next_entry::<Spanned<String>, Document>()? {
            member.lines.line = key.referenced.line();
            inner.push((key.value.clone(), member.lines));
            members.insert(key.value, member.value);
        }
        Ok(document(members, inner))
    }
}
