use std::collections::BTreeSet;

use ack_batch_api::names;
use serde_json::Value;

use super::{Change, Path, rules};

/// What a comparison needs beyond the spec: the fields that it once set, and those to leave alone.
#[derive(Clone, Debug, Default)]
pub struct FieldOwnership<'a> {
    owned: BTreeSet<&'a str>,
    ignored: BTreeSet<&'a str>,
}

impl<'a> FieldOwnership<'a> {
    pub fn new(owned: &'a [String], ignored: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            owned: owned.iter().map(String::as_str).collect(),
            ignored: ignored.into_iter().collect(),
        }
    }

    /// A path that names no item of a list stands for all of them.
    pub(crate) fn ignores(&self, path: &Path) -> bool {
        !self.ignored.is_empty()
            && [path.to_string(), path.fields().join(".")]
                .iter()
                .any(|spelling| self.ignored.contains(spelling.as_str()))
    }

    pub(crate) fn owned_exactly(&self, path: &Path) -> bool {
        self.owned.contains(path.to_string().as_str())
    }

    /// Whether the spec once set this field, or anything in it.
    pub(crate) fn owned(&self, path: &Path) -> bool {
        self.owned_within(&path.to_string()).next().is_some()
    }

    /// Whether the spec once set this field, anything in it, or a value that holds it.
    pub fn overlaps(&self, path: &str) -> bool {
        self.owned_within(path).next().is_some() || is_within_any(path, &self.owned)
    }

    fn owned_within<'s>(&'s self, path: &'s str) -> impl Iterator<Item = &'s str> {
        let owned: &BTreeSet<&str> = &self.owned;
        let following = owned.range(path..);
        let rests = following.map_while(move |it| Some((*it, it.strip_prefix(path)?)));
        rests
            .filter(|(_, rest)| rest.is_empty() || rest.starts_with(['.', '[']))
            .map(|(owned, _)| owned)
    }

    /// The fields of `spec`, and those whose removal is still to be done.
    pub fn next<'c>(
        &self,
        spec: &Value,
        outstanding: impl Iterator<Item = &'c Change>,
    ) -> Vec<String> {
        let mut owned = owned_fields(spec);
        for change in outstanding.filter(|change| change.to.is_none()) {
            let path = change.path.to_string();
            owned.extend(self.owned_within(&path).map(str::to_owned));
        }
        owned.sort();
        owned.dedup();
        owned
    }

    /// Whether a path from [`owned_fields`] is, or is inside, one that is left alone.
    pub fn ignores_field(&self, path: &str) -> bool {
        is_within_any(path, &self.ignored)
            || is_within_any(&names::without_items(path), &self.ignored)
    }
}

fn is_within_any(path: &str, outer: &BTreeSet<&str>) -> bool {
    let ends = path.match_indices(['.', '[']).map(|(end, _)| end);
    ends.chain([path.len()])
        .any(|end| outer.contains(&path[..end]))
}

/// The values that a spec sets, but for its name. A list whose items are closed counts as one value.
pub fn leaves(spec: &Value) -> Vec<(Path, &Value)> {
    let mut found = Vec::new();
    collect(Path::default(), spec, &mut found);
    found.retain(|(path, _)| !matches!(path.fields()[..], [] | ["name" | "tags"]));
    found
}

/// The paths of a spec's [`leaves`].
pub fn owned_fields(spec: &Value) -> Vec<String> {
    let paths = leaves(spec).into_iter().map(|(path, _)| path.to_string());
    let mut paths: Vec<_> = paths.collect();
    paths.sort();
    paths
}

/// Those of [`owned_fields`] that these changes touch.
pub fn changed_fields(spec: &Value, changes: &[Change]) -> Vec<String> {
    let paths: Vec<_> = changes.iter().map(|it| it.path.to_string()).collect();
    let (mut fields, touched) = (owned_fields(spec), FieldOwnership::new(&paths, []));
    fields.retain(|field| touched.overlaps(field));
    fields
}

fn collect<'a>(path: Path, value: &'a Value, found: &mut Vec<(Path, &'a Value)>) {
    let items = rules::items(path.last_field());
    match value {
        Value::Object(members) if !members.is_empty() => {
            for (field, member) in members {
                collect(path.field(field), member, found);
            }
        }
        Value::Array(list) if items.open && !list.is_empty() => {
            for (index, item) in list.iter().enumerate() {
                collect(path.item_of(item, index), item, found);
            }
        }
        _ => found.push((path, value)),
    }
}
