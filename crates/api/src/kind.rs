use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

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

    /// The fields of a job's spec that can change once AWS has it.
    pub fn editable_once_submitted(self) -> &'static [&'static str] {
        match self.definition().nature {
            Nature::Submitted { editable, .. } => editable,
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

    pub(crate) fn spec_schema(self) -> &'static Value {
        static SCHEMAS: [OnceLock<Value>; Kind::ALL.len()] = [const { OnceLock::new() }; _];
        SCHEMAS[self as usize].get_or_init(self.definition().spec)
    }

    /// Whether a path such as `containerProperties.environment[HOME]` is in the kind's spec.
    pub fn has_field(self, path: &str) -> bool {
        let mut schema = self.spec_schema();
        for field in crate::names::without_items(path).split('.') {
            schema = schema.get("items").unwrap_or(schema);
            if schema.get("additionalProperties").is_some() {
                return true;
            }
            schema = &schema["properties"][field];
        }
        !schema.is_null()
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

#[cfg(test)]
mod tests {
    use super::*;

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
}
