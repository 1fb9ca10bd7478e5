//! An admitted object, while a decision about it is being made.

use std::borrow::Cow;
use std::time::Duration;

use ack_batch_api::annotations::Settings;
use ack_batch_api::conditions::Note;
use ack_batch_api::references::external::ExternalKind;
use ack_batch_api::status::{Status, SyncState};
use ack_batch_aws::diff::Change;
use ack_batch_aws::{Error, Observed};
use ack_batch_runtime::{Key, Requeue};
use jiff::Timestamp;
use serde_json::Value;

use super::action::{Action, Query};
use super::facts::{Facts, Location, ObjectId, Wait};
use crate::{Health, Record, Verdict, verdict};

/// A step of a decision. `Err` is the action that ends it early, which need not be a failure.
pub(crate) type Flow<T = Action> = Result<T, Action>;

/// An action, and what goes with it.
#[derive(Clone, Debug)]
#[allow(clippy::struct_excessive_bools, reason = "each is a finding")]
pub struct Decision {
    pub action: Action,
    /// What the object has to remember from now on.
    pub record: Record,
    /// The record is to be stored in status and annotations before the write is sent.
    pub records_first: bool,
    /// If `record` notes an attempt: the record for when that turns out to have had no effect.
    pub undo: Option<Box<Record>>,
    /// AWS has just refused the create call outright.
    pub create_refused: bool,
    /// AWS refuses the write for want of something, which is described until it is ready.
    pub awaits_prerequisite: bool,
    /// A TenantPolicy refuses the object, and there is no doubt about that.
    pub is_denied: bool,
    /// The timer to start or keep. Any other is stopped.
    pub wait: Option<Wait>,
    /// The object whose change is to bring the next reconcile.
    pub dependency: Option<ObjectId>,
    /// The same, if that is another controller's.
    pub external_dependency: Option<ObjectId<ExternalKind>>,
    pub references: Option<Note>,
    pub advisories: Vec<Note>,
    /// The differences that were made in AWS, and not by an edit.
    pub strayed: Vec<Change>,
    /// How long it is until the object is to be removed.
    pub time_left: Option<Duration>,
    /// The JobQueues to reconcile once the status is written, because they have yet to move.
    pub followers: Vec<Key>,
    /// The verdict whatever comes of the write, if that retires another environment than the current one.
    pub verdict: Option<Verdict>,
}

impl Decision {
    pub fn new(record: &Record, action: Action) -> Self {
        Self {
            action,
            record: record.clone(),
            records_first: false,
            undo: None,
            create_refused: false,
            awaits_prerequisite: false,
            is_denied: false,
            wait: None,
            dependency: None,
            external_dependency: None,
            references: None,
            advisories: Vec::new(),
            strayed: Vec::new(),
            time_left: None,
            followers: Vec::new(),
            verdict: None,
        }
    }

    /// The status with which a reconcile of this generation ends. Its conditions are not dated yet.
    pub fn into_status(mut self, verdict: &Verdict, generation: i64) -> Status {
        self.record.observed_generation = Some(generation);
        self.record.sync_state = match verdict.health {
            Health::Synced if self.advisories.is_empty() => SyncState::Synced,
            Health::Synced => SyncState::SyncedWithAdvisory,
            _ if self.is_denied => SyncState::Denied,
            _ if self.awaits_prerequisite => SyncState::Waiting,
            _ if self.create_refused => SyncState::Refused,
            _ => SyncState::Pending,
        };
        let outcome = verdict::job_outcome(&self.record);
        Status {
            conditions: verdict::conditions(
                verdict,
                outcome.as_ref(),
                self.references.as_ref(),
                &self.advisories,
            ),
            ..self.record.into_status()
        }
    }
}

#[derive(Clone)]
pub(crate) struct Subject<'a> {
    pub facts: &'a Facts,
    /// The record as it was loaded. The next one is in `decision`.
    pub record: &'a Record,
    pub settings: &'a Settings,
    pub location: &'a Location,
    /// The spec, with the references that could be resolved.
    pub spec: Cow<'a, Value>,
    /// The fields that cannot be compared, because a reference in them is not resolved.
    pub unresolved: Vec<String>,
    /// What AWS has under the object's name or ID, once that is read.
    pub found: &'a [Observed],
    /// Which of those the spec is compared with.
    pub current: Option<&'a Observed>,
    pub decision: Decision,
}

impl<'a> Subject<'a> {
    /// Fails with the first problem of the annotations, the spec and the location.
    pub fn admit(facts: &'a Facts, record: &'a Record) -> Result<Self, Note> {
        let settings = facts.settings.as_ref().map_err(Note::clone)?;
        let spec = match &facts.spec {
            Ok(spec) => Cow::Borrowed(spec),
            // Deletion needs the spec only as a hint to the current revision.
            Err(_) if facts.deleting => Cow::Owned(Value::Object(serde_json::Map::new())),
            Err(problem) => return Err(problem.clone()),
        };
        Ok(Self {
            facts,
            record,
            settings,
            location: facts.location.as_ref().map_err(Note::clone)?,
            spec,
            unresolved: Vec::new(),
            found: &[],
            current: None,
            decision: Decision::new(record, Action::Store),
        })
    }

    pub fn conclude(mut self, flow: Flow) -> Decision {
        self.decision.action = self.enforce_policy(flow);
        self.decision
    }

    pub fn key(&self) -> Option<&'a str> {
        self.location.identity.key.as_deref()
    }

    pub fn is_adopted(&self) -> bool {
        self.settings.adopted || self.record.adopted
    }

    pub fn never_creates(&self) -> bool {
        self.record.adopted || self.settings.never_creates()
    }

    pub fn is_recent(&self, time: Timestamp) -> bool {
        self.facts.now.duration_since(time).unsigned_abs() < self.facts.periods.patience
    }

    /// Whether a write was made so lately that AWS may not show it yet.
    pub fn has_just_written(&self) -> bool {
        let unconfirmed = self.record.unconfirmed.as_ref();
        unconfirmed.is_some_and(|write| self.is_recent(write.at))
    }

    /// Starts or keeps a timer, and says how long it has run.
    pub fn elapsed_in(&mut self, wait: Wait) -> Duration {
        self.decision.wait = Some(wait);
        self.facts.elapsed_in(wait)
    }

    /// What AWS has under the object's name or ID.
    pub fn try_read(&mut self) -> Flow<Result<&'a [Observed], &'a Error>> {
        let Some(key) = self.key() else {
            return Ok(Ok(&[]));
        };
        let answer = self.facts.seen.found.as_ref();
        let answer = answer.ok_or_else(|| Query::Resource(key.to_owned()))?;
        self.found = answer.as_deref().unwrap_or_default();
        Ok(answer.as_deref())
    }

    /// The same, where an error ends the decision.
    pub fn read(&mut self) -> Flow<&'a [Observed]> {
        self.try_read()?
            .map_err(|error| self.after_failed_read(error))
    }

    pub fn after_failed_read(&mut self, error: &Error) -> Action {
        let facts = self.facts;
        let is_at_rest = self.record.is_synced(facts.generation) && !facts.deleting;
        // A short outage would otherwise rewrite every status twice.
        if error.is_transient()
            && is_at_rest
            && self.elapsed_in(Wait::Outage) < facts.periods.patience
        {
            return Action::Requeue(Requeue::Every(facts.periods.job_poll));
        }
        error.clone().into()
    }

    /// Whether AWS has refused to create this spec. Sending it again must not cost two writes each time.
    pub fn was_refused(&self) -> bool {
        self.record.sync_state == SyncState::Refused
            && self.record.observed_generation == Some(self.facts.generation)
    }

    /// Takes into the record what AWS shows of the resource.
    pub fn record_sight(&mut self, current: &Observed) {
        let record = &mut self.decision.record;
        record.resource = Some(self.location.metadata(Some(&current.arn)));
        record.name = Some(current.name.clone());
        record.details.clone_from(&current.details);
        record.resource_id = current.unique_id.clone().or(record.resource_id.take());
        record.writer_of = Some(current.key.clone());
        (record.excluded, record.expired) = (false, false);
        (record.referenced_queue, record.unconfirmed_job_id) = (None, None);
    }

    /// Has the record stored before the write, and gives it to note the attempt in.
    pub fn record_first(&mut self) -> &mut Record {
        self.decision.records_first = true;
        self.decision.undo = Some(Box::new(self.decision.record.clone()));
        &mut self.decision.record
    }
}
