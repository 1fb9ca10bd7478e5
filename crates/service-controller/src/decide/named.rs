//! The lifecycle of a resource that is known by its name, and changed in place.

use ack_batch_api::annotations::DELETION_POLICY;
use ack_batch_api::arn::short_name;
use ack_batch_api::references::links;
use ack_batch_aws::Observed;

use super::action::Action;
use super::deletion::{DONE, awaiting_creation, tag_left};
use super::drift::Drift;
use super::facts::Wait;
use super::lifecycle::Lifecycle;
use super::references::Need;
use super::subject::{Flow, Subject};
use crate::{Health, Verdict};

pub(super) struct Named;

impl Lifecycle for Named {
    fn manage(&self, subject: &mut Subject) -> Flow {
        let (current, drift, blocked) = find(subject)?;
        subject.record_drift(current, &subject.spec.clone(), &drift);
        Ok(subject
            .converge(current, drift, Vec::new(), blocked)?
            .into())
    }

    fn delete(&self, subject: &mut Subject) -> Flow {
        if let Some(Verdict { health, note }) = recover_queue(subject)? {
            // What a restored object finds again is not deleted by a default.
            if subject.settings.deletion_policy.is_none() {
                return self.retain(subject);
            }
            let message = format!(
                "{note} Deletion needs to know the queue. Replace the reference with spec.jobQueue, \
                 or set {DELETION_POLICY} to retain."
            );
            return Ok(health.because(note.reason, message).into());
        }
        let found = subject.read()?.first();
        // An earlier release sent its create call before it wrote any status.
        if found.is_none() && subject.record.observed_generation.is_none() && !subject.is_adopted()
        {
            subject.decision.record.note_write(subject.facts.now);
        }
        if subject.decision.record.is_creating()
            && !found.is_some_and(|it| it.was_made_by(&subject.facts.uid))
            && subject.elapsed_in(Wait::Absent) < subject.facts.periods.patience
        {
            return Ok(awaiting_creation());
        }
        let Some(current) = found else {
            return Ok(DONE);
        };
        if subject.may_destroy(current)? {
            subject.destroy(current)
        } else {
            self.retain(subject)
        }
    }

    fn retain(&self, subject: &mut Subject) -> Flow {
        let Some(Verdict { note, .. }) = recover_queue(subject)? else {
            return subject.release();
        };
        // A JobQueue that was restored too is about to show its ARN.
        let mut targets = subject.links()?.into_iter().flat_map(|(_, it)| it);
        if targets.any(|it| it.state.is_some())
            && subject.elapsed_in(Wait::Untag) < subject.facts.periods.patience
        {
            return Ok(Health::Settling.with(note).into());
        }
        let warning = Some(tag_left(note.reason, &note));
        Ok(Action::RemoveFinalizer { warning })
    }
}

/// Binds the resource, or ends the decision with what is to be done without one. Also gives the
/// verdict if a reference is not resolved.
pub(super) fn find<'a>(subject: &mut Subject<'a>) -> Flow<(&'a Observed, Drift, Option<Verdict>)> {
    let blocked = subject.resolve_for_resource()?;
    record_queue(subject)?;
    if let Some(blocked) = blocked.clone().filter(|_| subject.key().is_none()) {
        return Err(blocked.into());
    }
    let Some(current) = subject.read()?.first() else {
        let create = subject.missing(blocked)?;
        subject.decision.records_first = !subject.was_refused();
        return Err(create);
    };
    let drift = subject.drift(current, &subject.spec);
    subject.bind(current, &drift)?;
    Ok((current, drift, blocked))
}

/// A queue that is part of the key goes on record before anything is done. So locks, rivals and
/// deletion know the resource without following the reference.
fn record_queue(subject: &mut Subject) -> Flow<()> {
    let (facts, record) = (subject.facts, subject.record);
    let is_needed = facts.kind.is_in_queue()
        && record.arn().is_none()
        && facts
            .spec
            .as_ref()
            .is_ok_and(|spec| !links(spec).is_empty());
    let queue = subject.spec["jobQueue"].as_str().map(short_name);
    let queue = queue.filter(|queue| is_needed && !queue.is_empty());
    if queue.is_none() || queue == record.referenced_queue.as_deref() {
        return Ok(());
    }
    subject.decision.record.referenced_queue = queue.map(str::to_owned);
    Err(Action::Store)
}

/// A restore drops the queue that was on record, so deletion has to follow the reference after all.
/// Gives the verdict if that leads to no queue.
fn recover_queue(subject: &mut Subject) -> Flow<Option<Verdict>> {
    if subject.key().is_some() {
        return Ok(None);
    }
    let blocked = subject.resolve(Need::Identity)?;
    record_queue(subject)?;
    Ok(blocked.or_else(|| subject.facts.spec.clone().err().map(Verdict::from)))
}
