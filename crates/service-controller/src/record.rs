//! All that an object must remember, loaded from and stored to its annotations and its status.
//!
//! `kubectl replace` drops the annotations, and a restore drops the status. So what keeps a call
//! from being repeated, or a stranger's resource from being taken, is in both.

use ack_batch_api::annotations::{
    self, ADOPTED, ADOPTION_FIELDS, ADOPTION_POLICY, CANCEL, JOB_ID, READ_ONLY, REGION,
    REGISTER_INTENT, RESOURCE_ID, SUBMIT_INTENT, Settings, SubmitIntent,
};
use ack_batch_api::arn::short_name;
use ack_batch_api::rollout::{Refresh, Rollout};
use ack_batch_api::status::{ResourceMetadata, Status, SyncState, UnconfirmedWrite};
use ack_batch_api::{Identity, Kind, StringMap};
use jiff::Timestamp;
use serde_json::{Map, Value, json};

/// In `unconfirmedWrite.fields`, the keys that are no paths.
const REVISION: &str = "spec";
const DELETION: &str = "deletion";

#[derive(Clone, Debug, Default, PartialEq)]
#[allow(
    clippy::struct_excessive_bools,
    reason = "each is a field of the status"
)]
pub struct Record {
    /// The account and region, from the first write or sight of the resource, and then its ARN.
    pub resource: Option<ResourceMetadata>,
    pub name: Option<String>,
    /// What AWS last reported, which differs by kind.
    pub details: Map<String, Value>,
    /// AWS's own ID for the resource, which tells it from a later one of its name.
    pub resource_id: Option<String>,
    pub adopted: bool,
    /// The name or ID of the resource whose one writer the object is.
    pub writer_of: Option<String>,
    /// The resource was found not to be the object's to manage.
    pub excluded: bool,
    /// The queue that a reference led to, while that is part of an unbound object's identity.
    pub referenced_queue: Option<String>,

    /// A submission whose job is not yet known to run the spec as it now stands.
    pub intent: Option<SubmitIntent>,
    /// A job's ID that only the annotations vouch for.
    pub unconfirmed_job_id: Option<String>,
    /// The wait for AWS to show the job is over.
    pub expired: bool,

    pub owned_fields: Vec<String>,
    /// A digest of each value of the spec that AWS has shown, with spaces between them.
    pub synced_values: String,
    /// Nothing until the spec has been compared with its resource.
    pub drifted: Option<bool>,
    /// The spec may have come from AWS, and then the user's file lacks its fields.
    pub filled_in: bool,
    /// The values last written of the fields that AWS also moves by itself.
    pub applied_values: StringMap,
    pub unconfirmed: Option<Unconfirmed>,
    pub owned_revisions: Vec<i32>,
    pub registering: Option<Registering>,
    /// Nothing until an environment is bound.
    pub refresh: Option<Box<Refresh>>,
    pub rollout: Option<Box<Rollout>>,

    pub sync_state: SyncState,
    pub observed_generation: Option<i64>,
}

/// The writes whose effect AWS has not shown yet. One with none of its parts is a create call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unconfirmed {
    pub at: Timestamp,
    /// A digest of the value that was sent for each path.
    pub fields: StringMap,
    /// A digest of the spec that was registered.
    pub revision: Option<String>,
    pub deletion: Option<DeletionStep>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeletionStep {
    Disable,
    Delete,
}

/// A registration whose result is not known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Registering {
    pub since: Timestamp,
    /// The highest revision that there was then.
    pub after: Option<i32>,
}

impl Record {
    pub fn load(kind: Kind, annotations: &StringMap, status: Status) -> Self {
        let status = status.migrated(kind, annotations);
        let has_job = status.job_id().is_some();
        let marked = annotations::is_set(annotations, ADOPTED);
        let stated_id = annotations.get(RESOURCE_ID);
        let mut intent = parse_intent(status.submit_intent.as_ref());
        let mut unconfirmed_job_id = None;
        if kind.runs_once() && !has_job {
            intent = later(parse_intent(annotations.get(SUBMIT_INTENT)), intent);
            if let Some(intent) = &mut intent {
                intent.abandoned |= status.expired;
            }
            let stated = annotations.get(JOB_ID).map(|id| id.trim().to_owned());
            let adopted = || job_in_adoption_fields(kind, annotations).filter(|_| marked);
            unconfirmed_job_id = stated.or_else(adopted).or(status.unconfirmed_job_id);
        }
        // The annotation outlives its registration, so it counts only where the status is lost.
        let is_lost =
            status.observed_generation.is_none() && status.ack_resource_metadata.is_none();
        let registered = annotations.get(REGISTER_INTENT).filter(|_| is_lost);
        let registering_since = status
            .registering_since
            .or(registered.and_then(|at| at.parse().ok()));
        Self {
            // A name that was marked by mistake, and is bound to nothing, can still be created.
            adopted: status.adopted || (marked && (kind.runs_once() || stated_id.is_some())),
            resource_id: status.resource_id.or(stated_id.cloned()),
            resource: status.ack_resource_metadata,
            name: status.name,
            details: status.details,
            writer_of: status.writer_of,
            excluded: status.excluded,
            referenced_queue: status.referenced_queue,
            intent,
            unconfirmed_job_id,
            expired: status.expired,
            owned_fields: status.owned_fields,
            synced_values: status.synced_values,
            drifted: status.drifted,
            filled_in: status.filled_in,
            applied_values: status.applied_values,
            unconfirmed: status.unconfirmed_write.map(Unconfirmed::from),
            owned_revisions: status.owned_revisions,
            registering: registering_since.map(|since| Registering {
                since,
                after: status.registering_after,
            }),
            refresh: status.refresh,
            rollout: status.rollout,
            sync_state: status.sync_state.unwrap_or_default(),
            observed_generation: status.observed_generation,
        }
    }

    /// The status that holds this record, without the conditions and the mode, which are only output.
    pub fn into_status(self) -> Status {
        Status {
            conditions: Vec::new(),
            ack_resource_metadata: self.resource,
            observed_generation: self.observed_generation,
            name: self.name,
            adopted: self.adopted,
            sync_state: Some(self.sync_state),
            writer_of: self.writer_of,
            excluded: self.excluded,
            owned_fields: self.owned_fields,
            synced_values: self.synced_values,
            drifted: self.drifted,
            mode: None,
            filled_in: self.filled_in,
            unconfirmed_write: self.unconfirmed.map(UnconfirmedWrite::from),
            owned_revisions: self.owned_revisions,
            registering_since: self.registering.map(|it| it.since),
            registering_after: self.registering.and_then(|it| it.after),
            submit_intent: self.intent.map(|intent| json!(intent).to_string()),
            unconfirmed_job_id: self.unconfirmed_job_id,
            expired: self.expired,
            resource_id: self.resource_id,
            referenced_queue: self.referenced_queue,
            applied_values: self.applied_values,
            refresh: self.refresh,
            rollout: self.rollout,
            details: self.details,
        }
    }

    /// The changes that make these annotations hold the record. `None` removes one.
    pub fn annotation_changes(
        &self,
        kind: Kind,
        annotations: &StringMap,
    ) -> Vec<(&'static str, Option<String>)> {
        let job_id = self.job_id().or(self.unconfirmed_job_id.as_deref());
        // With `adopted` alone, a restore would take whatever has the name in the default region.
        let place = self
            .resource
            .as_ref()
            .filter(|_| self.adopted && !annotations.contains_key(ADOPTED));
        let marks = [
            (REGION, place.map(|place| place.region.as_str())),
            (ADOPTED, self.adopted.then_some("true")),
            (JOB_ID, job_id),
            (CANCEL, self.withdrawal()),
        ];
        let is_missing = |key: &str| {
            !annotations.contains_key(key)
                && (key != JOB_ID || job_in_adoption_fields(kind, annotations).is_none())
        };
        let mut changes: Vec<_> = marks
            .into_iter()
            .filter(|(key, value)| value.is_some() && is_missing(key))
            .map(|(key, value)| (key, value.map(str::to_owned)))
            .collect();
        // Without its status, only an object that adopts would take a namesake. A watcher follows one.
        let needs_id = (self.adopted || annotations.contains_key(ADOPTION_POLICY))
            && !annotations::is_set(annotations, READ_ONLY);
        let stated_id = annotations.get(RESOURCE_ID);
        if (needs_id || stated_id.is_some()) && stated_id != self.resource_id.as_ref() {
            changes.push((RESOURCE_ID, self.resource_id.clone()));
        }
        let since = self.registering.map(|it| it.since.to_string());
        // A revision that AWS has accepted may not be listed yet either.
        let unlisted = self
            .unconfirmed
            .as_ref()
            .filter(|write| write.revision.is_some() && is_missing(REGISTER_INTENT));
        let since = since.or(unlisted.map(|write| write.at.to_string()));
        if since.is_some() && since.as_ref() != annotations.get(REGISTER_INTENT) {
            changes.push((REGISTER_INTENT, since));
        }
        // Beside an ID the intent stays, because it names the account and region.
        if (self.intent.is_some() || (kind.runs_once() && job_id.is_none()))
            && parse_intent(annotations.get(SUBMIT_INTENT)) != self.intent
        {
            let text = self.intent.as_ref().map(|it| json!(it).to_string());
            changes.push((SUBMIT_INTENT, text));
        }
        changes
    }

    /// Whether AWS may have something that deleting the object has to see to.
    pub fn needs_finalizer(&self) -> bool {
        self.resource.is_some()
            || self.intent.is_some()
            || (self.adopted && self.unconfirmed_job_id.is_some())
    }

    pub fn arn(&self) -> Option<&str> {
        self.resource.as_ref()?.arn.as_deref()
    }

    /// The environment that can be read by its name, because the object is known to have no other.
    pub fn sole_environment(&self, settings: &Settings) -> Option<&str> {
        let is_alone = self.rollout.is_none() && !settings.blue_green;
        self.arn().filter(|_| is_alone).map(short_name)
    }

    pub fn detail(&self, field: &str) -> Option<&str> {
        self.details.get(field)?.as_str()
    }

    /// The ID that AWS has given or shown. With it in status, the API server freezes the spec.
    pub fn job_id(&self) -> Option<&str> {
        self.detail("jobID")
    }

    pub fn revision(&self) -> Option<i32> {
        self.details.get("revision")?.as_i64()?.try_into().ok()
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.detail("status"), Some("SUCCEEDED" | "FAILED"))
    }

    /// The reason, if the job was cancelled before it was submitted.
    pub fn withdrawal(&self) -> Option<&str> {
        let is_withdrawn = self.has_ended() && self.job_id().is_none();
        self.detail("statusReason").filter(|_| is_withdrawn)
    }

    pub fn is_synced(&self, generation: i64) -> bool {
        self.sync_state.is_synced() && self.observed_generation == Some(generation)
    }

    /// Whether a create call was sent, and AWS has not shown the resource since.
    pub fn is_creating(&self) -> bool {
        self.unconfirmed.as_ref().is_some_and(Unconfirmed::is_empty)
    }

    pub(crate) fn deletion_step(&self) -> Option<DeletionStep> {
        self.unconfirmed.as_ref()?.deletion
    }

    /// Notes that a write is made at this time, beside those that are still unconfirmed.
    pub(crate) fn note_write(&mut self, at: Timestamp) -> &mut Unconfirmed {
        let unconfirmed = self.unconfirmed.get_or_insert_default();
        unconfirmed.at = at;
        unconfirmed
    }
}

impl Unconfirmed {
    pub(crate) fn is_empty(&self) -> bool {
        self.fields.is_empty() && self.revision.is_none() && self.deletion.is_none()
    }
}

impl From<UnconfirmedWrite> for Unconfirmed {
    fn from(UnconfirmedWrite { at, mut fields }: UnconfirmedWrite) -> Self {
        Self {
            at,
            revision: fields.remove(REVISION),
            deletion: fields.remove(DELETION).map(|step| match step.as_str() {
                "disable" => DeletionStep::Disable,
                _ => DeletionStep::Delete,
            }),
            fields,
        }
    }
}

impl From<Unconfirmed> for UnconfirmedWrite {
    fn from(write: Unconfirmed) -> Self {
        let step = write.deletion.map(|step| match step {
            DeletionStep::Disable => "disable".to_owned(),
            DeletionStep::Delete => "delete".to_owned(),
        });
        let mut fields = write.fields;
        for (key, value) in [(REVISION, write.revision), (DELETION, step)] {
            fields.extend(value.map(|value| (key.to_owned(), value)));
        }
        Self {
            at: write.at,
            fields,
        }
    }
}

fn parse_intent(text: Option<&String>) -> Option<SubmitIntent> {
    serde_json::from_str(text?).ok()
}

/// The two copies differ if the controller died between writing the one and the other.
fn later(annotation: Option<SubmitIntent>, copy: Option<SubmitIntent>) -> Option<SubmitIntent> {
    let all = [annotation, copy];
    let abandoned = all.iter().flatten().any(|intent| intent.abandoned);
    let latest = all.into_iter().flatten().max_by_key(|intent| intent.at)?;
    Some(SubmitIntent {
        abandoned,
        ..latest
    })
}

fn job_in_adoption_fields(kind: Kind, annotations: &StringMap) -> Option<String> {
    let (key, text) = annotations.get_key_value(ADOPTION_FIELDS)?;
    let settings = Settings::parse(&[(key.clone(), text.clone())].into()).ok()?;
    Identity::new(kind, &settings.adoption_fields).ok()?.key
}
