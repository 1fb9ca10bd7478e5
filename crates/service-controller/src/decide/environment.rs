//! The lifecycle of a compute environment: a named resource that a successor can replace.

use ack_batch_api::annotations::DeletionPolicy;
use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::rollout::Step;
use ack_batch_aws::Observed;
use ack_batch_aws::tags::LINEAGE;

use super::action::Action;
use super::deletion::{self, DONE};
use super::lifecycle::Lifecycle;
use super::named::{self, Named};
use super::retirement::Retirement;
use super::rollout::rolling_out;
use super::subject::{Flow, Subject};
use crate::Health;

pub(super) struct Environment;

impl Lifecycle for Environment {
    fn manage(&self, subject: &mut Subject) -> Flow {
        manage(subject, false)
    }

    fn reconcile(&self, subject: &mut Subject) -> Flow {
        manage(subject, subject.settings.may_update())
    }

    /// The current environment goes last, so that the object can be found by it until the end.
    fn delete(&self, subject: &mut Subject) -> Flow {
        let Some(current) = subject.read()?.first() else {
            return Named.delete(subject);
        };
        match check_lineage(subject, current) {
            Err(problem) if problem.reason == Reason::InvalidIdentifier => return Ok(DONE),
            result => result?,
        }
        let retirement = subject.retirement(current, None, &Ok(DeletionPolicy::Delete))?;
        let Some(rollout) = &subject.decision.record.rollout else {
            return Named.delete(subject);
        };
        let reason = match rollout.step {
            Step::MovingQueues | Step::Held => Reason::InUse,
            _ => Reason::Draining,
        };
        let message = format!(
            "Deletion waits for the rollout to end. {}",
            retirement.progress
        );
        Ok(subject.retire(retirement, Health::Settling.because(reason, message)))
    }
}

/// Fails if what was found is not in the lineage that the object names.
fn check_lineage(subject: &Subject, found: &Observed) -> Result<(), Note> {
    let Observed { arn, key, .. } = found;
    let recorded = subject.record.detail("lineage");
    match recorded.filter(|_| subject.record.arn() == Some(arn)) {
        _ if subject.key() == Some(key) => Ok(()),
        Some(place) => Err(Reason::LineageLost.because(format!(
            "{arn} has lost the tag that makes it this object's current environment, so nothing is written. \
             Put it back: aws batch tag-resource --resource-arn {arn} --tags {LINEAGE}={place}"
        ))),
        // Two objects that named one lineage differently would not see each other as rivals.
        None if found.tags.contains_key(LINEAGE) => Err(Reason::InvalidIdentifier.because(format!(
            "{arn} was made to replace {key}, and goes by that name. Make an object with that name and ARN."
        ))),
        None => Ok(()),
    }
}

fn manage(subject: &mut Subject, retires: bool) -> Flow {
    if let Some(found) = subject.read()?.first() {
        check_lineage(subject, found)?;
    }
    let (current, drift, blocked) = named::find(subject)?;
    subject.follow_promotion(current)?;
    subject.record_drift(current, &subject.spec.clone(), &drift);
    subject.record_images(current, &drift);
    let next = subject.next_environment(current, &drift)?;
    let next = next.filter(|_| blocked.is_none());
    let mut retirement = Retirement::default();
    // Without a reference's value, an environment that the spec calls for would pass for unwanted.
    if retires && blocked.is_none() {
        let policy = deletion::chosen(subject.facts, subject.settings, &subject.decision.record);
        retirement = subject.retirement(current, next.as_ref(), &policy)?;
    } else {
        subject.stand_still(current);
    }
    let flow = match next {
        Some(next) => subject.prepare(current, &next),
        None => subject.converge(current, drift, Vec::new(), blocked),
    };
    let verdict = match flow {
        Ok(write) if retirement.write.is_none() => return Ok(subject.attempt(write)),
        // The two take turns, so that a call which AWS keeps refusing does not block the other.
        Ok(_) => rolling_out(&retirement.progress),
        Err(Action::Report(verdict)) => retirement.qualify(verdict),
        Err(other) => return Err(other),
    };
    Ok(subject.retire(retirement, verdict))
}
