//! Ends the environments that an object has beside the current one and the next.

use ack_batch_api::Kind;
use ack_batch_api::annotations::{DeletionPolicy, Settings};
use ack_batch_api::conditions::{Note, Reason, list};
use ack_batch_api::references::links;
use ack_batch_api::rollout::{OtherEnvironment, Rollout, Step};
use ack_batch_aws::lineage::Lineage;
use ack_batch_aws::{Error, Observed, Phase, Placement, tags};
use ack_batch_runtime::Key;
use serde_json::Value;

use super::action::{Action, Query, Shift, Write};
use super::references::target_key;
use super::rollout::{Next, is_busy, progress, rolling_out};
use super::subject::{Flow, Subject};
use crate::{Health, Verdict};

/// How far the other environments are on their way out.
#[derive(Default)]
pub(super) struct Retirement {
    pub write: Option<Write>,
    /// The step in words; empty if there is no rollout.
    pub progress: String,
    is_moving: bool,
    /// An old environment that is kept, because the current one is INVALID.
    fallback: Option<String>,
}

/// Where one of them stands.
struct Stage {
    step: Step,
    shift: Option<Shift>,
    /// The queues that it waits for.
    queues: Vec<String>,
    jobs: Option<usize>,
}

/// Whether a JobQueue moves its queue when this ComputeEnvironment gets a successor.
pub fn follows(queue: &Key, spec: &Value, settings: &Settings, environment: &Key) -> bool {
    let is_ignored = |path: &String| path.starts_with("computeEnvironmentOrder");
    let refers = links(spec).iter().any(|link| {
        link.field.target == Kind::ComputeEnvironment
            && target_key(link, queue.namespace()).is_ok_and(|key| key == *environment)
    });
    refers && settings.may_update() && !settings.paused && !settings.ignored.iter().any(is_ignored)
}

impl Retirement {
    /// The verdict on the object, given that on its current environment.
    pub fn qualify(&self, verdict: Verdict) -> Verdict {
        match verdict.health {
            Health::Synced if self.is_moving => rolling_out(&self.progress),
            Health::Synced if !self.progress.is_empty() => {
                Health::Synced.because(Reason::Synced, &self.progress)
            }
            _ => match &self.fallback {
                Some(old) if verdict.note.reason == Reason::ResourceInvalid => {
                    let message = format!(
                        "{} Or revert the edit, to go back to {old}, which is kept meanwhile.",
                        verdict.note
                    );
                    verdict.health.because(verdict.note.reason, message)
                }
                _ => verdict,
            },
        }
    }
}

impl From<Step> for Stage {
    fn from(step: Step) -> Self {
        Self {
            step,
            shift: None,
            queues: Vec::new(),
            jobs: None,
        }
    }
}

impl<'a> Subject<'a> {
    /// Brings the record of the rollout up to date, and finds the next write that retires an environment.
    pub(super) fn retirement(
        &mut self,
        current: &'a Observed,
        next: Option<&Next>,
        policy: &Result<DeletionPolicy, Note>,
    ) -> Flow<Retirement> {
        let is_next = |name: &str| next.is_some_and(|it| it.name == name);
        let mut own = self.own_kin(current);
        let mut rollout = self.roll_call(current, &own, is_next);
        let mut retirement = Retirement::default();
        own.retain(|it| !is_next(it.own_name()));
        // The search for jobs is long and can fail, so it waits while the next environment is on its way.
        let may_search = self.was_refused() || next.is_none_or(Next::is_invalid);
        let mut slowest: Option<(&Observed, Stage)> = None;
        for old in own {
            let name = old.own_name();
            let is_alone = rollout.others.len() == 1;
            let end = self.end_of(old, current, is_alone, policy)?;
            let other = rollout.other_mut(name);
            let mut stage = self.stage(old, current, other, end, may_search)?;
            let is_free = !is_busy(old) && !other.written_at.is_some_and(|at| self.is_recent(at));
            if current.phase == Phase::Invalid
                && Lineage::of(old).has_served()
                && !self.facts.deleting
            {
                stage.shift.take_if(|shift| *shift != Shift::Enable);
                retirement.fallback = Some(name.to_owned());
                self.decision.followers.clear();
            }
            if let Some(shift) = stage.shift.take().filter(|_| is_free) {
                retirement
                    .write
                    .get_or_insert(Write::Shift(old.clone(), shift));
            }
            self.advise(other, &stage, current);
            if let Some(jobs) = stage.jobs {
                *rollout.remaining_jobs.get_or_insert(0) += i32::try_from(jobs).unwrap_or(0);
            }
            if slowest.as_ref().is_none_or(|(_, it)| stage.step < it.step) {
                slowest = Some((old, stage));
            }
        }
        if let Some(any) = rollout.others.first() {
            let from = slowest.as_ref().map_or(&*any.name, |it| it.0.own_name());
            let stage = slowest.map_or(Step::Retiring.into(), |it| it.1);
            (rollout.from, rollout.to) = (from.to_owned(), current.own_name().to_owned());
            (rollout.step, retirement.is_moving) = (stage.step, stage.step == Step::MovingQueues);
            retirement.progress = match &*list(stage.queues) {
                "" => progress(&rollout),
                queues => format!("{} Waiting for {queues}.", progress(&rollout)),
            };
        }
        self.decision.record.rollout = (!rollout.others.is_empty()).then(|| rollout.into());
        self.advise_of_strays(current);
        Ok(retirement)
    }

    /// For an object that may not write: its rollout stays at its step, unless somebody else ends it.
    pub(super) fn stand_still(&mut self, current: &'a Observed) {
        let is_over = self.own_kin(current).is_empty();
        let rollout = &mut self.decision.record.rollout;
        rollout.take_if(|_| is_over);
        if let Some(rollout) = rollout {
            rollout.remaining_jobs = None;
        }
    }

    /// An object that was deleted under `retain` in mid-rollout leaves these. Only an object with
    /// the annotation always reads them.
    fn advise_of_strays(&mut self, current: &Observed) {
        let is_stray = |it: &&Observed| it.owner().is_none() && !it.is_disabled();
        let strays = list(current.kin.iter().filter(is_stray).map(Observed::own_name));
        if self.settings.blue_green && !strays.is_empty() {
            self.decision.advisories.push(Reason::NotRetired.because(format!(
                "{strays} is of this lineage and enabled, but has no owner. To have it retired, tag it with {}={}.",
                tags::OWNER,
                self.facts.owner
            )));
        }
    }

    /// The record, with an entry for each environment that is there or may yet appear.
    fn roll_call(
        &self,
        current: &Observed,
        own: &[&Observed],
        is_next: impl Fn(&str) -> bool,
    ) -> Rollout {
        let recorded = self.decision.record.rollout.as_deref();
        let mut others = recorded.map(|it| it.others.clone()).unwrap_or_default();
        let has = |environment: &Observed, name: &str| environment.own_name() == name;
        others.retain(|OtherEnvironment { name, .. }| {
            let is_shown = has(current, name) || current.kin.iter().any(|it| has(it, name));
            own.iter().any(|it| has(it, name))
                || is_next(name)
                || (!is_shown && self.awaits_call(name))
        });
        let mut rollout = Rollout {
            others,
            ..Rollout::default()
        };
        for name in own.iter().map(|it| it.own_name()) {
            // Whoever had the record may have a call under way.
            if rollout.other(name).is_none() {
                rollout.other_mut(name).written_at = Some(self.facts.now);
            }
        }
        rollout
    }

    /// The last step for an environment, or nothing if that has to wait.
    ///
    /// The deletion policy is for the one that the rollout began with. It goes last, so that no other
    /// is taken for it. The others are the rollout's own making, and keeping them would be a leak.
    fn end_of(
        &self,
        old: &Observed,
        current: &'a Observed,
        is_alone: bool,
        policy: &Result<DeletionPolicy, Note>,
    ) -> Flow<Option<Shift>> {
        let is_original = old.is_original_among(self.own_kin(current).into_iter().chain([current]));
        let is_asked = self.settings.deletion_policy == Some(DeletionPolicy::Delete);
        let is_retained = is_original
            && (policy.clone()? == DeletionPolicy::Retain
                || !(is_asked || old.was_made_by(&self.facts.uid)));
        Ok(if is_retained {
            is_alone.then_some(Shift::Release)
        } else if self.settings.allowed.delete {
            Some(Shift::Delete)
        } else {
            Some(Shift::Release)
        })
    }

    fn answer<T>(&mut self, answer: Option<&'a Result<T, Error>>, query: Query) -> Flow<&'a T> {
        let answer = answer.ok_or(query)?.as_ref();
        answer.map_err(|error| self.after_failed_read(error))
    }

    fn stage(
        &mut self,
        old: &Observed,
        current: &Observed,
        other: &mut OtherEnvironment,
        end: Option<Shift>,
        may_search: bool,
    ) -> Flow<Stage> {
        if old.phase == Phase::Deleting {
            return Ok(Step::Retiring.into());
        }
        let (facts, detached_at) = (self.facts, other.detached_at.take());
        let queues = self.answer(facts.seen.queues.as_ref(), Query::Queues)?;
        if let Some(stage) = self.attachment(old, current, queues) {
            return Ok(stage);
        }
        let mut stage = Stage::from(Step::Draining);
        if !old.is_disabled() || is_busy(old) {
            stage.shift = Some(Shift::Disable);
            return Ok(stage);
        }
        let since = *other.detached_at.insert(detached_at.unwrap_or(facts.now));
        if !may_search {
            return Ok(stage);
        }
        let jobs = if facts.deleting && self.settings.terminate_jobs_on_delete {
            &[][..]
        } else {
            self.answer(facts.seen.placements.as_ref(), Query::Placements)?
        };
        // The margin is for the difference between AWS's clock and ours.
        let latest = since.checked_add(facts.periods.patience).unwrap_or(since);
        // Any queue may have had it until just now, and AWS keeps no history of that.
        let may_be_on_it = |job: &&Placement| {
            job.is_on(old).unwrap_or_else(|| {
                Lineage::of(old).has_served() && job.created_at.is_none_or(|at| at <= latest)
            })
        };
        stage.jobs = Some(jobs.iter().filter(may_be_on_it).count());
        // A job that has just been placed may not be listed yet.
        if stage.jobs == Some(0) && !self.is_recent(since) {
            let has_failed = old.phase == Phase::Invalid && other.written_at > Some(since);
            if let Some(why) = old.detail("statusReason").filter(|_| has_failed) {
                let why = why.trim_end_matches('.');
                other
                    .problem
                    .get_or_insert(format!("AWS reports INVALID: {why}."));
            }
            (stage.step, stage.shift) = (Step::Retiring, end);
        }
        Ok(stage)
    }

    /// The stage of an environment that a queue still needs, if one does.
    fn attachment(
        &mut self,
        old: &Observed,
        current: &Observed,
        queues: &[Observed],
    ) -> Option<Stage> {
        let (mut moving, mut held) = (Vec::new(), Vec::new());
        let is_needed = Lineage::of(old).has_served() && !old.is_disabled();
        for queue in queues {
            let [has_old, has_current] =
                [old, current].map(|it| queue.lists_environment(it.own_name()));
            let follower = self.facts.seen.followers.get(&queue.name);
            match follower.filter(|_| !has_current) {
                Some(key) if has_old => {
                    self.decision.followers.push(key.clone());
                    moving.push(queue.name.clone());
                }
                _ if has_old => held.push(queue.name.clone()),
                // An update that is under way may show its values, and still be rolled back.
                _ if has_current && is_needed && queue.phase == Phase::Updating => {
                    moving.push(queue.name.clone());
                }
                _ => {}
            }
        }
        let is_starved = !held.is_empty() && old.is_disabled() && !current.is_disabled();
        let (step, mut queues) = match (moving.is_empty(), held.is_empty()) {
            (true, true) => return None,
            (true, false) => (Step::Held, held),
            (false, _) => (Step::MovingQueues, moving),
        };
        queues.sort();
        Some(Stage {
            shift: is_starved.then_some(Shift::Enable),
            queues,
            ..step.into()
        })
    }

    fn advise(&mut self, other: &OtherEnvironment, stage: &Stage, current: &Observed) {
        let (name, advisories) = (&other.name, &mut self.decision.advisories);
        if stage.step == Step::Held {
            advisories.push(Reason::InUse.because(format!(
                "{name} stays enabled for the job queue {}, which names it literally, or is read-only, paused or \
                 unmanaged. Give that queue a computeEnvironmentRef that it may follow, or move it to {}.",
                list(&stage.queues),
                current.own_name()
            )));
        }
        advisories.extend(other.problem.as_ref().map(|problem| {
            Reason::NotRetired.because(format!(
                "{name} is not retired yet. {problem} To leave it in AWS as it is, remove its tag {}.",
                tags::OWNER
            ))
        }));
    }

    /// Ends the reconcile with this verdict, after the write if there is one.
    pub(super) fn retire(&mut self, retirement: Retirement, verdict: Verdict) -> Action {
        let Some(write) = retirement.write else {
            return verdict.into();
        };
        self.decision.verdict = Some(verdict);
        self.attempt(write)
    }
}
