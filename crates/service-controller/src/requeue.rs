//! When an object is reconciled again.

use std::time::Duration;

use ack_batch_api::conditions::Reason;
use ack_batch_runtime::Requeue;

use crate::{Decision, Health, Periods, Verdict};

const LONGEST_BACKOFF: Duration = Duration::from_mins(1);
const LONGEST_POLL: Duration = Duration::from_secs(10);
/// The longest pause between two looks at what a refused write is waiting for.
const PREREQUISITE_POLL: Duration = Duration::from_secs(3);

pub(crate) const SOON: Requeue = Requeue::Backoff(LONGEST_POLL);

/// Whether a job waits for nothing but a change in AWS, so that it can be left to the poller.
pub(crate) fn is_at_rest(verdict: &Verdict, decision: &Decision) -> bool {
    (verdict.health, verdict.note.reason) == (Health::Synced, Reason::InProgress)
        && decision.wait.is_none()
}

/// `has_backlog` says that new objects of the kind are waiting for their first reconcile.
pub(crate) fn after(
    verdict: &Verdict,
    decision: &Decision,
    periods: Periods,
    has_backlog: bool,
) -> Requeue {
    let Periods {
        resync, job_poll, ..
    } = periods;
    let record = &decision.record;
    let next = match (verdict.health, verdict.note.reason) {
        (Health::Synced, Reason::Expired) => Requeue::Never,
        (Health::Synced, _) if record.has_ended() => Requeue::Never,
        (Health::Synced, Reason::InProgress) | (_, Reason::Draining) => Requeue::Every(job_poll),
        // On a shared tick, so that a burst of submissions is read back in batches. In a backlog
        // that is the poll's, which leaves the rate limit to the submissions.
        (Health::Settling, Reason::Submitted) if decision.wait.is_none() => {
            Requeue::Every(if has_backlog {
                LONGEST_POLL.min(job_poll)
            } else {
                Duration::from_secs(1)
            })
        }
        (Health::Settling, _) => Requeue::Backoff(LONGEST_POLL.min(job_poll)),
        // On a shared tick, so that all who wait for one thing describe it together.
        _ if decision.awaits_prerequisite => Requeue::Every(PREREQUISITE_POLL.min(resync)),
        // A refusal in unknown words may pass too.
        (Health::Recoverable, _) | (Health::Terminal, Reason::AWSRefused) => {
            Requeue::Backoff(LONGEST_BACKOFF.min(resync))
        }
        // A job's tags were ignored, and the job still has to be followed.
        (Health::Terminal, Reason::UpdateIgnored)
            if record.job_id().is_some() && !record.has_ended() =>
        {
            Requeue::Backoff(LONGEST_BACKOFF.min(resync))
        }
        _ if record.rollout.is_some() => Requeue::Every(job_poll),
        (Health::Synced | Health::Blocked | Health::Terminal, _) => Requeue::Every(resync),
    };
    match (next, decision.time_left) {
        (Requeue::Never | Requeue::Every(_), Some(left)) => Requeue::Again(left),
        _ => next,
    }
}
