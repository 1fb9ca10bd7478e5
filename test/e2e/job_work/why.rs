//! `why`.

use batch_sim::{Effect, Fault, fixtures};
use lab::Cli;

use super::*;
use crate::newer_kinds::{seed_sagemaker, service_job};

async fn why(cli: &Cli, name: &str) -> String {
    cli.run(&["why", name]).await.succeeded()
}

fn asking_for(vcpus: &str) -> Value {
    json!({"containerOverrides": {"resourceRequirements": [{"type": "VCPU", "value": vcpus}]}})
}

#[tokio::test]
async fn a_waiting_job_is_told_its_place_and_all_that_is_in_its_way() {
    let world = seeded().await;
    let (cli, aws) = (world.user().await, &world.aws);
    let head = world.submitted(job_with("head", &asking_for("64"))).await;
    aws.edit(&head, |job| job["statusReason"] = json!(TOO_LARGE));
    let licences =
        json!({"consumableResourceList": [{"consumableResource": "licences", "quantity": 11}]});
    aws.create(
        "CreateConsumableResource",
        fixtures::consumable_resource("licences"),
    );
    world
        .submitted(job_with(
            "second",
            &json!({"consumableResourcePropertiesOverride": licences}),
        ))
        .await;
    world.submitted(job_with("array", &array(2))).await;
    world
        .submitted(job_with(
            "pending",
            &json!({"dependsOn": [{"jobID": head}]}),
        ))
        .await;

    let too_small = "env is too small: the job asks for 64 vCPUs, and its maxvCPUs is 16";
    let said = why(&cli, "head").await;
    assert_says(
        &said,
        &[
            "is RUNNABLE. It has waited",
            TOO_LARGE,
            "It is first in the queue",
            too_small,
        ],
    );
    assert_eq!(said.lines().count(), 4, "{said}");
    let blocker = format!("The first is head {head}, which blocks the queue: {TOO_LARGE}");
    let short = "licences is short: the job asks for 11, and 10 of 10 are free";
    assert_says(
        &why(&cli, "second").await,
        &["number 2 in the queue", &blocker, short],
    );
    assert_says(
        &why(&cli, "array").await,
        &["2 children: 2 RUNNABLE", "number 3 in the queue"],
    );
    assert_says(
        &why(&cli, "pending").await,
        &[&format!("It depends on head {head} (RUNNABLE).")],
    );

    let mut queue = fixtures::queue("wide", "env");
    for (order, name) in [(2, "off"), (3, "broken")] {
        aws.create("CreateComputeEnvironment", fixtures::ec2_environment(name));
        let order = json!({"order": order, "computeEnvironment": name});
        queue["computeEnvironmentOrder"]
            .as_array_mut()
            .unwrap()
            .push(order);
    }
    queue["priority"] = json!(0);
    aws.create("CreateJobQueue", queue);
    world
        .submitted(job_with("low", &json!({"jobQueue": "wide"})))
        .await;
    aws.edit(&arn("compute-environment/env"), |it| {
        it["computeResources"]["desiredvCpus"] = json!(16);
    });
    aws.edit(&arn("compute-environment/off"), |it| {
        it["state"] = json!("DISABLED");
    });
    aws.invalidate(
        &arn("compute-environment/broken"),
        "CLIENT_ERROR - No such role",
    );
    let expected = [
        "env is full: it has scaled to 16 of its 16",
        "off is DISABLED",
        "broken is INVALID: CLIENT_ERROR - No such role",
        "Jobs in queue go first",
    ];
    assert_says(&why(&cli, "low").await, &expected);

    aws.inject(Fault::on("GetJobQueueSnapshot").effect(Effect::AccessDenied));
    assert_says(
        &why(&cli, "low").await,
        &["off is DISABLED", "Not checked: GetJobQueueSnapshot"],
    );
}

#[tokio::test]
async fn a_queue_without_instances_is_full_by_its_jobs_and_a_service_job_is_explained_too() {
    let world = seeded().await;
    let (cli, aws) = (world.user().await, &world.aws);
    world.submitted(job("small")).await;
    assert_says(
        &why(&cli, "small").await,
        &["Batch shows nothing in its way"],
    );
    world.start_attempt(&world.submitted(job_with("large", &asking_for("16"))).await);
    assert_says(
        &why(&cli, "small").await,
        &["its jobs hold 16 of the 16 vCPUs"],
    );

    seed_sagemaker(aws);
    let first = world.submitted(service_job("first")).await;
    world.submitted(service_job("model")).await;
    aws.edit(&arn("service-environment/sagemaker"), |it| {
        it["state"] = json!("DISABLED");
    });
    assert_says(
        &why(&cli, "model").await,
        &[
            &format!("The first is first {first}."),
            "sagemaker is DISABLED",
        ],
    );
}

#[tokio::test]
async fn a_failed_job_is_told_its_cause_its_failed_children_and_its_last_lines() {
    let world = seeded().await;
    let cli = world.user().await;
    let id = world.submitted(job("it")).await;
    world.submitted(job_after("next", "it")).await;
    world.run_and_log(
        &id,
        &[&["early"], &["again"; 9][..], &["Killed \x1b[2J"]].concat(),
    );
    world.aws.fail_job(&id, 137, OUT_OF_MEMORY);
    let said = why(&cli, "it").await;
    assert_says(
        &said,
        &[
            OUT_OF_MEMORY,
            "The last lines of its log:\n  again",
            "  Killed \\u{1b}[2J\n",
        ],
    );
    assert!(!said.contains("early"), "{said}");
    assert_says(
        &why(&cli, "next").await,
        &["Dependent Job failed", &format!("it {id} (FAILED)")],
    );

    let array = world.submitted(job_with("array", &array(4))).await;
    world.run_and_log(&format!("{array}:1"), &["of child one"]);
    world.aws.finish_job(&format!("{array}:1"), 2);
    world
        .aws
        .fail_job(&format!("{array}:3"), 137, OUT_OF_MEMORY);
    world.aws.finish_job(&array, 0);
    world.in_status("Job", "array", "FAILED").await;
    let children = [
        "2 SUCCEEDED, 2 FAILED",
        "Child 1 failed with exit code 2",
        "Child 3 failed with exit code 137: OutOf",
    ];
    let expected = [&children[..], &["child 1's log:\n  of child one"]].concat();
    assert_says(&why(&cli, "array").await, &expected);
    world.aws.expire_job(&array);
    assert_says(&why(&cli, "array").await, &expected);
}

#[tokio::test]
async fn without_credentials_it_says_what_the_cluster_knows() {
    let world = seeded().await;
    let cli = world.user().await.env("AWS_ACCESS_KEY_ID", "");
    world
        .ns
        .create(job_with(
            "unsent",
            &json!({"jobQueueRef": reference("missing")}),
        ))
        .await;
    world
        .ns
        .because("Job", "unsent", "Ready", "ReferenceNotReady")
        .await;
    assert_says(
        &why(&cli, "unsent").await,
        &["missing, which does not exist"],
    );

    let id = world.submitted(job("it")).await;
    world.submitted(job_after("next", "it")).await;
    world
        .aws
        .edit(&id, |job| job["statusReason"] = json!(TOO_LARGE));
    world
        .ns
        .because("Job", "it", "ACK.Advisory", "JobBlocked")
        .await;
    world.aws.edit(&arn("compute-environment/env"), |it| {
        it["state"] = json!("DISABLED");
    });
    world
        .ns
        .adopt("ComputeEnvironment", "env", json!({"nameOrID": "env"}))
        .await;
    world
        .ns
        .adopt("JobQueue", "queue", json!({"nameOrID": "queue"}))
        .await;
    let said = why(&cli, "it").await;
    assert_says(
        &said,
        &[
            "env is DISABLED",
            "what the cluster knows",
            "found no AWS credentials",
        ],
    );
    assert_eq!(said.matches(TOO_LARGE).count(), 1, "{said}");
    assert_says(&why(&cli, "next").await, &["It depends on it (RUNNABLE)."]);
}
