//! AdoptionSet: a standing request to adopt whatever matches.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::StringMap;
use crate::conditions::Condition;
use crate::shapes::shapes;

pub const KIND: &str = "AdoptionSet";
pub const PLURAL: &str = "adoptionsets";
/// On each object that a set made, with the set's name.
pub const LABEL: &str = "batch.services.k8s.aws/adoption-set";

pub const DEFAULT_INTERVAL_SECONDS: i32 = 60;
pub const DEFAULT_MAX_OBJECTS: i32 = 10_000;

shapes! {
    /// What to look for in AWS, and what to make of it.
    #[schemars(extend("required" = ["kinds"]))]
    AdoptionSetSpec {
        /// The kinds to adopt.
        #[schemars(length(min = 1))]
        kinds: Vec<String>,
        /// Conditions that must all hold; without any, everything of those kinds matches.
        r#match: Match,
        /// Metadata for the objects.
        template: Template,
        /// The seconds from one scan to the next; 60 if unset.
        #[schemars(range(min = 1))]
        interval_seconds: i32,
        /// How long the object of a finished job is kept, but at least two intervals; for ever if unset.
        #[schemars(range(min = 0))]
        ttl_seconds_after_finished: i32,
        /// The most objects that the set may have at once; 10000 if unset.
        #[schemars(range(min = 0))]
        max_objects: i32,
        /// Only count what would be adopted, and create and remove nothing.
        dry_run: bool,
    }

    Match {
        /// A pattern for the name in AWS, with * for any text and ? for one character.
        name: String,
        /// Tags that must all be there; the value * stands for any.
        tags: StringMap,
        /// For jobs: their queues, by name or ARN; every queue if unset.
        job_queues: Vec<String>,
        /// For jobs: their statuses; the unfinished ones if unset.
        job_statuses: Vec<String>,
    }

    Template {
        /// The objects' labels.
        labels: StringMap,
        /// The keys of the tags that become labels too, when an object is made.
        labels_from_tags: Vec<String>,
        /// The objects' annotations; unless these say otherwise, objects are read-only and retained.
        annotations: StringMap,
    }
}

/// What the last scan found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct AdoptionSetStatus {
    /// The generation of the set that this status is about.
    pub observed_generation: i64,
    /// The set's health, and what to do about it.
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    /// The resources that match: the sum of adopted, pending, skipped and failed.
    pub matched: i64,
    /// The matches that have an object of this set.
    pub adopted: i64,
    /// The matches that dryRun, maxObjects or a refusal by Kubernetes keeps from being adopted.
    pub pending: i64,
    /// The matches that have another object in this namespace, or another owner.
    pub skipped: i64,
    /// The matches whose object could not be made.
    pub failed: i64,
    /// The set's objects, also those whose resource no longer matches.
    pub objects: i64,
    /// Why the first few matches failed or were skipped.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<Cause>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cause {
    /// The kind of the resource.
    pub kind: String,
    /// Its name, or for a job its ID.
    pub resource: String,
    /// The cause, as one fixed word.
    pub reason: String,
    /// The cause in full.
    pub message: String,
}
