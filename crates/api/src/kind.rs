use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::crd::{Definition, Nature};
use crate::{GROUP, kinds, names};

macro_rules! kinds {
    ($($kind:ident in $module:ident)*) => {
        /// A kind of Batch resource. A kind comes after those that it can refer to.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Kind { $($kind,)* }

        impl Kind {
            pub const ALL: [Self; [$(stringify!($kind),)*].len()] = [$(Self::$kind,)*];

            pub(crate) fn definition(self) -> &'static Definition {
                match self { $(Self::$kind => &kinds::$module::DEFINITION,)* }
            }
        }
    };
}

kinds! {
    ComputeEnvironment in compute_environment
    ServiceEnvironment in service_environment
    SchedulingPolicy in scheduling_policy
    ConsumableResource in consumable_resource
    JobQueue in job_queue
    QuotaShare in quota_share
    JobDefinition in job_definition
    Job in job
    ServiceJob in service_job
}

impl Kind {
    pub fn name(self) -> &'static str {
        self.definition().name
    }

    pub fn plural(self) -> &'static str {
        self.definition().plural
    }

    /// Its Argo CD sync wave, which is later than that of anything it can refer to. A job may fail
    /// or run for days, so jobs are last. Exported manifests hold these numbers, so keep them stable.
    pub fn wave(self) -> u8 {
        self.definition().wave
    }

    pub fn finalizer(self) -> String {
        format!("finalizers.{GROUP}/{self}")
    }

    /// Whether resources of this kind are submitted, and known by an ID rather than by name.
    pub fn runs_once(self) -> bool {
        matches!(self.definition().nature, Nature::Submitted { .. })
    }

    /// The fields of a job's spec that AWS lets change.
    pub fn editable_once_submitted(self) -> &'static [&'static str] {
        match self.definition().nature {
            Nature::Submitted { editable } => editable,
            _ => &[],
        }
    }

    /// Whether a name is unique only within a job queue, so that the key is `<queue>/<name>`.
    pub fn is_in_queue(self) -> bool {
        self.definition().nature == Nature::InQueue
    }

    pub(crate) fn allows_name(self, name: &str) -> bool {
        match self.definition().nature {
            Nature::FreelyNamed => !name.is_empty() && !name.contains(['/', ':']),
            _ => names::is_batch_name(name),
        }
    }

    /// Whether a change makes a new revision.
    pub fn has_revisions(self) -> bool {
        self.definition().nature == Nature::Revised
    }

    /// Whether a path such as `containerProperties.environment[HOME]` is in the kind's spec.
    pub fn has_field(self, path: &str) -> bool {
        static SCHEMAS: [OnceLock<Value>; Kind::ALL.len()] = [const { OnceLock::new() }; _];
        let mut schema = SCHEMAS[self as usize].get_or_init(self.definition().spec);
        for field in crate::names::without_items(path).split('.') {
            schema = schema.get("items").unwrap_or(schema);
            if schema.get("additionalProperties").is_some() {
                return true;
            }
            schema = &schema["properties"][field];
        }
        !schema.is_null()
    }

    /// Checks a spec against the kind's types, and returns it without nulls.
    pub fn check_spec(self, spec: &Value) -> Result<Value, InvalidSpec> {
        if spec.is_null() {
            return Ok(Value::Object(serde_json::Map::new()));
        }
        let known = (self.definition().reread)(spec)?;
        match first_unknown(spec, &known) {
            None => Ok(known),
            Some(path) => Err(InvalidSpec {
                path: format!("spec{path}"),
                problem: format!("this version of ack-batch knows no such field in a {self}"),
            }),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|kind| kind.name() == name);
        found.ok_or_else(|| {
            let kinds = Self::ALL.map(Self::name).join(", ");
            format!("{name:?} is not a kind of {GROUP}; use one of {kinds}")
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{path}: {problem}")]
pub struct InvalidSpec {
    pub path: String,
    pub problem: String,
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

fn first_unknown(given: &Value, known: &Value) -> Option<String> {
    match given {
        Value::Object(members) => members.iter().find_map(|(key, member)| {
            let rest = match known.get(key) {
                Some(known) => first_unknown(member, known)?,
                None if member.is_null() => return None,
                None => String::new(),
            };
            Some(format!(".{key}{rest}"))
        }),
        Value::Array(items) => items.iter().enumerate().find_map(|(index, item)| {
            first_unknown(item, &known[index]).map(|rest| format!("[{index}]{rest}"))
        }),
        _ => None,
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
    fn paths_are_checked_against_the_schema() {
        for path in [
            "tags",
            "tags.a.b",
            "containerProperties.environment[a.b].value",
            "ecsProperties.taskProperties.containers.image",
        ] {
            assert!(Kind::JobDefinition.has_field(path), "{path}");
        }
        for path in ["tag", "containerProperties.imag", "type.x"] {
            assert!(!Kind::JobDefinition.has_field(path), "{path}");
        }
    }

    #[test]
    fn nulls_count_as_unset() {
        let spec = json!({"priority": 1, "tags": null});
        assert_eq!(Kind::JobQueue.check_spec(&spec), Ok(json!({"priority": 1})));
        assert_eq!(Kind::JobQueue.check_spec(&Value::Null), Ok(json!({})));
    }
}
