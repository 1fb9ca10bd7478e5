use ack_batch_api::annotations::{
    ADOPTED, ADOPTION_POLICY, DELETION_POLICY, JOB_ID, KEEP_REVISIONS, MANAGEMENT_POLICIES, PAUSED,
    READ_ONLY,
};
use ack_batch_api::conditions::Reason;

use super::*;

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
