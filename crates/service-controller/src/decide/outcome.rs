//! What the outcome of a write makes of the record, and how the reconcile then ends.

use ack_batch_api::conditions::Reason;
use ack_batch_aws::diff::{Change, FieldOwnership, changed_fields, owned_fields};
use ack_batch_aws::{Created, Failure};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::action::{Action, Outcome, Write};
use super::cancellation::cancelling;
use super::deletion::{DONE, awaiting_confirmation, release_failed, waiting};
use super::drift::{fingerprint, is_tag, note_applied};
use super::facts::Facts;
use super::subject::Decision;
use super::{prerequisites, refresh, rollout};
use crate::record::DeletionStep;
use crate::{Health, Record};

/// The decision that follows one to write, now that AWS has answered or not.
pub fn conclude(
    facts: &Facts,
    mut decision: Decision,
    outcome: &Outcome,
    now: Timestamp,
) -> Decision {
    let Action::Write(write) = &decision.action else {
        return decision;
    };
    if write.other_environment().is_some() {
        let write = write.clone();
        rollout::conclude(&mut decision, &write, outcome, now);
        return decision;
    }
    let record = &mut decision.record;
    match decision.undo.take() {
        Some(undo) if outcome.created.is_none() && !outcome.unclear => *record = *undo,
        Some(_) if record.intent.is_none() => {
            // The wait for AWS to show it starts now, since the call may have hung for long.
            record.note_write(now);
            let registering = record.registering.take().filter(|_| outcome.unclear);
            record.registering =
                registering.map(|it| crate::record::Registering { since: now, ..it });
        }
        _ => {}
    }
    let action = record_outcome(facts, record, write, outcome, now);
    if outcome.created.is_some() {
        decision.wait = None;
    }
    let failure = outcome.error.as_ref().map(|error| error.failure);
    decision.create_refused =
        matches!(**write, Write::Create { .. }) && failure == Some(Failure::Refused);
    let unmet = facts.seen.unmet.as_ref().and_then(Option::as_ref);
    if let Some(cause) = unmet.filter(|_| outcome.query(write).is_some()) {
        let is_held = prerequisites::can_wait(write);
        prerequisites::wait_for(&mut decision, cause, is_held);
        return decision;
    }
    decision.action = match (&outcome.error, &**write) {
        (Some(error), Write::Release(_)) => release_failed(facts, &mut decision, error),
        (Some(error), _) => error.clone().into(),
        (None, _) => action,
    };
    decision
}

/// Records what AWS has accepted, and gives the action for when that is all of the write.
fn record_outcome(
    facts: &Facts,
    record: &mut Record,
    write: &Write,
    outcome: &Outcome,
    now: Timestamp,
) -> Action {
    let updating =
        Health::Settling.because(Reason::Updating, "Waiting for AWS to show the change.");
    match write {
        Write::Create { name, spec } => {
            created(facts, record, name, spec, outcome.created.as_ref())
        }
        Write::Revise {
            spec, update, tags, ..
        } => {
            if let Some(created) = &outcome.created {
                record_creation(record, created);
                let fields = accepted_fields(spec, &update.changes, *tags == outcome.tagged);
                own(facts, record, fields, &outcome.tagged);
            }
            updating.into()
        }
        Write::Update {
            current,
            spec,
            update,
            tags,
            ..
        } => {
            let accepted = update.as_ref().filter(|_| outcome.updated);
            let accepted = accepted.map_or(&[][..], |update| &update.changes);
            for change in accepted.iter().chain(&outcome.tagged) {
                record.note_write(now).fields.extend([fingerprint(change)]);
            }
            if let Some(update) = update {
                refresh::record_outcome(record, update, outcome);
            }
            if outcome.updated {
                note_applied(record, facts.kind, &current.spec, spec, &[]);
            }
            let is_last = update.as_ref().is_some_and(|it| it.deferred.is_empty());
            let is_whole = outcome.updated && is_last && *tags == outcome.tagged;
            let fields = accepted_fields(spec, accepted, is_whole);
            own(facts, record, fields, &outcome.tagged);
            record
                .owned_revisions
                .retain(|number| !outcome.deregistered.contains(number));
            updating.into()
        }
        Write::Disable(current) | Write::Delete(current) => {
            let before = record.deletion_step();
            if outcome.error.is_none() {
                let disabled = matches!(write, Write::Disable(_));
                record.note_write(now).deletion = Some(if disabled {
                    DeletionStep::Disable
                } else {
                    DeletionStep::Delete
                });
            }
            awaiting_confirmation(current, before).into()
        }
        Write::Cancel { .. } => {
            if outcome.error.is_none() {
                record.note_write(now).deletion = Some(DeletionStep::Delete);
            }
            cancelling()
        }
        Write::Deregister(_) => waiting("Waiting for AWS to confirm."),
        Write::Release(_) => DONE,
        Write::Succeed { .. } | Write::Shift(..) => updating.into(),
    }
}

fn created(
    facts: &Facts,
    record: &mut Record,
    name: &str,
    spec: &Value,
    reply: Option<&Created>,
) -> Action {
    let is_job = record.intent.is_some();
    let (Some(reply), Ok(location)) = (
        reply.filter(|it| !is_job || it.job_id.is_some()),
        &facts.location,
    ) else {
        let message = "AWS's reply holds no job ID, so the job is searched for.";
        return Health::Settling.because(Reason::Submitting, message).into();
    };
    record.resource = Some(location.metadata(None));
    record.name = Some(name.to_owned());
    record_creation(record, reply);
    let Some(id) = &reply.job_id else {
        record.owned_fields = owned_fields(spec);
        note_applied(record, facts.kind, spec, spec, &[]);
        return Health::Settling
            .because(Reason::Creating, "AWS is creating the resource.")
            .into();
    };
    record
        .details
        .insert("jobID".to_owned(), id.as_str().into());
    record.writer_of = Some(id.clone());
    record.owned_fields = owned_fields(&json!({"tags": spec["tags"]}));
    let message = format!("Waiting for AWS to show the job {id} in {location}.");
    Health::Settling.because(Reason::Submitted, message).into()
}

fn record_creation(record: &mut Record, created: &Created) {
    if let Some(resource) = &mut record.resource {
        resource.arn = Some(created.arn.clone());
    }
    if let Some(revision) = created.revision {
        record.owned_revisions.push(revision);
        record
            .details
            .insert("revision".to_owned(), revision.into());
    }
}

/// A field that only equals what AWS had is accepted with the whole edit, or not at all.
fn accepted_fields(spec: &Value, accepted: &[Change], is_whole: bool) -> Vec<String> {
    if is_whole {
        owned_fields(spec)
    } else {
        changed_fields(spec, accepted)
    }
}

/// A field is owned from when AWS accepts it, so that removing it before the next read clears it.
fn own(facts: &Facts, record: &mut Record, mut fields: Vec<String>, tagged: &[Change]) {
    let ignored = facts.settings.iter().flat_map(|settings| &settings.ignored);
    let ownership = FieldOwnership::new(&[], ignored.map(String::as_str));
    fields
        .retain(|path| !(facts.kind.runs_once() || is_tag(path) || ownership.ignores_field(path)));
    let set = tagged.iter().filter(|change| change.to.is_some());
    let owned = &mut record.owned_fields;
    owned.extend(
        fields
            .into_iter()
            .chain(set.map(|change| change.path.to_string())),
    );
    owned.sort();
    owned.dedup();
}
