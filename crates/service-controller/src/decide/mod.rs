//! What to do about an object, given what AWS has. Nothing here does any I/O.

mod drift;
pub(crate) mod jobs;
mod preview;
pub(crate) mod revisions;
#[cfg(test)]
mod tests;

use std::time::Duration;

use ack_batch_api::annotations::{ADOPTION_POLICY, AdoptionPolicy, READ_ONLY, Settings};
use ack_batch_api::conditions::{Note, Reason, list};
use ack_batch_api::status::Status;
use ack_batch_api::{Identity, Kind};
use ack_batch_aws::{Observed, Phase, tags};
use jiff::Timestamp;
use serde_json::Value;

pub use self::drift::{Drift, Work, check_spec};
pub(crate) use self::drift::{WHOLE_SPEC, fingerprint, spec_digest};
pub use self::preview::{Action, Preview, preview};
use crate::{Health, Verdict};

/// All that a decision rests on.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub kind: Kind,
    /// The spec, with its references resolved.
    pub spec: &'a Value,
    /// Top-level fields that cannot be compared, because a reference in them is not resolved.
    pub unresolved: &'a [String],
    pub settings: &'a Settings,
    pub status: &'a Status,
    pub identity: &'a Identity,
    /// What AWS has under the object's name or ID.
    pub found: &'a [Observed],
    /// The value of this object's owner tag.
    pub owner: &'a str,
    pub uid: &'a str,
    /// The account and region, for messages.
    pub place: &'a str,
    pub rival: Option<&'a Rival>,
    pub now: Timestamp,
    /// How long AWS may take to show a write.
    pub patience: Duration,
}

/// Another object in this cluster, whose claim to the resource comes first.
pub struct Rival {
    pub name: String,
    /// If not, it could only create the resource.
    pub takes_existing: bool,
}

#[derive(Debug)]
pub struct Decision<'a> {
    /// The resource, if it is this object's to report on.
    pub current: Option<&'a Observed>,
    /// Whether the object has to be marked as adopted.
    pub adopted: bool,
    pub step: Step,
    pub advisories: Vec<Note>,
    pub drift: Drift,
}

#[derive(Debug)]
pub enum Step {
    Report(Verdict),
    Create,
    /// Copy AWS's spec into the object, and decide again.
    Fill,
    Change(Work),
}

impl From<Step> for Decision<'_> {
    fn from(step: Step) -> Self {
        Self {
            current: None,
            adopted: false,
            step,
            advisories: Vec::new(),
            drift: Drift::default(),
        }
    }
}

impl From<Verdict> for Decision<'_> {
    fn from(verdict: Verdict) -> Self {
        Step::Report(verdict).into()
    }
}

impl Facts<'_> {
    pub(crate) fn is_adopted(&self) -> bool {
        self.settings.adopted || self.status.adopted
    }

    pub(crate) fn never_creates(&self) -> bool {
        self.status.adopted || self.settings.never_creates()
    }

    pub(crate) fn is_recent(&self, time: Timestamp) -> bool {
        self.now.duration_since(time).unsigned_abs() < self.patience
    }

    /// Whether a write was made so lately that AWS may not show it yet.
    pub(crate) fn has_just_written(&self) -> bool {
        self.status
            .unconfirmed_write
            .as_ref()
            .is_some_and(|write| self.is_recent(write.at))
    }

    /// The resource that bears the owner tag. Of a job definition's revisions, the newest one does.
    fn tagged(&self) -> Option<&Observed> {
        self.found
            .iter()
            .filter(|found| found.owner().is_some())
            .max_by_key(|found| found.revision)
    }

    pub(crate) fn is_ours(&self, current: &Observed) -> bool {
        self.tagged()
            .map_or(current.was_made_by(self.uid), |tagged| {
                tagged.owner() == Some(self.owner)
            })
    }

    /// Why this object must not write to the resource, if it must not.
    pub(crate) fn other_owner(&self, current: &Observed) -> Option<Note> {
        if self.is_ours(current) {
            return None;
        }
        match self.tagged() {
            Some(tagged) => Some(tags::conflict(tagged, self.owner)),
            None => self
                .rival
                .filter(|rival| rival.takes_existing)
                .map(Rival::note),
        }
    }
}

impl Rival {
    fn note(&self) -> Note {
        Reason::AlreadyOwned.because(format!(
            "The object {} already manages this resource. Delete one of the two with the deletion policy retain, \
             or set {READ_ONLY} to \"true\" on one.",
            self.name
        ))
    }
}

pub fn decide<'a>(facts: &Facts<'a>) -> Decision<'a> {
    if revisions::is_awaited(facts) {
        return Health::Settling
            .because(
                Reason::Updating,
                "Waiting for AWS to show the new revision.",
            )
            .into();
    }
    let Some(current) = revisions::current(facts) else {
        return missing(facts).into();
    };
    let adopted = facts.is_adopted();
    if current.phase == Phase::Deleting && facts.status.arn().is_none() {
        return Health::Settling
            .because(
                Reason::Deleting,
                "AWS is still deleting a resource of this name.",
            )
            .into();
    }
    let drift = Drift::between(facts, current);
    if !facts.settings.read_only
        && let Some(refusal) = facts
            .other_owner(current)
            .or_else(|| why_not_bind(facts, current, &drift))
    {
        return Health::Terminal.with(refusal).into();
    }
    let mut advisories = Vec::new();
    let step = if needs_filling(facts, current) {
        Step::Fill
    } else {
        drift.step(facts, current, &mut advisories)
    };
    advisories.extend(revisions::advisories(facts, current));
    Decision {
        current: Some(current),
        adopted: adopted || !(facts.settings.read_only || current.was_made_by(facts.uid)),
        step,
        advisories,
        drift,
    }
}

fn is_bare(spec: &Value) -> bool {
    spec.as_object()
        .is_none_or(|fields| fields.keys().all(|field| field == "name"))
}

fn needs_filling(facts: &Facts, current: &Observed) -> bool {
    let asks = match facts.settings.adoption_policy {
        Some(policy) => policy == AdoptionPolicy::Adopt,
        None => facts.is_adopted(),
    };
    // The API server lets nobody change a Job that has an ID.
    let frozen = facts.status.job_id().is_some();
    // Removing the last fields but the name is an edit like any other.
    let emptied = !facts.status.owned_fields.is_empty() && facts.spec.get("name").is_some();
    asks && !frozen && !emptied && is_bare(facts.spec) && *facts.spec != current.full_spec()
}

fn why_not_bind(facts: &Facts, current: &Observed, drift: &Drift) -> Option<Note> {
    if facts.is_adopted() || facts.is_ours(current) {
        return None;
    }
    let arn = &current.arn;
    match facts.settings.adoption_policy {
        Some(AdoptionPolicy::Adopt) => drift.all().next().map(|_| {
            Reason::SpecMismatch.because(format!(
                "The spec differs from {arn} in {}, so nothing is written. Make the spec match, \
                 or set {ADOPTION_POLICY} to adopt-or-create to let it win.",
                list(drift.all().map(|change| &change.path))
            ))
        }),
        None if facts.settings.job_id.is_none() && facts.status.job_id().is_none() => {
            Some(Reason::AlreadyExists.because(format!(
                "{arn} exists, and this object did not create it. Set {ADOPTION_POLICY} to adopt to take it over, \
                 or make an object with another name. Deleting this object leaves AWS alone."
            )))
        }
        _ => None,
    }
}

fn missing(facts: &Facts) -> Step {
    let name = facts.identity.key.as_deref().unwrap_or_default();
    let revision = facts.identity.revision.filter(|_| !facts.found.is_empty());
    let revision = revision
        .map(|revision| format!(":{revision}"))
        .unwrap_or_default();
    let absence = format!(
        "There is no {} {name}{revision} in {}.",
        facts.kind, facts.place
    );
    let verdict = if facts.has_just_written() {
        Health::Settling.because(Reason::Creating, "Waiting for AWS to show the resource.")
    } else if facts.is_adopted() {
        Health::Terminal.because(
            Reason::NotFound,
            format!("{absence} An adopted resource is never created again: restore it in AWS, or make a new object."),
        )
    } else if facts.never_creates() {
        Health::Recoverable.because(
            Reason::NotFound,
            format!("{absence} This object waits for it, and never creates it."),
        )
    } else {
        return creation(facts);
    };
    Step::Report(verdict)
}

pub(crate) fn creation(facts: &Facts) -> Step {
    if let Some(rival) = facts.rival {
        Step::Report(Health::Terminal.with(rival.note()))
    } else if facts.settings.allowed.create {
        Step::Create
    } else {
        Step::Report(Health::Blocked.because(
            Reason::NotAllowed,
            "The resource does not exist, and the object's management-policies do not allow Create.",
        ))
    }
}
