use ack_batch_api::annotations::{
    ADOPTION_POLICY, CANCEL, JOB_ID, MANAGEMENT_POLICIES, PAUSED, READ_ONLY,
};

use super::*;

const STOP: (&str, &str) = (CANCEL, "Enough");
const HAS_JOB: (&str, &str) = (JOB_ID, "id");
const AN_HOUR_AGO: &str = "2030-01-01T23:00:00Z";

fn job_with(mut details: Value) -> Observed {
    details["jobID"] = json!("id");
    Observed {
        details: serde_json::from_value(details).unwrap(),
        ..job(MADE)
    }
}

fn following(spec: &Value, annotations: Pairs, mut status: Value) -> Case {
    status["jobID"] = json!("id");
    let annotations = [&[HAS_JOB], annotations].concat();
    Case::new(Kind::Job, spec, &annotations, &bound("job/id", status))
}

#[test]
fn a_cancelled_job_is_terminated_once_and_only_by_its_writer() {
    let sent = |at| json!({"unconfirmedWrite": {"at": at, "fields": {"deletion": "delete"}}});
    let stopping = job_with(json!({"status": "PENDING", "isTerminated": true}));
    #[rustfmt::skip]
    let table: &[(Pairs, _, _, _)] = &[
        (&[STOP], json!({}), job(MADE), "Cancel"),
        (&[STOP], sent(NOW), job(MADE), "Settling Cancelling"),
        (&[STOP], sent(AN_HOUR_AGO), job(MADE), "Cancel"),
        (&[STOP], json!({}), stopping, "Synced InProgress"),
        (&[STOP], json!({}), job(THEIRS), "Terminal AlreadyOwned"),
        (&[STOP, (READ_ONLY, "true")], json!({}), job(MADE), "Synced InProgress"),
        (&[STOP, (MANAGEMENT_POLICIES, "Update")], json!({}), job(MADE), "Synced InProgress"),
        (&[STOP, (PAUSED, "true")], json!({}), job(MADE), "Blocked Paused"),
    ];
    for (annotations, status, job, expected) in table {
        let case = following(&json!({}), annotations, status.clone());
        let word = case.finding(std::slice::from_ref(job)).word();
        assert_eq!(word, *expected, "{annotations:?} {status}");
    }
    let queue = Case::new(Kind::JobQueue, &json!({}), &[STOP], &json!({}));
    assert_eq!(queue.word(), "Terminal InvalidAnnotation");
}

#[test]
fn a_job_is_withdrawn_only_if_the_object_is_known_to_have_none() {
    let (spec, either) = (
        json!({"jobQueue": "q"}),
        (ADOPTION_POLICY, "adopt-or-create"),
    );
    let case = |annotations: Pairs| Case::new(Kind::Job, &spec, annotations, &json!({}));
    let mut requested = case(&[STOP]);
    requested.facts.seen.targets.as_mut().unwrap().request = Some(Key::new("ns", "request"));
    for (case, expected) in [
        (case(&[STOP]), Some("Enough")),
        (case(&[STOP, (MANAGEMENT_POLICIES, "")]), Some("Enough")),
        (case(&[STOP, either]), Some("Enough")),
        (case(&[STOP, either]).finding(&[job(&[OWNER])]), None),
        (case(&[STOP, (ADOPTION_POLICY, "adopt")]), None),
        (requested, None),
    ] {
        let decision = case.decide();
        assert_eq!(decision.record.withdrawal(), expected);
        assert_ne!(word(&decision.action), "Create");
    }
}

#[test]
fn a_ttl_counts_from_a_stored_end() {
    let ended = json!({"status": "FAILED", "stoppedAt": AN_HOUR_AGO});
    let seen = json!({"status": "FAILED", "endSeenAt": AN_HOUR_AGO});
    let helm = Some(("Helm", "mark"));
    for (ttl, status, tracker, expected, left) in [
        (3600, &ended, None, "RemoveObject", None),
        (3660, &ended, None, "Synced Synced", Some(60)),
        (3660, &seen, None, "Synced Synced", Some(60)),
        (0, &ended, helm, "Synced Synced", None),
        (
            0,
            &json!({"status": "RUNNING"}),
            None,
            "Synced Synced",
            Some(0),
        ),
    ] {
        let spec = json!({"ttlSecondsAfterFinished": ttl});
        let mut job = job_with(ended.clone());
        job.phase = ack_batch_aws::Phase::Finished;
        let mut case = following(&spec, &[], status.clone()).finding(&[job]);
        case.facts.tracker = tracker;
        let decision = case.decide();
        let found = (word(&decision.action), decision.time_left);
        assert_eq!(found, (expected.to_owned(), left.map(Duration::from_secs)));
        assert_eq!(decision.advisories.len(), usize::from(tracker.is_some()));
    }
}

#[test]
fn the_wait_for_capacity_begins_when_the_job_became_runnable() {
    let (created, retried) = ("2030-01-01T00:00:00Z", AN_HOUR_AGO);
    let kept = json!({"status": "RUNNABLE", "runnableSince": "2030-01-01T12:00:00Z"});
    for (old, attempts, expected) in [
        (json!({}), json!(null), created),
        (json!({"status": "PENDING"}), json!(null), NOW),
        (kept.clone(), json!(null), "2030-01-01T12:00:00Z"),
        (kept, json!([{"stoppedAt": retried}]), retried),
    ] {
        let job =
            job_with(json!({"status": "RUNNABLE", "createdAt": created, "attempts": attempts}));
        let record = following(&json!({}), &[], old)
            .finding(&[job])
            .decide()
            .record;
        assert_eq!(record.detail("runnableSince"), Some(expected));
    }
}
