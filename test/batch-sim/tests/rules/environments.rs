use std::collections::HashSet;

use batch_sim::{Options, fixtures};
use serde_json::{Value, json};

use crate::{TICK, listed, ok, paused, paused_with, refused, status, with};

const CREATE: &str = "CreateComputeEnvironment";
const DESCRIBE: &str = "DescribeComputeEnvironments";
const UPDATE: &str = "UpdateComputeEnvironment";
const DELETE: &str = "DeleteComputeEnvironment";

fn resources(name: &str, changes: Value) -> Value {
    let mut request = json!({"computeEnvironment": name});
    request["computeResources"] = changes;
    request
}

#[tokio::test]
async fn status_follows_the_clock() {
    let sim = paused().await;
    let reply = ok(&sim, CREATE, fixtures::fargate_environment("a"));
    let arn = reply["computeEnvironmentArn"].as_str().unwrap();
    let target = json!({"computeEnvironment": "a"});
    let disable = with(target.clone(), json!({"state": "DISABLED"}));
    assert_eq!(status(&sim, arn), "CREATING");
    refused(&sim, UPDATE, disable.clone(), "being modified");
    refused(
        &sim,
        CREATE,
        fixtures::fargate_environment("a"),
        "Object already exists",
    );

    sim.advance(TICK);
    refused(&sim, DELETE, target.clone(), "ENABLED");
    ok(&sim, UPDATE, disable);
    refused(
        &sim,
        DELETE,
        target.clone(),
        "Cannot delete, resource is being modified",
    );
    sim.advance(TICK);
    ok(&sim, DELETE, target.clone());
    assert_eq!(status(&sim, arn), "DELETING");
    sim.advance(TICK);
    assert_eq!(status(&sim, arn), "DELETED");
    assert!(sim.live_resources().is_empty());
    refused(&sim, UPDATE, target, "does not exist");
    sim.advance(TICK);
    assert_eq!(sim.describe(arn), None);
}

#[tokio::test]
async fn deleting_an_environment_fails_the_jobs_that_still_run_on_it() {
    let sim = paused().await;
    crate::estate(&sim);
    sim.create(CREATE, fixtures::ec2_environment("next"));
    let [before, after] =
        ["before", "after"].map(|it| sim.create("SubmitJob", fixtures::job(it, "main", "hello")));
    sim.set_job_status(&before, "RUNNING");
    let order = json!([{"order": 1, "computeEnvironment": "next"}]);
    let moving = json!({"jobQueue": "main", "computeEnvironmentOrder": order});
    sim.create("UpdateJobQueue", moving);
    sim.set_job_status(&after, "RUNNING");
    let target = json!({"computeEnvironment": "pool"});
    sim.create(UPDATE, with(target.clone(), json!({"state": "DISABLED"})));
    assert_eq!(status(&sim, &before), "RUNNING");
    ok(&sim, DELETE, target);
    assert_eq!(
        [status(&sim, &before), status(&sim, &after)],
        ["FAILED", "RUNNING"]
    );
}

#[tokio::test]
async fn invalid_outlasts_disabling_but_not_a_real_update() {
    let sim = paused().await;
    let arn = sim.create(CREATE, fixtures::ec2_environment("a"));
    sim.invalidate(&arn, "CLIENT_ERROR - no such subnet");
    ok(
        &sim,
        UPDATE,
        json!({"computeEnvironment": "a", "state": "DISABLED"}),
    );
    sim.settle();
    assert_eq!(
        sim.describe(&arn).unwrap()["statusReason"],
        "CLIENT_ERROR - no such subnet"
    );
    ok(
        &sim,
        UPDATE,
        resources("a", json!({"subnets": ["subnet-1"]})),
    );
    sim.settle();
    assert_eq!(status(&sim, &arn), "VALID");
    ok(&sim, DELETE, json!({"computeEnvironment": "a"}));
}

#[tokio::test]
async fn infrastructure_updates_need_the_right_role_and_strategy() {
    let sim = paused().await;
    sim.create(CREATE, fixtures::best_fit_environment("old"));
    sim.create(CREATE, fixtures::fargate_environment("fargate"));
    let arn = sim.create(CREATE, fixtures::ec2_environment("new"));
    let subnets = json!({"subnets": ["subnet-1"]});
    refused(
        &sim,
        UPDATE,
        resources("old", subnets.clone()),
        "can be updated only for Non-fargate",
    );
    refused(&sim, UPDATE, resources("old", json!({})), "at least one");
    refused(
        &sim,
        UPDATE,
        resources("fargate", json!({"minvCpus": 0})),
        "not applicable",
    );
    refused(
        &sim,
        UPDATE,
        resources("new", json!({"allocationStrategy": "BEST_FIT"})),
        "must be one of",
    );
    refused(
        &sim,
        UPDATE,
        json!({"computeEnvironment": "new", "serviceRole": "mine"}),
        "Cannot switch",
    );
    ok(&sim, UPDATE, resources("old", json!({"maxvCpus": 32})));
    ok(&sim, UPDATE, resources("fargate", subnets));

    let changes =
        json!({"desiredvCpus": 4, "ec2KeyPair": "key", "updateToLatestImageVersion": true});
    ok(&sim, UPDATE, resources("new", changes));
    sim.settle();
    refused(
        &sim,
        UPDATE,
        resources("new", json!({"desiredvCpus": 2})),
        "Manually scaling down",
    );
    ok(&sim, UPDATE, resources("new", json!({"ec2KeyPair": ""})));
    let stored = &sim.describe(&arn).unwrap()["computeResources"];
    assert_eq!(stored["desiredvCpus"], 4);
    assert!(stored["ec2KeyPair"].is_null() && stored["updateToLatestImageVersion"].is_null());
}

#[tokio::test]
async fn reads_add_defaults_shuffle_and_move_desired_vcpus() {
    let sim = paused_with(Options {
        move_desired_vcpus: true,
        ..Options::default()
    })
    .await;
    sim.create(CREATE, fixtures::ec2_environment("a"));
    let reads: Vec<_> = (0..10)
        .flat_map(|_| {
            listed(
                &sim,
                DESCRIBE,
                json!({}),
                "computeEnvironments",
                "computeResources",
            )
        })
        .collect();
    let distinct = |key: &str| {
        reads
            .iter()
            .map(|read| &read[key])
            .collect::<HashSet<_>>()
            .len()
    };
    assert!(distinct("subnets") > 1 && distinct("instanceTypes") > 1);
    assert_eq!(distinct("desiredvCpus"), 10);
    assert_eq!(
        reads[0]["ec2Configuration"],
        json!([{"imageType": "ECS_AL2023"}])
    );
}

#[tokio::test]
async fn impossible_combinations_are_stored_only_on_request() {
    let mut request = fixtures::fargate_environment("a");
    request["computeResources"]["bidPercentage"] = json!(400);
    refused(
        &*paused().await,
        CREATE,
        request.clone(),
        "bidPercentage is not applicable for Fargate",
    );

    let sim = paused_with(Options {
        check_combinations: false,
        ..Options::default()
    })
    .await;
    let arn = sim.create(CREATE, request);
    assert_eq!(
        sim.describe(&arn).unwrap()["computeResources"]["bidPercentage"],
        400
    );
    refused(
        &sim,
        CREATE,
        json!({"computeEnvironmentName": "b"}),
        "type is required",
    );
    refused(
        &sim,
        CREATE,
        fixtures::unmanaged_environment("b.c"),
        "valid pattern",
    );
    refused(
        &sim,
        DESCRIBE,
        json!({"maxResults": "1"}),
        "not of type int",
    );
}

#[tokio::test]
async fn quotas_and_pages_are_per_account_and_region() {
    let sim = paused_with(Options {
        page_size: 7,
        ..Options::default()
    })
    .await;
    for n in 0..50 {
        sim.create(CREATE, fixtures::unmanaged_environment(&format!("e{n}")));
    }
    refused(
        &sim,
        CREATE,
        fixtures::unmanaged_environment("more"),
        "Maximum number",
    );
    let names = listed(
        &sim,
        DESCRIBE,
        json!({}),
        "computeEnvironments",
        "computeEnvironmentName",
    );
    assert_eq!(
        (names.len(), names.iter().collect::<HashSet<_>>().len()),
        (50, 50)
    );

    let arn = sim
        .at("444455556666", "cn-north-1")
        .create(CREATE, fixtures::unmanaged_environment("more"));
    assert_eq!(
        arn,
        "arn:aws-cn:batch:cn-north-1:444455556666:compute-environment/more"
    );
    assert_eq!(status(&sim, &arn), "VALID");
}

#[tokio::test]
async fn reserved_tags_are_untouchable_and_do_not_count() {
    let sim = paused().await;
    let arn = sim.create(CREATE, fixtures::unmanaged_environment("a"));
    sim.edit(&arn, |record| {
        record["tags"]["aws:cloudformation:stack-name"] = json!("stack");
    });
    let fifty: Value = (0..50).map(|n| (format!("k{n}"), "v")).collect();
    ok(
        &sim,
        "TagResource",
        json!({"resourceArn": arn, "tags": fifty}),
    );
    refused(
        &sim,
        "TagResource",
        json!({"resourceArn": arn, "tags": {"more": ""}}),
        "Maximum number of tags",
    );
    refused(
        &sim,
        "TagResource",
        json!({"resourceArn": arn, "tags": {}}),
        "between 1 and 50",
    );
    refused(
        &sim,
        "UntagResource",
        json!({"resourceArn": arn, "tagKeys": ["aws:x"]}),
        "reserved",
    );
    ok(
        &sim,
        "UntagResource",
        json!({"resourceArn": arn, "tagKeys": ["k1", "k2"]}),
    );
    let reply = ok(&sim, "ListTagsForResource", json!({"resourceArn": arn}));
    assert_eq!(reply["tags"].as_object().unwrap().len(), 49);
}
