//! Cancelling stops the job, and keeps its object.

use batch_sim::{Effect, Fault, fixtures};
use lab::Cli;

use super::*;
use crate::newer_kinds::{seed_sagemaker, service_job};
use crate::ownership::{lose, restored};
use crate::plan_base::{Change, actions};
use crate::replacing::{has_intent, replace, restore};

#[tokio::test]
async fn a_job_is_terminated_once_with_its_reason_whatever_its_status() {
    let world = seeded().await;
    seed_sagemaker(&world.aws);
    let cli = world.user().await;
    let running = world.submitted(job("running")).await;
    world.start_attempt(&running);
    let depends = json!({"dependsOn": [{"jobID": running}]});
    world.submitted(job_with("pending", &depends)).await;
    world.submitted(service_job("model")).await;

    // AWS ends a PENDING job only when what it depends on has ended.
    cli.run(&["cancel", "pending"]).await.succeeded();
    let is_ending =
        |job: &Value| text_of(&condition(job, "Ready")["message"]).contains("terminating it");
    world
        .ns
        .wait_for("Job", "pending", "its termination", is_ending)
        .await;
    assert_eq!(world.aws.count("TerminateJob"), 1);
    world.assert_silent("Job", 5).await;

    for (kind, name) in [("Job", "running"), ("ServiceJob", "model")] {
        let said = cli
            .run(&["cancel", name, "--reason", "Wrong input"])
            .await
            .succeeded();
        assert_says(&said, &[&format!("/{name} is being cancelled")]);
        assert_says(
            &world.ns.because(kind, name, "Failed", "Failed").await,
            &["Wrong input"],
        );
        assert_says(
            &cli.run(&["cancel", name]).await.succeeded(),
            &["already ended"],
        );
    }
    world.in_status("Job", "pending", "FAILED").await;
    assert_eq!(world.writes(), ["TerminateJob", "TerminateServiceJob"]);
    assert_fails(
        cli.run(&["cancel", "running", "--reason", ""]).await,
        2,
        "give a reason",
    );
}

#[tokio::test]
async fn one_that_was_not_submitted_never_is() {
    let mut world = seeded().await;
    let (cli, later) = (world.user().await, json!({"jobQueue": "later"}));
    world
        .ns
        .create(annotated(job("born"), &[(CANCEL, "Never mind")]))
        .await;
    world.ns.create(job_with("waiting", &later)).await;
    world
        .ns
        .because("Job", "waiting", "Ready", "DependencyNotReady")
        .await;
    cli.run(&["cancel", "waiting"]).await.succeeded();
    for name in ["born", "waiting"] {
        let message = world.ns.because("Job", name, "Failed", "Failed").await;
        assert_says(&message, &["cancelled before it was submitted"]);
    }
    assert_eq!(cli.run(&["wait", "born"]).await.status.code(), Some(1));
    world.ns.create(job_after("next", "born")).await;
    let message = world
        .ns
        .because("Job", "next", "ACK.Terminal", "InvalidSpec")
        .await;
    assert_says(&message, &["born was cancelled"]);

    // Neither record is enough to lose.
    world
        .aws
        .create("CreateJobQueue", fixtures::queue("later", "env"));
    world
        .ns
        .annotate("Job", "waiting", CANCEL, Value::Null)
        .await;
    let is_back = |job: &Value| job["metadata"]["annotations"][CANCEL].is_string();
    world
        .ns
        .wait_for("Job", "waiting", "its annotation", is_back)
        .await;
    let backup = lose(&mut world, "Job", "waiting").await;
    world.ns.create(restored(&backup)).await;
    world.controller.restart().await;
    world.in_status("Job", "waiting", "FAILED").await;
    world
        .ns
        .patch("Job", "waiting", json!({"spec": {"jobQueue": "queue"}}))
        .await;
    world.ns.synced("Job", "waiting").await;
    world.ns.remove("Job", "waiting").await;
    assert!(world.aws.jobs().is_empty());
}

#[tokio::test]
async fn an_unclear_submission_is_searched_for_and_not_repeated() {
    let world = seeded().await;
    world.aws.hide_new_jobs(true);
    for (name, effect) in [("taken", Effect::LostReply), ("lost", Effect::ServerError)] {
        let search = world
            .aws
            .inject(Fault::on("ListJobs").effect(Effect::Throttle));
        let fault = world
            .aws
            .inject(Fault::on("SubmitJob").times(1).effect(effect));
        world.ns.create(job(name)).await;
        fault.wait_for_hit().await;
        world.ns.annotate("Job", name, CANCEL, "Enough").await;
        world.aws.hide_new_jobs(false);
        search.remove();
        let status = &world.in_status("Job", name, "FAILED").await["status"];
        assert_eq!(status["jobID"].is_string(), name == "taken");
    }
    assert_eq!(world.writes(), ["SubmitJob", "TerminateJob", "SubmitJob"]);
}

#[tokio::test]
async fn a_withdrawal_takes_the_place_of_an_intent_that_a_replace_dropped() {
    let mut world = seeded().await;
    let faults = [
        ("ListJobs", Effect::Throttle),
        ("SubmitJob", Effect::ServerError),
    ];
    let [_, submit] = faults.map(|(call, effect)| world.aws.inject(Fault::on(call).effect(effect)));
    world.ns.create(job("lost")).await;
    submit.wait_for_hit().await;
    replace(&world.ns, annotated(job("lost"), &[(CANCEL, "Enough")])).await;
    has_intent(&world.ns, "Job", "lost").await;
    world.aws.clear_faults();
    let is_withdrawn = |job: &Value| {
        holds(job, "Failed") && job["metadata"]["annotations"][SUBMIT_INTENT].is_null()
    };
    world
        .ns
        .wait_for("Job", "lost", "no intent", is_withdrawn)
        .await;

    replace(&world.ns, job("lost")).await;
    let is_back = |job: &Value| job["metadata"]["annotations"][CANCEL] == "Enough";
    world
        .ns
        .wait_for("Job", "lost", "its annotation", is_back)
        .await;
    restore(&mut world, "Job", "lost").await;
    world.controller.restart().await;
    world.in_status("Job", "lost", "FAILED").await;
    assert_eq!(world.aws.count("SubmitJob"), 1);
}

#[tokio::test]
async fn only_an_object_that_may_write_stops_a_job() {
    const POLICIES: &str = "batch.services.k8s.aws/management-policies";
    let world = seeded().await;
    let cli = world.user().await;
    for (name, key, value) in [("watched", READ_ONLY, "true"), ("kept", POLICIES, "Update")] {
        let arn = world
            .aws
            .create("SubmitJob", fixtures::job(name, "queue", "def"));
        let fields = json!({"arn": arn}).to_string();
        let marks = [
            (ADOPTION_POLICY, "adopt"),
            (ADOPTION_FIELDS, &*fields),
            (key, value),
        ];
        world
            .submitted(annotated(object("Job", name, Value::Null), &marks))
            .await;
        assert_fails(cli.run(&["cancel", name]).await, 1, key);
        let job = world.ns.get("Job", name).await.unwrap();
        assert_eq!(job["metadata"]["annotations"][CANCEL], Value::Null);

        world.ns.annotate("Job", name, CANCEL, "Enough").await;
        assert_says(
            &world
                .ns
                .because("Job", name, "ACK.Advisory", "CancelRefused")
                .await,
            &[key],
        );
    }
    let theirs = world.submitted(job("theirs")).await;
    let marks = [(JOB_ID, &*theirs), (CANCEL, "Enough")];
    world.ns.create(annotated(job("thief"), &marks)).await;
    world
        .ns
        .because("Job", "thief", "ACK.Terminal", "AlreadyOwned")
        .await;
    let template = json!({"kinds": ["Job"], "template": {"annotations": {CANCEL: "All"}}});
    world
        .ns
        .create(object("AdoptionSet", "all", template))
        .await;
    world
        .ns
        .because("AdoptionSet", "all", "ACK.Terminal", "InvalidTarget")
        .await;
    assert_eq!(world.writes(), ["SubmitJob"]);

    world
        .ns
        .annotate("Job", "watched", READ_ONLY, Value::Null)
        .await;
    world.in_status("Job", "watched", "FAILED").await;
}

#[tokio::test]
async fn plan_shows_a_cancellation_and_lets_a_ttl_be_edited() {
    let world = seeded().await;
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for name in ["stopped", "timed"] {
        world.submitted(job(name)).await;
        old.push(job(name));
    }
    new.push(annotated(job("stopped"), &[(CANCEL, "Enough")]));
    new.push(job_with("timed", &json!({"ttlSecondsAfterFinished": 60})));
    new.push(annotated(job("never"), &[(CANCEL, "Enough")]));
    for object in old.iter_mut().chain(&mut new) {
        object["apiVersion"] = json!(format!("{GROUP}/v1alpha1"));
        object["metadata"]["namespace"] = json!(world.ns.name());
    }
    let cli = Cli::new(BINARY, &world.aws.url());
    let plan = Change::of(&old, &new)
        .json(&cli, &["--cluster-name=default"])
        .await;
    let planned: Vec<_> = items(&plan["objects"])
        .iter()
        .map(|it| text_of(&it["action"]))
        .collect();
    assert_eq!(
        planned,
        ["cancels-job", "nothing", "nothing"],
        "{}",
        actions(&plan)
    );
    assert_says(
        &plan.to_string(),
        &["removed 60 s after", "is never submitted"],
    );
}

#[tokio::test]
async fn an_annotation_without_a_proper_reason_stops_nothing_and_can_be_replaced() {
    let world = seeded().await;
    let cli = world.user().await;
    let unset = world
        .submitted(annotated(job("unset"), &[(CANCEL, "false")]))
        .await;
    world.ns.annotate("Job", "unset", CANCEL, "").await;
    let advice = world
        .ns
        .because("Job", "unset", "ACK.Advisory", "CancelRefused")
        .await;
    assert_says(&advice, &["gives no reason"]);
    world.aws.finish_job(&unset, 0);
    cli.run(&["wait", "unset"]).await.succeeded();

    world.submitted(job("wordy")).await;
    world
        .ns
        .annotate("Job", "wordy", CANCEL, "x".repeat(1025))
        .await;
    assert_fails(cli.run(&["wait", "wordy"]).await, 125, "The annotation");
    assert_fails(
        cli.run(&["cancel", "wordy", "--reason="]).await,
        2,
        "give a reason",
    );
    assert_eq!(world.writes(), ["SubmitJob"; 2]);
    cli.run(&["cancel", "wordy", "--reason=Enough"])
        .await
        .succeeded();
    assert_fails(cli.run(&["wait", "wordy"]).await, 1, "Enough");
}
