//! References from one object to another, such as `jobQueueRef`.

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

    /// The top-level field of the spec under which the resolved value belongs.
    pub fn top_level_field(&self) -> &str {
        self.holder.split('/').nth(1).unwrap_or(self.field.literal)
    }
}

/// Every reference in a spec.
pub fn links(spec: &Value) -> Vec<Link> {
    let mut found = Vec::new();
    collect(spec, "", &mut found);
    found
}

fn collect(value: &Value, holder: &str, found: &mut Vec<Link>) {
    match value {
        Value::Object(members) => {
            // Users' own keys, as in tags, hold only strings, so they are never visited.
            let nested = members
                .iter()
                .filter(|(_, v)| v.is_object() || v.is_array());
            for (key, member) in nested {
                let field = FIELDS.iter().find(|field| field.reference == key);
                match field.map(|field| (field, Reference::deserialize(member))) {
                    Some((field, Ok(reference))) => found.push(Link {
                        field,
                        to: reference.from,
                        holder: holder.to_owned(),
                    }),
                    _ => collect(member, &format!("{holder}/{key}"), found),
                }
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                collect(item, &format!("{holder}/{index}"), found);
            }
        }
        _ => {}
    }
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
