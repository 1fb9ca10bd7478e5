//! Finds the Batch resources and IAM roles that a spec names, however deep.

use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

use crate::Kind;
use crate::arn::short_name;
use crate::references::{self, external};

const PAYLOAD: &str = "serviceRequestPayload";
pub(super) const ROLE_FIELDS: [&str; 8] = [
    "ec2InstanceProfileARN",
    "executionRoleARN",
    "infrastructureRoleARN",
    "instanceRole",
    "jobRoleARN",
    "serviceRole",
    "spotIAMFleetRole",
    "taskRoleARN",
];

/// A resource or a role that a spec names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    /// Such as `spec.containerProperties.jobRoleARN`.
    pub path: String,
    /// Nothing for an IAM role or an instance profile.
    pub kind: Option<Kind>,
    pub value: String,
}

impl Mention {
    /// The value of a literal field or of its reference, if a policy has a say in that field.
    pub fn new(path: String, literal: &str, value: &str) -> Option<Self> {
        let field = references::FIELDS.iter().find(|it| it.literal == literal);
        // Waiting for a job does nothing to it.
        let kind = field.map(|it| it.target).filter(|it| !it.runs_once());
        let counts = kind.is_some() || ROLE_FIELDS.contains(&literal);
        (counts && !value.is_empty()).then(|| Self {
            path,
            kind,
            value: value.to_owned(),
        })
    }

    /// Whether the other one is this, perhaps as the ARN that AWS has made of a name.
    pub fn covers(&self, other: &Self) -> bool {
        self.kind == other.kind && [&other.value, short_name(&other.value)].contains(&&*self.value)
    }
}

/// What the literal fields of a spec name, but for those that a reference wins over.
pub fn mentions(kind: Kind, spec: &Value) -> Vec<Mention> {
    let mut found = Vec::new();
    collect("spec", spec, kind.spec_schema(), &mut found);
    found
}

/// Goes by the schema, so that users' own keys, as in tags, are never taken for fields.
fn collect(path: &str, value: &Value, schema: &Value, found: &mut Vec<Mention>) {
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        if item.is_object() {
            collect(&format!("{path}[{index}]"), item, &schema["items"], found);
        }
    }
    for (field, member) in value.as_object().into_iter().flatten() {
        let Some(schema) = schema["properties"].get(field) else {
            continue;
        };
        let path = format!("{path}.{field}");
        match member.as_str() {
            Some(payload) if field == PAYLOAD => found.extend(roles_in(&path, payload)),
            Some(_) if has_reference(value, field) => {}
            Some(text) => found.extend(Mention::new(path, field, text)),
            None => collect(&path, member, schema, found),
        }
    }
}

fn has_reference(holder: &Value, literal: &str) -> bool {
    let own = references::FIELDS
        .iter()
        .map(|it| (it.literal, it.reference));
    let external = external::FIELDS.iter().map(|it| (it.literal, it.reference));
    let mut all = own.chain(external);
    all.any(|(field, reference)| field == literal && holder.get(reference).is_some())
}

/// Reads the strings of the JSON one by one, because a parser would keep only one of two equal
/// keys, and AWS might keep the other.
fn roles_in(path: &str, payload: &str) -> Vec<Mention> {
    let role = |path, value| Mention {
        path,
        kind: None,
        value,
    };
    let unknown = || vec![role(path.to_owned(), "in text that is not JSON".to_owned())];
    if serde_json::from_str::<IgnoredAny>(payload).is_err() {
        return unknown();
    }
    let (mut found, mut rest, mut key) = (Vec::new(), payload, None);
    while let Some(start) = rest.find('"') {
        let mut strings = Deserializer::from_str(&rest[start..]).into_iter::<String>();
        let Some(Ok(text)) = strings.next() else {
            return unknown();
        };
        rest = &rest[start + strings.byte_offset()..];
        if let Some(key) = key.take() {
            found.push(role(format!("{key} in {path}"), text));
        } else if rest.trim_start().starts_with(':') && text.to_lowercase().ends_with("rolearn") {
            key = Some(text);
        }
    }
    found
}
