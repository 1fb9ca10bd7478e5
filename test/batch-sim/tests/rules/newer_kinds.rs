use batch_sim::{Options, Quirks, fixtures};
use serde_json::json;

use crate::{estate, listed, ok, paused, paused_with, refused, status, with};

#[tokio::test]
async fn consumable_resources_count_running_jobs_and_apply_a_token_once() {
    let sim = paused().await;
    estate(&sim);
    let arn = sim.create(
        "CreateConsumableResource",
        fixtures::consumable_resource("seats"),
    );
    let seats = json!({"consumableResource": "seats"});
    let add = with(
        seats.clone(),
        json!({"operation": "ADD", "quantity": 5, "clientToken": "t"}),
    );
    for _ in 0..2 {
        assert_eq!(
            ok(&sim, "UpdateConsumableResource", add.clone())["totalQuantity"],
            15
        );
    }
    let needs = json!({"consumableResourceList": [{"consumableResource": arn, "quantity": 4}]});
    let request = with(
        fixtures::job("j", "main", "hello"),
        json!({"consumableResourcePropertiesOverride": needs}),
    );
    let job = sim.create("SubmitJob", request);
    sim.set_job_status(&job, "RUNNING");
    assert_eq!(
        ok(&sim, "DescribeConsumableResource", seats.clone())["availableQuantity"],
        11
    );
    assert_eq!(
        listed(
            &sim,
            "ListConsumableResources",
            json!({}),
            "consumableResources",
            "inUseQuantity"
        ),
        [4]
    );
    assert_eq!(
        listed(
            &sim,
            "ListJobsByConsumableResource",
            seats.clone(),
            "jobs",
            "quantity"
        ),
        [4]
    );
    refused(&sim, "DeleteConsumableResource", seats.clone(), "in use");
    sim.finish_job(&job, 0);
    ok(&sim, "DeleteConsumableResource", seats.clone());
    refused(&sim, "DescribeConsumableResource", seats, "does not exist");
}

#[tokio::test]
async fn a_service_estate_is_built_used_and_torn_down_in_order() {
    // The refusals here are told apart by the simulator's own words.
    let mut quirky = Options {
        quirks: Quirks::opposite(),
        ..Options::default()
    };
    quirky.quirks.other_wording = false;
    for sim in [paused().await, paused_with(quirky).await] {
        sim.create(
            "CreateServiceEnvironment",
            fixtures::service_environment("training"),
        );
        let policy = sim.create("CreateSchedulingPolicy", fixtures::quota_share_policy("p"));
        let queue = with(
            fixtures::service_queue("q", "training"),
            json!({"schedulingPolicyArn": policy}),
        );
        sim.create("CreateJobQueue", queue);
        let share = sim.create("CreateQuotaShare", fixtures::quota_share("team", "q"));
        assert!(share.ends_with(":job-queue/q/quota-share/team"));
        assert_eq!(
            listed(
                &sim,
                "DescribeJobQueues",
                json!({}),
                "jobQueues",
                "jobQueueName"
            ),
            ["q"]
        );
        assert_eq!(
            listed(
                &sim,
                "ListQuotaShares",
                json!({"jobQueue": "q"}),
                "quotaShares",
                "status"
            ),
            ["VALID"]
        );

        let request = with(
            fixtures::service_job("j", "q"),
            json!({"quotaShareName": "team", "schedulingPriority": 1, "clientToken": "t"}),
        );
        let job = sim.create("SubmitServiceJob", request.clone());
        refused(&sim, "SubmitServiceJob", request, "clientToken");
        let id = json!({"jobId": sim.jobs()[0]["jobId"]});
        ok(
            &sim,
            "UpdateServiceJob",
            with(id.clone(), json!({"schedulingPriority": 9})),
        );
        sim.set_job_status(&job, "RUNNING");
        assert_eq!(ok(&sim, "DescribeServiceJob", id)["schedulingPriority"], 9);
        assert_eq!(
            listed(
                &sim,
                "ListServiceJobs",
                json!({"jobQueue": "q"}),
                "jobSummaryList",
                "jobName"
            ),
            ["j"]
        );

        let targets = [
            ("QuotaShare", json!({"quotaShareArn": share})),
            ("JobQueue", json!({"jobQueue": "q"})),
            (
                "ServiceEnvironment",
                json!({"serviceEnvironment": "training"}),
            ),
        ];
        for (kind, target) in &targets {
            ok(
                &sim,
                &format!("Update{kind}"),
                with(target.clone(), json!({"state": "DISABLED"})),
            );
        }
        sim.settle();
        for (kind, target) in &targets[1..] {
            refused(
                &sim,
                &format!("Delete{kind}"),
                target.clone(),
                "relationship",
            );
        }
        for (kind, target) in targets {
            ok(&sim, &format!("Delete{kind}"), target);
            sim.settle();
        }
        assert_eq!(status(&sim, &job), "FAILED");
        assert_eq!(sim.live_resources(), [policy]);
    }
}
