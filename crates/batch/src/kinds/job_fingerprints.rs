//! Tells from ListJobs, which gives 1,000 jobs a call, which jobs are as they were last described.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::ControlFlow;
use std::time::Duration;

use ack_batch_api::kinds::job::JobStatus;
use aws_sdk_batch::config::{Config, timeout::TimeoutConfig};
use jiff::Timestamp;

use crate::client::{Cursor, call};
use crate::{Error, Session};

/// Less than other calls get, because no change to a job shows while its listing hangs.
const TIME_LIMIT: Duration = Duration::from_secs(5);

/// The jobs of one queue that have one status, which is what a listing is of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct JobList {
    pub queue: String,
    pub status: String,
}

/// A hash of all that a listing shows of a job and that can change. A retry shows in its start time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fingerprint(pub u64);

impl Fingerprint {
    fn new(id: &str, reason: Option<&str>, started: i64, stops: [Option<bool>; 2]) -> Self {
        let mut hasher = DefaultHasher::new();
        let stops = stops.map(Option::unwrap_or_default);
        (id, reason.unwrap_or_default(), started, stops).hash(&mut hasher);
        Self(hasher.finish())
    }

    /// Where and how AWS lists a job for as long as it has this status.
    ///
    /// There is no answer for an array, whose children's progress a listing need not show, nor for
    /// a child or a node, which no queue lists, nor for a job that is starting, whose pods and log
    /// stream appear with no change to its listing.
    pub fn of(job: JobStatus) -> Option<(JobList, Self)> {
        let id = job.job_id.filter(|id| !id.contains([':', '#']))?;
        let started = match job.started_at {
            Some(time) => time.parse::<Timestamp>().ok()?.as_second(),
            None => 0,
        };
        let stops = [job.is_cancelled, job.is_terminated];
        let fingerprint = Self::new(&id, job.status_reason.as_deref(), started, stops);
        let (queue, status) = (job.job_queue?, job.status.filter(|it| it != "STARTING")?);
        (job.array_properties.is_none()).then_some((JobList { queue, status }, fingerprint))
    }
}

impl Session {
    /// Gives each page of a listing to `take`, until that has seen enough.
    pub async fn list_fingerprints(
        &self,
        list: &JobList,
        mut take: impl FnMut(&[Fingerprint]) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let first = self.batch.list_jobs().job_queue(&list.queue);
        let first = first.job_status(list.status.as_str().into());
        let mut cursor = Cursor::new("ListJobs");
        let timeouts = TimeoutConfig::builder().operation_timeout(TIME_LIMIT);
        let config = Config::builder().timeout_config(timeouts.build());
        loop {
            let request = first.clone().set_next_token(cursor.token.take());
            let page = call!(self, "ListJobs", request, false, config).parsed?;
            let jobs = page.job_summary_list().iter().filter_map(|job| {
                let started = job.started_at.unwrap_or(0) / 1000;
                let stops = [job.is_cancelled, job.is_terminated];
                let is_current = job.status().is_none_or(|it| it.as_str() == list.status);
                let id = job.job_id().filter(|_| is_current)?;
                Some(Fingerprint::new(id, job.status_reason(), started, stops))
            });
            if take(&jobs.collect::<Vec<_>>()).is_break() || !cursor.advance(page.next_token())? {
                return Ok(());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Of a running job, with one field of its status set.
    fn with(field: &str, value: Value) -> Option<(JobList, Fingerprint)> {
        let mut job = json!({"jobID": "id", "jobQueue": "queue", "status": "RUNNING"});
        job[field] = value;
        Fingerprint::of(serde_json::from_value(job).unwrap())
    }

    #[test]
    fn a_job_that_can_change_unseen_by_a_listing_has_no_fingerprint() {
        for (field, value) in [
            ("status", json!("STARTING")),
            ("arrayProperties", json!({"size": 2})),
            ("jobID", json!("id:1")),
            ("jobID", json!("id#0")),
            ("jobID", Value::Null),
            ("jobQueue", Value::Null),
            ("status", Value::Null),
        ] {
            assert_eq!(with(field, value.clone()), None, "{field}: {value}");
        }
    }

    #[test]
    fn whatever_a_listing_shows_changes_the_fingerprint_or_the_list() {
        let running = with("status", json!("RUNNING")).unwrap();
        for (field, value, changes) in [
            ("jobID", json!("other"), true),
            ("status", json!("RUNNABLE"), true),
            ("statusReason", json!("Waiting"), true),
            ("startedAt", json!("2026-01-01T00:00:00Z"), true),
            ("isCancelled", json!(true), true),
            ("isTerminated", json!(true), true),
            // A description may spell out what a listing omits.
            ("statusReason", json!(""), false),
            ("isTerminated", json!(false), false),
        ] {
            let other = with(field, value.clone()).unwrap();
            assert_eq!(other != running, changes, "{field}: {value}");
        }
    }
}
