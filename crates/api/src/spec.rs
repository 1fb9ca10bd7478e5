//! Checks a spec against its kind's schema.

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::conditions::{Note, Reason};
use crate::{Kind, foreign_fields};

/// The most bytes that a spec may have as JSON. The largest that AWS takes is a scheduling policy
/// with 500 long share identifiers, of about 150 KiB.
pub const LARGEST_SPEC: usize = 256 << 10;

/// Refuses a spec by its size as JSON, so that it need not be parsed.
pub fn check_size(bytes: usize) -> Result<(), Note> {
    if bytes <= LARGEST_SPEC {
        return Ok(());
    }
    Err(Reason::InvalidSpec.because(format!(
        "The spec is {} KiB as JSON, which is over the limit of {} KiB and more than AWS takes. Make it smaller.",
        bytes.div_ceil(1024),
        LARGEST_SPEC >> 10
    )))
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{path}: {problem}")]
pub struct InvalidSpec {
    pub path: String,
    pub problem: String,
}

impl Kind {
    /// Checks a spec against the kind's types, and returns it without nulls.
    pub fn check_spec(self, spec: &Value) -> Result<Value, InvalidSpec> {
        if spec.is_null() {
            return Ok(Value::Object(Map::new()));
        }
        match self.spec_problems(spec).into_iter().next() {
            Some(first) => Err(first),
            None => (self.definition().reread)(spec),
        }
    }

    /// Every field of a spec that is unknown, or of the wrong type.
    pub fn spec_problems(self, spec: &Value) -> Vec<InvalidSpec> {
        let mut check = Check {
            kind: self,
            problems: Vec::new(),
        };
        if !spec.is_null() {
            check.value("spec", "spec", spec, self.spec_schema());
        }
        check.problems
    }
}

/// Passes a spec through its Rust type, which keeps only the fields that the type has.
pub(crate) fn reread<T: Serialize + DeserializeOwned>(spec: &Value) -> Result<Value, InvalidSpec> {
    let typed: T = serde_path_to_error::deserialize(spec).map_err(|error| InvalidSpec {
        path: format!("spec.{}", error.path())
            .trim_end_matches('.')
            .to_owned(),
        problem: error.inner().to_string(),
    })?;
    Ok(serde_json::to_value(typed).unwrap_or_default())
}

struct Check {
    kind: Kind,
    problems: Vec<InvalidSpec>,
}

impl Check {
    fn value(&mut self, path: &str, field: &str, value: &Value, schema: &Value) {
        let typed = match (schema["type"].as_str().unwrap_or_default(), value) {
            ("object", Value::Object(members)) => {
                return self.members(path, field, members, schema);
            }
            ("array", Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    self.value(&format!("{path}[{index}]"), field, item, &schema["items"]);
                }
                return;
            }
            ("object", _) => {
                std::collections::BTreeMap::<String, Value>::deserialize(value).map(drop)
            }
            ("array", _) => Vec::<IgnoredAny>::deserialize(value).map(drop),
            ("integer", _) if schema["format"] == "int32" => i32::deserialize(value).map(drop),
            ("integer", _) => i64::deserialize(value).map(drop),
            ("number", _) => f64::deserialize(value).map(drop),
            ("boolean", _) => bool::deserialize(value).map(drop),
            _ => String::deserialize(value).map(drop),
        };
        if let Err(error) = typed {
            let (path, problem) = (path.to_owned(), error.to_string());
            self.problems.push(InvalidSpec { path, problem });
        }
    }

    fn members(&mut self, path: &str, holder: &str, members: &Map<String, Value>, schema: &Value) {
        for (field, member) in members {
            let path = format!("{path}.{field}");
            match (
                schema.get("additionalProperties"),
                schema["properties"].get(field),
            ) {
                (None, _) if member.is_null() => {}
                (Some(inner), _) | (_, Some(inner)) => self.value(&path, field, member, inner),
                (None, None) => {
                    let problem = self.unknown(holder, field, schema);
                    self.problems.push(InvalidSpec { path, problem });
                }
            }
        }
    }

    fn unknown(&self, holder: &str, field: &str, schema: &Value) -> String {
        let kind = self.kind;
        let mut foreign = foreign_fields::of(kind, holder, schema).into_iter();
        if let Some(foreign) = foreign.find(|it| it.name == field) {
            return foreign.problem;
        }
        if foreign_fields::is_reported(kind, field) {
            return "AWS reports this field, and a spec cannot set it; remove it".to_owned();
        }
        // CloudFormation and Terraform have the same words, in capitals or with underscores.
        let plain = |name: &str| name.to_lowercase().replace(['_', '-'], "");
        let known = schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(Map::keys);
        let near = known.filter(|it| it.len().abs_diff(field.len()) < 8);
        let distance = |it| (strsim::osa_distance(&plain(it), &plain(field)), it);
        match near.map(String::as_str).map(distance).min() {
            Some((0..=2, ours)) => format!("a {kind} has no such field; did you mean {ours}?"),
            _ => format!("this version of ack-batch knows no such field in a {kind}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_bad_spec_is_refused_with_the_path() {
        let path = |spec| Kind::JobQueue.check_spec(&spec).unwrap_err().path;
        assert_eq!(path(json!({"priority": "high"})), "spec.priority");
        assert_eq!(path(json!({"priority": 1_i64 << 40})), "spec.priority");
        assert_eq!(path(json!("text")), "spec");
        assert_eq!(
            path(json!({"computeEnvironmentOrder": [{"order": 1}, {"odrer": 2}]})),
            "spec.computeEnvironmentOrder[1].odrer"
        );
    }

    #[test]
    fn every_problem_is_listed_with_its_way_out() {
        let spec = json!({
            "containerProperties": {
                "Image": "a", "command": "ls", "execution_role_arn": "b", "jobRoleArn": "c", "vcpus": "1",
            },
            "eksProperties": {"podProperties": {"securityContext": {}}},
            "jobDefinitionName": "d",
            "revision": 3,
            "tags": {"jobRoleArn": "e", "n": 1},
            "unheardOf": 1,
        });
        let problems = Kind::JobDefinition.spec_problems(&spec);
        let expected = [
            "Image: a JobDefinition has no such field; did you mean image?",
            "command: invalid type: string \"ls\", expected a sequence",
            "execution_role_arn: a JobDefinition has no such field; did you mean executionRoleARN?",
            "jobRoleArn: this is AWS's spelling; write jobRoleARN",
            "vcpus: invalid type: string \"1\", expected i32",
            "securityContext: ack-batch cannot send this field to AWS; remove it, or register the definition with another tool",
            "jobDefinitionName: this is AWS's spelling; write name",
            "revision: AWS reports this field, and a spec cannot set it; remove it",
            "tags.n: invalid type: integer `1`, expected a string",
            "unheardOf: this version of ack-batch knows no such field in a JobDefinition",
        ];
        assert_eq!(problems.len(), expected.len(), "{problems:?}");
        for (problem, expected) in problems.iter().zip(expected) {
            assert!(problem.to_string().ends_with(expected), "{problem}");
        }
    }

    #[test]
    fn nulls_count_as_unset() {
        let spec = json!({"priority": 1, "tags": null});
        assert_eq!(Kind::JobQueue.check_spec(&spec), Ok(json!({"priority": 1})));
        assert_eq!(Kind::JobQueue.check_spec(&Value::Null), Ok(json!({})));
    }
}
