use ack_batch_api::Standing::{self, Annotated, Applicant, Bystander, Writer};
use ack_batch_api::annotations::{
    ADOPTED, ADOPTION_POLICY, DELETION_POLICY, READ_ONLY, RESOURCE_ID, Settings,
};
use jiff::Timestamp;

use super::*;
use crate::{ObjectId, Rival};
use crate::{Outcome, conclude};

const EITHER: (&str, &str) = (ADOPTION_POLICY, "adopt-or-create");
const MARKED: (&str, &str) = (ADOPTED, "true");
const DELETE: (&str, &str) = (DELETION_POLICY, "delete");
const OLDER: Timestamp = Timestamp::MIN;
const NEWER: Timestamp = Timestamp::MAX;

#[test]
fn the_table_of_standings() {
    let adopt = (ADOPTION_POLICY, "adopt");
    let watch = (READ_ONLY, "true");
    #[rustfmt::skip]
    let table: &[(Pairs, _, _)] = &[
        (&[], json!({"writerOf": "it"}), Writer),
        (&[watch], json!({"writerOf": "it"}), Writer),
        (&[], json!({"writerOf": "another"}), Bystander),
        (&[MARKED], json!({}), Annotated(OLDER)),
        (&[MARKED, watch], json!({}), Bystander),
        (&[MARKED], json!({"excluded": true}), Bystander),
        (&[adopt], json!({}), Applicant(OLDER)),
        (&[adopt], json!({"observedGeneration": 1}), Bystander),
        (&[], json!({}), Bystander),
    ];
    for (annotations, status, expected) in table {
        let settings = Settings::parse(&strings(annotations)).unwrap();
        let stored = serde_json::from_value(status.clone()).unwrap();
        assert_eq!(
            Standing::of("it", &settings, &stored, OLDER),
            *expected,
            "{annotations:?} {status}"
        );
    }
}

#[test]
fn a_recorded_claim_beats_any_annotation_and_any_age() {
    let (holding, fresh) = (bound("job-queue/it", json!({"writerOf": "it"})), json!({}));
    #[rustfmt::skip]
    let table: &[(_, _, _, Pairs, _)] = &[
        (&fresh, Writer, NEWER, &[], false),
        (&holding, Annotated(OLDER), OLDER, &[], true),
        (&holding, Writer, OLDER, &[], false),
        (&holding, Writer, NEWER, &[], true),
        (&fresh, Annotated(OLDER), OLDER, &[], false),
        (&fresh, Annotated(NEWER), NEWER, &[], true),
        (&fresh, Applicant(OLDER), OLDER, &[], true),
        (&fresh, Bystander, OLDER, &[], true),
        // The owner tag has the last word.
        (&fresh, Writer, OLDER, &[OWNER], true),
        (&holding, Bystander, NEWER, THEIRS, false),
    ];
    for &(status, standing, created, tags, wins) in table {
        let mut case = Case::new(
            Kind::JobQueue,
            &json!({"priority": 2}),
            &[MARKED, DELETE],
            status,
        )
        .finding(&[queue(tags)]);
        case.facts.seen.rivals = Some(vec![rival(standing, created)]);
        let decision = case.decide();
        case.facts.deleting = true;
        let expected = if wins {
            ["Update", "Delete"]
        } else {
            ["Terminal AlreadyOwned", "RemoveFinalizer"]
        };
        assert_eq!(
            [word(&decision.action), case.word()],
            expected,
            "{status} {standing:?} {tags:?}"
        );
        assert_eq!(decision.record.writer_of.is_some(), wins);
    }
}

fn rival(standing: Standing, created: Timestamp) -> Rival {
    let id = ObjectId {
        kind: Kind::JobQueue,
        key: Key::new("other", "it"),
        version: None,
    };
    Rival {
        id,
        standing,
        created,
    }
}

#[test]
fn only_a_writer_keeps_others_from_creating() {
    for standing in [Writer, Annotated(OLDER), Applicant(OLDER), Bystander] {
        let mut case = Case::new(Kind::JobQueue, &json!({}), &[], &json!({}));
        case.facts.seen.rivals = Some(vec![rival(standing, OLDER)]);
        let expected = if standing == Writer {
            "Terminal AlreadyOwned"
        } else {
            "Create"
        };
        assert_eq!(case.word(), expected, "{standing:?}");
    }
}

#[test]
fn a_create_call_claims_the_name_first_and_a_refusal_frees_it() {
    let decision = Case::new(Kind::JobQueue, &json!({}), &[], &json!({})).decide();
    assert_eq!(decision.record.writer_of.as_deref(), Some("it"));
    assert!(decision.record.is_creating() && decision.record.needs_finalizer());
    assert_eq!(decision.undo.unwrap().writer_of, None);
}

#[test]
fn a_create_call_that_fails_does_not_bring_back_the_old_id() {
    let annotations = [EITHER, (RESOURCE_ID, "one")];
    let decision = Case::new(Kind::JobQueue, &json!({}), &annotations, &json!({})).decide();
    let undone = decision.undo.unwrap();
    let changes = undone.annotation_changes(Kind::JobQueue, &strings(&[EITHER]));
    assert_eq!((decision.record.resource_id, changes), (None, vec![]));
}

#[test]
fn only_the_repeat_of_a_refused_create_call_is_not_recorded_first() {
    for (kind, state, generation, records_first) in [
        (Kind::JobQueue, "Refused", 0, false),
        (Kind::JobQueue, "Refused", -1, true),
        (Kind::JobQueue, "Pending", 0, true),
        (Kind::JobDefinition, "Refused", 0, true),
    ] {
        let status = json!({"syncState": state, "observedGeneration": generation});
        let mut case = Case::new(kind, &json!({}), &[], &status);
        case.facts.seen.confirmed = vec![Check::Tenancy, Check::Targets];
        assert_eq!(
            case.decide().records_first,
            records_first,
            "{kind} {status}"
        );
        assert_eq!(
            case.word(),
            if records_first {
                "Create"
            } else {
                "Live(Object)"
            }
        );
    }
}

#[test]
fn no_other_failure_passes_for_a_refused_create_call() {
    for (found, failure, expected) in [
        (Ok(vec![]), Failure::Refused, "Refused"),
        (Ok(vec![]), Failure::Denied, "Pending"),
        (Ok(vec![]), Failure::Unclear, "Pending"),
        (Ok(vec![queue(MADE)]), Failure::Refused, "Pending"),
        (Err(error(Failure::Refused)), Failure::Refused, "Pending"),
    ] {
        let mut case = Case::new(Kind::JobQueue, &json!({"priority": 2}), &[], &json!({}));
        case.facts.seen.found = Some(found.clone());
        let outcome = Outcome {
            error: Some(error(failure)),
            ..Outcome::default()
        };
        let decision = conclude(&case.facts, case.decide(), &outcome, case.facts.now);
        let Action::Report(verdict) = decision.action.clone() else {
            panic!("{:?}", decision.action);
        };
        let status = json!(decision.into_status(&verdict, 0));
        assert_eq!(status["syncState"], expected, "{found:?} {failure:?}");
    }
}

#[test]
fn a_namesake_is_another_resource() {
    let pinned: Pairs = &[MARKED, DELETE, (RESOURCE_ID, "one")];
    #[rustfmt::skip]
    let table: &[(Pairs, _, Pairs, _)] = &[
        (pinned, Some("one"), &[], ["Update", "Delete"]),
        (pinned, Some("two"), &[], ["Terminal NotFound", "RemoveFinalizer"]),
        (pinned, Some("two"), &[OWNER], ["Terminal NotFound", "RemoveFinalizer"]),
        (pinned, Some("two"), MADE, ["Update", "Delete"]),
        (&[EITHER, (RESOURCE_ID, "one")], Some("two"), &[], ["Terminal AlreadyExists", "RemoveFinalizer"]),
        (&[EITHER, (RESOURCE_ID, "one")], Some("two"), &[OWNER], ["Update", "Release"]),
        (pinned, None, &[], ["Terminal NotFound", "RemoveFinalizer"]),
        (pinned, None, &[OWNER], ["Update", "Delete"]),
        (&[MARKED, (RESOURCE_ID, "one"), (READ_ONLY, "true")], Some("two"), &[], ["Synced Synced", "RemoveFinalizer"]),
    ];
    for &(annotations, id, tags, expected) in table {
        let found = Observed {
            unique_id: id.map(str::to_owned),
            ..queue(tags)
        };
        let mut case = Case::new(
            Kind::JobQueue,
            &json!({"priority": 2}),
            annotations,
            &json!({}),
        )
        .finding(&[found]);
        let managing = case.word();
        case.facts.deleting = true;
        assert_eq!([managing, case.word()], expected, "{id:?} {tags:?}");
    }
}

#[test]
fn a_write_to_an_earlier_resource_is_sent_again() {
    for (id, expected) in [("one", "Settling Updating"), ("two", "Update")] {
        let found = |id: &str| {
            [Observed {
                unique_id: Some(id.to_owned()),
                ..queue(MADE)
            }]
        };
        let spec = json!({"priority": 2});
        let mut case = Case::new(Kind::JobQueue, &spec, &[], &json!({})).finding(&found("one"));
        let accepted = Outcome {
            updated: true,
            ..Outcome::default()
        };
        case.record = conclude(&case.facts, case.decide(), &accepted, case.facts.now).record;
        assert_eq!(case.finding(&found(id)).word(), expected, "{id}");
    }
}
