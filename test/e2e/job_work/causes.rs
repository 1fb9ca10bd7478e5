//! What the object alone tells of its job.

use batch_sim::{Effect, Fault, fixtures};
use lab::{Cluster, eventually};

use super::*;
use crate::adoption_sets::{SET, counted, set};
use crate::newer_kinds::{seed_sagemaker, service_job};

#[tokio::test]
async fn a_blocked_job_is_advised_and_left_alone_and_its_reason_outlives_it() {
    let world = seeded().await;
    seed_sagemaker(&world.aws);
    let too_many = "MISCONFIGURATION:SERVICE_ENVIRONMENT_MAX_RESOURCE - Too many.";
    for (object, reason, advice) in [
        (job("stuck"), TOO_LARGE, "larger instance type"),
        (
            service_job("model"),
            too_many,
            "service environment's limit",
        ),
    ] {
        let (kind, name) = (
            text_of(&object["kind"]),
            text_of(&object["metadata"]["name"]),
        );
        let id = world.submitted(object.clone()).await;
        world
            .aws
            .edit(&id, |job| job["statusReason"] = json!(reason));
        let message = world
            .ns
            .because(kind, name, "ACK.Advisory", "JobBlocked")
            .await;
        assert_says(&message, &[reason, advice]);
        assert_eq!(
            world.ns.event(name, "JobBlocked").await["message"],
            *message
        );
        assert_says(
            &world.ns.because(kind, name, "Ready", "InProgress").await,
            &[reason],
        );
        world.assert_silent(kind, 3).await;

        world.ns.annotate(kind, name, CANCEL, "Enough").await;
        let message = world.ns.because(kind, name, "Failed", "Failed").await;
        assert_says(&message, &["Enough", reason]);
        assert!(!holds(&world.ns.synced(kind, name).await, "ACK.Advisory"));
    }

    let id = world.submitted(job("late")).await;
    world
        .aws
        .edit(&id, |job| job["statusReason"] = json!(TOO_LARGE));
    world
        .ns
        .because("Job", "late", "ACK.Advisory", "JobBlocked")
        .await;
    world.aws.finish_job(&id, 1);
    let ended = world.in_status("Job", "late", "FAILED").await;
    assert_eq!(ended["status"]["blockedReason"], Value::Null);
}

#[tokio::test]
async fn a_failure_has_the_container_s_reason_and_the_status_has_the_log_s_place() {
    let world = seeded().await;
    let mut custom = fixtures::container_definition("custom");
    let options = json!({"awslogs-group": "team", "awslogs-region": "eu-west-1"});
    custom["containerProperties"]["logConfiguration"] =
        json!({"logDriver": "awslogs", "options": options});
    world.aws.create("RegisterJobDefinition", custom);
    world
        .aws
        .create("RegisterJobDefinition", fixtures::ecs_definition("task"));
    for (name, group, region) in [
        ("def", DEFAULT_GROUP, lab::REGION),
        ("task", DEFAULT_GROUP, lab::REGION),
        ("custom", "team", "eu-west-1"),
    ] {
        let spec = json!({"jobDefinition": name, "retryStrategy": {"attempts": 2}});
        let id = world.submitted(job_with(name, &spec)).await;
        world.aws.fail_job(&id, 1, "CannotPullContainerError");
        let has_cause = |job: &Value| {
            text_of(&condition(job, "Ready")["message"])
                .contains("Attempt 1 failed with exit code 1: CannotPull")
        };
        world.ns.wait_for("Job", name, "the cause", has_cause).await;
        world.aws.fail_job(&id, 137, OUT_OF_MEMORY);
        let message = world.ns.because("Job", name, "Failed", "Failed").await;
        assert_says(&message, &[&format!("exit code 137: {OUT_OF_MEMORY}")]);
        assert_eq!(world.ns.event(name, "Failed").await["message"], *message);
        let status = &world.ns.synced("Job", name).await["status"];
        assert_eq!(
            [&status["logGroupName"], &status["logRegion"]],
            [group, region]
        );
    }
}

#[tokio::test]
async fn an_array_shows_its_progress_and_first_failures_and_is_then_left_unlisted() {
    let world = seeded().await;
    let id = world.submitted(job_with("array", &array(20))).await;
    let child = |index| format!("{id}:{index}");
    world.aws.finish_job(&child(0), 0);
    world.aws.fail_job(&child(7), 137, OUT_OF_MEMORY);
    let indexes = async |expected: Value| {
        let has_them = |job: &Value| job["status"]["failedIndexes"] == expected;
        world
            .ns
            .wait_for("Job", "array", "the indexes", has_them)
            .await
    };
    let job = indexes(json!([7])).await;
    assert_eq!(job["status"]["progress"], "1/20 (1 failed)");
    assert_says(
        text_of(&condition(&job, "Ready")["message"]),
        &["Child 7 failed with exit code 137: OutOfMemory"],
    );
    world.assert_silent("Job", 3).await;
    assert_eq!(world.aws.count("ListJobs"), 0);

    // The job's end waits for a short outage, since nothing is read after it.
    world
        .aws
        .inject(Fault::on("ListJobs").times(4).effect(Effect::ServerError));
    world.aws.advance(std::time::Duration::from_secs(3725));
    world.aws.finish_job(&id, 3);
    world.in_status("Job", "array", "FAILED").await;
    indexes(json!([1, 2, 3, 4, 5, 6, 7, 8, 9, 10])).await;
    let args = ["get", "batchjob", "array", "--namespace", world.ns.name()];
    let table = Cluster::shared().kubectl(&args).await.succeeded();
    assert_says(
        &table,
        &["DURATION", "PROGRESS", " 1h2m", "1/20 (19 failed)"],
    );

    world
        .aws
        .inject(Fault::on("ListJobs").effect(Effect::AccessDenied));
    let id = world.submitted(job_with("denied", &array(2))).await;
    world.aws.finish_job(&id, 1);
    world.in_status("Job", "denied", "FAILED").await;
}

#[tokio::test]
async fn jobs_are_selected_and_measured_by_queue_and_status() {
    let world = seeded().await;
    seed_sagemaker(&world.aws);
    world
        .aws
        .create("CreateJobQueue", fixtures::queue("other", "env"));
    let first = world.submitted(job("first")).await;
    world.aws.finish_job(&first, 0);
    world.in_status("Job", "first", "SUCCEEDED").await;
    world.submitted(job_with("array", &array(3))).await;
    world.submitted(service_job("model")).await;
    // Both were made two hours ago, and the second has waited for the first until now.
    let old = world
        .aws
        .create("SubmitJob", fixtures::job("old", "other", "def"));
    let mut dependant = fixtures::job("dependant", "queue", "def");
    dependant["dependsOn"] = json!([{"jobId": first}]);
    let dependant = world.aws.create("SubmitJob", dependant);
    for (name, arn) in [("old", old), ("dependant", dependant)] {
        world.aws.edit(&arn, |job| {
            job["createdAt"] = json!(job["createdAt"].as_i64().unwrap() - 7_200_000);
        });
        world.ns.adopt("Job", name, json!({"arn": arn})).await;
    }

    for (kind, selector, expected) in [
        ("batchjobs", "status.status=RUNNABLE", "dependant old"),
        (
            "batchjobs",
            "status.jobQueue=queue,status.status!=RUNNABLE",
            "array first",
        ),
        (
            "servicejobs",
            "status.jobQueue=training,status.status=RUNNABLE",
            "model",
        ),
    ] {
        let names = "--output=jsonpath={.items[*].metadata.name}";
        let args = [
            "get",
            kind,
            "--field-selector",
            selector,
            names,
            "--namespace",
            world.ns.name(),
        ];
        assert_eq!(Cluster::shared().kubectl(&args).await.succeeded(), expected);
    }

    let counts = async || {
        let text = world.controller.metrics().await;
        let count = |queue, status| {
            let labels = format!(
                "region=\"{}\",queue=\"{queue}\",status=\"{status}\"",
                lab::REGION
            );
            metric(&text, "ack_batch_queue_jobs", &labels)
        };
        let wait = |queue| {
            metric(
                &text,
                "ack_batch_queue_oldest_runnable_seconds",
                &format!("queue=\"{queue}\""),
            )
        };
        (
            [
                count("queue", "RUNNABLE"),
                count("queue", "SUCCEEDED"),
                count("other", "RUNNABLE"),
                count("training", "RUNNABLE"),
            ],
            [wait("queue") / 3600, wait("other") / 3600],
        )
    };
    let reaches = async |expected| {
        eventually("the metrics", async || {
            (counts().await == expected).then_some(())
        })
        .await;
    };
    reaches(([4, 1, 1, 1], [0, 2])).await;
    let old = world.id_of("Job", "old").await;
    let marks = [(READ_ONLY, "true"), (JOB_ID, &*old)];
    world.submitted(annotated(job("view"), &marks)).await;
    world
        .ns
        .annotate("Job", "dependant", READ_ONLY, "maybe")
        .await;
    reaches(([3, 1, 1, 1], [0, 2])).await;
    world.aws.expire_job(&old);
    reaches(([3, 1, 0, 1], [0, 0])).await;
}

#[tokio::test]
async fn a_copy_of_a_finished_job_names_the_annotations_to_remove() {
    let world = seeded().await;
    let id = world.submitted(job("first")).await;
    world.aws.finish_job(&id, 0);
    let mut copy = crate::ownership::restored(&world.in_status("Job", "first", "SUCCEEDED").await);
    let marks = [JOB_ID, SUBMIT_INTENT];
    for (name, reason) in [("copy", "AlreadyOwned"), ("late-copy", "OutcomeUnknown")] {
        copy["metadata"]["name"] = json!(name);
        world.ns.create(copy.clone()).await;
        let message = world.ns.because("Job", name, "ACK.Terminal", reason).await;
        assert_says(
            &message,
            &[&format!("without these annotations: {}.", marks.join(", "))],
        );
        assert!(!message.contains("tag-resource"), "{message}");
        world.ns.remove("Job", name).await;
        world.aws.expire_job(&id);
    }
    for mark in marks {
        copy["metadata"]["annotations"]
            .as_object_mut()
            .unwrap()
            .remove(mark);
    }
    assert_ne!(world.submitted(copy).await, id);
    assert_eq!(world.writes(), ["SubmitJob"; 2]);

    let theirs = world
        .aws
        .create("SubmitJob", fixtures::job("theirs", "queue", "def"));
    world.aws.finish_job(&theirs, 0);
    let adopted = world
        .ns
        .adopt("Job", "theirs", json!({"arn": theirs}))
        .await;
    let mut copy = crate::ownership::restored(&adopted);
    copy["metadata"]["name"] = json!("their-copy");
    world.ns.create(copy).await;
    let message = world
        .ns
        .because("Job", "their-copy", "ACK.Terminal", "AlreadyOwned")
        .await;
    assert_says(&message, &["Only the first keeps the overrides"]);
}

#[tokio::test]
async fn a_set_turns_chosen_tags_into_labels() {
    let world = seeded().await;
    for (name, tags) in [
        ("a", json!({"pipeline:run": "run 7", "other": "x"})),
        ("b", json!({"pipeline:run": "run-8"})),
        ("c", json!({"other": "x"})),
    ] {
        let mut request = fixtures::job(name, "queue", "def");
        request["tags"] = tags;
        world.aws.create("SubmitJob", request);
    }
    let with = |tags: Value| json!({"kinds": ["Job"], "template": {"labels": {"team": "x"}, "labelsFromTags": tags}});
    for (number, tag) in ["team", "app.kubernetes.io/instance", ""]
        .into_iter()
        .enumerate()
    {
        let name = format!("bad-{number}");
        world.ns.create(set(&name, with(json!([tag])))).await;
        let message = world
            .ns
            .because(SET, &name, "ACK.Terminal", "InvalidSpec")
            .await;
        assert_says(&message, &[&format!("labelsFromTags has {tag:?}")]);
    }
    world
        .ns
        .create(set("all", with(json!(["pipeline:run"]))))
        .await;
    counted(&world, "all", [3, 3, 0, 0, 0]).await;
    let names = "--output=jsonpath={.items[*].spec.name}";
    for (selector, expected) in [
        ("pipeline-run=run-7", "a"),
        ("!pipeline-run", "c"),
        ("other", ""),
    ] {
        let args = [
            "get",
            "batchjobs",
            "--selector",
            selector,
            names,
            "--namespace",
            world.ns.name(),
        ];
        assert_eq!(Cluster::shared().kubectl(&args).await.succeeded(), expected);
    }
}

#[tokio::test]
async fn a_tag_cannot_take_an_object_from_its_controller() {
    let values = json!({"watchSelectors": "stage!=test"});
    let world = World::start_with(batch_sim::Options::default(), values).await;
    world.seed();
    for stage in ["test", "live"] {
        let mut request = fixtures::job(stage, "queue", "def");
        request["tags"] = json!({"stage": stage});
        world.aws.create("SubmitJob", request);
    }
    let spec = json!({"kinds": ["Job"], "template": {"labelsFromTags": ["stage"]}});
    world.ns.create(set("all", spec)).await;
    let set = counted(&world, "all", [2, 1, 0, 0, 1]).await;
    assert_says(
        text_of(&set["status"]["causes"][0]["message"]),
        &["labelsFromTags"],
    );
    assert_eq!(world.ns.list("Job").await.len(), 1);
}
