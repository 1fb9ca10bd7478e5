//! Leaving Amazon Linux 2, as docs/guides/changing-capacity.md has it.

use std::time::Duration;

use batch_sim::fixtures;
use lab::eventually;
use serde_json::json;

use crate::application::{App, Source};
use crate::world::{DELETION_POLICY, arn, items, text_of};

#[tokio::test]
async fn one_commit_moves_a_best_fit_environment_while_jobs_keep_arriving() {
    let source = Source::start().await;
    let (aws, legacy) = (&source.estate.aws, arn("compute-environment/legacy"));
    aws.edit(&legacy, |it| {
        it["computeResources"]["ec2Configuration"] = json!([{"imageType": "ECS_AL2"}]);
    });
    aws.create("CreateJobQueue", fixtures::queue("nightly", "legacy"));
    source.export("", &["--manage"]).await;
    source.repo.commit().await;
    let app = App::in_shared_cluster(&source, &[]).await;
    app.reaches("Healthy").await;

    // A job runs for longer than the controller waits between two steps.
    let script = [
        (Duration::from_secs(1), "RUNNING"),
        (Duration::from_secs(10), "SUCCEEDED"),
    ];
    aws.script_new_jobs(&script, 0);
    let submit = || {
        aws.call("SubmitJob", fixtures::job("arriving", "nightly", "align"))
            .unwrap()
    };
    let arrivals = async {
        loop {
            submit();
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    };
    let rollout = async {
        source.edit("computeenvironments/legacy.yaml", |it| {
            let annotations = &mut it["metadata"]["annotations"];
            annotations["batch.services.k8s.aws/replacement"] = json!("blue-green");
            annotations[DELETION_POLICY] = json!("delete");
            let resources = &mut it["spec"]["computeResources"];
            resources["subnets"] = json!(["subnet-1a", "subnet-1b"]);
            resources["ec2Configuration"] = json!([{"imageType": "ECS_AL2023"}]);
        });
        app.push().await;
        app.reaches("Healthy").await;
        let is_over = |it: &serde_json::Value| {
            it["status"]["rollout"].is_null() && !aws.live_resources().contains(&legacy)
        };
        app.ns
            .wait_for("ComputeEnvironment", "legacy", "the end", is_over)
            .await
    };
    let object = tokio::select! {
        object = rollout => object,
        () = arrivals => unreachable!(),
    };

    let next = text_of(&object["status"]["ackResourceMetadata"]["arn"]);
    let resources = aws.describe(next).unwrap()["computeResources"].take();
    assert_eq!(resources["subnets"], json!(["subnet-1a", "subnet-1b"]));
    assert_eq!(resources["ec2Configuration"][0]["imageType"], "ECS_AL2023");
    for queue in ["nightly", "Fair_Share"] {
        let order =
            aws.describe(&arn(&format!("job-queue/{queue}"))).unwrap()["computeEnvironmentOrder"]
                .take();
        assert_eq!(order, json!([{"order": 1, "computeEnvironment": next}]));
    }
    let jobs = eventually("every job to end", async || {
        let jobs = aws.jobs();
        jobs.iter()
            .all(|job| job["stoppedAt"].is_i64())
            .then_some(jobs)
    })
    .await;
    assert!(jobs.iter().all(|job| job["status"] == "SUCCEEDED"));
    let successor = crate::world::last_segment(next);
    let on_successor =
        |job: &&serde_json::Value| text_of(&job["container"]["taskArn"]).contains(successor);
    let arrived: Vec<_> = jobs
        .iter()
        .filter(|job| job["jobName"] == "arriving")
        .collect();
    assert!(!on_successor(&arrived[0]) && on_successor(arrived.last().unwrap()));
    assert!(!items(&app.settles().await["resources"]).is_empty());
}
