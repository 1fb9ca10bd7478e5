//! Jobs whose submission had no clear result.

use batch_sim::{Effect, Fault, Options, Simulator, fixtures};
use serde_json::{Value, json};

use crate::jobs::job;
use crate::replacing::{has_intent, replace, restore, without_writes};
use crate::world::*;

const KINDS: [&str; 2] = ["ServiceJob", "Job"];

fn file(kind: &str) -> Value {
    if kind == "Job" {
        return job("job");
    }
    let mut spec = fixtures::service_job("job", "queue");
    spec.as_object_mut().unwrap().remove("jobName");
    object(kind, "job", spec)
}

/// Deletes the queue `queue`, and has AWS forget the one job.
pub fn lose_queue_and_job(aws: &Simulator) {
    let disable = json!({"jobQueue": "queue", "state": "DISABLED"});
    aws.call("UpdateJobQueue", disable).unwrap();
    aws.settle();
    aws.call("DeleteJobQueue", json!({"jobQueue": "queue"}))
        .unwrap();
    aws.settle();
    aws.expire_job(text_of(&aws.jobs()[0]["jobId"]));
}

/// A world in which `job` became OutcomeUnknown because its queue was gone. The queue is back and
/// empty, so only the record of that outcome keeps the job from being submitted again.
async fn given_up(kind: &str) -> World {
    let mut world = World::start().await;
    let aws = &world.aws;
    let queue = if kind == "Job" {
        world.seed();
        fixtures::queue("queue", "env")
    } else {
        aws.create(
            "CreateServiceEnvironment",
            fixtures::service_environment("env"),
        );
        aws.create("CreateJobQueue", fixtures::service_queue("queue", "env"));
        fixtures::service_queue("queue", "env")
    };
    let hang = aws.inject(Fault::on_any_write().times(1).effect(Effect::HangAfter));
    world.ns.create(file(kind)).await;
    hang.wait_for_hit().await;
    world.controller.kill();
    lose_queue_and_job(aws);
    world.clear_logs();
    world.controller.restart().await;
    without_writes(&world, unknown(&world, kind)).await;
    aws.create("CreateJobQueue", queue);
    world
}

async fn unknown(world: &World, kind: &str) {
    let ns = &world.ns;
    ns.because(kind, "job", "ACK.Terminal", "OutcomeUnknown")
        .await;
}

async fn assert_stays_unknown(world: &World, kind: &str) {
    without_writes(world, async {
        unknown(world, kind).await;
        // For longer than the settle time.
        world.resyncs(kind, 5).await;
        unknown(world, kind).await;
    })
    .await;
}

#[tokio::test]
async fn an_unknown_outcome_outlasts_a_throttled_search() {
    for kind in KINDS {
        let world = given_up(kind).await;
        let search = Fault::on(&format!("List{kind}s")).effect(Effect::Throttle);
        let throttle = world.aws.inject(search);
        // A read is tried three times, so by the fourth one reconcile has failed.
        let failed = async || (throttle.hits() > 3).then_some(());
        lab::eventually("a throttled search", failed).await;
        throttle.remove();
        assert_stays_unknown(&world, kind).await;
    }
}

#[tokio::test]
async fn an_unknown_outcome_outlasts_a_restore() {
    for kind in KINDS {
        let mut world = given_up(kind).await;
        restore(&mut world, kind, "job").await;
        world.controller.restart().await;
        assert_stays_unknown(&world, kind).await;
    }
}

#[tokio::test]
async fn an_unknown_outcome_outlasts_a_replace_and_then_a_restore() {
    for kind in KINDS {
        let mut world = given_up(kind).await;
        replace(&world.ns, file(kind)).await;
        assert_stays_unknown(&world, kind).await;
        has_intent(&world.ns, kind, "job").await;
        restore(&mut world, kind, "job").await;
        world.controller.restart().await;
        assert_stays_unknown(&world, kind).await;
    }
}

async fn assert_edit_is_reported(world: &World) {
    let job = world.ns.synced("Job", "edited").await;
    let advisory = condition(&job, "ACK.Advisory");
    assert_eq!(advisory["reason"], "EditIgnored", "{}", job["status"]);
    let message = text_of(&advisory["message"]);
    assert!(message.contains("spec.parameters"), "{message}");
    let tagged = world.ns.synced("Job", "tagged").await;
    assert_eq!(*condition(&tagged, "ACK.Advisory"), Value::Null);
}

#[tokio::test]
async fn an_edit_that_came_too_late_for_the_job_is_reported() {
    let values = json!({"submitSettleSeconds": 300});
    let mut world = World::start_with(Options::default(), values).await;
    let (aws, ns) = (&world.aws, &world.ns);
    world.seed();
    aws.hide_new_jobs(true);
    aws.inject(Fault::on("SubmitJob").effect(Effect::LostReply));
    for (name, field) in [("edited", "parameters"), ("tagged", "tags")] {
        let mut job = job(name);
        job["spec"][field] = json!({"sample": "old"});
        ns.create(job).await;
        ns.because("Job", name, "Ready", "Submitting").await;
        let edit = json!({"spec": {field: {"sample": "new"}}});
        ns.patch("Job", name, edit).await;
    }
    aws.hide_new_jobs(false);
    let job = ns.synced("Job", "edited").await;
    world.resyncs("Job", 2).await;
    assert_edit_is_reported(&world).await;

    world.controller.restart().await;
    world.resyncs("Job", 2).await;
    assert_edit_is_reported(&world).await;

    aws.finish_job(text_of(&job["status"]["jobID"]), 0);
    ns.because("Job", "edited", "Complete", "Succeeded").await;
    assert_edit_is_reported(&world).await;
    assert_eq!(aws.count("SubmitJob"), 2);
    assert_eq!(aws.jobs()[0]["parameters"]["sample"], "old");
}
