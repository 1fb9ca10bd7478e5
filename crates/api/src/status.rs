//! The status that all Batch kinds share.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::StringMap;
use crate::conditions::Condition;
use crate::rollout::{Refresh, Rollout};

/// The CRDs' default for `observedGeneration`. Without one, kstatus takes a new object for ready.
pub const UNOBSERVED: i64 = -1;

fn unless_unobserved<'de, D: Deserializer<'de>>(from: D) -> Result<Option<i64>, D::Error> {
    Ok(Option::deserialize(from)?.filter(|generation| *generation != UNOBSERVED))
}

/// What AWS reports, and what the controller has to remember.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
#[allow(clippy::struct_excessive_bools, reason = "each is a field of the CRD")]
pub struct Status {
    /// Where the resource is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ack_resource_metadata: Option<ResourceMetadata>,
    /// The generation of the object that this status is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "unless_unobserved")]
    pub observed_generation: Option<i64>,
    /// The object's health, and what to do about it.
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    /// The resource's name in AWS.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Whether the resource was there before this object.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub adopted: bool,
    /// Whether the spec may have come from AWS, so that a replace clears no field.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub filled_in: bool,
    /// What the last reconcile found: Synced, SyncedWithAdvisory, Refused, Waiting, Denied or Pending.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub sync_state: Option<SyncState>,
    /// The name or ID of the resource whose one writer this object is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub writer_of: Option<String>,
    /// Whether the resource that the object names was found not to be its to manage.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub excluded: bool,
    /// The fields that AWS has accepted from the spec, so that removing one clears it in AWS.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub owned_fields: Vec<String>,
    /// A digest of each value of the spec that AWS has shown, to tell drift from an edit.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub synced_values: String,
    /// Whether AWS was changed behind the object, or differs from one that may not update it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drifted: Option<bool>,
    /// ReadOnly if the object may not write to AWS, and otherwise Managed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    /// The last write to AWS, until AWS shows its effect.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unconfirmed_write: Option<UnconfirmedWrite>,

    // Only some kinds have these, so their own schemas declare them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    pub owned_revisions: Vec<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub registering_since: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub registering_after: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub submit_intent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none", rename = "unconfirmedJobID")]
    #[schemars(skip)]
    pub unconfirmed_job_id: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(skip)]
    pub expired: bool,
    #[serde(skip_serializing_if = "Option::is_none", rename = "resourceID")]
    #[schemars(skip)]
    pub resource_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub referenced_queue: Option<String>,
    #[serde(skip_serializing_if = "StringMap::is_empty")]
    #[schemars(skip)]
    pub applied_values: StringMap,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub refresh: Option<Box<Refresh>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub rollout: Option<Box<Rollout>>,
    /// What AWS reports, which differs by kind.
    #[serde(flatten)]
    #[schemars(skip)]
    pub details: Map<String, Value>,
}

/// Whether the last reconcile left anything to do. Decisions read this, and never a condition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SyncState {
    Synced,
    SyncedWithAdvisory,
    /// AWS refused the create call, and will probably refuse it again.
    Refused,
    /// AWS refused a write that names something which it does not have ready.
    Waiting,
    /// A TenantPolicy refuses the object, so deleting it leaves AWS alone.
    Denied,
    #[default]
    #[serde(other)]
    Pending,
}

impl SyncState {
    pub fn is_synced(self) -> bool {
        matches!(self, Self::Synced | Self::SyncedWithAdvisory)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ResourceMetadata {
    /// The resource's ARN.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arn: Option<String>,
    /// The account that holds the resource.
    #[serde(rename = "ownerAccountID")]
    pub owner_account_id: String,
    /// The region that holds the resource.
    pub region: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UnconfirmedWrite {
    /// When it was made.
    #[schemars(with = "String")]
    pub at: Timestamp,
    /// A digest of the value that was sent for each field.
    #[serde(default)]
    pub fields: StringMap,
}

impl Status {
    pub fn arn(&self) -> Option<&str> {
        self.ack_resource_metadata.as_ref()?.arn.as_deref()
    }

    pub fn job_id(&self) -> Option<&str> {
        self.detail("jobID")
    }

    pub fn revision(&self) -> Option<i32> {
        self.details.get("revision")?.as_i64()?.try_into().ok()
    }

    /// Whether the status follows AWS, and no write is due, for this generation of the object.
    pub fn is_synced(&self, generation: i64) -> bool {
        self.sync_state.is_some_and(SyncState::is_synced)
            && self.observed_generation == Some(generation)
    }

    pub fn end_registering(&mut self) {
        (self.registering_since, self.registering_after) = (None, None);
    }

    pub fn detail(&self, field: &str) -> Option<&str> {
        self.details.get(field)?.as_str()
    }

    pub fn condition(&self, r#type: &str) -> Option<&Condition> {
        self.conditions.iter().find(|c| c.r#type == r#type)
    }

    pub fn holds(&self, r#type: &str) -> bool {
        self.condition(r#type).is_some_and(Condition::is_true)
    }
}
