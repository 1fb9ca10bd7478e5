use batch_sim::fixtures;
use serde_json::json;

use crate::{TICK, estate, listed, ok, paused, paused_with_opposite_quirks, refused, with};

#[tokio::test]
async fn a_queue_needs_valid_compatible_environments() {
    let sim = paused().await;
    refused(
        &sim,
        "CreateJobQueue",
        fixtures::queue("q", "a"),
        "Compute Environments must be created and valid before attaching them to a job queue",
    );
    let environment = ok(
        &sim,
        "CreateComputeEnvironment",
        fixtures::ec2_environment("a"),
    );
    refused(
        &sim,
        "CreateJobQueue",
        fixtures::queue("q", "a"),
        "must be valid",
    );
    sim.create(
        "CreateComputeEnvironment",
        fixtures::fargate_environment("b"),
    );
    let queue = sim
        .describe(&sim.create("CreateJobQueue", fixtures::queue("q", "a")))
        .unwrap();
    assert_eq!(
        queue["computeEnvironmentOrder"][0]["computeEnvironment"],
        environment["computeEnvironmentArn"]
    );
    assert_eq!(queue["state"], "ENABLED");

    let order =
        json!([{"order": 1, "computeEnvironment": "a"}, {"order": 2, "computeEnvironment": "b"}]);
    refused(
        &sim,
        "UpdateJobQueue",
        json!({"jobQueue": "q", "computeEnvironmentOrder": order}),
        "cannot be mixed",
    );
}

#[tokio::test]
async fn the_link_to_a_former_environment_clears_late() {
    for hold in [false, true] {
        let sim = paused().await;
        estate(&sim);
        sim.create(
            "CreateComputeEnvironment",
            fixtures::ec2_environment("next"),
        );
        ok(
            &sim,
            "UpdateComputeEnvironment",
            json!({"computeEnvironment": "pool", "state": "DISABLED"}),
        );
        sim.hold_environment_links(hold);
        let order = json!([{"order": 1, "computeEnvironment": "next"}]);
        ok(
            &sim,
            "UpdateJobQueue",
            json!({"jobQueue": "main", "computeEnvironmentOrder": order}),
        );
        let pool = json!({"computeEnvironment": "pool"});
        sim.advance(TICK);
        refused(
            &sim,
            "DeleteComputeEnvironment",
            pool.clone(),
            "existing JobQueue relationship",
        );
        sim.advance(TICK);
        if hold {
            sim.settle();
            refused(
                &sim,
                "DeleteComputeEnvironment",
                pool.clone(),
                "existing JobQueue relationship",
            );
            sim.hold_environment_links(false);
        }
        ok(&sim, "DeleteComputeEnvironment", pool);
    }
}

#[tokio::test]
async fn policies_go_by_arn_and_only_on_fair_share_queues() {
    let sim = paused().await;
    estate(&sim);
    let policy = sim.create("CreateSchedulingPolicy", fixtures::fair_share_policy("p"));
    assert_eq!(
        listed(
            &sim,
            "ListSchedulingPolicies",
            json!({}),
            "schedulingPolicies",
            "arn"
        ),
        [json!(policy)]
    );
    refused(
        &sim,
        "DescribeSchedulingPolicies",
        json!({"arns": ["p"]}),
        "not a valid",
    );
    refused(
        &sim,
        "UpdateJobQueue",
        json!({"jobQueue": "main", "schedulingPolicyArn": policy}),
        "Only fairshare",
    );

    sim.create(
        "CreateJobQueue",
        fixtures::fair_share_queue("fair", "pool", &policy),
    );
    refused(
        &sim,
        "DeleteSchedulingPolicy",
        json!({"arn": policy}),
        "Cannot delete",
    );
    refused(
        &sim,
        "SubmitJob",
        fixtures::job("j", "fair", "hello"),
        "shareIdentifier is required",
    );
    let shared = |queue| {
        with(
            fixtures::job("j", queue, "hello"),
            json!({"shareIdentifier": "blue"}),
        )
    };
    refused(
        &sim,
        "SubmitJob",
        shared("main"),
        "shareIdentifier is not applicable",
    );
    ok(&sim, "SubmitJob", shared("fair"));
}

#[tokio::test]
async fn a_policy_update_replaces_or_merges() {
    for (sim, decay) in [
        (paused().await, 0),
        (paused_with_opposite_quirks().await, 3600),
    ] {
        let arn = sim.create("CreateSchedulingPolicy", fixtures::fair_share_policy("p"));
        ok(
            &sim,
            "UpdateSchedulingPolicy",
            json!({"arn": arn, "fairsharePolicy": {"computeReservation": 5}}),
        );
        assert_eq!(
            sim.describe(&arn).unwrap()["fairsharePolicy"]["shareDecaySeconds"],
            decay
        );
    }
}

#[tokio::test]
async fn deleting_a_queue_terminates_its_jobs() {
    let sim = paused().await;
    estate(&sim);
    let first = ok(&sim, "SubmitJob", fixtures::job("first", "main", "hello"))["jobId"].take();
    sim.set_job_status(first.as_str().unwrap(), "RUNNING");
    let extra = json!({"dependsOn": [{"jobId": first}], "arrayProperties": {"size": 2}});
    ok(
        &sim,
        "SubmitJob",
        with(fixtures::job("second", "main", "hello"), extra),
    );
    ok(
        &sim,
        "UpdateJobQueue",
        json!({"jobQueue": "main", "state": "DISABLED"}),
    );
    sim.settle();
    refused(
        &sim,
        "SubmitJob",
        fixtures::job("late", "main", "hello"),
        "job-queue/main not ENABLED.",
    );
    ok(&sim, "DeleteJobQueue", json!({"jobQueue": "main"}));
    for job in sim.jobs() {
        assert_eq!(job["status"], "FAILED");
        assert_eq!(
            job["statusReason"],
            "Job terminated because its job queue main was deleted"
        );
    }
}

#[tokio::test]
async fn a_queue_that_does_not_exist_lists_nothing() {
    let sim = paused().await;
    estate(&sim);
    sim.create("SubmitJob", fixtures::job("job", "main", "hello"));
    let jobs = |queue: &str| {
        let filters = json!([{"name": "JOB_NAME", "values": ["job"]}]);
        let request = json!({"jobQueue": queue, "filters": filters});
        listed(&sim, "ListJobs", request, "jobSummaryList", "jobName")
    };
    assert_eq!(jobs("main"), ["job"]);
    let disable = json!({"jobQueue": "main", "state": "DISABLED"});
    ok(&sim, "UpdateJobQueue", disable);
    sim.settle();
    ok(&sim, "DeleteJobQueue", json!({"jobQueue": "main"}));
    sim.settle();
    for queue in ["main", "never"] {
        assert_eq!(jobs(queue), [""; 0]);
        let shares = ok(&sim, "ListQuotaShares", json!({"jobQueue": queue}));
        assert_eq!(shares["quotaShares"], json!([]));
    }
}
