//! One controller, at its defaults, with a hundred thousand running jobs from an AdoptionSet.

use std::collections::HashMap;
use std::future::ready;
use std::time::{Duration, Instant};

use futures::StreamExt;
use kube::runtime::{WatchStreamExt, watcher};
use lab::Controller;
use parking_lot::Mutex;
use serde_json::json;
use tokio::time::{interval, sleep, timeout};

use crate::latency::{percentile_95, time_until_synced};
use crate::report::Report;
use crate::rig::{GROUP, PATIENCE, QUEUES, Rig, SYNCED, peak_memory, processor_time, reach};

const FEW: usize = 1000;
/// Six polls, and one scan of the set.
const MINUTE: Duration = Duration::from_mins(1);
const ENDING: u32 = 1000;
const EDITS: usize = 50;

struct Estate {
    rig: Rig,
    controller: Controller,
    ids: Vec<String>,
    /// The controller's processor time for each job, in milliseconds: to adopt it, and to follow it for a minute.
    cost: [f64; 2],
}

pub async fn measure(report: &mut Report, count: usize) {
    // In one queue, so that these are listed too.
    let few = adopt(report, FEW, &QUEUES[..1]).await.cost;
    let mut estate = adopt(report, count, &QUEUES).await;
    for ((work, few), many) in ["adopting", "a minute of following"]
        .into_iter()
        .zip(few)
        .zip(estate.cost)
    {
        report.row(
            &format!("Processor time for {work} each of {FEW} and of {count} jobs"),
            &format!("{few:.2} and {many:.2} ms"),
            "at most a quarter more",
            many <= 1.25 * few,
        );
    }

    let ends = percentile_95(time_ends(&estate.rig, estate.ids.split_off(count / 2)).await);
    let edits = time_edits(&estate.rig).await;
    let slowest = edits.iter().copied().fold(0.0, f64::max);
    report.row(
        &format!("An edit to a queue until it is synced, beside {count} jobs"),
        &format!(
            "{:.2} s at the 95th percentile of {EDITS}, {slowest:.2} s at most",
            percentile_95(edits)
        ),
        "within 1 s",
        slowest <= 1.0,
    );

    let (running, controller) = (peak_memory(estate.controller.pid()), &mut estate.controller);
    let start = Instant::now();
    // Listing so many objects takes longer than the lab waits for a controller to be ready.
    controller.respawn();
    let reconciles = "ack_batch_reconciles_total";
    reach(controller, reconciles, &["kind=\"Job\""], 1).await;
    let loaded = start.elapsed().as_secs_f64();
    reach(controller, reconciles, &["kind=\"Job\""], count).await;
    let seconds = start.elapsed().as_secs_f64();
    // The second scan holds what the first has learned, beside its own listings.
    reach(controller, reconciles, &["kind=\"AdoptionSet\""], 2).await;
    at_rest(report, &estate.rig, count, ", after a restart").await;
    let later_ends = percentile_95(time_ends(&estate.rig, estate.ids).await);
    report.row(
        &format!("A job's end until it shows, among {count}, 95th percentile of {ENDING}"),
        &format!("{ends:.1} s, and {later_ends:.1} s once it has restarted"),
        "within 30 s",
        ends.max(later_ends) <= 30.0,
    );
    let restarted = peak_memory(controller.pid());
    report.row(
        &format!("Peak memory with {count} jobs"),
        &format!("{running:.0} MiB, and {restarted:.0} MiB after a restart, which lists the objects in {loaded:.0} s and has read every job after {seconds:.0} s"),
        "under 384 MiB",
        running.max(restarted) < 384.0,
    );
}

async fn adopt(report: &mut Report, count: usize, queues: &[&str]) -> Estate {
    let rig = Rig::start().await;
    let ids = rig.run_jobs(count, queues);
    let mut controller = rig.controller().await;
    controller.wait_ready().await;
    let busy = || processor_time(controller.pid()) * 1000.0 / count as f64;
    let started = busy();
    sleep(MINUTE).await;
    let idle_minute = busy() - started;
    let spec = json!({"kinds": ["Job"], "maxObjects": count});
    let set = json!({"kind": "AdoptionSet", "metadata": {"name": "all"}, "spec": spec});

    let (before, idle, start) = (rig.requests().await.0, busy(), Instant::now());
    rig.ns.create(set).await;
    reach(&controller, "ack_batch_objects", &SYNCED, count).await;
    let (seconds, adopting) = (start.elapsed().as_secs_f64(), busy() - idle);
    let writes = (rig.requests().await.0 - before) / count as f64;
    report.row(
        &format!("Kubernetes writes for {count} adoptions by an AdoptionSet"),
        &format!("{writes:.2} each, in {seconds:.0} s"),
        "at most 2 each, and the set's own",
        writes < 2.005,
    );

    // The set pauses for half an interval after a long scan.
    sleep(MINUTE / 2).await;
    let before = busy();
    at_rest(report, &rig, count, "").await;
    let following = busy() - before - idle_minute;
    Estate {
        rig,
        controller,
        ids,
        cost: [adopting, following],
    }
}

async fn at_rest(report: &mut Report, rig: &Rig, count: usize, when: &str) {
    let before = rig.requests().await.0;
    rig.aws.clear_log();
    sleep(MINUTE).await;
    let calls = rig.batch_calls();
    let writes = rig.requests().await.0 - before;
    // Describing every job once, and a scan's listings of each status.
    let most = count / 100 + 50;
    report.row(
        &format!("A minute at rest with {count} jobs and their AdoptionSet{when}"),
        &format!("{calls} calls, {writes} writes"),
        &format!("at most {most} calls, no write"),
        calls <= most && writes < 1.0,
    );
}

/// Ends jobs of all queues evenly over a minute, and gives the seconds until each one's object shows it.
async fn time_ends(rig: &Rig, ids: Vec<String>) -> Vec<f64> {
    let ended_at = Mutex::new(HashMap::new());
    let end = async {
        let mut ticks = interval(MINUTE / ENDING);
        for id in fastrand::Rng::with_seed(1).choose_multiple(ids.iter(), ENDING as usize) {
            ticks.tick().await;
            ended_at.lock().insert(id.as_str(), Instant::now());
            rig.aws.finish_job(id, 0);
        }
    };
    let succeeded = watcher::Config::default().fields("status.status=SUCCEEDED");
    // The API server may drop a watch. It then begins again, which can only lengthen a delay.
    let events = watcher(rig.api(GROUP, "Job"), succeeded).default_backoff();
    let mut events = events.boxed();
    // Its first list takes seconds, which must not count.
    let listed = (&mut events).any(|event| ready(matches!(event, Ok(watcher::Event::InitDone))));
    timeout(PATIENCE, listed).await.expect("a list of Jobs");
    let mut changes = events.applied_objects().filter_map(|job| ready(job.ok()));
    let see = async {
        let mut delays = Vec::new();
        while delays.len() < ENDING as usize {
            let next = timeout(PATIENCE, changes.next()).await.ok().flatten();
            let job = next.expect("a change");
            let id = job.data["status"]["jobID"].as_str().expect("an ID");
            delays.extend(
                ended_at
                    .lock()
                    .remove(id)
                    .map(|at| at.elapsed().as_secs_f64()),
            );
        }
        delays
    };
    tokio::join!(end, see).1
}

async fn time_edits(rig: &Rig) -> Vec<f64> {
    let edit = |priority| {
        let annotations = json!({"services.k8s.aws/adoption-policy": "adopt-or-create"});
        let spec = json!({"priority": priority, "computeEnvironmentOrder": [{"order": 1, "computeEnvironment": "env"}]});
        json!({"kind": "JobQueue", "metadata": {"name": QUEUES[0], "annotations": annotations}, "spec": spec})
    };
    // The first adopts the queue.
    let objects = (100..=100 + EDITS).map(edit).collect();
    time_until_synced(rig, "JobQueue", objects)
        .await
        .split_off(1)
}
