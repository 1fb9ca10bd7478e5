//! A busy queue is listed, and only the jobs that have changed are described.

use std::collections::BTreeSet;

use batch_sim::{Effect, Fault, Options, fixtures};
use lab::{Cluster, eventually};
use serde_json::{Value, json};

use crate::adoption_sets::{SET, counted, submit};
use crate::world::*;

/// Twice as many as are reconciled at once.
const JOBS: usize = 800;

/// Running jobs that have objects, and their IDs.
async fn busy_queue() -> (World, Vec<String>) {
    let options = Options {
        page_size: 600,
        ..Options::default()
    };
    let world = World::start_with(options, json!({"jobPollSeconds": 3600})).await;
    world.seed();
    let mut request = fixtures::job("busy", "queue", "def");
    request["retryStrategy"] = json!({"attempts": 3});
    let run = |_| {
        let id = last_segment(&world.aws.create("SubmitJob", request.clone())).to_owned();
        world.aws.set_job_status(&id, "RUNNING");
        id
    };
    let ids = (0..JOBS).map(run).collect();
    let spec = json!({"kinds": ["Job"], "intervalSeconds": 3600});
    world.ns.create(object(SET, "all", spec)).await;
    for made in (0..JOBS).step_by(100) {
        let has_more = async || (world.controller.proxy().writes().len() > 2 * made).then_some(());
        eventually("more objects", has_more).await;
    }
    let all = JOBS.try_into().unwrap();
    counted(&world, "all", [all, all, 0, 0, 0]).await;
    // The object and its status for each job, and the set's status.
    let writes = world.controller.proxy().writes().len();
    assert!(writes <= 2 * JOBS + 1, "{writes}");
    (world, ids)
}

/// Starts another controller, and waits until its polls describe few jobs.
async fn restart(world: &mut World, calls_a_second: u32, resync_seconds: u32) {
    world.controller.kill();
    world.clear_logs();
    let controller = brisk(Cluster::shared(), &world.aws.url()).values(json!({
        "aws": {"max_requests_per_second": calls_a_second},
        "reconcile": {"defaultResyncPeriod": resync_seconds},
    }));
    world.controller = controller.watch(&[&world.ns]).start().await;
    // On a busy machine a start that is still under way describes few jobs a poll too.
    let mut running = world.aws.jobs();
    running.retain(|job| job["jobName"] == "busy" && job["status"] == "RUNNING");
    eventually("a first look at every job", async || {
        let seen = described(world);
        let is_seen = |job: &Value| seen.contains(text_of(&job["jobId"]));
        running.iter().all(is_seen).then_some(())
    })
    .await;
    eventually("polls that describe few", async || {
        (described_in_polls(world, 3).await.len() < JOBS / 4).then_some(())
    })
    .await;
}

/// The jobs that are described while the queue is listed so many times.
async fn described_in_polls(world: &World, polls: usize) -> BTreeSet<String> {
    world.clear_logs();
    let has_listed = async || {
        let lists = world.bodies("ListJobs").into_iter();
        (lists.filter(|it| it["nextToken"].is_null()).count() > polls).then_some(())
    };
    eventually("listings", has_listed).await;
    described(world)
}

fn described(world: &World) -> BTreeSet<String> {
    let calls = world.bodies("DescribeJobs");
    let ids = calls.iter().flat_map(|call| items(&call["jobs"]));
    ids.map(|id| text_of(id).to_owned()).collect()
}

async fn shows(world: &World, id: &str, what: &str, holds: impl Fn(&Value) -> bool) {
    let name = format!("busy-{id}");
    let has_it = |job: &Value| holds(&job["status"]);
    world.ns.wait_for("Job", &name, what, has_it).await;
}

/// One test, because so many objects take long to make.
#[tokio::test]
async fn a_busy_queue_is_listed_and_no_change_is_missed() {
    let (mut world, ids) = busy_queue().await;
    // Listings must resume even though describing all takes many polls.
    restart(&mut world, 2, 1_000_000).await;
    restart(&mut world, 200, 1_000_000).await;
    a_listing_vouches_only_for_the_jobs_that_it_shows_unchanged(&world, &ids).await;
    restart(&mut world, 200, 30).await;
    what_no_listing_shows_is_found_within_a_resync(&world, &ids[JOBS - 1]).await;
}

async fn a_listing_vouches_only_for_the_jobs_that_it_shows_unchanged(
    world: &World,
    ids: &[String],
) {
    let (aws, ns) = (&world.aws, &world.ns);
    let mut array = fixtures::job("array", "queue", "def");
    array["arrayProperties"] = json!({"size": 2});
    let array = last_segment(&aws.create("SubmitJob", array)).to_owned();
    let child = format!("{array}:1");
    aws.set_job_status(&array, "RUNNING");
    ns.adopt("Job", "array", json!({"nameOrID": array})).await;
    ns.adopt("Job", "child", json!({"nameOrID": child})).await;

    let since = jiff::Timestamp::now();
    let described = described_in_polls(world, 3).await;
    assert!(described.contains(&array) && described.contains(&child));
    assert!(described.len() < 5, "{described:?}");
    assert_no_kube_writes(&world.controller, since);

    aws.finish_job(&ids[0], 0);
    // This one is running again before any listing can miss it.
    aws.finish_job(&ids[1], 1);
    aws.set_job_status(&ids[1], "RUNNING");
    aws.edit(&arn(&format!("job/{}", ids[2])), |job| {
        job["statusReason"] = json!("Something new");
    });
    aws.expire_job(&ids[3]);
    aws.finish_job(&format!("{array}:0"), 0);
    shows(world, &ids[0], "its end", |it| it["status"] == "SUCCEEDED").await;
    let is_retried = |it: &Value| it["status"] == "RUNNING" && items(&it["attempts"]).len() == 1;
    shows(world, &ids[1], "its attempt", is_retried).await;
    let has_reason = |it: &Value| it["statusReason"] == "Something new";
    shows(world, &ids[2], "its reason", has_reason).await;
    shows(world, &ids[3], "its loss", |it| it["expired"] == true).await;
    let has_progress = |it: &Value| it["status"]["progress"] == "1/2";
    ns.wait_for("Job", "array", "progress", has_progress).await;

    // A listing that lacks every job or fails ends none and hides no end.
    let empty = Effect::Foreign(200, json!({"jobSummaryList": []}).to_string());
    for (effect, id) in [empty, Effect::AccessDenied].into_iter().zip(&ids[4..]) {
        let fault = aws.inject(Fault::on("ListJobs").effect(effect));
        fault.wait_for_hit().await;
        aws.finish_job(id, 0);
        shows(world, id, "its end", |it| it["status"] == "SUCCEEDED").await;
        fault.remove();
    }
    a_hanging_listing_is_soon_given_up(world, &array, &ids[6]).await;
    let jobs = ns.list("Job").await;
    let running = jobs.iter().filter(|it| it["status"]["status"] == "RUNNING");
    assert_eq!(running.filter(|it| is_synced(it)).count(), JOBS - 5 + 1);
    assert_eq!(world.writes(), [""; 0]);
}

/// The array is described at each poll, which makes a clock that load can only slow down.
async fn a_hanging_listing_is_soon_given_up(world: &World, array: &str, id: &str) {
    let hang = Fault::on("ListJobs").effect(Effect::HangBefore);
    let fault = world.aws.inject(hang);
    fault.wait_for_hit().await;
    world.clear_logs();
    world.aws.finish_job(id, 0);
    fault.wait_for_hits(2).await;
    // Other calls may be left over from the poll before, which described every job.
    let has_array = |call: &&Value| items(&call["jobs"]).contains(&json!(array));
    let calls = world.bodies("DescribeJobs");
    let polls = calls.iter().filter(has_array).count();
    assert!((1..15).contains(&polls), "{polls} of {} calls", calls.len());
    shows(world, id, "its end", |it| it["status"] == "SUCCEEDED").await;
    fault.remove();
}

async fn what_no_listing_shows_is_found_within_a_resync(world: &World, id: &str) {
    let tag = json!({"resourceArn": arn(&format!("job/{id}")), "tags": {"team": "a"}});
    world.aws.call("TagResource", tag.clone()).unwrap();
    let name = format!("busy-{id}");
    let edit = json!({"spec": {"tags": {"team": "a"}}});
    world.ns.patch("Job", &name, edit).await;
    assert_eq!(
        world.ns.synced("Job", &name).await["status"]["drifted"],
        false
    );

    let mut retag = tag;
    retag["tags"]["team"] = json!("b");
    world.aws.call("TagResource", retag).unwrap();
    shows(world, id, "the drift", |it| it["drifted"] == true).await;
}

#[tokio::test]
async fn a_few_jobs_are_described_and_never_listed() {
    let values = json!({"reconcile": {"defaultResyncPeriod": 300}});
    let world = World::start_with(Options::default(), values).await;
    world.seed();
    let id = submit(&world, "one", "queue", "a");
    world.ns.adopt("Job", "one", json!({"nameOrID": id})).await;
    world.resyncs("Job", 3).await;
    assert_eq!(world.aws.count("ListJobs"), 0);
}
