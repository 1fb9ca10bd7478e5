//! What a ComputeEnvironment's status holds of refreshes and of blue-green rollouts.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Refresh {
    /// The last value of the annotation refresh that needs nothing more.
    pub value: String,
    /// Whether it is unknown if AWS took the update for that value.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unconfirmed: bool,
    /// Whether updateToLatestImageVersion has had its effect since the spec set it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub took_latest_image: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Rollout {
    /// Preparing, MovingQueues, Held, Draining or Retiring.
    #[schemars(with = "String")]
    pub step: Step,
    /// The environment that goes.
    pub from: String,
    /// The environment that stays.
    pub to: String,
    /// How many jobs may still run on the environments that go, once those are disabled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remaining_jobs: Option<i32>,
    /// The object's environments beside the current one.
    pub others: Vec<OtherEnvironment>,
}

/// In the order in which a rollout passes them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Step {
    /// The environment that is to take over is being created, or enabled again.
    Preparing,
    MovingQueues,
    /// A queue that does not move keeps the old environment enabled.
    Held,
    Draining,
    #[default]
    #[serde(other)]
    Retiring,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct OtherEnvironment {
    /// Its name in AWS.
    pub name: String,
    /// The fields that it has from the spec, in case it becomes the current one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub owned_fields: Vec<String>,
    /// The value of the annotation refresh that its instances answer to, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refresh: Option<String>,
    /// Whether it is disabled for a reason of the user's, and not just to drain.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stays_disabled: bool,
    /// Since when it has been disabled and in no queue.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub detached_at: Option<Timestamp>,
    /// When a call for it was last sent, or may have been.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub written_at: Option<Timestamp>,
    /// What keeps it from being retired.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

impl Rollout {
    pub fn other(&self, name: &str) -> Option<&OtherEnvironment> {
        self.others.iter().find(|other| other.name == name)
    }

    /// The entry of this name, which is added if need be.
    pub fn other_mut(&mut self, name: &str) -> &mut OtherEnvironment {
        let known = self.others.iter().position(|other| other.name == name);
        let index = known.unwrap_or_else(|| {
            self.others.push(OtherEnvironment {
                name: name.to_owned(),
                ..OtherEnvironment::default()
            });
            self.others.len() - 1
        });
        &mut self.others[index]
    }
}
