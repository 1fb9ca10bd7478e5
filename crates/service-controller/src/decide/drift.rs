//! The differences between a spec and AWS, and the write that they call for.

use std::collections::HashSet;

use ack_batch_api::annotations::{IGNORE_FIELD_DRIFT, REPLACEMENT};
use ack_batch_api::conditions::{Note, Reason, list};
use ack_batch_api::kinds::job::JobStatus;
use ack_batch_api::{Kind, names};
use ack_batch_aws::diff::{Change, FieldOwnership, compare};
use ack_batch_aws::{Effect, Observed, Phase, Update, resource, tags};
use serde_json::Value;

use super::action::Write;
use super::subject::{Flow, Subject};
use crate::{Health, Record, Verdict};

#[derive(Clone, Debug, Default)]
pub struct Drift {
    pub update: Update,
    pub tags: Vec<Change>,
    /// Differences that were written to AWS, and are still there.
    pub stuck: Vec<Change>,
}

/// A change as the record of a write holds it.
pub(super) fn fingerprint(change: &Change) -> (String, String) {
    let value = change.to.as_ref().map(Value::to_string).unwrap_or_default();
    (change.path.to_string(), names::digest(&value))
}

pub(super) fn is_tag(path: &str) -> bool {
    path.starts_with("tags.")
}

/// Records the values of the fields that only an edit writes, unless that edit is `outstanding`.
pub(super) fn note_applied(
    record: &mut Record,
    kind: Kind,
    in_aws: &Value,
    spec: &Value,
    outstanding: &[Change],
) {
    for field in resource(kind).written_on_edit(in_aws) {
        if outstanding
            .iter()
            .all(|change| change.path.to_string() != *field)
        {
            record
                .applied_values
                .insert((*field).to_owned(), spec[field].to_string());
        }
    }
}

impl Drift {
    pub fn all(&self) -> impl Iterator<Item = &Change> {
        self.update
            .differences()
            .chain(&self.tags)
            .chain(&self.stuck)
    }

    /// Why no update may be sent, if none may. A part of an edit could be worse than none.
    pub fn refusal(&self, current: &Observed) -> Option<Note> {
        let update = &self.update;
        if !update.refused.is_empty() {
            let fields = update
                .refused
                .iter()
                .map(|(change, why)| format!("{} ({why})", change.path));
            let rollout = match current.detail("capacityType") {
                None | Some("UNMANAGED") => String::new(),
                Some(_) => format!("set {REPLACEMENT} to blue-green, "),
            };
            return Some(Reason::ImmutableField.because(format!(
                "Nothing is written, because this cannot change in place: {}. Undo the edit, {rollout}name the field in \
                 {IGNORE_FIELD_DRIFT}, or make a new object with another name, move to it and delete this one.",
                list(fields)
            )));
        }
        let registers = update.effect == Effect::NewRevision && !update.changes.is_empty();
        (registers && !current.unsupported.is_empty()).then(|| {
            Reason::UnsupportedFields.because(format!(
                "No revision is registered, because it would lose {}, which this version of ack-batch cannot send. \
                 Undo the edit to {}, or upgrade ack-batch.",
                list(&current.unsupported),
                list(update.changes.iter().map(|change| &change.path))
            ))
        })
    }

    fn uncleared(&self) -> Option<Note> {
        let paths = self.update.uncleared.iter().map(|change| &change.path);
        (!self.update.uncleared.is_empty()).then(|| {
            Reason::FieldNotCleared.because(format!(
                "AWS cannot clear {}, and keeps its value. Put it back in the spec, or name it in {IGNORE_FIELD_DRIFT}.",
                list(paths)
            ))
        })
    }
}

impl Subject<'_> {
    /// How `current` differs from the spec's tags, and from `desired` for the rest.
    pub(super) fn drift(&self, current: &Observed, desired: &Value) -> Drift {
        let resource = resource(self.facts.kind);
        let unedited = resource
            .written_on_edit(&current.spec)
            .iter()
            .filter(|field| {
                // With no record, an edit cannot be told from what AWS has done.
                let applied = self.record.applied_values.get(**field);
                let stated = self.spec[**field].to_string();
                applied.is_none_or(|applied| *applied == stated)
            });
        let ignored = self.ignored().chain(
            resource
                .never_drifts(current)
                .iter()
                .chain(unedited)
                .copied(),
        );
        let ownership = FieldOwnership::new(&self.record.owned_fields, ignored);
        let mut diff = compare(&current.spec, desired, &ownership);
        let mut tags = tags::changes(current, &self.spec, &ownership);

        // A write to an earlier resource of this name is not one that this resource has ignored.
        let write = self.record.unconfirmed.as_ref();
        let write = write.filter(|_| !self.has_another_id(current));
        let was_written = |change: &mut Change| {
            let (path, digest) = fingerprint(change);
            write.is_some_and(|write| write.fields.get(&path) == Some(&digest))
        };
        let mut stuck: Vec<_> = diff.changes.extract_if(.., was_written).collect();
        stuck.extend(tags.extract_if(.., was_written));
        diff.changes.extend(self.due_refresh(current));
        Drift {
            update: resource.plan(current, &self.spec, diff),
            tags,
            stuck,
        }
    }

    pub(super) fn ignored(&self) -> impl Iterator<Item = &str> {
        self.settings
            .ignored
            .iter()
            .chain(&self.unresolved)
            .map(String::as_str)
    }

    /// Records what AWS shows of the fields in `desired`, and of the writes so far.
    pub(super) fn record_drift(&mut self, current: &Observed, desired: &Value, drift: &Drift) {
        self.record_origins(current, drift);
        let watches = self.settings.read_only;
        let owned =
            (self.decision.record.adopted || !watches).then(|| self.owned_fields(desired, drift));
        let record = &mut self.decision.record;
        if let Some(owned) = owned {
            record.owned_fields = owned;
        }
        // An edit to a read-only object is not saved up, to undo weeks of consumption later.
        let outstanding = if watches {
            &[][..]
        } else {
            &drift.update.changes
        };
        note_applied(
            record,
            self.facts.kind,
            &current.spec,
            &self.spec,
            outstanding,
        );
        // An update that is under way may show its values, and still be rolled back.
        if let Some(write) = &mut record.unconfirmed
            && current.phase != Phase::Updating
        {
            let stuck: HashSet<_> = drift
                .stuck
                .iter()
                .map(|change| fingerprint(change).0)
                .collect();
            write.fields.retain(|path, _| stuck.contains(path));
            write
                .revision
                .take_if(|_| stuck.iter().all(|path| is_tag(path)));
            write.deletion = None;
            record.unconfirmed.take_if(|write| write.is_empty());
        }
    }

    /// An edit that AWS has not taken has set nothing, so undoing it must clear nothing. That holds
    /// for all of its fields, even one that happens to equal what AWS had.
    fn owned_fields(&self, desired: &Value, drift: &Drift) -> Vec<String> {
        let before = &self.record.owned_fields;
        let ownership = FieldOwnership::new(before, self.ignored());
        let mut owned = ownership.next(desired, drift.all());
        let Drift { update, tags, .. } = drift;
        let is_due = !(update.changes.is_empty() && update.refused.is_empty() && tags.is_empty());
        if owned != *before {
            let before: HashSet<_> = before.iter().collect();
            owned
                .retain(|path| before.contains(path) || !(is_due || ownership.ignores_field(path)));
        }
        owned
    }

    /// The write that removes the drift and the `surplus` revisions. Without one, `Err` has the verdict.
    pub(super) fn converge(
        &mut self,
        current: &Observed,
        drift: Drift,
        surplus: Vec<Observed>,
        blocked: Option<Verdict>,
    ) -> Flow<Write> {
        let has_work =
            !(drift.update.changes.is_empty() && drift.tags.is_empty() && surplus.is_empty());
        match (self.why_no_write(current, &drift, has_work), blocked) {
            (Some(verdict), _) if verdict.health != Health::Synced => return Err(verdict.into()),
            (_, Some(verdict)) | (Some(verdict), None) => return Err(verdict.into()),
            (None, None) => {}
        }
        let update = Some(drift.update).filter(|update| !update.changes.is_empty());
        if let Some(update) = &update {
            self.await_new_targets(update)?;
        }
        // If this write went unrecorded, an earlier one that it undoes would pass for ignored.
        if self.record.unconfirmed != self.decision.record.unconfirmed && !self.record.is_creating()
        {
            self.record_first();
        }
        Ok(Write::Update {
            current: current.clone(),
            spec: self.spec.clone().into_owned(),
            update,
            tags: drift.tags,
            surplus,
        })
    }

    fn why_no_write(
        &mut self,
        current: &Observed,
        drift: &Drift,
        has_work: bool,
    ) -> Option<Verdict> {
        let verdict = health(self.facts.kind, current, &self.decision.record);
        let health = || Some(verdict);
        if !self.settings.may_update() {
            if drift.all().next().is_some() {
                let message = format!(
                    "AWS differs from the spec in {}, and this object may not update it.",
                    self.differences(current)
                );
                self.decision
                    .advisories
                    .push(Reason::Drifted.because(message));
            }
            return health();
        }
        self.decision.advisories.extend(drift.uncleared());
        if matches!(
            current.phase,
            Phase::Creating | Phase::Updating | Phase::Deleting
        ) {
            health()
        } else if let Some(refusal) = drift.refusal(current) {
            Some(Health::Terminal.with(refusal))
        } else if has_work {
            None
        } else if drift.stuck.is_empty() || current.phase == Phase::Invalid {
            health()
        } else if self.has_just_written() {
            Some(Health::Settling.because(Reason::Updating, "Waiting for AWS to show the change."))
        } else {
            Some(Health::Terminal.because(
                Reason::UpdateIgnored,
                format!(
                    "AWS accepted a write, but still differs in {}, so the write is not repeated. \
                     Change the spec, or name the field in {IGNORE_FIELD_DRIFT}.",
                    list(drift.stuck.iter().map(|change| &change.path))
                ),
            ))
        }
    }
}

/// AWS's explanation of an INVALID resource, as a clause.
pub(super) fn why_invalid(found: &Observed) -> &str {
    let why = found.detail("statusReason");
    why.unwrap_or("it gives no reason").trim_end_matches('.')
}

/// The verdict on a resource that needs no write.
fn health(kind: Kind, current: &Observed, record: &Record) -> Verdict {
    match current.phase {
        Phase::Creating => {
            Health::Settling.because(Reason::Creating, "AWS is creating the resource.")
        }
        Phase::Updating => {
            Health::Settling.because(Reason::Updating, "AWS is updating the resource.")
        }
        Phase::Deleting => {
            Health::Settling.because(Reason::Deleting, "AWS is deleting the resource.")
        }
        Phase::Invalid => Health::Terminal.because(
            Reason::ResourceInvalid,
            format!(
                "AWS reports INVALID: {}. Correct the cause, or delete the object.",
                why_invalid(current)
            ),
        ),
        Phase::Available if kind.runs_once() => {
            Health::Synced.because(Reason::InProgress, JobStatus::of(&record.details).summary())
        }
        Phase::Available | Phase::Finished => {
            Health::Synced.because(Reason::Synced, "The status follows AWS.")
        }
    }
}
