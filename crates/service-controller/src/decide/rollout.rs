//! Which environment is to serve the spec, and the steps that make it the current one.
//!
//! Every step follows from the spec and from what AWS shows, so a revert, a second edit and a new
//! cluster are no special cases. The queues move by themselves, since their references resolve to
//! the current environment's ARN.

use ack_batch_api::annotations::{REFRESH, REPLACEMENT};
use ack_batch_api::conditions::{Note, Reason, list};
use ack_batch_api::rollout::{OtherEnvironment, Rollout, Step};
use ack_batch_aws::diff::{Change, owned_fields};
use ack_batch_aws::lineage::{Lineage, successor_name};
use ack_batch_aws::{Failure, Observed, Phase, needs_successor};
use jiff::Timestamp;

use super::action::{Action, Outcome, Shift, Write};
use super::drift::{Drift, why_invalid};
use super::refresh::{outdated_crd, refreshed_by, starting_at};
use super::subject::{Decision, Flow, Subject};
use crate::{Health, Record, Verdict};

/// The environment that is to take over.
pub(super) struct Next<'a> {
    pub name: String,
    /// Nothing until AWS shows it.
    found: Option<&'a Observed>,
    is_to_be_disabled: bool,
}

impl Next<'_> {
    pub fn is_invalid(&self) -> bool {
        self.found.is_some_and(|it| it.phase == Phase::Invalid)
    }
}

pub(super) fn rolling_out(message: impl Into<String>) -> Verdict {
    Health::Settling.because(Reason::RollingOut, message)
}

/// A step in words.
pub(super) fn progress(rollout: &Rollout) -> String {
    let Rollout { from, to, .. } = rollout;
    match rollout.step {
        Step::Preparing => format!("Preparing {to}, which is to replace {from}."),
        Step::MovingQueues => format!("Moving the queues from {from} to {to}."),
        Step::Held => format!("{from} is kept for a queue that does not move to {to}."),
        Step::Draining => format!("Draining {from}, while {to} serves."),
        Step::Retiring => format!("Retiring {from}, which has no queue and no job."),
    }
}

impl Record {
    /// The Event for the step that a rollout has come to since `before`, if it has moved.
    pub fn rollout_event(&self, before: &Self) -> Option<Note> {
        let [old, new] = [before, self].map(|it| it.rollout.as_deref().map(progress));
        match new {
            _ if old == new || self.details.is_empty() => None,
            Some(step) => Some(Reason::RollingOut.because(step)),
            None => Some(Reason::RolledOut.because(format!(
                "The rollout has ended, and {} is the object's one environment.",
                self.arn()?
            ))),
        }
    }
}

impl<'a> Subject<'a> {
    /// The other environments of the lineage that are this object's to manage.
    pub(super) fn own_kin(&self, current: &'a Observed) -> Vec<&'a Observed> {
        let is_own = |it: &&Observed| it.owner() == Some(&self.facts.owner);
        current.kin.iter().filter(is_own).collect()
    }

    fn other(&self, name: &str) -> Option<&OtherEnvironment> {
        self.decision.record.rollout.as_ref()?.other(name)
    }

    /// Whether a call for this environment is so recent that AWS may still apply or show it.
    pub(super) fn awaits_call(&self, name: &str) -> bool {
        let written_at = self.other(name).and_then(|it| it.written_at);
        written_at.is_some_and(|at| self.is_recent(at))
    }

    /// When AWS shows another environment as current, the record's fields become that one's. They
    /// are stored before all else, so that no reference leads to an environment that is being retired.
    pub(super) fn follow_promotion(&mut self, current: &'a Observed) -> Flow<()> {
        let Some(former) = self.record.arn().filter(|arn| *arn != current.arn) else {
            return Ok(());
        };
        let former = self
            .own_kin(current)
            .into_iter()
            .find(|it| it.arn == former);
        let known = self.other(current.own_name());
        let was_drained = current.is_disabled() && known.is_some_and(|it| !it.stays_disabled);
        let mut known = known.cloned().unwrap_or_default();
        if was_drained {
            // It is current by default, as when its successor is deleted. An owned state is put back.
            known.owned_fields.push("state".to_owned());
        }
        let record = &mut self.decision.record;
        let owned_fields = std::mem::replace(&mut record.owned_fields, known.owned_fields);
        let refresh = record.refresh.take().map(|it| it.value);
        record.refresh = Some(starting_at(known.refresh.or(self.settings.refresh.clone())).into());
        (record.unconfirmed, record.synced_values) = (None, String::new());
        if let Some((rollout, former)) = record.rollout.as_mut().zip(former) {
            let other = rollout.other_mut(former.own_name());
            other.stays_disabled =
                former.is_disabled() && !owned_fields.iter().any(|it| it == "state");
            (other.owned_fields, other.refresh) = (owned_fields, refresh);
        }
        Err(Action::Store)
    }

    /// The environment that the spec calls for, if that is not the current one.
    pub(super) fn next_environment(
        &self,
        current: &'a Observed,
        drift: &Drift,
    ) -> Flow<Option<Next<'a>>> {
        if !self.settings.may_update() || current.phase == Phase::Deleting {
            return Ok(None);
        }
        let (needs, own) = (
            needs_successor(current, &drift.update),
            self.own_kin(current),
        );
        // This needs no annotation: the commit that is reverted may have brought that too.
        if let Some(found) = own
            .iter()
            .rfind(|it| self.is_return_to(it, current, &needs))
        {
            let stays_disabled = self
                .other(found.own_name())
                .is_some_and(|it| it.stays_disabled);
            let stated = self.spec["state"]
                .as_str()
                .filter(|_| self.ignored().all(|it| it != "state"));
            return Ok(Some(Next {
                name: found.own_name().to_owned(),
                found: Some(found),
                is_to_be_disabled: stated
                    .map_or(stays_disabled, |it| it.eq_ignore_ascii_case("DISABLED")),
            }));
        }
        // Nor does a rollout that is under way, where replacing instances could end the jobs that it spares.
        let is_under_way = own.iter().any(|it| {
            Lineage::of(it).has_served() || !(it.phase == Phase::Invalid || it.is_disabled())
        });
        // Batch would start no instances for an UNMANAGED successor.
        let kind = self.spec["type"].as_str().unwrap_or_default();
        if !(self.settings.blue_green || is_under_way) || kind.eq_ignore_ascii_case("UNMANAGED") {
            return Ok(None);
        }
        if !needs.is_empty() && self.lacks_refresh_record() {
            return Err(Health::Recoverable.with(outdated_crd(REPLACEMENT)).into());
        }
        let asked = self.settings.refresh.as_deref().unwrap_or_default();
        let seed = format!("{} {} {asked}", Lineage::of(current), self.spec);
        let name = successor_name(&current.key, &seed);
        let found = current.kin.iter().find(|it| it.own_name() == name);
        let found = found.filter(|it| it.owner().is_none_or(|owner| owner == self.facts.owner));
        // A cluster without the record cannot tell that a refresh is due, but it finds its successor.
        let is_begun = found.is_some_and(|it| {
            it.owner().is_some() && it.phase != Phase::Deleting && !Lineage::of(it).has_served()
        });
        let changes_state = drift.all().any(|it| it.path.fields() == ["state"]);
        Ok((is_begun || !needs.is_empty()).then_some(Next {
            name,
            found,
            is_to_be_disabled: current.is_disabled() != changes_state,
        }))
    }

    /// Whether the manifest has gone back to what this earlier environment has.
    fn is_return_to(&self, earlier: &Observed, current: &Observed, needs: &[&Change]) -> bool {
        let known = self.other(earlier.own_name()).cloned().unwrap_or_default();
        let last = self.record.refresh.as_ref().map(|it| &it.value);
        let is_edited = needs.iter().any(|it| it.path.fields() != [REFRESH]);
        let is_older = Lineage::of(earlier).generation < Lineage::of(current).generation;
        let is_asked_for = match (&self.settings.refresh, &known.refresh) {
            (Some(asked), Some(theirs)) => asked == theirs && !needs.is_empty(),
            // Removing the annotation reverts the edit that brought it.
            (None, Some(theirs)) => is_edited || (is_older && Some(theirs) != last),
            (_, None) => is_edited,
        };
        is_asked_for
            && Lineage::of(earlier).has_served()
            && !matches!(earlier.phase, Phase::Deleting | Phase::Invalid)
            && self.misfits(earlier, known.owned_fields).is_empty()
    }

    /// The differences for which another environment would need a successor too.
    fn misfits(&self, other: &Observed, owned_fields: Vec<String>) -> Vec<Change> {
        let record = &Record {
            owned_fields,
            ..Record::default()
        };
        let as_other = Subject {
            record,
            ..self.clone()
        };
        let drift = as_other.drift(other, &self.spec);
        let misfits = needs_successor(other, &drift.update);
        misfits.into_iter().cloned().collect()
    }

    /// The next write towards making `next` the current environment.
    pub(super) fn prepare(&mut self, current: &Observed, next: &Next) -> Flow<Write> {
        let Next { name, found, .. } = next;
        let record = &mut self.decision.record;
        let last = record.refresh.as_ref().map(|it| it.value.clone());
        let rollout = record.rollout.get_or_insert_default();
        (rollout.from, rollout.to) = (current.own_name().to_owned(), name.clone());
        rollout.step = Step::Preparing;
        let waiting = Action::from(rolling_out(progress(rollout)));
        if !found.is_some_and(|it| Lineage::of(it).has_served()) {
            let other = rollout.other_mut(name);
            other.owned_fields = owned_fields(&self.spec);
            other.refresh = self.settings.refresh.clone().or(last);
            other.stays_disabled = next.is_to_be_disabled;
        }
        let Some(found) = found else {
            // An update that is under way may still be rolled back, and the difference with it.
            if self.awaits_call(name) || is_busy(current) {
                return Err(waiting);
            }
            return self.successor(current, name);
        };
        if let Some(why) = self.why_unfit(found).filter(|_| !is_busy(found)) {
            return Err(Reason::RolloutFailed
                .because(format!(
                    "{name} gets no queue, and {} serves on, because {why}. Correct the spec, or revert the edit. \
                     If the cause was elsewhere, delete {name} in AWS, and it is made again.",
                    current.own_name()
                ))
                .into());
        }
        let shift = match (found.is_disabled(), next.is_to_be_disabled) {
            _ if is_busy(found) || self.awaits_call(name) => return Err(waiting),
            (true, false) => Shift::Enable,
            (false, true) => Shift::Disable,
            _ => Shift::Promote(Lineage {
                turn: Lineage::of(current).turn.saturating_add(1),
                ..Lineage::of(found)
            }),
        };
        Ok(Write::Shift((*found).clone(), shift))
    }

    fn successor(&self, current: &Observed, name: &str) -> Flow<Write> {
        if !self.settings.allowed.create {
            let message = "A rollout needs a new environment, and the object's management-policies do not allow Create.";
            return Err(Health::Blocked.because(Reason::NotAllowed, message).into());
        }
        Ok(Write::Succeed {
            current: current.clone(),
            name: name.to_owned(),
            spec: self.spec.clone().into_owned(),
        })
    }

    /// A successor that differed from the spec would be replaced in turn, without end.
    fn why_unfit(&self, next: &Observed) -> Option<String> {
        if next.phase == Phase::Invalid {
            return Some(format!("AWS reports INVALID: {}", why_invalid(next)));
        }
        let misfits = self.misfits(next, Vec::new());
        let paths = list(misfits.iter().map(|change| &change.path));
        (!misfits.is_empty())
            .then(|| format!("AWS shows it with another {paths} than the spec has"))
    }

    /// Puts a write on record before it is sent, if it must not be repeated or overtaken.
    pub(super) fn attempt(&mut self, write: Write) -> Action {
        let now = self.facts.now;
        if let Some(name) = write.other_environment() {
            let rollout = self.record_first().rollout.get_or_insert_default();
            rollout.other_mut(name).written_at = Some(now);
            self.decision.records_first =
                !(matches!(write, Write::Succeed { .. }) && self.was_refused());
        } else if let Write::Update { update, .. } = &write
            && let Some(value) = update.as_ref().and_then(refreshed_by)
        {
            let refresh = self.record_first().refresh.get_or_insert_default();
            (refresh.value, refresh.unconfirmed) = (value.to_owned(), true);
        }
        write.into()
    }
}

pub(super) fn is_busy(environment: &Observed) -> bool {
    !matches!(environment.phase, Phase::Available | Phase::Invalid)
}

/// Ends a reconcile that has sent a write for another environment than the current one.
pub(super) fn conclude(decision: &mut Decision, write: &Write, outcome: &Outcome, now: Timestamp) {
    let (error, undo) = (outcome.error.as_ref(), decision.undo.take());
    let rollout = decision.record.rollout.get_or_insert_default();
    let progress = progress(rollout);
    let other = rollout.other_mut(write.other_environment().unwrap_or_default());
    // The wait starts now, since the call may have hung for long.
    other.written_at = Some(now);
    decision.action = match (decision.verdict.take(), error) {
        // What fails in retiring an environment says nothing of the one that serves.
        (Some(verdict), _) => {
            match error {
                Some(it) if it.is_transient() => {}
                Some(it) => other.problem = Some(it.note().message),
                // AWS can accept a deletion again and again, and never finish it.
                None if matches!(write, Write::Shift(_, Shift::Delete)) => {}
                None => other.problem = None,
            }
            verdict.into()
        }
        (None, Some(error)) => {
            if let Some(undo) = undo.filter(|_| error.had_no_effect()) {
                decision.record = *undo;
            }
            decision.create_refused =
                matches!(write, Write::Succeed { .. }) && error.failure == Failure::Refused;
            let mut verdict = Verdict::from(error.clone());
            verdict.note.message = format!("{progress} {}", verdict.note);
            verdict.into()
        }
        (None, None) => rolling_out(progress).into(),
    };
}
