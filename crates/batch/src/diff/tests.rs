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
            json!({"type": "NOT_YET_KNOWN"}),
            json!({"type": "not_yet_known"}),
        ),
        (
            json!({}),
            json!({"state": "enabled", "allocationStrategy": "best_fit"}),
        ),
        (
            json!({"ec2Configuration": [{"imageType": "ECS_AL2"}]}),
            json!({"ec2Configuration": [{"imageType": "ecs_al2"}]}),
        ),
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
    let observed =
        json!({"launchTemplate": {"launchTemplateID": "lt-1", "userdataType": "EKS_NODEADM"}});
    let desired = json!({"launchTemplate": {"launchTemplateName": "new"}});
    let expected =
        json!({"launchTemplate": {"launchTemplateName": "new", "userdataType": "EKS_NODEADM"}});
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

#[test]
fn what_belonged_to_a_replaced_value_does_not_carry_over() {
    let log = json!({"logDriver": "awslogs", "options": {"group": "a"}, "secretOptions": [{"name": "s"}]});
    let template = json!({"launchTemplateID": "a", "version": "7", "userdataType": "EKS_NODEADM"});
    #[rustfmt::skip]
    let table = [
        (&log, json!({"logDriver": "splunk", "options": {"url": "b"}}), json!({"logDriver": "splunk", "options": {"url": "b"}})),
        (&log, json!({"logDriver": "AWSLOGS"}), log.clone()),
        (&template, json!({"launchTemplateID": "b"}), json!({"launchTemplateID": "b", "userdataType": "EKS_NODEADM"})),
        (&template, json!({"launchTemplateName": "b"}), json!({"launchTemplateName": "b", "userdataType": "EKS_NODEADM"})),
        (&template, json!({"launchTemplateID": "a"}), template.clone()),
    ];
    for (observed, desired, target) in table {
        assert_eq!(diff(observed, &Value::Null, &desired, &[]).target, target);
    }
}

#[test]
fn an_edit_drops_what_it_makes_wrong_unless_the_spec_asks_for_it() {
    let single = |container: Value| json!({"containerProperties": container});
    let task = |task: Value| json!({"ecsProperties": {"taskProperties": [task]}});
    let pod = |pod: Value| json!({"eksProperties": {"podProperties": pod}});
    let range = |range: Value| json!({"nodeProperties": {"nodeRangeProperties": [range]}});
    let on = |platform: &str, mut spec: Value| {
        spec["platformCapabilities"] = json!([platform]);
        spec
    };
    let needs = |r#type: &str| json!([{"type": r#type, "value": "2"}]);
    let efs =
        |efs: Value| single(json!({"volumes": [{"name": "v", "efsVolumeConfiguration": efs}]}));
    let access = json!({"authorizationConfig": {"accessPointID": "a"}});
    let resources =
        |resources: Value| pod(json!({"containers": [{"name": "c", "resources": resources}]}));
    let (cpu, both) = (json!({"cpu": "4"}), json!({"cpu": "2", "memory": "1Mi"}));
    let (version, none) = (
        json!({"fargatePlatformConfiguration": {"platformVersion": "1.4.0"}}),
        json!({}),
    );
    // What AWS has, the spec, and the fields that go, each by the end of its path.
    #[rustfmt::skip]
    let table = [
        (on("FARGATE", single(version.clone())), on("EC2", none.clone()), "fargatePlatformConfiguration"),
        (on("FARGATE", single(version.clone())), on("EC2", single(version.clone())), ""),
        (on("FARGATE", task(json!({"platformVersion": "1.4.0", "runtimePlatform": {"cpuArchitecture": "ARM64"}}))), on("MANAGED_INSTANCES", none.clone()), "platformVersion"),
        (on("MANAGED_INSTANCES", task(json!({"networkMode": "host"}))), on("EC2", none.clone()), "networkMode"),
        (single(json!({"vcpus": 1, "ulimits": [{"name": "core"}], "resourceRequirements": needs("GPU")})), on("FARGATE", none.clone()), "ulimits [GPU] vcpus"),
        (task(json!({"ipcMode": "host", "volumes": [{"name": "v", "host": {"sourcePath": "/"}}]})), on("FARGATE", none.clone()), "ipcMode sourcePath"),
        (single(json!({"vcpus": 1, "memory": 1})), single(json!({"resourceRequirements": needs("VCPU")})), "vcpus"),
        (single(json!({"resourceRequirements": needs("MEMORY")})), single(json!({"memory": 4})), "[MEMORY]"),
        (single(json!({"vcpus": 1, "resourceRequirements": needs("VCPU")})), single(json!({"image": "new"})), ""),
        (on("FARGATE", single(version.clone())), range(json!({"targetNodes": "0"})), "platformCapabilities"),
        (json!({"propagateTags": true}), pod(json!({"serviceAccountName": "a"})), "propagateTags"),
        (range(json!({"targetNodes": "0", "container": {"instanceType": "a"}})), range(json!({"targetNodes": "0", "instanceTypes": ["b"]})), "instanceType"),
        (single(json!({"volumes": [{"name": "v"}], "mountPoints": [{"containerPath": "/m", "sourceVolume": "v"}]})), single(json!({"volumes": [{"name": "w"}]})), "[/m]"),
        (pod(json!({"volumes": [{"name": "v"}], "containers": [{"name": "c", "volumeMounts": [{"name": "v", "mountPath": "/m"}]}]})), pod(json!({"volumes": []})), "[/m]"),
        (task(json!({"containers": [{"name": "a", "dependsOn": [{"containerName": "b"}]}, {"name": "b"}]})), task(json!({"containers": [{"name": "a"}]})), "dependsOn[b]"),
        (efs(json!({"rootDirectory": "/data"})), efs(access), "rootDirectory"),
        (resources(json!({"limits": both, "requests": both})), resources(json!({"limits": {"cpu": "4", "memory": "2Mi"}})), "requests.memory"),
        (resources(json!({"limits": both})), resources(json!({"requests": cpu})), "limits.cpu"),
    ];
    for (observed, spec, expected) in table {
        let mut edit = diff(&observed, &Value::Null, &spec, &[]);
        let asked = edit.changes.len();
        drop_conflicts(&observed, &spec, &mut edit);
        let dropped = &paths(&edit)[asked..];
        let expected: Vec<_> = expected.split_whitespace().collect();
        assert_eq!(dropped.len(), expected.len(), "{spec}: {dropped:?}");
        for (path, end) in dropped.iter().zip(expected) {
            assert!(path.ends_with(end), "{spec}: {path}");
            let left = FieldOwnership::new(&owned_fields(&edit.target), [])
                .owned_exactly(&Path::default().field(path));
            assert!(!left, "{path} is still in {}", edit.target);
        }
        assert_eq!(
            paths(&diff(&edit.target, &spec, &spec, &[])),
            [""; 0],
            "{spec}"
        );
    }

    let rules = json!({"retryStrategy": {"attempts": 2, "evaluateOnExit": [{"action": "EXIT"}]}});
    let (before, spec) = (
        json!({"retryStrategy": {"attempts": 2}}),
        json!({"retryStrategy": {}}),
    );
    let mut edit = diff(&rules, &before, &spec, &[]);
    drop_conflicts(&rules, &spec, &mut edit);
    assert_eq!(edit.target, spec);
}

/// A comparison that is worse than linear would not end. `make bench` has the times.
#[test]
fn long_lists_are_matched_by_key() {
    let list = |values: &mut dyn Iterator<Item = (u32, u32)>| {
        let item = |(name, value): (u32, u32)| json!({"name": name.to_string(), "value": value.to_string()});
        json!({"environment": values.map(item).collect::<Value>()})
    };
    let observed = list(&mut (0..20_000).map(|name| (name, 0)));
    let desired = list(&mut (1..=20_000).rev().map(|name| (name, u32::from(name == 7))));
    assert_eq!(
        paths(&diff(&observed, &observed, &desired, &[])),
        [
            "environment[20000]",
            "environment[7].value",
            "environment[0]"
        ]
    );
}
