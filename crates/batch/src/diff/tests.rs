use serde_json::{Value, json};

use super::*;

fn diff(observed: &Value, before: &Value, desired: &Value, ignored: &[&str]) -> Diff {
    let owned = owned_fields(before);
    compare(
        observed,
        desired,
        &FieldOwnership::new(&owned, ignored.iter().copied()),
    )
}

fn paths(diff: &Diff) -> Vec<String> {
    diff.changes
        .iter()
        .map(|change| change.path.to_string())
        .collect()
}

#[test]
fn what_aws_rearranges_is_no_change() {
    let env = "arn:aws:batch:eu-west-1:111122223333:compute-environment/a";
    for (observed, desired) in [
        (
            json!({"subnets": ["b", "a"]}),
            json!({"subnets": ["a", "b"]}),
        ),
        (
            json!({"computeEnvironment": env}),
            json!({"computeEnvironment": "a"}),
        ),
        (json!({"action": "RETRY"}), json!({"action": "retry"})),
        (
            json!({"type": "VCPU", "value": "1.0"}),
            json!({"type": "VCPU", "value": "1"}),
        ),
        (
            json!({"weightFactor": 0.123_456_79}),
            json!({"weightFactor": 0.123_456_789}),
        ),
        (
            json!({}),
            json!({"environment": [{"name": "EMPTY", "value": ""}], "command": []}),
        ),
        (
            json!({}),
            json!({"propagateTags": false, "platformCapabilities": ["EC2"]}),
        ),
        (json!({"serviceRole": "filled in"}), json!({})),
        (
            json!({"env": [{"name": "A", "value": "2"}, {"name": "A", "value": "1"}]}),
            json!({"env": [{"name": "A", "value": "1"}, {"name": "A", "value": "2"}]}),
        ),
    ] {
        assert_eq!(
            paths(&diff(&observed, &desired, &desired, &[])),
            [""; 0],
            "{desired}"
        );
    }
}

#[test]
fn real_changes_are_seen() {
    let ordered = |types| json!({"allocationStrategy": "BEST_FIT_PROGRESSIVE_ORDERED", "instanceTypes": types});
    let init = |a, b| json!({"initContainers": [{"name": a}, {"name": b}]});
    for (observed, desired, path) in [
        (ordered(["a", "b"]), ordered(["b", "a"]), "instanceTypes"),
        (init("a", "b"), init("b", "a"), "initContainers"),
        (
            json!({"command": ["a", "b"]}),
            json!({"command": ["b", "a"]}),
            "command",
        ),
        (
            json!({"name": "N", "value": "1.0"}),
            json!({"name": "N", "value": "1"}),
            "value",
        ),
        (
            json!({"parameters": {"action": "A"}}),
            json!({"parameters": {"action": "a"}}),
            "parameters.action",
        ),
        (
            json!({}),
            json!({"parameters": {"state": "ENABLED"}}),
            "parameters",
        ),
        (json!({}), json!({"emptyDir": {}}), "emptyDir"),
        (
            json!({"env": [{"name": "A", "value": "1"}]}),
            json!({"env": [{"name": "A", "value": ""}]}),
            "env[A]",
        ),
        (
            json!({"env": [{"name": "A", "value": "1"}]}),
            json!({"env": []}),
            "env",
        ),
    ] {
        assert_eq!(paths(&diff(&observed, &json!({}), &desired, &[])), [path]);
    }
}

#[test]
fn a_removed_field_is_cleared_and_one_never_set_carries_over() {
    let observed = json!({
        "timeout": {"attemptDurationSeconds": 60},
        "parameters": {"ours": "1", "theirs": "2"},
        "containers": [{"name": "b", "image": "x"}, {"name": "a", "image": "1", "user": "u", "stopTimeout": 5}],
    });
    let before = json!({
        "timeout": {"attemptDurationSeconds": 60},
        "parameters": {"ours": "1"},
        "containers": [{"name": "a", "image": "1", "user": "u"}, {"name": "b"}],
    });
    let desired = json!({"containers": [{"name": "a", "image": "2"}, {"name": "b"}]});
    let expected = json!({
        "parameters": {"theirs": "2"},
        "containers": [{"name": "a", "image": "2", "stopTimeout": 5}, {"name": "b", "image": "x"}],
    });
    assert_eq!(diff(&observed, &before, &desired, &[]).target, expected);
}

#[test]
fn ignored_paths_keep_what_aws_has() {
    let spec = |image, user| json!({"containers": [{"name": "a", "image": image, "user": user}]});
    for ignored in ["containers.image", "containers[a].image"] {
        let diff = diff(
            &spec("ci", "old"),
            &json!({}),
            &spec("git", "new"),
            &[ignored],
        );
        assert_eq!(diff.target, spec("ci", "new"));
    }
}

#[test]
fn a_new_choice_displaces_the_old_one() {
    let observed = json!({"launchTemplate": {"launchTemplateID": "lt-1", "version": "3"}});
    let desired = json!({"launchTemplate": {"launchTemplateName": "new"}});
    let expected = json!({"launchTemplate": {"launchTemplateName": "new", "version": "3"}});
    assert_eq!(diff(&observed, &json!({}), &desired, &[]).target, expected);
}

#[test]
fn a_removal_is_remembered_until_it_is_done() {
    let owned = owned_fields(&json!({"a": {"b": 1}, "ab": 1, "c": 1}));
    let ownership = FieldOwnership::new(&owned, []);
    let desired = json!({"c": 1});
    let diff = compare(&json!({"a": {"b": 1}, "c": 1}), &desired, &ownership);
    assert_eq!(ownership.next(&desired, diff.changes.iter()), ["a.b", "c"]);
}
