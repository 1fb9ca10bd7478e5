use serde_json::json;

use super::*;

fn on_fargate(vcpus: &str, memory: &str) -> Value {
    let needs = json!([{"type": "VCPU", "value": vcpus}, {"type": "memory", "value": memory}]);
    json!({
        "platformCapabilities": ["fargate"],
        "containerProperties": {"image": "a", "executionRoleARN": "b", "resourceRequirements": needs},
    })
}

fn capacity(r#type: &str, more: &Value) -> Value {
    let mut spec = json!({"computeResources": {
        "type": r#type, "maxvCPUs": 4, "subnets": ["a"], "securityGroupIDs": ["b"],
    }});
    if !r#type.to_uppercase().starts_with("FARGA") {
        spec["computeResources"]["instanceTypes"] = json!(["c5"]);
    }
    for (field, value) in more.as_object().unwrap() {
        spec["computeResources"][field] = value.clone();
    }
    spec
}

/// Each spec has one problem, whose text holds the words beside it, or none.
#[track_caller]
fn assert_refusals(kind: Kind, cases: &[(Value, &str)]) {
    for (spec, expected) in cases {
        let found = refusals(kind, spec, None);
        assert_eq!(
            found.len(),
            usize::from(!expected.is_empty()),
            "{spec}: {found:?}"
        );
        assert!(found.concat().contains(expected), "{found:?}");
        assert_eq!(refusals(kind, spec, Some(spec)), [""; 0]);
    }
}

#[test]
fn an_environment_needs_what_its_capacity_needs() {
    let delay =
        |it: u32| json!({"instanceRole": "a", "scalingPolicy": {"minScaleDownDelayMinutes": it}});
    let (negative, image) = (json!({"maxvCPUs": -4}), json!({"imageID": "a"}));
    let crossed = json!({"instanceRole": "a", "minvCPUs": 5});
    let eager = json!({"instanceRole": "a", "desiredvCPUs": 5});
    let cases = [
        (capacity("fargate", &json!({})), ""),
        (capacity("FARGAET", &json!({})), ""),
        (json!({}), "computeResources is required for a MANAGED"),
        (json!({"type": "unmanaged"}), "serviceRole is required"),
        (
            capacity("FARGATE", &negative),
            "is -4, and must be from 0 up",
        ),
        (capacity("FARGATE", &image), "imageID is not allowed"),
        (capacity("EC2", &json!({})), "instanceRole is required"),
        (capacity("SPOT", &delay(0)), "spotIAMFleetRole is required"),
        (capacity("EC2", &delay(0)), ""),
        (capacity("EC2", &delay(19)), "from 20 to 10080"),
        (capacity("EC2", &crossed), "minvCPUs is above"),
        (capacity("EC2", &eager), "desiredvCPUs is above"),
        (
            capacity("FARGATE", &json!({"minvCPUs": 1})),
            "minvCPUs is not allowed",
        ),
    ];
    assert_refusals(Kind::ComputeEnvironment, &cases);

    let with = |template| {
        capacity(
            "EC2",
            &json!({"instanceRole": "a", "launchTemplate": template}),
        )
    };
    let existing = with(json!({"launchTemplateName": "a"}));
    for (sent, problems) in [(json!({}), 1), (json!({"launchTemplateID": ""}), 0)] {
        assert_eq!(
            refusals(Kind::ComputeEnvironment, &with(sent), Some(&existing)).len(),
            problems
        );
    }
}

#[test]
fn a_definition_on_fargate_needs_a_role_and_a_size() {
    let mut without_role = on_fargate("1", "2048");
    without_role["containerProperties"]["executionRoleARN"].take();
    let mut on_ec2 = on_fargate("3", "1000");
    on_ec2["platformCapabilities"].take();
    on_ec2["containerProperties"]["ephemeralStorage"] = json!({"sizeInGiB": 30});
    let cases = [
        (on_ec2, "ephemeralStorage is not allowed on EC2"),
        (json!({}), "exactly one of containerProperties, "),
        (without_role, "executionRoleARN is required on Fargate"),
        (on_fargate("0.25", "512"), ""),
        (on_fargate("1.0", "8192"), ""),
        (on_fargate("32", "249856"), ""),
        (on_fargate("0.25", "1536"), "may be 512, 1024, 2048)"),
        (on_fargate("8", "17408"), "MEMORY may be 16384, 20480, "),
        (on_fargate("3", "8192"), "VCPU may be 0.25, 0.5, 1, 2, 4, "),
        (on_fargate("1", "2GB"), "[MEMORY].value must be a number"),
    ];
    assert_refusals(Kind::JobDefinition, &cases);
}

#[test]
fn fargate_lacks_what_needs_a_host() {
    let with = |field: &str, value| {
        let mut spec = on_fargate("1", "2048");
        spec["containerProperties"][field] = value;
        spec
    };
    let needs = ["VCPU", "MEMORY", "GPU"]
        .into_iter()
        .zip(["1", "2048", "1"]);
    let needs = needs.map(|(r#type, value)| json!({"type": r#type, "value": value}));
    let on_host = json!([{"name": "a", "host": {"sourcePath": "/a"}}]);
    let cases = [
        (with("privileged", json!(false)), ""),
        (with("privileged", json!(true)), "privileged is not"),
        (with("vcpus", json!(1)), "vcpus is not"),
        (with("resourceRequirements", needs.collect()), "has a GPU"),
        (with("volumes", on_host), "sourcePath is not"),
        (
            with("linuxParameters", json!({"initProcessEnabled": true})),
            "",
        ),
        (
            with("linuxParameters", json!({"sharedMemorySize": 64})),
            "sharedMemorySize is not",
        ),
    ];
    assert_refusals(Kind::JobDefinition, &cases);
}

#[test]
fn the_only_node_range_is_a_whole_container() {
    let nodes = |main: u32, container| {
        let ranges = json!([{"targetNodes": "0:", "container": container}]);
        json!({"nodeProperties": {"numNodes": 2, "mainNode": main, "nodeRangeProperties": ranges}})
    };
    let whole = json!({"image": "a", "vcpus": 1, "memory": 512});
    let cases = [
        (nodes(1, whole.clone()), ""),
        (nodes(2, whole), "mainNode must be below"),
        (
            nodes(0, json!({"vcpus": 1, "memory": 512})),
            "image is required",
        ),
        (nodes(0, Value::Null), "exactly one of"),
    ];
    assert_refusals(Kind::JobDefinition, &cases);
}

#[test]
fn numbers_and_lists_have_bounds_but_users_own_keys_do_not() {
    let job = |field: &str, value| json!({"jobQueue": "q", "jobDefinition": "d", field: value});
    let cases = [
        (
            job("arrayProperties", json!({"size": 1})),
            "from 2 to 10000",
        ),
        (job("dependsOn", json!(vec![json!({}); 21])), "has 21 items"),
        (
            job("parameters", json!({"attempts": "0", "secret": ""})),
            "",
        ),
    ];
    assert_refusals(Kind::Job, &cases);
    let no_order = (json!({"priority": 1}), "one of computeEnvironmentOrder");
    let beside = |order: u32, name: &str| {
        let entries = json!([{"order": 1, "computeEnvironment": "a"}, {"order": order, "computeEnvironment": name}]);
        json!({"priority": 1, "computeEnvironmentOrder": entries})
    };
    let by_arn = "arn:aws:batch:eu-west-1:111122223333:compute-environment/a";
    let cases = [
        no_order,
        (beside(2, "b"), ""),
        (beside(1, "b"), "order of another"),
        (beside(2, by_arn), "environment of another"),
    ];
    assert_refusals(Kind::JobQueue, &cases);
}

#[test]
fn a_member_is_required_only_if_aws_s_model_requires_it() {
    let operations = [
        "CreateComputeEnvironment",
        "CreateServiceEnvironment",
        "CreateSchedulingPolicy",
        "CreateConsumableResource",
        "CreateJobQueue",
        "CreateQuotaShare",
        "RegisterJobDefinition",
        "SubmitJob",
        "SubmitServiceJob",
    ];
    // The controller supplies these, or an update can do without them, or the SDK lacks them.
    let is_exempt = |path: &[&str]| match path {
        [field] => *field == "name" || *field == "type" || field.ends_with("Name"),
        [
            ..,
            "managedInstancesProvider"
            | "instanceLaunchTemplate"
            | "accessEntry"
            | "seccompProfile",
            _,
        ] => true,
        _ => false,
    };
    let mut count = 0;
    for (kind, operation) in Kind::ALL.into_iter().zip(operations) {
        let required = batch_sim::required_members(operation);
        for (path, _) in batch_sim::request_members(operation) {
            let (field, holder) = path.split_last().unwrap();
            let respell = |field: &&str| field.replace("s3files", "s3Files");
            let holder = holder
                .iter()
                .fold(Path::default(), |path, it| path.field(&respell(it)));
            let mut problems = Problems::default();
            members::check(kind, &holder, &json!({}), &mut problems);
            let expected = format!("{} is required", holder.field(field));
            let is_caught = problems
                .0
                .iter()
                .any(|it| it.eq_ignore_ascii_case(&expected));
            // A share without a queue cannot even be looked up.
            if !is_exempt(&path) && (kind, *field) != (Kind::QuotaShare, "jobQueue") {
                assert_eq!(is_caught, required.contains(&path), "{kind} {expected}");
                count += usize::from(is_caught);
            }
        }
    }
    assert!(count > 100, "{count}");
}

#[test]
fn an_unknown_value_gets_the_nearest_one_of_its_own_field() {
    let environment = Kind::ComputeEnvironment;
    let open = json!({"instanceTypes": ["c9z"], "ec2Configuration": [{"imageType": "NEW"}], "tags": {"type": "a"}});
    for (kind, spec, expected) in [
        (
            environment,
            capacity("FARGAET", &json!({})),
            "mean FARGATE?",
        ),
        (environment, capacity("spot", &open), ""),
        (environment, json!({"type": "FARGATE"}), "mean MANAGED?"),
        (Kind::JobQueue, json!({"state": "enable"}), "mean ENABLED?"),
        (
            Kind::JobDefinition,
            json!({"platformCapabilities": ["EC3"]}),
            "mean EC2?",
        ),
        (
            Kind::Job,
            json!({"retryStrategy": {"evaluateOnExit": [{"action": "retyr"}]}}),
            "mean RETRY?",
        ),
    ] {
        let notes = unknown_values(kind, &spec, None);
        assert_eq!(notes.is_empty(), expected.is_empty(), "{notes:?}");
        assert!(notes.concat().ends_with(expected), "{notes:?}");
        assert_eq!(unknown_values(kind, &spec, Some(&spec)), [""; 0]);
    }
}

#[test]
fn a_request_has_to_fit_what_it_names() {
    let environment = |it| (Kind::ComputeEnvironment, capacity(it, &json!({})));
    let fair = || vec![(Kind::JobQueue, json!({"schedulingPolicyARN": "a"}))];
    let small = || vec![(Kind::JobDefinition, on_fargate("1", "2048"))];
    let multi_node = || vec![(Kind::JobDefinition, json!({"nodeProperties": {}}))];
    let memory = |it: &str| json!({"containerOverrides": {"resourceRequirements": [{"type": "MEMORY", "value": it}]}});
    for (kind, request, named, expected) in [
        (
            Kind::JobQueue,
            json!({}),
            ["EC2", "SPOT"].map(environment).into(),
            "",
        ),
        (
            Kind::JobQueue,
            json!({}),
            ["SPOT", "fargate"].map(environment).into(),
            "both EC2 and Fargate",
        ),
        (
            Kind::JobQueue,
            json!({"jobQueueType": "ECS"}),
            vec![environment("FARGATE")],
            "type is for EC2",
        ),
        (Kind::Job, json!({}), fair(), "shareIdentifier is required"),
        (Kind::Job, json!({"shareIdentifier": "a"}), fair(), ""),
        (Kind::Job, memory("4096"), small(), ""),
        (
            Kind::Job,
            memory("4096"),
            multi_node(),
            "without containerProperties",
        ),
        (
            Kind::Job,
            json!({"arrayProperties": {"size": 2}}),
            multi_node(),
            "multi-node",
        ),
        (Kind::Job, memory("9216"), small(), "1 vCPUs and 9216 MiB"),
    ] {
        let found = mismatches(kind, &request, &named);
        assert_eq!(found.is_empty(), expected.is_empty(), "{found:?}");
        assert!(found.concat().contains(expected), "{found:?}");
    }
}

#[test]
fn a_queue_takes_only_its_own_kind_of_jobs_and_shares() {
    let of_services = |policy: Option<&str>| json!({"serviceEnvironmentOrder": [{"order": 1}], "schedulingPolicyARN": policy});
    let (plain, with_policy) = (of_services(None), of_services(Some("a")));
    let of_instances = json!({"computeEnvironmentOrder": [{"order": 1}]});
    for (kind, share, queue, expected) in [
        (Kind::Job, None, &plain, "is for service jobs"),
        (Kind::ServiceJob, None, &of_instances, "is not for service"),
        (Kind::ServiceJob, None, &plain, ""),
        (Kind::ServiceJob, Some("a"), &plain, "is not allowed"),
        (
            Kind::ServiceJob,
            None,
            &with_policy,
            "one of quotaShareName",
        ),
        (Kind::ServiceJob, Some("a"), &with_policy, ""),
        (Kind::QuotaShare, None, &plain, "has no scheduling policy"),
        (Kind::QuotaShare, None, &with_policy, ""),
    ] {
        let request = json!({"quotaShareName": share});
        let found = mismatches(kind, &request, &[(Kind::JobQueue, queue.clone())]);
        assert_eq!(found.is_empty(), expected.is_empty(), "{found:?}");
        assert!(found.concat().contains(expected), "{found:?}");
    }
}

#[test]
fn tags_have_to_fit_beside_the_owner_s() {
    let many = |count| {
        (0..count)
            .map(|it: u32| (it.to_string(), "a"))
            .collect::<Value>()
    };
    for (tags, problems) in [
        (many(49), 0),
        (many(50), 1),
        (json!({"a": "é".repeat(256)}), 0),
        (json!({"a": "é".repeat(257), "aws:b": "", "": ""}), 3),
    ] {
        assert_eq!(tag_refusals(&json!({"tags": tags})).len(), problems);
    }
}
