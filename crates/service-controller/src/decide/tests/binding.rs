use ack_batch_api::annotations::{
    ADOPTED, ADOPTION_POLICY, IGNORE_FIELD_DRIFT, MANAGEMENT_POLICIES, READ_ONLY, REGION, Settings,
};
use ack_batch_api::status::Status;

use super::*;
use crate::{Outcome, conclude};

const ADOPT: (&str, &str) = (ADOPTION_POLICY, "adopt");
const MARKED: (&str, &str) = (ADOPTED, "true");

#[test]
fn the_table_of_adoption_and_existence() {
    let either = (ADOPTION_POLICY, "adopt-or-create");
    let read_only = (READ_ONLY, "true");
    let no_update = (MANAGEMENT_POLICIES, "Delete");
    let rebuilt: Pairs = &[OWNER, (tags::UID, "old")];
    let (same, edited, bare) = (json!({"priority": 1}), json!({"priority": 2}), json!({}));
    #[rustfmt::skip]
    let table: &[(Pairs, _, Option<Pairs>, _, _)] = &[
        (&[], &same, None, "Create", false),
        (&[], &same, Some(&[]), "Terminal AlreadyExists", false),
        (&[], &edited, Some(MADE), "Update", false),
        (&[], &same, Some(rebuilt), "Synced Synced", true),
        (&[ADOPT], &same, None, "Recoverable NotFound", false),
        (&[ADOPT], &bare, Some(&[]), "Fill", true),
        (&[ADOPT], &same, Some(&[]), "Synced Synced", true),
        (&[ADOPT], &edited, Some(&[]), "Terminal SpecMismatch", false),
        (&[ADOPT], &edited, Some(rebuilt), "Update", true),
        (&[ADOPT, read_only], &edited, Some(THEIRS), "Synced Synced", false),
        (&[either], &same, None, "Create", false),
        (&[either], &edited, Some(&[]), "Update", true),
        (&[either], &same, Some(THEIRS), "Terminal AlreadyOwned", false),
        (&[MARKED, either], &same, None, "Terminal NotFound", false),
        (&[MARKED, ADOPT], &edited, Some(&[]), "Update", true),
        (&[MARKED, no_update], &edited, Some(&[]), "Synced Synced", true),
        (&[no_update], &same, None, "Blocked NotAllowed", false),
        (&[read_only], &same, None, "Recoverable NotFound", false),
    ];
    for &(annotations, spec, tags, expected, adopted) in table {
        let found = Vec::from_iter(tags.map(queue));
        let decision = Case::new(Kind::JobQueue, spec, annotations, &json!({}))
            .finding(&found)
            .decide();
        let actual = (word(&decision.action), decision.record.adopted);
        assert_eq!(
            actual,
            (expected.to_owned(), adopted),
            "{annotations:?} {spec}"
        );
        assert_eq!(
            as_released(spec, annotations, &found),
            actual,
            "{annotations:?} {spec}"
        );
    }
}

#[expect(
    deprecated,
    reason = "the released function must give the same answers"
)]
fn as_released(spec: &Value, annotations: Pairs, found: &[Observed]) -> (String, bool) {
    use crate::decide::{Facts, Step, decide};
    let settings = Settings::parse(&strings(annotations)).unwrap();
    let (status, identity) = (Status::default(), Identity::default());
    let decision = decide(&Facts {
        kind: Kind::JobQueue,
        spec,
        unresolved: &[],
        settings: &settings,
        status: &status,
        identity: &identity,
        found,
        owner: OWNER.1,
        uid: "uid",
        place: "here",
        rival: None,
        now: NOW.parse().unwrap(),
        patience: SETTLE,
    });
    let word = match decision.step {
        Step::Report(verdict) => word(&verdict.into()),
        Step::Change(_) => "Update".to_owned(),
        other => format!("{other:?}"),
    };
    (word, decision.adopted)
}

#[test]
fn without_a_status_the_current_revision_is_ours_or_equal() {
    let spec = |image: &str| json!({"containerProperties": {"image": image}});
    // In capitals if it has the owner tag.
    for (images, pinned, expected) in [
        ("aac", None, 2),
        ("aBc", None, 2),
        ("bc", None, 2),
        ("aa", Some(1), 1),
        ("BA", Some(1), 2),
    ] {
        let revision = |(number, image): (i32, char)| Observed {
            revision: Some(number),
            spec: spec(&image.to_lowercase().to_string()),
            details: serde_json::from_value(json!({"revision": number})).unwrap(),
            tags: strings(image.is_uppercase().then_some(OWNER).as_slice()),
            ..Observed::default()
        };
        let mut found: Vec<_> = (1..).zip(images.chars()).map(revision).collect();
        found.rotate_right(1);
        let mut case =
            Case::new(Kind::JobDefinition, &spec("a"), &[MARKED], &json!({})).finding(&found);
        case.facts.location.as_mut().unwrap().identity.revision = pinned;
        assert_eq!(case.decide().record.revision(), Some(expected), "{images}");
    }
}

#[test]
fn a_bare_spec_is_filled_in_after_a_replace_and_is_an_edit_otherwise() {
    let status = bound(
        "job-queue/it",
        json!({"adopted": true, "ownedFields": ["tags.team"]}),
    );
    let case = |annotations, status: &Value| {
        Case::new(Kind::JobQueue, &json!({"name": "it"}), annotations, status)
            .finding(&[queue(&[("team", "a")])])
    };
    assert_eq!(case(&[ADOPT, MARKED], &status).word(), "Update");

    let restoring = case(&[ADOPT], &status).decide();
    assert_eq!(word(&restoring.action), "Store");
    assert_eq!(
        case(&[ADOPT, MARKED], &json!(restoring.record.into_status())).word(),
        "Fill"
    );
}

#[test]
fn a_replace_removes_only_what_the_file_once_had() {
    for (filled_in, expected) in [(true, "Synced Synced"), (false, "Update")] {
        let owned = json!({"adopted": true, "filledIn": filled_in, "ownedFields": ["tags.team"]});
        let case = |annotations, status: &Value| {
            Case::new(Kind::JobQueue, &json!({"priority": 1}), annotations, status)
                .finding(&[queue(&[("team", "a")])])
        };
        let restored = case(&[ADOPT], &bound("job-queue/it", owned))
            .decide()
            .record;
        let changes = restored.annotation_changes(Kind::JobQueue, &StringMap::new());
        assert_eq!(
            changes.iter().map(|(key, _)| *key).collect::<Vec<_>>(),
            [REGION, ADOPTED]
        );
        assert_eq!(
            case(&[ADOPT, MARKED], &json!(restored.into_status())).word(),
            expected
        );
    }
}

#[test]
fn a_field_is_owned_once_aws_has_accepted_it() {
    let refused = Outcome {
        error: Some(error(Failure::Refused)),
        ..Outcome::default()
    };
    let accepted = Outcome {
        updated: true,
        ..Outcome::default()
    };
    let edit = json!({"priority": 1, "state": "DISABLED", "tags": {"team": "a"}});
    #[rustfmt::skip]
    let table: &[(Pairs, _, &[&str])] = &[
        (&[MARKED], &refused, &[]),
        (&[MARKED], &accepted, &["priority", "state"]),
        (&[MARKED, (IGNORE_FIELD_DRIFT, "priority")], &accepted, &["state"]),
        (&[MARKED, (IGNORE_FIELD_DRIFT, "state")], &refused, &["priority", "tags.team"]),
    ];
    for &(annotations, outcome, expected) in table {
        let case = Case::new(Kind::JobQueue, &edit, annotations, &json!({}))
            .finding(&[queue(&[("team", "a")])]);
        let decision = conclude(&case.facts, case.decide(), outcome, case.facts.now);
        assert_eq!(
            decision.record.owned_fields, expected,
            "{annotations:?} {outcome:?}"
        );
    }
}

#[test]
fn a_spec_that_may_be_filled_in_counts_as_such_until_a_replace() {
    let watching = (READ_ONLY, "true");
    let table: &[(Pairs, _)] = &[
        (&[MARKED], true),
        (&[ADOPT, watching], true),
        (&[ADOPT], false),
        (&[watching], false),
    ];
    let spec = json!({"priority": 1});
    for &(annotations, expected) in table {
        let case = Case::new(Kind::JobQueue, &spec, annotations, &json!({})).finding(&[queue(&[])]);
        assert_eq!(case.decide().record.filled_in, expected, "{annotations:?}");
    }

    // The ID's annotation is due when `read-only` goes, which is no replace.
    let status = json!({"adopted": true, "filledIn": true, "resourceID": "one"});
    let status = bound("job-queue/it", status);
    for has_finalizer in [true, false] {
        let mut case = Case::new(Kind::JobQueue, &spec, &[MARKED], &status);
        case.facts.has_finalizer = has_finalizer;
        assert_eq!(case.word(), "Store");
        assert_eq!(case.decide().record.filled_in, has_finalizer);
    }
}

#[test]
fn beside_a_refused_tag_only_what_changed_is_owned() {
    let edit = json!({"priority": 1, "state": "DISABLED", "tags": {"new": "refused"}});
    let case = Case::new(Kind::JobQueue, &edit, &[MARKED], &json!({})).finding(&[queue(&[])]);
    let outcome = Outcome {
        updated: true,
        error: Some(error(Failure::Refused)),
        ..Outcome::default()
    };
    let decision = conclude(&case.facts, case.decide(), &outcome, case.facts.now);
    assert_eq!(decision.record.owned_fields, ["state"]);
}
