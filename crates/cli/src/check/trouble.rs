//! Whether an object needs somebody's attention.

use std::time::Duration;

use ack_batch_api::Kind;
use ack_batch_api::conditions::{Condition, READY, RECOVERABLE, Reason, TERMINAL};
use ack_batch_api::status::Status;
use jiff::Timestamp;
use kube::ResourceExt;
use kube::api::DynamicObject;
use serde::Deserialize;

/// An object that changed more recently may just not have had its turn.
const GRACE: Duration = Duration::from_secs(10);
/// These waits are for another object, or for an edit, and not for AWS.
const BLOCKED: [Reason; 3] = [Reason::ReferenceNotReady, Reason::InUse, Reason::NotAllowed];

/// The reason why an object is in trouble. A job that has failed is its owner's concern.
pub(super) fn reason(kind: &str, object: &DynamicObject, now: Timestamp) -> Option<String> {
    let status = &object.data["status"];
    if kind.parse::<Kind>().is_ok() && Option::<Status>::deserialize(status).is_err() {
        return Some("UnreadableStatus".to_owned());
    }
    let conditions = Vec::<Condition>::deserialize(&status["conditions"]).unwrap_or_default();
    let writes = object
        .managed_fields()
        .iter()
        .filter_map(|it| it.time.as_ref());
    let mut times = writes.chain(&object.metadata.creation_timestamp);
    let is_quiet = times.all(|time| now.duration_since(time.0).unsigned_abs() > GRACE);
    let observed = status["observedGeneration"].as_i64();
    if conditions.is_empty() || observed.is_some_and(|it| Some(it) != object.metadata.generation) {
        return is_quiet.then(|| "NotReconciled".to_owned());
    }
    let problem = conditions.into_iter().find(|it| match it.r#type.as_str() {
        TERMINAL | RECOVERABLE => it.is_true() && !it.is_because(Reason::Failed),
        READY => is_quiet && BLOCKED.into_iter().any(|reason| it.is_because(reason)),
        _ => false,
    });
    Some(problem?.reason)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_counts_as_trouble() {
        let with = |seen: i64, r#type: &str, status: &str, reason: &str| {
            let condition = json!({"type": r#type, "status": status, "reason": reason});
            json!({"observedGeneration": seen, "conditions": [condition]})
        };
        let unresolved = with(2, READY, "False", "ReferenceNotReady");
        for (status, age, expected) in [
            (json!({"observedGeneration": -1}), 5, None),
            (json!({"observedGeneration": -1}), 60, Some("NotReconciled")),
            (with(1, TERMINAL, "True", "AWSRefused"), 5, None),
            (with(1, READY, "True", "Synced"), 60, Some("NotReconciled")),
            (with(2, READY, "False", "InProgress"), 60, None),
            (with(2, TERMINAL, "True", "Failed"), 60, None),
            (
                with(2, TERMINAL, "True", "AWSRefused"),
                0,
                Some("AWSRefused"),
            ),
            (
                with(2, RECOVERABLE, "True", "Throttled"),
                0,
                Some("Throttled"),
            ),
            (with(2, READY, "False", "InUse"), 60, Some("InUse")),
            (unresolved.clone(), 5, None),
            (unresolved, 60, Some("ReferenceNotReady")),
            (json!({"adopted": 7}), 0, Some("UnreadableStatus")),
        ] {
            let metadata = json!({"generation": 2, "creationTimestamp": Timestamp::UNIX_EPOCH});
            let object = serde_json::from_value(json!({"metadata": metadata, "status": status}));
            let found = reason(
                "JobQueue",
                &object.unwrap(),
                Timestamp::from_second(age).unwrap(),
            );
            assert_eq!(found.as_deref(), expected, "{status} after {age} s");
        }
    }
}
