use ack_batch_api::annotations::{
    ADOPTED, ADOPTION_FIELDS, ADOPTION_POLICY, DELETION_POLICY, JOB_ID, KEEP_REVISIONS,
    MANAGEMENT_POLICIES, PAUSED, READ_ONLY,
};
use ack_batch_api::conditions::Reason;

use super::*;
use crate::{ObjectId, Target, TargetState, Write};

const DELETE: (&str, &str) = (DELETION_POLICY, "delete");
const RETAIN: (&str, &str) = (DELETION_POLICY, "retain");
const MARKED: (&str, &str) = (ADOPTED, "true");

fn deleted(kind: Kind, annotations: Pairs, status: &Value) -> Case {
    let mut case = Case::new(kind, &json!({}), annotations, status);
    case.facts.deleting = true;
    case
}

#[test]
fn the_table_of_policies() {
    use DeletionPolicy::{Delete, Retain};
    let typo = (KEEP_REVISIONS, "x");
    #[rustfmt::skip]
    let table: &[(Pairs, _, Pairs, _)] = &[
        (&[], Delete, MADE, "Delete"),
        (&[], Retain, MADE, "Release"),
        (&[DELETE], Retain, MADE, "Delete"),
        (&[RETAIN], Delete, MADE, "Release"),
        (&[DELETE, (PAUSED, "true")], Delete, MADE, "Blocked Paused"),
        (&[DELETE, (READ_ONLY, "true")], Delete, MADE, "RemoveFinalizer"),
        (&[DELETE, (MANAGEMENT_POLICIES, "Update")], Delete, MADE, "Release"),
        (&[(DELETION_POLICY, "Delete")], Delete, MADE, "Terminal InvalidAnnotation"),
        (&[DELETE, typo], Delete, MADE, "Terminal InvalidAnnotation"),
        (&[RETAIN, typo], Delete, MADE, "RemoveFinalizer"),
        (&[MARKED], Delete, &[], "RemoveFinalizer"),
        (&[MARKED], Delete, &[OWNER], "Release"),
        (&[MARKED, DELETE], Retain, &[], "Delete"),
        (&[MARKED, DELETE], Delete, THEIRS, "RemoveFinalizer"),
        // What the object has neither made nor adopted.
        (&[], Delete, &[OWNER], "Release"),
        (&[DELETE], Delete, &[], "RemoveFinalizer"),
        (&[DELETE, (ADOPTION_POLICY, "adopt")], Delete, &[], "RemoveFinalizer"),
    ];
    for &(annotations, default, tags, expected) in table {
        let mut case = deleted(Kind::JobQueue, annotations, &json!({})).finding(&[queue(tags)]);
        case.facts.default_policy = Ok(default);
        assert_eq!(
            case.word(),
            expected,
            "{annotations:?} {default:?} {tags:?}"
        );
    }
}

#[test]
fn a_step_rests_on_live_reads_and_is_not_repeated_at_once() {
    let in_use = Removal::from(Reason::InUse.because(""));
    let (none, tenancy, all) = (
        &[][..],
        &[Check::Tenancy][..],
        &[Check::Tenancy, Check::Object][..],
    );
    let earlier = "2030-01-01T00:00:00Z";
    #[rustfmt::skip]
    let table = [
        (Removal::Disable, none, None, "Live(Tenancy)"),
        (Removal::Delete, tenancy, None, "Live(Object)"),
        (Removal::Disable, all, None, "Disable"),
        (Removal::Disable, all, Some(("disable", NOW)), "Settling Deleting"),
        (Removal::Disable, all, Some(("disable", earlier)), "Disable"),
        (Removal::Delete, all, Some(("disable", NOW)), "Delete"),
        (Removal::Delete, all, Some(("delete", NOW)), "Settling Deleting"),
        (in_use, none, None, "Settling InUse"),
    ];
    for (removal, confirmed, taken, expected) in table {
        let write = taken.map(|(step, at)| json!({"at": at, "fields": {"deletion": step}}));
        let mut case = deleted(Kind::JobQueue, &[], &json!({"unconfirmedWrite": write}))
            .finding(&[queue(MADE)]);
        case.facts.seen.removal = Some(Ok(removal));
        case.facts.seen.confirmed = confirmed.to_vec();
        assert_eq!(case.word(), expected, "{taken:?}");
    }
}

#[test]
fn what_is_absent_is_waited_for_only_if_it_may_yet_appear() {
    let creating = json!({"observedGeneration": 0, "unconfirmedWrite": {"at": NOW}});
    let id: Pairs = &[(JOB_ID, "id")];
    let submitted = |more| bound("job/id", more);
    #[rustfmt::skip]
    let table: &[(_, Pairs, _, _)] = &[
        (Kind::JobQueue, &[], bound("job-queue/it", json!({})), false),
        (Kind::JobQueue, &[], creating, true),
        (Kind::JobQueue, &[], json!({}), true),
        (Kind::JobQueue, &[MARKED, DELETE], json!({}), false),
        (Kind::Job, &[], json!({}), false),
        (Kind::Job, id, submitted(json!({"jobID": "id"})), true),
        (Kind::Job, id, submitted(json!({"jobID": "id", "expired": true})), false),
        (Kind::Job, id, submitted(json!({"jobID": "id", "status": "RUNNING"})), false),
    ];
    for (kind, annotations, status, waits) in table {
        let case = deleted(*kind, annotations, status);
        let expected = if *waits {
            "Settling Deleting"
        } else {
            "RemoveFinalizer"
        };
        assert_eq!(case.word(), expected, "{status}");
        assert_eq!(
            case.after(Wait::Absent).word(),
            "RemoveFinalizer",
            "{status}"
        );
    }
}

#[test]
fn nothing_blocks_retaining_for_long() {
    let status = bound("job-queue/it", json!({}));
    let failing = |failure| {
        let mut case = deleted(Kind::JobQueue, &[RETAIN], &status);
        case.facts.seen.found = Some(Err(error(failure)));
        case
    };
    let gives_up = "RemoveFinalizer with a warning";
    assert_eq!(failing(Failure::Throttled).word(), "Settling Throttled");
    assert_eq!(
        failing(Failure::Throttled).after(Wait::Untag).word(),
        gives_up
    );
    assert_eq!(failing(Failure::Denied).word(), gives_up);
    let mut lost = deleted(Kind::JobQueue, &[RETAIN], &status);
    lost.facts.location = Err(Reason::RoleUnavailable.because(""));
    assert_eq!(lost.word(), gives_up);
}

#[test]
fn only_an_unfinished_job_is_terminated() {
    for (state, annotations, expected) in [
        ("RUNNING", &[(JOB_ID, "id")][..], "Delete"),
        ("RUNNING", &[(JOB_ID, "id"), RETAIN], "RemoveFinalizer"),
        ("FAILED", &[(JOB_ID, "id")], "RemoveFinalizer"),
    ] {
        let status = bound("job/id", json!({"jobID": "id", "status": state}));
        let case = deleted(Kind::Job, annotations, &status).finding(&[job(MADE)]);
        assert_eq!(case.word(), expected, "{state} {annotations:?}");
    }
}

#[test]
fn a_restored_share_is_not_taken_for_absent_while_its_queue_is_unknown() {
    let spec = json!({"jobQueueRef": {"from": {"name": "queue"}}});
    let (waits, gives_up) = (
        "Blocked ReferenceNotReady",
        "RemoveFinalizer with a warning",
    );
    let settles = "Settling ReferenceNotReady";
    #[rustfmt::skip]
    let table: &[(Pairs, _, _, _)] = &[
        (&[DELETE], waits, waits, "Terminal InvalidSpec"),
        (&[RETAIN], settles, gives_up, gives_up),
        (&[], settles, gives_up, gives_up),
    ];
    for &(annotations, if_unbound, if_missing, if_invalid) in table {
        let case = |state| {
            let mut case = Case::new(Kind::QuotaShare, &spec, annotations, &json!({}));
            let (kind, key, version) = (Kind::JobQueue, Key::new("ns", "queue"), None);
            let id = ObjectId { kind, key, version };
            case.facts.seen.targets.as_mut().unwrap().links = vec![Ok(Target { id, state })];
            case.facts.deleting = true;
            case
        };
        let queue = TargetState {
            value: Some(arn("job-queue/q")),
            deleting: true,
            ..TargetState::default()
        };
        let known = case(Some(queue)).decide();
        assert_eq!(word(&known.action), "Store", "{annotations:?}");
        assert_eq!(known.record.referenced_queue.as_deref(), Some("q"));

        let unbound = case(Some(TargetState::default()));
        assert_eq!(unbound.word(), if_unbound, "{annotations:?}");
        assert_eq!(unbound.after(Wait::Untag).word(), if_missing);
        let mut missing = case(None);
        assert_eq!(missing.word(), if_missing, "{annotations:?}");
        missing.facts.spec = Err(Reason::InvalidSpec.because(""));
        assert_eq!(missing.word(), if_invalid, "{annotations:?}");
    }
}

#[test]
fn a_restored_definition_deregisters_only_a_revision_that_it_can_identify() {
    let spec = |image| json!({"name": "it", "containerProperties": {"image": image}});
    let mut referring = spec("a");
    referring["containerProperties"]["jobRoleRef"] = json!({"from": {"name": "role"}});
    let invalid = json!({"name": "it", "tags": {tags::OWNER: "me"}});
    let (first, gone) = (r#"{"revision": "1"}"#, r#"{"revision": "9"}"#);
    let (adopted, asks) = (&[MARKED, DELETE], "Terminal AmbiguousName");
    // The revisions have the images a, a, z and y, and the first has these tags.
    #[rustfmt::skip]
    let table: &[(Pairs, _, Pairs, _)] = &[
        (&[DELETE], spec("a"), &[OWNER], "[1]"),
        (adopted, spec("z"), &[OWNER], "[1]"),
        (adopted, referring.clone(), &[OWNER], "[1]"),
        (&[MARKED, DELETE, (ADOPTION_FIELDS, first)], spec("z"), &[], "[1]"),
        (&[MARKED, DELETE, (ADOPTION_FIELDS, gone)], spec("z"), &[], "RemoveFinalizer"),
        (adopted, spec("z"), &[], "[3]"),
        (adopted, spec("a"), &[], asks),
        (adopted, spec("a"), THEIRS, "RemoveFinalizer"),
        (adopted, spec("edited"), &[], asks),
        (adopted, referring.clone(), &[], asks),
        (adopted, invalid, &[], asks),
        (adopted, referring.clone(), THEIRS, "RemoveFinalizer"),
        (&[MARKED], referring.clone(), &[], "RemoveFinalizer"),
        (&[DELETE], referring, &[], "RemoveFinalizer"),
    ];
    for (annotations, stated, tags, expected) in table {
        let mut all = [(1, "a"), (2, "a"), (3, "z"), (4, "y")].map(|(number, image)| Observed {
            key: "it".to_owned(),
            arn: arn(&format!("job-definition/it:{number}")),
            revision: Some(number),
            spec: spec(image),
            ..Observed::default()
        });
        all[0].tags = strings(tags);
        let mut case = Case::new(Kind::JobDefinition, stated, annotations, &json!({}));
        case.facts.deleting = true;
        let action = case.finding(&all).decide().action;
        let outcome = if let Action::Write(write) = &action
            && let Write::Deregister(revisions) = &**write
        {
            let numbers = revisions.iter().filter_map(|it| it.revision);
            format!("{:?}", numbers.collect::<Vec<_>>())
        } else {
            word(&action)
        };
        assert_eq!(outcome, *expected, "{annotations:?} {stated} {tags:?}");
    }
}
