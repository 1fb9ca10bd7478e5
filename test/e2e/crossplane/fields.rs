//! `forProvider`, `atProvider` and the conditions.

use batch_sim::{Effect, Fault, Options};
use lab::eventually;
use serde_json::{Value, json};

use super::{EXTERNAL_NAME, JOB, Site, cluster, id_of, is_synced, reason, with};
use crate::world::{Waits, arn, assert_no_kube_writes, condition, holds, text_of};

#[tokio::test]
async fn every_parameter_reaches_aws() {
    let options = Options {
        check_combinations: false,
        ..Options::default()
    };
    let site = Site::start_with(options).await;
    let first = site.foreign_job("first");
    let overrides = |type_key: &str| {
        json!({
            "command": ["run", "Ref::mode"],
            "environment": [{"name": "A", "value": "1"}],
            "instanceType": "m5.large",
            "resourceRequirements": [{type_key: "MEMORY", "value": "4096"}],
        })
    };
    let fields = |type_key: &str, action: &str| {
        json!({
            "jobQueue": "queue",
            "jobDefinition": "def",
            "arrayProperties": {"size": 3},
            "dependsOn": [{"jobId": first}, {"type": "SEQUENTIAL"}],
            "containerOverrides": overrides(type_key),
            "nodeOverrides": {
                "numNodes": 2,
                "nodePropertyOverrides": [{"targetNodes": "0:", "containerOverrides": overrides(type_key)}],
            },
            "parameters": {"mode": "fast"},
            "propagateTags": true,
            "retryStrategy": {
                "attempts": 2,
                "evaluateOnExit": [{"action": action, "onExitCode": "1", "onReason": "a*", "onStatusReason": "b*"}],
            },
            "timeout": {"attemptDurationSeconds": 90},
        })
    };
    let mut parameters = fields("resourceType", "retry");
    parameters["region"] = json!(lab::REGION);
    parameters["tags"] = json!({"team": "a"});
    let id = site
        .run(with(
            site.job("all"),
            "spec.forProvider",
            parameters.clone(),
        ))
        .await;

    let [mut sent] = site.bodies("SubmitJob").try_into().unwrap();
    assert_eq!(
        sent.as_object_mut().unwrap().remove("tags").unwrap()["team"],
        "a"
    );
    assert_eq!(
        sent,
        with(fields("type", "RETRY"), "jobName", json!(site.name("all")))
    );
    let job = site.settled("all").await;
    assert_eq!(job["spec"]["forProvider"], parameters);
    let array = &job["status"]["atProvider"]["arrayProperties"];
    assert_eq!(array["size"], 3);
    assert_eq!(
        array["statusSummary"],
        site.in_aws(&id)["arrayProperties"]["statusSummary"]
    );

    // A child has its parent's owner tag, so another object can only observe it.
    site.create(site.import("child", &format!("{id}:2"))).await;
    site.refused("child", "is owned by").await;
    site.patch(
        "child",
        json!({"spec": {"managementPolicies": ["Observe"]}}),
    )
    .await;
    let child = site.settled("child").await;
    assert_eq!(child["status"]["atProvider"]["arrayProperties"]["index"], 2);
}

#[tokio::test]
async fn the_status_holds_all_that_aws_reports_and_a_failed_job_is_not_ready() {
    let site = Site::start().await;
    let id = site.run(site.job("doomed")).await;
    site.aws.set_job_status(&id, "RUNNING");
    let running = site.reported("doomed", "RUNNING").await;
    assert!(holds(&running, "Ready"));

    // In one step, so that no poll sees the end without the attempt.
    let attempts = json!([{
        "startedAt": 1_700_000_000_123_i64,
        "stoppedAt": 1_700_000_009_456_i64,
        "statusReason": "Essential container in task exited",
        "container": {
            "containerInstanceArn": "arn:aws:ecs:us-west-2:111122223333:container-instance/c/1",
            "taskArn": "arn:aws:ecs:us-west-2:111122223333:task/c/2",
            "exitCode": 137,
            "reason": "OutOfMemoryError",
            "logStreamName": "def/default/2",
            "networkInterfaces": [{"attachmentId": "eni-1", "ipv6Address": "2001:db8::1", "privateIpv4Address": "192.0.2.1"}],
        },
    }]);
    site.aws.edit(&arn(&format!("job/{id}")), |job| {
        job["attempts"] = attempts.clone();
    });
    site.aws.finish_job(&id, 1);
    let job = site.reported("doomed", "FAILED").await;
    let truth = site.in_aws(&id);
    let fields = [
        "jobArn",
        "jobId",
        "status",
        "statusReason",
        "createdAt",
        "startedAt",
        "stoppedAt",
        "attempts",
    ];
    let expected: Value = fields
        .into_iter()
        .map(|field| (field, truth[field].clone()))
        .collect();
    assert_eq!(job["status"]["atProvider"], expected);
    assert_eq!(job["status"]["atProvider"]["attempts"][0], attempts[0]);
    assert!(!holds(&job, "Ready") && is_synced(&job));
    assert_eq!(reason(&job, "Ready"), "Unavailable");

    let name = site.name("doomed");
    let event = cluster()
        .existing_namespace("default")
        .event(&name, "Failed")
        .await;
    assert_eq!(event["type"], "Warning");
    for category in ["crossplane", "managed", "aws"] {
        let table = cluster()
            .kubectl(&["get", category, &name])
            .await
            .succeeded();
        let words: Vec<_> = table.split_whitespace().collect();
        assert_eq!(
            words[..5],
            ["NAME", "READY", "SYNCED", "EXTERNAL-NAME", "AGE"]
        );
        assert_eq!(words[6..9], ["False", "True", &id]);
    }
}

#[tokio::test]
async fn an_edit_that_cannot_apply_is_reported_and_tags_still_change() {
    let site = Site::start().await;
    let job = with(
        site.job("job"),
        "spec.forProvider.containerOverrides.command",
        json!(["a"]),
    );
    let id = site
        .run(with(job, "spec.forProvider.tags", json!({"old": "1"})))
        .await;

    for (field, edited, original) in [
        (
            "containerOverrides",
            json!({"command": ["b"]}),
            json!({"command": ["a"]}),
        ),
        ("containerOverrides", Value::Null, json!({"command": ["a"]})),
        (
            "timeout",
            json!({"attemptDurationSeconds": 99}),
            Value::Null,
        ),
        ("region", json!("eu-west-1"), json!(lab::REGION)),
        ("jobQueue", json!("other"), json!(arn("job-queue/queue"))),
    ] {
        site.edit("job", json!({field: edited})).await;
        let job = site
            .refused("job", &format!("spec.forProvider.{field}"))
            .await;
        assert!(holds(&job, "Ready"));
        site.edit("job", json!({field: original})).await;
        site.settled("job").await;
    }
    site.annotate("job", EXTERNAL_NAME, json!("another")).await;
    site.refused("job", "cannot move to \"another\"").await;
    site.annotate("job", EXTERNAL_NAME, Value::Null).await;
    assert_eq!(id_of(&site.settled("job").await), id);

    site.edit("job", json!({"tags": {"old": null, "new": "2"}}))
        .await;
    eventually("the tags to change", async || {
        let tags = &site.in_aws(&id)["tags"];
        (tags["new"] == "2" && tags["old"].is_null()).then_some(())
    })
    .await;
    assert_eq!(site.aws.count("SubmitJob"), 1);
}

#[tokio::test]
async fn any_object_name_works_and_bad_input_names_its_cause() {
    let site = Site::start().await;
    let long = |end: &str| format!("{}.{end}", "n".repeat(235));
    for name in ["with.dots".to_owned(), long("a"), long("b")] {
        site.run(site.job(&name)).await;
    }
    let names: Vec<_> = site
        .aws
        .jobs()
        .iter()
        .map(|job| text_of(&job["jobName"]).to_owned())
        .collect();
    assert_eq!(names[0], site.name("with_dots"));
    assert!(names[1].len() == 128 && names[1] != names[2], "{names:?}");

    for (name, field, value, message) in [
        (
            "region",
            "region",
            json!("moon"),
            "spec.forProvider.region is \"moon\"",
        ),
        (
            "queue",
            "jobQueue",
            Value::Null,
            "needs spec.forProvider.jobQueue",
        ),
        (
            "size",
            "arrayProperties.size",
            json!(1_i64 << 40),
            "spec.forProvider.arrayProperties.size",
        ),
        ("refused", "jobDefinition", json!("absent"), "absent"),
    ] {
        site.create(with(
            site.job(name),
            &format!("spec.forProvider.{field}"),
            value,
        ))
        .await;
        assert_eq!(
            reason(&site.refused(name, message).await, "Ready"),
            "Creating"
        );
    }
    site.create(site.import("id", "not an ID")).await;
    site.refused("id", "use the ID of a job").await;
    assert_eq!(site.aws.jobs().len(), 3);

    site.edit("refused", json!({"jobDefinition": "def"})).await;
    site.settled("refused").await;
    for name in ["region", "queue", "size", "id"] {
        site.remove(name).await;
    }
    assert_eq!(site.aws.jobs().len(), 4);
}

#[tokio::test]
async fn at_rest_nothing_is_written_and_only_unfinished_jobs_are_read_in_batches() {
    const JOBS: usize = 12;
    let mut site = Site::start().await;
    for number in 0..JOBS {
        site.create(site.job(&number.to_string())).await;
    }
    let mut ids = Vec::new();
    for number in 0..JOBS {
        ids.push(id_of(&site.settled(&number.to_string()).await));
    }
    site.assert_silent("Job", 3).await;
    let reads = site.bodies("DescribeJobs");
    assert!(reads.len() < JOBS, "{reads:?}");

    let denied = site
        .aws
        .inject(Fault::on("DescribeJobs").effect(Effect::AccessDenied));
    let job = site.refused("0", "DescribeJobs").await;
    assert_eq!(condition(&job, "Ready")["status"], "True");
    denied.remove();

    for id in &ids {
        site.aws.finish_job(id, 0);
    }
    for number in 0..JOBS {
        site.reported(&number.to_string(), "SUCCEEDED").await;
    }
    // This one never settles, so it keeps the time.
    site.create(with(
        site.job("clock"),
        "spec.forProvider.region",
        json!("moon"),
    ))
    .await;
    site.refused("clock", "moon").await;
    site.0.controller.kill();
    let since = jiff::Timestamp::now();
    site.clear_logs();
    site.0.controller.restart().await;
    site.looks(JOBS as u64 + 5).await;
    assert_eq!(site.aws.count("DescribeJobs"), 0);
    assert_no_kube_writes(&site.controller, since);
    assert!(
        site.ns
            .get(JOB, &site.name("0"))
            .await
            .is_some_and(|job| holds(&job, "Ready"))
    );
}
