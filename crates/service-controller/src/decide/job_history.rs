//! What a job's status holds that one description of the job does not give.

use ack_batch_api::conditions::{Reason, whole_seconds};
use ack_batch_api::kinds::job::{FailedChild, JobStatus};
use ack_batch_aws::{MOST_FAILED_CHILDREN, Observed};
use ack_batch_runtime::Requeue;
use serde_json::json;

use super::action::{Action, Query};
use super::facts::Wait;
use super::subject::{Flow, Subject};

impl Subject<'_> {
    /// Adds to a record that has just taken in the job.
    pub(super) fn record_history(&mut self, job: &Observed) -> Flow<()> {
        let (old, mut new) = (
            JobStatus::of(&self.record.details),
            JobStatus::of(&job.details),
        );
        let now = whole_seconds(self.facts.now).to_string();
        new.failed_children = self.failed_children(job, &old, &new)?;
        let indexes = (new.failed_children.as_ref())
            .map(|children| children.iter().map(|it| it.index).collect::<Vec<_>>());

        // AWS overwrites its reason when the job is terminated.
        let has_run = new.attempts.as_ref().map(Vec::len) != old.attempts.as_ref().map(Vec::len)
            || new.children_in("SUCCEEDED") > 0;
        let earlier = old.blocked_reason.as_deref();
        let blocked = new
            .blockage()
            .or(earlier.filter(|_| (new.is_runnable() || new.is("FAILED")) && !has_run));
        let runnable_since = new
            .is_runnable()
            .then(|| runnable_since(job, &old, &new, &now));
        let end_seen_at = (new.has_ended() && new.stopped_at.is_none())
            .then(|| old.end_seen_at.as_ref().unwrap_or(&now));
        let fields = [
            ("failedIndexes", json!(indexes)),
            ("failedChildren", json!(new.failed_children)),
            ("blockedReason", json!(blocked)),
            ("runnableSince", json!(runnable_since)),
            ("endSeenAt", json!(end_seen_at)),
        ];
        let known = fields.into_iter().filter(|(_, value)| !value.is_null());
        let details = &mut self.decision.record.details;
        details.extend(known.map(|(field, value)| (field.to_owned(), value)));

        if let Some(words) = new.blockage_in_words() {
            let advisories = &mut self.decision.advisories;
            advisories.push(Reason::JobBlocked.because(words));
        }
        Ok(())
    }

    /// AWS is asked only when more have failed, and never once the list is full.
    fn failed_children(
        &mut self,
        job: &Observed,
        old: &JobStatus,
        new: &JobStatus,
    ) -> Flow<Option<Vec<FailedChild>>> {
        let known = old.failed_children.clone();
        // The summary can lag behind the parent's end.
        let has_just_failed = new.is("FAILED") && !old.has_ended();
        let failed = usize::try_from(new.children_in("FAILED")).unwrap_or(0);
        let expected = if has_just_failed { usize::MAX } else { failed };
        let is_complete = known.as_ref().map_or(0, Vec::len) >= expected.min(MOST_FAILED_CHILDREN);
        if new.array_size().is_none() || is_complete {
            return Ok(known);
        }
        let facts = self.facts;
        let answer = facts.seen.failed_children.as_ref();
        match answer.ok_or_else(|| Query::FailedChildren(job.key.clone()))? {
            Ok(children) if !children.is_empty() => Ok(Some(children.clone())),
            // A job that has ended is not read again, so its end waits for a short outage to pass.
            Err(error)
                if has_just_failed
                    && error.is_transient()
                    && self.elapsed_in(Wait::Outage) < facts.periods.patience =>
            {
                Err(Action::Requeue(Requeue::Every(facts.periods.job_poll)))
            }
            _ => Ok(known),
        }
    }
}

/// AWS does not say. A job that had nothing else to wait for was RUNNABLE from the first.
fn runnable_since<'a>(
    job: &Observed,
    old: &'a JobStatus,
    new: &'a JobStatus,
    now: &'a String,
) -> &'a String {
    let is_first_wait = job.spec.get("dependsOn").is_none()
        && (old.status.is_none() || old.is("SUBMITTED") || old.is_runnable());
    let created = new.created_at.as_ref().filter(|_| is_first_wait);
    let since = old.runnable_since.as_ref().or(created).unwrap_or(now);
    let retried = new.attempts.iter().flatten();
    retried
        .filter_map(|it| it.stopped_at.as_ref())
        .fold(since, Ord::max)
}
