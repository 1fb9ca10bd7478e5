//! `spec.ttlSecondsAfterFinished`, which removes the object of a job that has ended.

use std::time::Duration;

use ack_batch_api::conditions::Reason;
use ack_batch_api::kinds::job::TTL;
use jiff::Timestamp;

use super::subject::Subject;
use crate::Record;

impl Subject<'_> {
    /// How long an object with this record stays, unless that is for ever or not known yet.
    pub(super) fn time_left(&self, record: &Record) -> Option<Duration> {
        let facts = self.facts;
        let ttl = facts.ttl?;
        if !record.has_ended() || facts.tracker.is_some() {
            return None;
        }
        // An earlier release did not note when it saw an end.
        let ended = record.detail("stoppedAt").or(record.detail("endSeenAt"));
        let ended = ended.and_then(|time| time.parse::<Timestamp>().ok());
        let since = facts.now.duration_since(ended.unwrap_or(facts.created));
        let left = jiff::SignedDuration::try_from(ttl).ok()? - since;
        Some(left.try_into().unwrap_or_default())
    }

    /// Has the object reconciled when its time is up, or says why it will stay.
    pub(super) fn await_ttl(&mut self) {
        self.decision.time_left = self.time_left(&self.decision.record);
        if let Some((tool, mark)) = self.facts.tracker.filter(|_| self.facts.ttl.is_some()) {
            self.decision.advisories.push(Reason::TTLIgnored.because(format!(
                "This object is kept whatever spec.{TTL} says. By its {mark}, {tool} tracks it, and would make it \
                 again, which would run the job again. Remove that field, and when the time comes the manifest."
            )));
        }
    }
}
