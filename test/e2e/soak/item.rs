//! One resource of the run, and a record of what its user asked for.

use std::collections::BTreeSet;
use std::time::Instant;

use serde_json::Value;

use super::recipes::Recipe;
use crate::world::{CANCEL, JOB_ID, SUBMIT_INTENT, items};

/// The kind by which the lab knows Crossplane's Job.
pub const FRONT: &str = "CrossplaneJob";

pub const EXTERNAL_NAME: &str = "crossplane.io/external-name";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Created,
    AdoptedByRequest,
    AdoptedByAnnotation,
    /// Made outside, under a name that the AdoptionSet matches.
    AdoptedBySet,
    /// A job that is submitted through Crossplane's API.
    Crossplane,
    /// Declared under a name that somebody else's resource has, with no right to it.
    Squatting,
}

pub struct Item {
    pub recipe: &'static Recipe,
    /// The object's and the resource's. No name is used twice.
    pub name: String,
    pub origin: Origin,
    pub deletion_policy: Option<&'static str>,
    /// The spec in the user's first manifest.
    pub first_spec: Value,
    /// Refused edits count too.
    pub edited: bool,
    /// What AWS must have in the field that the recipe edits, once an acceptable edit was made.
    pub expected: Option<Value>,
    /// How many acceptable edits were undone.
    pub reverts: usize,
    pub restores: Vec<Restore>,
    pub dropped: Dropped,
    pub deleted: bool,
    pub cancelled: bool,
    /// The user's steps, for the report of a failure.
    pub history: Vec<&'static str>,
}

pub struct Restore {
    pub former_uid: String,
    pub at: Instant,
}

impl Item {
    pub fn new(
        recipe: &'static Recipe,
        name: String,
        origin: Origin,
        deletion_policy: Option<&'static str>,
        first_spec: Value,
    ) -> Self {
        Self {
            recipe,
            name,
            origin,
            deletion_policy,
            first_spec,
            edited: false,
            expected: None,
            reverts: 0,
            restores: Vec::new(),
            dropped: Dropped::default(),
            deleted: false,
            cancelled: false,
            history: Vec::new(),
        }
    }

    /// The kind of the object that its user made.
    pub fn kind(&self) -> &'static str {
        match self.origin {
            Origin::Crossplane => FRONT,
            _ => self.recipe.kind,
        }
    }

    pub fn can_be_cancelled(&self) -> bool {
        self.recipe.prefix.is_empty() && self.origin != Origin::Crossplane && !self.cancelled
    }

    pub fn is_created(&self) -> bool {
        matches!(self.origin, Origin::Created | Origin::Crossplane)
    }
}

/// What replaces have taken from an object's metadata.
#[derive(Debug, Default)]
pub struct Dropped {
    pub annotations: BTreeSet<String>,
    pub finalizer: bool,
}

impl Dropped {
    pub fn is_back_on(&self, object: &Value) -> bool {
        let metadata = &object["metadata"];
        let has = |key: &str| !metadata["annotations"][key].is_null();
        // It has no intent, and nothing in AWS that needs a finalizer.
        if is_withdrawn(object) {
            return has(CANCEL);
        }
        // A job's ID supersedes its intent.
        let is_back = |key: &String| {
            has(key) || (key == SUBMIT_INTENT && (has(JOB_ID) || has(EXTERNAL_NAME)))
        };
        let lacks_finalizer = self.finalizer && items(&metadata["finalizers"]).is_empty();
        !lacks_finalizer && self.annotations.iter().all(is_back)
    }
}

/// Whether the object says that its job was cancelled before it was submitted.
pub fn is_withdrawn(object: &Value) -> bool {
    object["status"]["status"] == "FAILED" && object["status"]["jobID"].is_null()
}
