//! What AWS is sure to refuse, for `plan`. The controller leaves that to AWS, whose rules may change.

mod combinations;
mod definition;
mod fargate;
mod fields;
mod members;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use ack_batch_api::Kind;
use serde_json::Value;

pub use self::combinations::mismatches;
use crate::diff::{Path, nearest_known, respelled, rules};
use crate::tags;

/// Why AWS would refuse a resource with this spec, each as a path and a clause. What is wrong with
/// the `existing` spec too does not count, since AWS has accepted that.
pub fn refusals(kind: Kind, spec: &Value, existing: Option<&Value>) -> Vec<String> {
    new_in(spec, existing, |spec| {
        let mut problems = Problems::default();
        for (path, structure) in structures(spec) {
            members::check(kind, &path, structure, &mut problems);
        }
        combinations::check(kind, spec, existing.is_none(), &mut problems);
        problems.0
    })
}

/// Why AWS would refuse a spec's tags.
pub fn tag_refusals(spec: &Value) -> Vec<String> {
    let (all, path) = (tags::in_spec(spec), Path::default().field("tags"));
    let mut problems = Problems::default();
    if all.len() >= tags::MOST {
        let clause = format!(
            "leaves no room for the owner tag among AWS's {}",
            tags::MOST
        );
        problems.add(&path, &clause);
    }
    for (key, value) in all {
        if key.starts_with("aws:") {
            problems.add(&path.field(&key), "has a prefix that is AWS's own");
        } else if !(1..=128).contains(&key.chars().count()) || value.chars().count() > 256 {
            let clause = "must have 1 to 128 characters in its key, and at most 256 in its value";
            problems.add(&path.field(&key), clause);
        }
    }
    problems.0
}

/// A sentence for each enumerated value that is probably a typo, though AWS may have added it.
pub fn unknown_values(kind: Kind, spec: &Value, existing: Option<&Value>) -> Vec<String> {
    new_in(spec, existing, |spec| {
        let mut notes = Vec::new();
        for (holder, structure) in structures(spec) {
            for (field, member) in structure.as_object().into_iter().flatten() {
                let values = items(member).iter().chain([member]);
                for value in values.filter_map(Value::as_str) {
                    let near = nearest_known(kind, holder.last_field(), field, value);
                    notes.extend(near.map(|near| {
                        let path = holder.field(field);
                        format!("{path} is {value:?}, which the AWS SDK does not know. Did you mean {near}?")
                    }));
                }
            }
        }
        notes
    })
}

fn new_in(
    spec: &Value,
    existing: Option<&Value>,
    find: impl Fn(&Value) -> Vec<String>,
) -> Vec<String> {
    let old = existing.map(|existing| find(&respelled(existing)));
    let old: HashSet<_> = old.into_iter().flatten().collect();
    let mut found = find(&respelled(spec));
    found.retain(|it| !old.contains(it));
    found
}

#[derive(Default)]
struct Problems(Vec<String>);

impl Problems {
    fn add(&mut self, path: &Path, clause: &str) {
        self.0.push(format!("{path} {clause}"));
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A spec and every structure in it, but for the maps whose keys are the user's.
fn structures(spec: &Value) -> Vec<(Path, &Value)> {
    let (mut all, mut next) = (vec![(Path::default(), spec)], 0);
    while let Some((path, structure)) = all.get(next).cloned() {
        next += 1;
        for (field, member) in structure.as_object().into_iter().flatten() {
            if member.is_object() && !rules::is_free_map(field) {
                all.push((path.field(field), member));
            }
            let inner = items(member)
                .iter()
                .enumerate()
                .filter(|(_, it)| it.is_object());
            all.extend(inner.map(|(index, item)| (path.field(field).item_of(item, index), item)));
        }
    }
    all
}
