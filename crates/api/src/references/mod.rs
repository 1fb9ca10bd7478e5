//! References from one object to another, such as `jobQueueRef`.

pub mod external;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Kind;
use crate::arn::short_name;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reference {
    /// The object that is meant.
    pub from: Referent,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Referent {
    /// Its name.
    pub name: String,
    /// Its namespace, if not this object's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
}

/// A field that holds a reference, and the field beside it that the reference stands for.
#[derive(Debug, PartialEq, Eq)]
pub struct Field {
    pub reference: &'static str,
    pub literal: &'static str,
    pub target: Kind,
}

const fn field(reference: &'static str, literal: &'static str, target: Kind) -> Field {
    Field {
        reference,
        literal,
        target,
    }
}

pub const FIELDS: &[Field] = &[
    field(
        "computeEnvironmentRef",
        "computeEnvironment",
        Kind::ComputeEnvironment,
    ),
    field(
        "schedulingPolicyRef",
        "schedulingPolicyARN",
        Kind::SchedulingPolicy,
    ),
    field("jobQueueRef", "jobQueue", Kind::JobQueue),
    field("jobDefinitionRef", "jobDefinition", Kind::JobDefinition),
    field("jobRef", "jobID", Kind::Job),
    field(
        "serviceEnvironmentRef",
        "serviceEnvironment",
        Kind::ServiceEnvironment,
    ),
    field(
        "consumableResourceRef",
        "consumableResource",
        Kind::ConsumableResource,
    ),
    field("quotaShareRef", "quotaShareName", Kind::QuotaShare),
];

/// A reference in a spec.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub field: &'static Field,
    pub to: Referent,
    /// A JSON pointer to the structure that holds the reference.
    holder: String,
}

impl Link {
    /// Puts the target's ARN or ID in the reference's place, in a copy of the spec.
    pub fn resolve(&self, spec: &mut Value, value: &str) {
        if let Some(Value::Object(holder)) = spec.pointer_mut(&self.holder) {
            // The queue is in a field of its own, so AWS takes only the name.
            let in_queue = self.field.target.is_in_queue();
            let value = if in_queue { short_name(value) } else { value };
            holder.remove(self.field.reference);
            holder.insert(self.field.literal.to_owned(), value.into());
        }
    }

    /// Where the reference is, such as `spec.dependsOn[0].jobRef`.
    pub fn path(&self) -> String {
        path_of(&self.holder, self.field.reference)
    }

    /// The top-level field of the spec under which the resolved value belongs.
    pub fn top_level_field(&self) -> &str {
        self.holder.split('/').nth(1).unwrap_or(self.field.literal)
    }
}

/// Every reference in a spec to one of our own kinds.
pub fn links(spec: &Value) -> Vec<Link> {
    let mut found = Vec::new();
    members(spec, "", &mut |holder, key, member| {
        if let Some(field) = FIELDS.iter().find(|field| field.reference == key)
            && let Ok(reference) = Reference::deserialize(member)
        {
            found.push(Link {
                field,
                to: reference.from,
                holder: holder.to_owned(),
            });
        }
    });
    found
}

/// Visits each member that is a structure or a list, with a JSON pointer to its holder and its key.
/// Users' own keys, as in tags, hold only strings, so they are never visited.
fn members(value: &Value, holder: &str, visit: &mut dyn FnMut(&str, &str, &Value)) {
    let is_nested = |value: &Value| value.is_object() || value.is_array();
    for (key, member) in value.as_object().into_iter().flatten() {
        if is_nested(member) {
            visit(holder, key, member);
            members(member, &format!("{holder}/{key}"), visit);
        }
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        if is_nested(item) {
            members(item, &format!("{holder}/{index}"), visit);
        }
    }
}

/// The path of a field, given a JSON pointer to its holder.
fn path_of(holder: &str, field: &str) -> String {
    let steps = holder.split('/').skip(1).chain([field]);
    steps.fold("spec".to_owned(), |path, step| {
        match step.parse::<usize>() {
            Ok(index) => format!("{path}[{index}]"),
            Err(_) => format!("{path}.{step}"),
        }
    })
}

/// Replaces each literal value by a reference, where `object` knows what the target is called.
pub fn refer(kind: Kind, spec: &mut Value, object: &dyn Fn(Kind, &str) -> Option<String>) {
    refer_within(kind, "", spec, object);
}

fn refer_within(
    kind: Kind,
    path: &str,
    value: &mut Value,
    object: &dyn Fn(Kind, &str) -> Option<String>,
) {
    match value {
        Value::Array(items) => {
            for item in items {
                refer_within(kind, path, item, object);
            }
        }
        Value::Object(members) => {
            for (key, member) in members.iter_mut() {
                refer_within(kind, &format!("{path}{key}."), member, object);
            }
            for field in FIELDS {
                let literal = members.get(field.literal).and_then(Value::as_str);
                // `has_field` accepts any key in a map such as tags, so `*` rules those maps out.
                if let Some(name) = literal.and_then(|literal| object(field.target, literal))
                    && kind.has_field(&format!("{path}{}", field.reference))
                    && !kind.has_field(&format!("{path}*"))
                {
                    members.remove(field.literal);
                    let reference = serde_json::json!({"from": {"name": name}});
                    members.insert(field.reference.to_owned(), reference);
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_reference_wins_over_the_literal_beside_it() {
        let mut spec = json!({
            "jobQueue": "old",
            "jobQueueRef": {"from": {"name": "q"}},
            "dependsOn": [{"jobID": "1"}, {"jobRef": {"from": {"name": "first"}}}],
            "tags": {"jobRef": "only a tag"},
        });
        for link in links(&spec) {
            link.resolve(
                &mut spec,
                &format!("{}/{}", link.field.target, link.to.name),
            );
        }
        let expected = json!({
            "jobQueue": "JobQueue/q",
            "dependsOn": [{"jobID": "1"}, {"jobID": "Job/first"}],
            "tags": {"jobRef": "only a tag"},
        });
        assert_eq!(spec, expected);
    }
}
