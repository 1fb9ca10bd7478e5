//! When an object is looked at again.

use std::time::Duration;

use ack_batch_api::conditions::{Reason, SYNCED};
use ack_batch_runtime::Requeue;

use super::Pass;
use crate::{Health, Options, Verdict, verdict};

const LONGEST_BACKOFF: Duration = Duration::from_mins(1);
pub(super) const LONGEST_POLL: Duration = Duration::from_secs(10);
/// How many polls in a row an adopted job misses while more wait to be adopted.
const POLLS_GIVEN_UP: u32 = 5;

impl Pass<'_> {
    /// Whether to leave this poll out. Otherwise the calls that a backlog of adoptions takes would
    /// grow with the square of its length.
    pub(super) fn gives_way(&mut self) -> bool {
        let is_poll = self.context.is_routine() && self.kind.runs_once();
        if !(is_poll && self.cluster.adopted_resources.has_backlog() && self.load().is_ok()) {
            return false;
        }
        let unfinished = verdict::job_outcome(self.kind, &self.status).is_none();
        if !(self.status.adopted && self.is_at_rest() && unfinished) {
            return false;
        }
        // Half a beat less, since looks do not fall exactly on the beat.
        let longest = self.options.job_poll * (2 * POLLS_GIVEN_UP - 1) / 2;
        self.in_spell = self.spell("backlog") < longest;
        self.in_spell
    }

    pub(super) fn is_at_rest(&self) -> bool {
        self.status.holds(SYNCED)
            && self.status.observed_generation == Some(self.generation)
            && !self.object().deleting
    }

    pub(super) fn next(&self, verdict: &Verdict, job_ended: bool) -> Requeue {
        let Options {
            resync, job_poll, ..
        } = *self.options;
        match (verdict.health, verdict.note.reason) {
            (Health::Synced, Reason::Expired) => Requeue::Never,
            (Health::Synced, _) if job_ended => Requeue::Never,
            (Health::Synced, Reason::InProgress) | (_, Reason::Draining) => {
                Requeue::Every(job_poll)
            }
            // On a shared beat, so that a burst of submissions is read back in batches. In a
            // backlog that is the poll's, which leaves the rate limit to the submissions.
            (Health::Settling, Reason::Submitted) if !self.in_spell => {
                if self.cluster.objects(self.kind).has_backlog() {
                    Requeue::Every(LONGEST_POLL.min(job_poll))
                } else {
                    Requeue::Every(Duration::from_secs(1))
                }
            }
            (Health::Settling, _) => Requeue::Backoff(LONGEST_POLL.min(job_poll)),
            (Health::Recoverable, _) => Requeue::Backoff(LONGEST_BACKOFF.min(resync)),
            // A job's tags were refused, and the job still has to be followed.
            (Health::Terminal, Reason::AWSRefused | Reason::UpdateIgnored)
                if self.status.job_id().is_some() && !job_ended =>
            {
                Requeue::Backoff(LONGEST_BACKOFF.min(resync))
            }
            (Health::Synced | Health::Blocked | Health::Terminal, _) => Requeue::Every(resync),
        }
    }
}
