//! What deleting an object does in AWS.

use ack_batch_api::annotations::{self, DELETION_POLICY, DeletionPolicy, READ_ONLY, Settings};
use ack_batch_api::conditions::{Note, Reason};
use ack_batch_aws::{Error, Observed, Phase, Removal, tags};

use super::action::{Action, Query, Write};
use super::drift::why_invalid;
use super::facts::{Facts, Wait};
use super::subject::{Decision, Flow, Subject};
use crate::record::DeletionStep;
use crate::{Health, Record, Verdict};

pub(super) const DONE: Action = Action::RemoveFinalizer { warning: None };

pub(super) fn waiting(message: &str) -> Action {
    Health::Settling.because(Reason::Deleting, message).into()
}

pub(super) fn awaiting_creation() -> Action {
    waiting("Waiting for AWS to show the resource, if it was created.")
}

/// The policy of an object that is being deleted, or the action if that needs no look at AWS.
pub(super) fn policy(facts: &Facts, record: &Record) -> Flow<DeletionPolicy> {
    if record.has_ended() || annotations::is_set(&facts.annotations, READ_ONLY) {
        return Err(DONE);
    }
    let stated = annotations::read(&facts.annotations, DELETION_POLICY, str::parse)?;
    let settings = match &facts.settings {
        Ok(settings) => settings,
        Err(_) if stated == Some(DeletionPolicy::Retain) => return Err(DONE),
        Err(problem) => return Err(problem.clone().into()),
    };
    let policy = chosen(facts, settings, record)?;
    match &facts.location {
        // Retaining is the way out of a deletion that is stuck, so nothing may block it.
        Err(problem) if policy == DeletionPolicy::Retain => Err(Action::RemoveFinalizer {
            warning: record.arn().map(|_| tag_left(problem.reason, problem)),
        }),
        _ => Ok(policy),
    }
}

/// The policy that the annotations, the object's past and its namespace come to.
pub(super) fn chosen(
    facts: &Facts,
    settings: &Settings,
    record: &Record,
) -> Result<DeletionPolicy, Note> {
    match settings.deletion_policy {
        _ if !settings.allowed.delete => Ok(DeletionPolicy::Retain),
        Some(policy) => Ok(policy),
        None if settings.adopted || record.adopted => Ok(DeletionPolicy::Retain),
        None => facts.default_policy.clone(),
    }
}

pub(super) fn tag_left(reason: Reason, cause: &impl std::fmt::Display) -> Note {
    reason.because(format!(
        "The tag {} may be left on the resource: {cause}",
        tags::OWNER
    ))
}

/// Gives up on removing the tags, unless another try may well succeed.
pub(super) fn release_failed(facts: &Facts, decision: &mut Decision, error: &Error) -> Action {
    decision.wait = Some(Wait::Untag);
    if error.is_transient() && facts.elapsed_in(Wait::Untag) < facts.periods.patience {
        return Health::Settling.with(error.note()).into();
    }
    let warning = Some(tag_left(error.note().reason, error));
    Action::RemoveFinalizer { warning }
}

/// The verdict while AWS works on a step. `before` is the step that an earlier reconcile took.
pub(super) fn awaiting_confirmation(current: &Observed, before: Option<DeletionStep>) -> Verdict {
    if current.phase != Phase::Invalid || before != Some(DeletionStep::Delete) {
        return Health::Settling.because(Reason::Deleting, "Waiting for AWS to confirm.");
    }
    Health::Recoverable.because(
        Reason::ResourceInvalid,
        format!(
            "AWS has not deleted the resource, and reports INVALID: {}. Deletion is retried; \
             correct the cause, or set {DELETION_POLICY} to retain.",
            why_invalid(current)
        ),
    )
}

impl Subject<'_> {
    /// Leaves the resource in AWS, free for another owner.
    pub(super) fn release(&mut self) -> Flow {
        let found = self.try_read()?;
        let found = found.map_err(|error| release_failed(self.facts, &mut self.decision, error))?;
        let tagged = found
            .iter()
            .filter(|found| found.owner() == Some(&self.facts.owner) && !self.is_namesake(found));
        let kin = found.iter().flat_map(|found| self.own_kin(found));
        let arns: Vec<_> = kin.chain(tagged).map(|found| found.arn.clone()).collect();
        Ok(if arns.is_empty() {
            DONE
        } else {
            Write::Release(arns).into()
        })
    }

    /// Only what the object created can be deleted by a default, and only what nobody else owns at all.
    pub(super) fn may_destroy(&mut self, current: &Observed) -> Flow<bool> {
        let asked = self.settings.deletion_policy == Some(DeletionPolicy::Delete);
        let is_its_own = current.was_made_by(&self.facts.uid)
            || (asked && (self.is_adopted() || self.is_ours(current)));
        Ok(is_its_own && self.other_owner(current)?.is_none())
    }

    /// The next step towards the end of a resource that is the object's to delete.
    pub(super) fn destroy(&mut self, current: &Observed) -> Flow {
        self.record_sight(current);
        let removal = self
            .facts
            .seen
            .removal
            .clone()
            .ok_or_else(|| Query::Removal {
                current: Box::new(current.clone()),
                end_jobs: self.settings.terminate_jobs_on_delete,
            });
        let (step, write): (_, fn(_) -> _) = match removal?? {
            Removal::Disable => (DeletionStep::Disable, Write::Disable),
            Removal::Delete => (DeletionStep::Delete, Write::Delete),
            Removal::Wait {
                note,
                remaining_jobs,
            } => {
                let remaining =
                    remaining_jobs.map(|count| ("remainingJobs".to_owned(), count.into()));
                let record = &mut self.decision.record;
                record.details.extend(remaining);
                record.unconfirmed.take_if(|write| write.is_empty());
                return Err(Health::Settling.with(note).into());
            }
        };
        let before = self.record.deletion_step();
        if before == Some(step) && self.has_just_written() {
            return Err(awaiting_confirmation(current, before).into());
        }
        Ok(write(current.clone()).into())
    }
}
