use ack_batch_api::annotations::{
    DELETION_POLICY, MANAGEMENT_POLICIES, READ_ONLY, REFRESH, REPLACEMENT,
};
use ack_batch_aws::{Phase, Placement, lineage};

use super::*;
use crate::Write;

const BLUE_GREEN: (&str, &str) = (REPLACEMENT, "blue-green");
const SUCCESSOR: &str = "it-0123abcd";
const LONG_AGO: &str = "2030-01-01T00:00:00Z";

fn spec(subnet: &str) -> Value {
    json!({"computeResources": {"type": "EC2", "allocationStrategy": "BEST_FIT_PROGRESSIVE", "subnets": [subnet]}})
}

fn environment(name: &str, subnet: &str, place: &str, state: &str) -> Observed {
    let mut tags = strings(MADE);
    tags.insert(tags::LINEAGE.to_owned(), format!("it/{place}"));
    Observed {
        arn: arn(&format!("compute-environment/{name}")),
        spec: spec(subnet),
        tags,
        details: serde_json::from_value(json!({"state": state, "ecsClusterARN": name})).unwrap(),
        ..Observed::default()
    }
}

/// An object that is bound to the current one of these environments. AWS has no queue and no job.
fn case(spec: &Value, annotations: Pairs, all: Vec<Observed>, status: Value) -> Case {
    let found = lineage::fold(all);
    let mut status = bound(
        &format!("compute-environment/{}", found[0].own_name()),
        status,
    );
    status["name"] = json!("it");
    let mut case = Case::new(Kind::ComputeEnvironment, spec, annotations, &status).finding(&found);
    let seen = &mut case.facts.seen;
    (seen.queues, seen.placements) = (Some(Ok(Vec::new())), Some(Ok([].into())));
    case
}

fn step(case: &Case) -> String {
    match case.decide().action {
        Action::Write(write) => match *write {
            Write::Shift(it, shift) => format!("{shift:?} {}", it.own_name()),
            _ => case.word(),
        },
        _ => case.word(),
    }
}

#[test]
fn what_an_edit_or_a_refresh_starts() {
    let mut unmanaged = spec("a");
    unmanaged["type"] = json!("UNMANAGED");
    let (handled, unbound) = (json!({"refresh": {"value": "1"}}), json!({}));
    let pruned = json!({"status": "VALID"});
    let no_create = (MANAGEMENT_POLICIES, "Update");
    for (spec, annotations, status, expected) in [
        (spec("a"), &[(REFRESH, "1")][..], &handled, "Synced Synced"),
        (spec("a"), &[], &handled, "Synced Synced"),
        (spec("a"), &[(REFRESH, "2")], &handled, "Update"),
        (spec("a"), &[(REFRESH, "2")], &unbound, "Synced Synced"),
        (spec("a"), &[(REFRESH, "2")], &pruned, "Synced Synced"),
        (
            spec("a"),
            &[(REFRESH, "2"), BLUE_GREEN],
            &handled,
            "Succeed",
        ),
        (
            spec("a"),
            &[(REFRESH, "2"), BLUE_GREEN, (READ_ONLY, "true")],
            &handled,
            "Synced Synced",
        ),
        (spec("a"), &[BLUE_GREEN], &handled, "Synced Synced"),
        (spec("b"), &[], &handled, "Update"),
        (spec("b"), &[BLUE_GREEN], &handled, "Succeed"),
        (
            spec("b"),
            &[BLUE_GREEN, no_create],
            &handled,
            "Blocked NotAllowed",
        ),
        (
            spec("b"),
            &[BLUE_GREEN],
            &pruned,
            "Recoverable UnsupportedFields",
        ),
        (
            unmanaged,
            &[BLUE_GREEN],
            &handled,
            "Terminal ImmutableField",
        ),
    ] {
        let first = environment("it", "a", "0/1", "ENABLED");
        let case = case(&spec, annotations, vec![first], status.clone());
        assert_eq!(step(&case), expected, "{spec} {annotations:?} {status}");
    }
}

#[test]
fn a_successor_is_promoted_only_when_it_is_valid_and_as_the_spec_has_it() {
    let first = environment("it", "a", "0/1", "ENABLED");
    let status = json!({"refresh": {}});
    let started = case(&spec("b"), &[BLUE_GREEN], vec![first.clone()], status).decide();
    let name = &started.record.rollout.as_ref().unwrap().to;
    for (subnet, state, phase, written_at, expected) in [
        ("b", "ENABLED", Phase::Available, LONG_AGO, "Promote"),
        ("b", "ENABLED", Phase::Available, NOW, "Settling RollingOut"),
        (
            "b",
            "ENABLED",
            Phase::Creating,
            LONG_AGO,
            "Settling RollingOut",
        ),
        ("b", "DISABLED", Phase::Available, LONG_AGO, "Enable"),
        (
            "b",
            "ENABLED",
            Phase::Invalid,
            LONG_AGO,
            "Terminal RolloutFailed",
        ),
        (
            "c",
            "ENABLED",
            Phase::Available,
            LONG_AGO,
            "Terminal RolloutFailed",
        ),
    ] {
        let next = Observed {
            phase,
            ..environment(name, subnet, "1/0", state)
        };
        let status = json!({"refresh": {}, "rollout": {"others": [{"name": name, "writtenAt": written_at}]}});
        let step = step(&case(
            &spec("b"),
            &[BLUE_GREEN],
            vec![first.clone(), next],
            status,
        ));
        assert!(
            step.starts_with(expected),
            "{step} for {subnet} {state} {phase:?}"
        );
    }
}

/// The first environment is disabled, and its successor serves.
fn draining(annotations: Pairs, detached_at: &str) -> Case {
    let all = vec![
        environment("it", "a", "0/1", "DISABLED"),
        environment(SUCCESSOR, "b", "1/2", "ENABLED"),
    ];
    let other = json!({"name": "it", "detachedAt": detached_at});
    case(
        &spec("b"),
        annotations,
        all,
        json!({"refresh": {}, "rollout": {"others": [other]}}),
    )
}

#[test]
fn the_old_environment_goes_when_no_job_can_be_on_it() {
    for (cluster, is_pod, created_at, expected) in [
        (Some("it"), false, NOW, "Synced Synced"),
        (Some(SUCCESSOR), false, LONG_AGO, "Delete it"),
        (None, false, LONG_AGO, "Synced Synced"),
        (None, false, NOW, "Delete it"),
        (None, true, LONG_AGO, "Delete it"),
    ] {
        let job = Placement {
            is_pod,
            created_at: created_at.parse().ok(),
            cluster: cluster.map(str::to_owned),
            ..Placement::default()
        };
        let mut case = draining(&[], LONG_AGO);
        case.facts.seen.placements = Some(Ok([job].into()));
        assert_eq!(step(&case), expected, "{cluster:?} {is_pod} {created_at}");
    }
    assert_eq!(step(&draining(&[], NOW)), "Synced Synced");
    let mut case = draining(&[], LONG_AGO);
    case.facts.seen.placements = Some(Err(error(Failure::Denied)));
    assert_eq!(step(&case), "Recoverable AccessDenied");
    case.facts.spec = Ok(spec("c"));
    assert_eq!(step(&case), "Succeed");
}

#[test]
fn the_old_environment_is_deleted_only_as_the_object_itself_would_be() {
    for (annotations, is_adopted, expected) in [
        (&[][..], false, "Delete it"),
        (&[], true, "Release it"),
        (&[(DELETION_POLICY, "delete")], true, "Delete it"),
        (&[(DELETION_POLICY, "retain")], false, "Release it"),
        (
            &[(MANAGEMENT_POLICIES, "Create,Update")],
            false,
            "Release it",
        ),
        (&[(MANAGEMENT_POLICIES, "Delete")], false, "Synced Synced"),
    ] {
        let mut case = draining(annotations, LONG_AGO);
        case.record.adopted = is_adopted;
        let marks = case
            .record
            .annotation_changes(case.facts.kind, &case.facts.annotations);
        (case.facts.annotations)
            .extend(marks.into_iter().map(|it| (it.0.to_owned(), it.1.unwrap())));
        assert_eq!(step(&case), expected, "{annotations:?} {is_adopted}");
    }
}

#[test]
fn a_queue_that_comes_back_to_the_old_environment_is_moved_or_served() {
    for (follows, expected) in [(true, "Settling RollingOut"), (false, "Enable it")] {
        let mut case = draining(&[], LONG_AGO);
        let mut queue = queue(&[]);
        queue.spec["computeEnvironmentOrder"] = json!([{"computeEnvironment": "it"}]);
        let follower = follows.then(|| (queue.name.clone(), Key::new("ns", "queue")));
        case.facts.seen.followers.extend(follower);
        case.facts.seen.queues = Some(Ok(vec![queue]));
        assert_eq!(step(&case), expected);
        assert_eq!(case.decide().followers.len(), usize::from(follows));
    }
}

#[test]
fn the_old_environment_is_kept_while_its_successor_is_invalid() {
    let mut case = draining(&[], LONG_AGO);
    case.facts.seen.found.as_mut().unwrap().as_mut().unwrap()[0].phase = Phase::Invalid;
    let Action::Report(verdict) = case.decide().action else {
        panic!("{}", step(&case));
    };
    assert!(
        verdict.note.message.contains("go back to it"),
        "{verdict:?}"
    );
}

#[test]
fn a_revert_goes_back_and_never_replaces_instances() {
    let known = |value: &str| json!({"name": "it", "refresh": value});
    let (unknown, off) = (
        json!({"name": "it"}),
        json!({"name": "it", "staysDisabled": true}),
    );
    // The successor is in subnet b, is for the refresh 2, and somebody has disabled it.
    for (subnet, refresh, other, expected) in [
        ("a", Some("1"), known("1"), "Enable it"),
        ("a", None, known("1"), "Enable it"),
        ("a", Some("1"), unknown.clone(), "Enable it"),
        ("a", None, off, "Promote"),
        ("a", Some("2"), known("1"), "Succeed"),
        ("a", Some("3"), known("1"), "Succeed"),
        ("c", Some("2"), known("1"), "Succeed"),
        ("b", Some("1"), unknown, "Succeed"),
        ("b", None, known("1"), "Synced Synced"),
    ] {
        let all = vec![
            environment("it", "a", "0/1", "DISABLED"),
            environment(SUCCESSOR, "b", "1/2", "DISABLED"),
        ];
        let status = json!({"refresh": {"value": "2"}, "rollout": {"others": [other]}});
        let annotations = Vec::from_iter(refresh.map(|value| (REFRESH, value)));
        let step = step(&case(&spec(subnet), &annotations, all, status));
        assert!(
            step.starts_with(expected),
            "{step} for {subnet} {refresh:?} {other}"
        );
    }
}

#[test]
fn a_refresh_alone_is_reverted_by_its_old_value_or_by_none() {
    for (refresh, old, expected) in [
        (None, "", "Enable it"),
        (None, "1", "Enable it"),
        (Some("1"), "1", "Enable it"),
        (None, "2", "Synced Synced"),
        (Some("2"), "1", "Synced Synced"),
    ] {
        let all = vec![
            environment("it", "a", "0/1", "DISABLED"),
            environment(SUCCESSOR, "a", "1/2", "ENABLED"),
        ];
        let others = json!([{"name": "it", "refresh": old}]);
        let status = json!({"refresh": {"value": "2"}, "rollout": {"others": others}});
        let annotations = Vec::from_iter(refresh.map(|value| (REFRESH, value)));
        assert_eq!(
            step(&case(&spec("a"), &annotations, all, status)),
            expected,
            "{refresh:?} {old}"
        );
    }
}
