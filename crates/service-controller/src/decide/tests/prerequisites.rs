use ack_batch_api::status::SyncState;

use super::*;
use crate::{Outcome, conclude};

const CAUSE: &str = "the JobQueue q is DISABLED";

fn cases() -> [Case; 3] {
    let job = json!({"jobQueue": "q", "jobDefinition": "d"});
    let spec = json!({"priority": 2});
    [
        Case::new(Kind::Job, &job, &[], &json!({})),
        Case::new(Kind::JobQueue, &spec, &[], &json!({})),
        Case::new(Kind::JobQueue, &spec, &[], &json!({})).finding(&[queue(MADE)]),
    ]
}

#[test]
fn what_aws_describes_decides_whether_a_refusal_will_pass() {
    for (failure, unmet, expected) in [
        (
            Failure::Refused,
            Some(CAUSE),
            ("Recoverable DependencyNotReady", true),
        ),
        (
            Failure::NotReady,
            Some(CAUSE),
            ("Recoverable DependencyNotReady", true),
        ),
        (Failure::Refused, None, ("Terminal AWSRefused", false)),
        (
            Failure::NotReady,
            None,
            ("Recoverable DependencyNotReady", false),
        ),
        (
            Failure::Unclear,
            Some(CAUSE),
            ("Recoverable AWSUnavailable", false),
        ),
    ] {
        for mut case in cases() {
            case.facts.seen.unmet = Some(unmet.map(str::to_owned));
            let outcome = Outcome {
                error: Some(error(failure)),
                ..Outcome::default()
            };
            let after = conclude(&case.facts, case.decide(), &outcome, case.facts.now);
            assert_eq!((&*word(&after.action), after.awaits_prerequisite), expected);
        }
    }
}

#[test]
fn a_waiting_write_is_neither_recorded_nor_sent_until_its_cause_goes_or_the_spec_changes() {
    for mut case in cases() {
        let write = case.decide();
        (case.record.sync_state, case.record.observed_generation) = (SyncState::Waiting, Some(0));
        assert!(case.word().starts_with("Prerequisites"));

        case.facts.seen.unmet = Some(Some(CAUSE.to_owned()));
        let held = case.decide();
        assert_eq!(word(&held.action), "Recoverable DependencyNotReady");
        assert!(held.record.intent.is_none() && held.record.unconfirmed.is_none());

        for (generation, unmet) in [(1, Some(CAUSE.to_owned())), (0, None)] {
            (case.facts.generation, case.facts.seen.unmet) = (generation, Some(unmet));
            let next = case.decide();
            assert_eq!(word(&next.action), word(&write.action));
            assert_eq!(next.records_first, write.records_first);
        }
    }
}

#[test]
fn a_write_with_tags_is_retried_with_backoff_and_not_at_every_look() {
    let spec = json!({"priority": 2, "tags": {"a": "b"}});
    let mut case = Case::new(Kind::JobQueue, &spec, &[], &json!({})).finding(&[queue(MADE)]);
    case.facts.seen.unmet = Some(Some(CAUSE.to_owned()));
    let outcome = Outcome {
        error: Some(error(Failure::Refused)),
        ..Outcome::default()
    };
    let after = conclude(&case.facts, case.decide(), &outcome, case.facts.now);
    assert_eq!(word(&after.action), "Recoverable DependencyNotReady");
    assert!(!after.awaits_prerequisite);
}
