//! `kubectl replace` drops annotations and finalizers, and a restore drops the status.

use std::time::Duration;

use batch_sim::{Effect, Fault, Options, fixtures};
use lab::{Cluster, Namespace, eventually, eventually_within};
use serde_json::{Value, json};

use crate::jobs::job;
use crate::ownership::{lose, restored};
use crate::world::*;

pub async fn replace(ns: &Namespace, mut file: Value) {
    file["apiVersion"] = json!(format!("{GROUP}/v1alpha1"));
    let (args, file) = (["replace", "-n", ns.name(), "-f", "-"], file.to_string());
    // kubectl reads the version first, and the controller may write in between.
    eventually("a replace without a conflict", async || {
        let output = Cluster::shared().kubectl_with_stdin(&args, &file).await;
        (!output.stderr.contains("has been modified")).then(|| output.succeeded())
    })
    .await;
}

/// Restores an object without its status, and leaves the controller stopped.
pub async fn restore(world: &mut World, kind: &str, name: &str) {
    let last = lose(world, kind, name).await;
    world.ns.create(restored(&last)).await;
}

/// Waits for `outcome`, and fails as soon as the log of AWS holds a write.
pub async fn without_writes<T>(world: &World, outcome: impl Future<Output = T>) -> T {
    let written = eventually_within(Duration::from_hours(1), "a write", async || {
        world.aws.writes().pop()
    });
    let outcome = tokio::select! {
        outcome = outcome => Some(outcome),
        _ = written => None,
    };
    let writes = world.aws.writes().into_iter();
    let writes: Vec<_> = writes
        .map(|write| format!("{} {}", write.operation, write.body))
        .collect();
    assert!(writes.is_empty(), "written to AWS: {}", writes.join(", "));
    outcome.unwrap()
}

/// Waits until an object has the finalizer and these annotations.
async fn marked(ns: &Namespace, kind: &str, name: &str, keys: &[&str]) -> Value {
    let what = format!("the finalizer and {keys:?}");
    ns.wait_for(kind, name, &what, |object| {
        let metadata = &object["metadata"];
        let has = |key: &&str| metadata["annotations"][key].is_string();
        keys.iter().all(has) && !items(&metadata["finalizers"]).is_empty()
    })
    .await
}

/// Waits until a replaced job has its intent and its finalizer back.
pub async fn has_intent(ns: &Namespace, kind: &str, name: &str) {
    marked(ns, kind, name, &[SUBMIT_INTENT]).await;
}

/// A world with a queue in which every field that is lost would be written.
async fn with_disabled_queue() -> World {
    let world = World::start().await;
    world.seed();
    let mut queue = fixtures::queue("held", "env");
    queue["state"] = json!("DISABLED");
    queue["tags"] = json!({"team": "genomics"});
    queue["jobStateTimeLimitActions"] = json!([{
        "state": "RUNNABLE", "action": "CANCEL", "maxTimeSeconds": 600,
        "reason": "CAPACITY:INSUFFICIENT_INSTANCE_CAPACITY",
    }]);
    world.aws.create("CreateJobQueue", queue);
    world
}

fn bare_queue() -> Value {
    object("JobQueue", "held", json!({"name": "held"}))
}

async fn assert_filled_in_again(world: &World, file: Value) {
    let ns = &world.ns;
    let filled = ns.synced("JobQueue", "held").await;
    assert_eq!(filled["spec"]["state"], "DISABLED");
    replace(ns, file).await;
    without_writes(world, async {
        let is_filled = |now: &Value| is_synced(now) && now["spec"] == filled["spec"];
        ns.wait_for("JobQueue", "held", "filled in", is_filled)
            .await;
        marked(ns, "JobQueue", "held", &[ADOPTED]).await;
        world.resyncs("JobQueue", 3).await;
    })
    .await;
}

#[tokio::test]
async fn a_spec_that_adopt_filled_in_is_filled_in_again() {
    let world = with_disabled_queue().await;
    let file = annotated(bare_queue(), &[(ADOPTION_POLICY, "adopt")]);
    world.ns.create(file.clone()).await;
    assert_filled_in_again(&world, file).await;
}

#[tokio::test]
async fn the_target_of_a_request_is_filled_in_again() {
    let world = with_disabled_queue().await;
    let name = json!({"nameOrID": "held"});
    world.ns.adopt("JobQueue", "held", name).await;
    assert_filled_in_again(&world, bare_queue()).await;
}

/// Replaces the queue `held` by a file that has gained a field, but never had the others.
async fn assert_the_rest_is_left_alone(world: &World, mut file: Value) {
    let ns = &world.ns;
    file["spec"]["priority"] = ns.synced("JobQueue", "held").await["spec"]["priority"].take();
    replace(ns, file).await;
    without_writes(world, async {
        let queue = marked(ns, "JobQueue", "held", &[ADOPTED]).await;
        let region = &queue["metadata"]["annotations"]["services.k8s.aws/region"];
        assert_eq!(region, batch_sim::REGION);
        ns.synced("JobQueue", "held").await;
        world.resyncs("JobQueue", 3).await;
    })
    .await;
}

#[tokio::test]
async fn a_file_that_never_had_the_filled_in_fields_does_not_remove_them() {
    for is_restored in [false, true] {
        let mut world = with_disabled_queue().await;
        let file = annotated(bare_queue(), &[(ADOPTION_POLICY, "adopt")]);
        world.ns.create(file.clone()).await;
        if is_restored {
            world.ns.synced("JobQueue", "held").await;
            restore(&mut world, "JobQueue", "held").await;
            world.controller.restart().await;
        }
        assert_the_rest_is_left_alone(&world, file).await;
    }
}

#[tokio::test]
async fn a_file_that_never_had_a_targets_fields_does_not_remove_them() {
    let world = with_disabled_queue().await;
    let name = json!({"nameOrID": "held"});
    world.ns.adopt("JobQueue", "held", name).await;
    assert_the_rest_is_left_alone(&world, bare_queue()).await;
}

#[tokio::test]
async fn a_job_replaced_after_a_kill_in_mid_submission_runs_once() {
    let mut world = World::start().await;
    world.seed();
    let hang = Fault::on("SubmitJob").times(1).effect(Effect::HangAfter);
    let hang = world.aws.inject(hang);
    world.ns.create(job("job")).await;
    hang.wait_for_hit().await;
    world.controller.kill();
    let recorded = world.ns.get("Job", "job").await.unwrap();
    replace(&world.ns, job("job")).await;
    world.controller.restart().await;

    let job = world.ns.synced("Job", "job").await;
    assert_eq!(world.writes(), ["SubmitJob"]);
    assert_eq!(job["status"]["jobID"], world.aws.jobs()[0]["jobId"]);
    assert!(recorded["metadata"]["annotations"][SUBMIT_INTENT].is_string());
    assert!(recorded["status"]["submitIntent"].is_string());
}

#[tokio::test]
async fn an_unclear_job_regains_its_intent() {
    let world = World::start_with(Options::default(), json!({"submitSettleSeconds": 300})).await;
    world.seed();
    world.aws.hide_new_jobs(true);
    let lost = Fault::on("SubmitJob").times(1).effect(Effect::LostReply);
    world.aws.inject(lost);
    world.ns.create(job("job")).await;
    world.ns.because("Job", "job", "Ready", "Submitting").await;
    replace(&world.ns, job("job")).await;
    has_intent(&world.ns, "Job", "job").await;
    assert_eq!(world.writes(), ["SubmitJob"]);
}

/// A world in which the Job `job` has succeeded and AWS has forgotten it. It is adopted by these
/// identifiers if there are any, and otherwise submitted. Also gives a file without annotations.
async fn with_forgotten_job(identifiers: Option<fn(&str) -> Value>) -> (World, Value) {
    let world = World::start().await;
    let (aws, ns) = (&world.aws, &world.ns);
    world.seed();
    let mut bound = if let Some(identifiers) = identifiers {
        let arn = aws.create("SubmitJob", fixtures::job("job", "queue", "def"));
        ns.adopt("Job", "job", identifiers(&arn)).await
    } else {
        ns.create(job("job")).await;
        ns.synced("Job", "job").await
    };
    let id = text_of(&bound["status"]["jobID"]);
    aws.finish_job(id, 0);
    ns.because("Job", "job", "Complete", "Succeeded").await;
    aws.expire_job(id);
    world.clear_logs();
    (world, object("Job", "job", bound["spec"].take()))
}

fn by_arn(arn: &str) -> Value {
    json!({"arn": arn})
}

fn by_name(_: &str) -> Value {
    json!({"nameOrID": "job", "additionalKeys": {"jobQueue": "queue"}})
}

async fn replace_then_restore((mut world, file): (World, Value), marks: &[&str], end: &str) {
    replace(&world.ns, file).await;
    let job = marked(&world.ns, "Job", "job", marks).await;
    let id = &job["metadata"]["annotations"][JOB_ID];
    assert_eq!(*id, world.aws.jobs()[0]["jobId"]);
    restore(&mut world, "Job", "job").await;
    world.controller.restart().await;
    without_writes(&world, world.ns.because("Job", "job", "Ready", end)).await;
}

async fn restore_then_replace((mut world, file): (World, Value), marks: &[&str], end: &str) {
    restore(&mut world, "Job", "job").await;
    world.controller.restart().await;
    let ns = &world.ns;
    let has_status = |job: &Value| job["status"]["conditions"].is_array();
    ns.wait_for("Job", "job", "a status", has_status).await;
    replace(ns, file).await;
    without_writes(&world, async {
        marked(ns, "Job", "job", marks).await;
        ns.because("Job", "job", "Ready", end).await;
    })
    .await;
}

#[tokio::test]
async fn a_forgotten_job_survives_a_replace_and_then_a_restore() {
    replace_then_restore(with_forgotten_job(None).await, &[JOB_ID], "OutcomeUnknown").await;
}

#[tokio::test]
async fn a_forgotten_job_survives_a_restore_and_then_a_replace() {
    restore_then_replace(with_forgotten_job(None).await, &[JOB_ID], "OutcomeUnknown").await;
}

#[tokio::test]
async fn a_forgotten_adopted_job_survives_a_replace_and_then_a_restore() {
    let start = with_forgotten_job(Some(by_arn)).await;
    replace_then_restore(start, &[JOB_ID, ADOPTED], "Expired").await;
}

#[tokio::test]
async fn a_forgotten_adopted_job_survives_a_restore_and_then_a_replace() {
    let start = with_forgotten_job(Some(by_arn)).await;
    restore_then_replace(start, &[JOB_ID, ADOPTED], "Expired").await;
}

/// First only the request loses its status, and then its target too.
async fn assert_restored_request_succeeds(identifiers: fn(&str) -> Value) {
    let (mut world, _) = with_forgotten_job(Some(identifiers)).await;
    for kinds in [&["AdoptedResource"][..], &["AdoptedResource", "Job"]] {
        for kind in kinds {
            restore(&mut world, kind, "job").await;
        }
        world.controller.restart().await;
        for (kind, condition) in [("Job", "Ready"), ("AdoptedResource", "ACK.Adopted")] {
            let is_true = |object: &Value| holds(object, condition);
            world.ns.wait_for(kind, "job", condition, is_true).await;
        }
    }
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn a_restored_request_by_arn_finds_the_target_of_a_forgotten_job() {
    assert_restored_request_succeeds(by_arn).await;
}

#[tokio::test]
async fn a_restored_request_by_name_finds_the_target_of_a_forgotten_job() {
    assert_restored_request_succeeds(by_name).await;
}
