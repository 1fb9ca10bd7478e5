use ack_batch_api::annotations::{
    ADOPTED, ADOPTION_POLICY, JOB_ID, MANAGEMENT_POLICIES, SUBMIT_INTENT, SubmitIntent,
};
use ack_batch_aws::Created;

use super::*;
use crate::{Outcome, conclude};

const AN_HOUR_AGO: &str = "2030-01-01T23:00:00Z";

fn spec() -> Value {
    json!({"jobQueue": "q", "jobDefinition": "d"})
}

fn unclear(first: &str, abandoned: bool, more: Pairs) -> Case {
    let intent = SubmitIntent {
        uid: "uid".to_owned(),
        at: AN_HOUR_AGO.parse().unwrap(),
        first: first.parse().ok(),
        abandoned,
        ..SubmitIntent::default()
    };
    let text = json!(intent).to_string();
    Case::new(
        Kind::Job,
        &spec(),
        &[&[(SUBMIT_INTENT, &*text)], more].concat(),
        &json!({}),
    )
}

#[test]
fn the_table_of_first_submissions() {
    #[rustfmt::skip]
    let table: &[(_, Pairs, _)] = &[
        (spec(), &[], "Create"),
        (spec(), &[(ADOPTION_POLICY, "adopt-or-create")], "Create"),
        (spec(), &[(MANAGEMENT_POLICIES, "Update")], "Blocked NotAllowed"),
        (spec(), &[(ADOPTION_POLICY, "adopt")], "Synced Expired"),
        (spec(), &[(ADOPTED, "true")], "Synced Expired"),
        (spec(), &[(JOB_ID, "id")], "Terminal OutcomeUnknown"),
        (json!({"jobQueue": "q", "name": "a.b"}), &[], "Terminal InvalidSpec"),
        (json!({"jobDefinition": "d"}), &[], "Terminal InvalidSpec"),
    ];
    for (spec, annotations, expected) in table {
        let case = Case::new(Kind::Job, spec, annotations, &json!({})).after(Wait::Absent);
        assert_eq!(case.word(), *expected, "{spec} {annotations:?}");
    }
}

#[test]
fn a_new_submission_gets_the_whole_wait() {
    let once_expired = json!({"expired": true, "syncState": "Synced"});
    let decision = Case::new(Kind::Job, &spec(), &[], &once_expired).decide();
    assert_eq!(
        (&*word(&decision.action), decision.record.expired),
        ("Create", false)
    );
}

#[test]
fn an_unclear_job_is_submitted_again_only_on_proof() {
    let this_attempt = Wait::Search(AN_HOUR_AGO.parse().unwrap());
    let an_earlier_one = Wait::Search(jiff::Timestamp::MIN);
    let (unknown, throttled) = ("Terminal OutcomeUnknown", Err(error(Failure::Throttled)));
    let long_ago = "2029-12-31T23:00:00Z";
    #[rustfmt::skip]
    let table = vec![
        (unclear("", false, &[]).after(this_attempt), Ok(true), "Create"),
        (unclear("", false, &[]), Ok(true), "Settling Submitting"),
        (unclear("", false, &[]).after(an_earlier_one), Ok(true), "Settling Submitting"),
        (unclear("", false, &[]).after(this_attempt), throttled, "Recoverable Throttled"),
        (unclear("", false, &[]), Ok(false), unknown),
        (unclear("", true, &[]).after(this_attempt), Ok(true), unknown),
        (unclear(long_ago, false, &[]).after(this_attempt), Ok(true), unknown),
        (unclear("", false, &[(ADOPTED, "true")]).after(this_attempt), Ok(true), unknown),
        (unclear("", true, &[]).finding(&[job(MADE)]), Ok(true), "Store"),
        (unclear("", false, &[]).finding(&[job(&[OWNER])]), Ok(true), "Settling Submitting"),
    ];
    for (row, (mut case, queue_exists, expected)) in table.into_iter().enumerate() {
        case.facts.seen.queue_exists = Some(queue_exists);
        let decision = case.decide();
        assert_eq!(word(&decision.action), expected, "row {row}");
        assert!(expected != unknown || decision.record.intent.unwrap().abandoned);
    }
}

fn submitted() -> Outcome {
    let created = Created {
        arn: arn("job/id"),
        job_id: Some("id".to_owned()),
        revision: None,
    };
    Outcome {
        created: Some(created),
        ..Outcome::default()
    }
}

#[test]
fn only_the_refusal_of_a_first_attempt_takes_the_intent_back() {
    let failed = |failure, unclear| Outcome {
        unclear,
        error: Some(error(failure)),
        ..Outcome::default()
    };
    let first = Case::new(Kind::Job, &spec(), &[], &json!({}));
    let second = unclear("", false, &[]).after(Wait::Search(AN_HOUR_AGO.parse().unwrap()));
    for (case, outcome, expected, keeps_intent) in [
        (&first, submitted(), "Settling Submitted", true),
        (
            &first,
            failed(Failure::Unclear, true),
            "Recoverable AWSUnavailable",
            true,
        ),
        (
            &first,
            failed(Failure::Throttled, false),
            "Recoverable Throttled",
            false,
        ),
        (
            &first,
            failed(Failure::Refused, false),
            "Terminal AWSRefused",
            false,
        ),
        (
            &second,
            failed(Failure::Refused, false),
            "Terminal AWSRefused",
            true,
        ),
    ] {
        let before = case.decide();
        assert!(before.records_first && before.record.intent.is_some());
        let after = conclude(&case.facts, before, &outcome, case.facts.now);
        assert_eq!(
            (&*word(&after.action), after.record.intent.is_some()),
            (expected, keeps_intent)
        );
    }
}

#[test]
fn an_edit_that_came_too_late_is_reported() {
    let first = Case::new(Kind::Job, &spec(), &[], &json!({}));
    let record = conclude(&first.facts, first.decide(), &submitted(), first.facts.now).record;
    let (intent, status) = (
        json!(record.intent).to_string(),
        json!(record.into_status()),
    );
    for (field, value, is_reported) in [
        ("parameters", json!({"a": "1"}), true),
        ("jobDefinition", json!("other"), true),
        ("jobDefinition", Value::Null, true),
        ("name", json!("other"), true),
        ("name", json!("it"), false),
        ("tags", json!({"a": "1"}), false),
    ] {
        let mut edited = spec();
        edited[field] = value;
        let annotations = [(JOB_ID, "id"), (SUBMIT_INTENT, &*intent)];
        let decision = Case::new(Kind::Job, &edited, &annotations, &status)
            .finding(&[job(MADE)])
            .decide();
        let names_it = |note: &ack_batch_api::conditions::Note| {
            note.message.contains(&format!("spec.{field} came"))
        };
        assert_eq!(
            decision.advisories.iter().any(names_it),
            is_reported,
            "{edited}"
        );
        assert_eq!(decision.record.intent.is_some(), is_reported, "{edited}");
    }
}
