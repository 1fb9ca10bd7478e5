//! The little of a status that is asked of all objects at once, kept so that none is parsed again.

use std::borrow::Cow;

use ack_batch_api::conditions::{ADOPTED, ADVISORY, READY, RECOVERABLE, SYNCED, TERMINAL};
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

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Summary {
    conditions: [Option<bool>; CONDITIONS.len()],
    pub job_status: Option<&'static str>,
    observed_generation: Option<i64>,
    pub failing: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Parts<'a> {
    #[serde(borrow)]
    conditions: Vec<Condition<'a>>,
    #[serde(borrow)]
    status: Cow<'a, str>,
    observed_generation: Option<i64>,
}

#[derive(Deserialize)]
struct Condition<'a> {
    #[serde(borrow)]
    r#type: Cow<'a, str>,
    #[serde(borrow)]
    status: Cow<'a, str>,
}

impl Summary {
    pub fn of(status: &str) -> Self {
        let Parts {
            conditions,
            status,
            observed_generation,
        } = serde_json::from_str(status).unwrap_or_default();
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
            conditions: CONDITIONS.map(holds),
            job_status: JOB_STATUSES.into_iter().find(|known| *known == status),
        }
    }

    /// Each condition that is there, and whether it holds.
    pub fn conditions(self) -> impl Iterator<Item = (&'static str, bool)> {
        let all = CONDITIONS.into_iter().zip(self.conditions);
        all.filter_map(|(name, holds)| Some((name, holds?)))
    }

    /// Whether an edit or a deletion has not been reconciled yet.
    pub fn is_behind(self, generation: i64) -> bool {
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
