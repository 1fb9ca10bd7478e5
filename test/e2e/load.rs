//! A glut of one sort of work holds up no other. These count calls; `make bench` does the timing.

use batch_sim::{Effect, Fault, Options, fixtures};
use futures::StreamExt;
use lab::eventually;
use serde_json::{Value, json};

use crate::estate::{fargate, queue_on};
use crate::jobs::job;
use crate::world::*;

async fn limited_to(calls_a_second: u32) -> World {
    let values = json!({"aws": {"max_requests_per_second": calls_a_second}});
    let world = World::start_with(Options::default(), values).await;
    world.seed();
    world
}

async fn create_all(world: &World, objects: impl Iterator<Item = Value>) {
    let create = async |object| drop(world.ns.create(object).await);
    futures::stream::iter(objects)
        .for_each_concurrent(8, create)
        .await;
}

fn policy(name: &str, decay: u32) -> Value {
    let spec = json!({"fairsharePolicy": {"shareDecaySeconds": decay}});
    object("SchedulingPolicy", name, spec)
}

async fn running_job(world: &World, name: &str) -> String {
    world.ns.create(job(name)).await;
    let id = text_of(&world.ns.synced("Job", name).await["status"]["jobID"]).to_owned();
    world.aws.set_job_status(&id, "RUNNING");
    id
}

#[tokio::test]
async fn polls_and_deletions_pass_a_backlog_of_submissions() {
    const BACKLOG: usize = 350;
    let mut world = limited_to(4).await;
    let ending = running_job(&world, "ending").await;
    running_job(&world, "unwanted").await;
    world.controller.kill();
    create_all(&world, (0..BACKLOG).map(|n| job(&format!("backlog-{n}")))).await;
    world.controller.restart().await;
    let submitted = async || world.aws.jobs().into_iter().nth(2);
    let first = eventually("the backlog to start", submitted).await;

    world.aws.finish_job(&ending, 0);
    let ns = &world.ns;
    ns.because("Job", "ending", "Complete", "Succeeded").await;
    ns.synced("Job", text_of(&first["jobName"])).await;
    ns.remove("Job", "unwanted").await;
    assert_eq!(world.aws.count("TerminateJob"), 1);
    let submissions = world.aws.count("SubmitJob");
    assert!(submissions < BACKLOG / 3, "{submissions} came first");
}

#[tokio::test]
async fn an_edit_passes_the_retries_of_denied_objects() {
    const DENIED: usize = 120;
    let world = limited_to(10).await;
    world.ns.apply(policy("healthy", 1)).await;
    world.ns.synced("SchedulingPolicy", "healthy").await;
    let denial = Fault::on_any_write().body_contains("denied-");
    let denials = world.aws.inject(denial.effect(Effect::AccessDenied));
    create_all(
        &world,
        (0..DENIED).map(|n| policy(&format!("denied-{n}"), 1)),
    )
    .await;
    denials.wait_for_hits(DENIED + 20).await;

    // Nor does one failure send the edit to the back of their line.
    let once = Fault::on("UpdateSchedulingPolicy").times(1);
    world.aws.inject(once.effect(Effect::ServerError));
    world.ns.apply(policy("healthy", 2)).await;
    let before = denials.hits();
    world.ns.synced("SchedulingPolicy", "healthy").await;
    let retries = denials.hits() - before;
    assert!(retries < DENIED / 2, "{retries} came first");
    assert_eq!(world.aws.count("UpdateSchedulingPolicy"), 2);

    // The denied ones are not forgotten.
    denials.remove();
    for number in 0..DENIED {
        let name = format!("denied-{number}");
        world.ns.synced("SchedulingPolicy", &name).await;
    }
}

#[tokio::test]
async fn an_edit_does_not_wait_for_its_own_resync() {
    let world = World::start().await;
    world.ns.apply(policy("healthy", 1)).await;
    world.ns.synced("SchedulingPolicy", "healthy").await;
    // Past the looks that confirm the write.
    world.resyncs("SchedulingPolicy", 2).await;
    let hang = Fault::on("DescribeSchedulingPolicies").times(1);
    let hang = world.aws.inject(hang.effect(Effect::HangBefore));
    hang.wait_for_hit().await;

    world.ns.apply(policy("healthy", 2)).await;
    world.ns.synced("SchedulingPolicy", "healthy").await;
    let metrics = world.controller.metrics().await;
    let given_up = metric(&metrics, "ack_outbound_api_requests_error_total", "");
    assert_eq!(given_up, 0, "the edit waited for the call to time out");
}

#[tokio::test]
async fn throttling_slows_submissions_and_fails_none() {
    const JOBS: usize = 30;
    let options = Options {
        requests_per_second: Some(4),
        ..Options::default()
    };
    let values = json!({"aws": {"max_requests_per_second": 40}});
    let mut world = World::start_with(options, values).await;
    world.seed();
    world.controller.kill();
    create_all(&world, (0..JOBS).map(|n| job(&format!("job-{n}")))).await;
    world.controller.restart().await;
    for number in 0..JOBS {
        world.ns.synced("Job", &format!("job-{number}")).await;
    }
    assert_eq!(world.aws.jobs().len(), JOBS);
    let requests = world.aws.requests();
    let throttled = requests
        .iter()
        .filter(|call| call.status == Some(429))
        .count();
    // Without slowing down, most calls would be throttled.
    assert!(
        (1..requests.len() / 2).contains(&throttled),
        "{throttled} of {}",
        requests.len()
    );
    for event in world.ns.list("Event").await {
        assert!(
            ["Submitted", "Throttled"].contains(&text_of(&event["reason"])),
            "{event}"
        );
    }
}

#[tokio::test]
async fn environments_that_are_deleted_together_share_the_search_for_their_jobs() {
    const ENVIRONMENTS: usize = 10;
    const QUEUES: usize = 20;
    let mut world = limited_to(50).await;
    let (aws, ns) = (&world.aws, &world.ns);
    for number in 1..QUEUES {
        let queue = fixtures::queue(&format!("queue-{number}"), "env");
        aws.create("CreateJobQueue", queue);
    }
    let names: Vec<_> = (0..ENVIRONMENTS).map(|n| format!("env-{n}")).collect();
    for name in &names {
        ns.apply(object("ComputeEnvironment", name, fargate()))
            .await;
    }
    // The last one keeps a job, though the job's queue moves on.
    let (busy, idle) = names.split_last().unwrap();
    ns.apply(object("JobQueue", "moving", queue_on(busy))).await;
    ns.synced("JobQueue", "moving").await;
    let id = aws.create("SubmitJob", fixtures::job("long", "moving", "def"));
    aws.set_job_status(&id, "RUNNING");
    ns.apply(object("JobQueue", "moving", queue_on(&idle[0])))
        .await;
    ns.synced("JobQueue", "moving").await;
    // Disabled already, they all come to the search in their first pass.
    for name in &names[1..] {
        let disabled = json!({"spec": {"state": "DISABLED"}});
        ns.patch("ComputeEnvironment", name, disabled).await;
    }
    for name in &names {
        ns.synced("ComputeEnvironment", name).await;
    }

    world.controller.kill();
    for name in &names[1..] {
        ns.delete("ComputeEnvironment", name).await;
    }
    world.controller.restart().await;
    for name in &idle[1..] {
        ns.wait_gone("ComputeEnvironment", name).await;
    }
    let calls = aws.requests();
    let last_deletion = calls
        .iter()
        .rposition(batch_sim::Request::is_write)
        .unwrap();
    let searches = calls[..last_deletion]
        .iter()
        .filter(|call| call.body["jobQueue"] == "queue-9" && call.body["jobStatus"] == "RUNNING")
        .count();
    assert!((1..=4).contains(&searches), "{searches} searches for 9");
    let draining = |env: &Value| condition(env, "Ready")["reason"] == "Draining";
    ns.wait_for("ComputeEnvironment", busy, "Draining", draining)
        .await;
    assert_eq!(aws.count("DeleteComputeEnvironment"), ENVIRONMENTS - 2);
}
