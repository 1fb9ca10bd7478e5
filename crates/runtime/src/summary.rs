//! The little of a status that is asked of all objects at once, kept so that none is parsed again.

use std::borrow::Cow;
use std::sync::Arc;

use ack_batch_api::conditions::{ADOPTED, ADVISORY, READY, RECOVERABLE, Reason, SYNCED, TERMINAL};
use ack_batch_api::kinds::job::ArrayStatus;
use ack_batch_api::selection;
use jiff::Timestamp;
use serde::Deserialize;

const CROSSPLANE_SYNCED: &str = "Synced";
// These become the labels of metrics, so no other value is kept, whatever a status holds.
const CONDITIONS: [&str; 6] = [TERMINAL, RECOVERABLE, SYNCED, READY, ADVISORY, ADOPTED];
pub(crate) const JOB_STATUSES: [&str; 7] = [
    "SUBMITTED",
    "PENDING",
    "RUNNABLE",
    "STARTING",
    "RUNNING",
    "SUCCEEDED",
    "FAILED",
];

#[derive(Clone, Debug, Default)]
pub(crate) struct Summary {
    conditions: [Option<bool>; CONDITIONS.len()],
    pub job_status: Option<&'static str>,
    pub in_queue: Option<Arc<InQueue>>,
    observed_generation: Option<i64>,
    pub failing: bool,
}

/// What a job of either kind adds to its queue's metrics.
#[derive(Clone, Debug)]
pub(crate) struct InQueue {
    pub id: Box<str>,
    pub region: Box<str>,
    pub queue: Box<str>,
    /// By [`selection::JOB_STATUSES`]. An array counts as its children, of which it has 10,000 at most.
    pub counts: [u16; selection::JOB_STATUSES.len()],
    pub runnable_since: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Parts<'a> {
    #[serde(borrow)]
    conditions: Vec<Condition<'a>>,
    #[serde(borrow)]
    status: Cow<'a, str>,
    observed_generation: Option<i64>,
    #[serde(rename = "jobID")]
    job_id: Box<str>,
    job_queue: Option<Box<str>>,
    ack_resource_metadata: Place,
    array_properties: ArrayStatus,
    runnable_since: Option<Timestamp>,
    expired: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Place {
    region: Box<str>,
}

#[derive(Deserialize)]
struct Condition<'a> {
    #[serde(borrow)]
    r#type: Cow<'a, str>,
    #[serde(borrow)]
    status: Cow<'a, str>,
    #[serde(borrow, default)]
    reason: Cow<'a, str>,
}

impl Summary {
    pub fn of(status: &str) -> Self {
        let Parts {
            conditions,
            status,
            observed_generation,
            job_id,
            job_queue,
            ack_resource_metadata: Place { region },
            array_properties,
            runnable_since,
            expired,
        } = serde_json::from_str(status).unwrap_or_default();
        let children = array_properties.status_summary.unwrap_or_default();
        let count = |name: &str| match children.get(name) {
            _ if children.is_empty() => u16::from(name == status),
            count => count.and_then(|it| (*it).try_into().ok()).unwrap_or(0),
        };
        // The status stands still once AWS has forgotten the job, and while the object is invalid.
        let invalid = [Reason::InvalidAnnotation, Reason::InvalidSpec].map(Reason::word);
        let is_stale = expired || conditions.iter().any(|it| invalid.contains(&&*it.reason));
        let in_queue = job_queue.filter(|_| !is_stale).map(|queue| InQueue {
            id: job_id,
            region,
            queue,
            counts: selection::JOB_STATUSES.map(count),
            runnable_since,
        });
        let holds = |name| {
            let found = conditions.iter().find(|found| found.r#type == name)?;
            Some(found.status == "True")
        };
        // A job that failed is Terminal too, but is synced, and has nothing to retry.
        let is_blocked = [TERMINAL, RECOVERABLE].map(holds).contains(&Some(true));
        Self {
            failing: (is_blocked && holds(SYNCED) != Some(true))
                || holds(CROSSPLANE_SYNCED) == Some(false),
            observed_generation,
            in_queue: in_queue.map(Arc::new),
            conditions: CONDITIONS.map(holds),
            job_status: JOB_STATUSES.into_iter().find(|known| *known == status),
        }
    }

    /// Each condition that is there, and whether it holds.
    pub fn conditions(&self) -> impl Iterator<Item = (&'static str, bool)> + use<> {
        let all = CONDITIONS.into_iter().zip(self.conditions);
        all.filter_map(|(name, holds)| Some((name, holds?)))
    }

    /// Whether an edit or a deletion has not been reconciled yet.
    pub fn is_behind(&self, generation: i64) -> bool {
        self.observed_generation
            .is_some_and(|seen| seen < generation)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn with(true_ones: &[&str], status: &str) -> Summary {
        let conditions = true_ones.iter();
        let conditions: Vec<_> = conditions
            .map(|name| json!({"type": name, "status": "True"}))
            .collect();
        Summary::of(&json!({"conditions": conditions, "status": status}).to_string())
    }

    #[test]
    fn only_known_words_are_kept() {
        let summary = with(&["Anything", READY], "VALID");
        assert_eq!(summary.conditions().collect::<Vec<_>>(), [(READY, true)]);
        assert_eq!(summary.job_status, None);
        assert_eq!(with(&[], "RUNNING").job_status, Some("RUNNING"));
        assert_eq!(Summary::of(r#"{"conditions": 7}"#).conditions().count(), 0);
    }

    #[test]
    fn a_failed_job_is_not_failing() {
        assert!(with(&[RECOVERABLE], "").failing);
        assert!(with(&[TERMINAL], "INVALID").failing);
        assert!(!with(&[TERMINAL, SYNCED], "FAILED").failing);
    }

    #[test]
    fn a_crossplane_job_that_is_not_synced_is_failing() {
        let status = json!({"conditions": [{"type": "Synced", "status": "False"}]});
        assert!(Summary::of(&status.to_string()).failing);
        assert!(!with(&["Synced"], "").failing);
    }

    #[test]
    fn only_a_status_that_names_a_generation_can_be_behind() {
        let summary = Summary::of(r#"{"observedGeneration": 2}"#);
        assert!(summary.is_behind(3) && !summary.is_behind(2));
        assert!(!Summary::of("{}").is_behind(3));
    }
}
