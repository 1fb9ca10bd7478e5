//! How soon one request is served.

use std::time::{Duration, Instant};

use batch_sim::{Effect, Fault};
use futures::StreamExt;
use kube::runtime::{WatchStreamExt, watcher};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::report::Report;
use crate::rig::{GROUP, Rig, peak_memory, reach};

const BROKEN: usize = 400;

pub async fn measure(report: &mut Report) {
    let rig = Rig::start().await;
    let mut controller = rig.controller().await;
    controller.wait_ready().await;
    sleep(Duration::from_secs(5)).await;
    let idle = peak_memory(controller.pid());
    report.row(
        "Memory when idle",
        &format!("{idle:.0} MiB"),
        "under 30 MiB",
        idle < 30.0,
    );

    let adoption = milliseconds(&rig, "Job", rig.running_jobs(100)).await;
    report.row(
        "One adoption until it is synced, 95th percentile of 100",
        &format!("{adoption:.0} ms"),
        "under 250 ms",
        adoption < 250.0,
    );

    let policy = |name: &str, decay: usize| json!({"kind": "SchedulingPolicy", "metadata": {"name": name}, "spec": {"fairsharePolicy": {"shareDecaySeconds": decay}}});
    let edits = |from: usize| {
        (from..from + 20)
            .map(|decay| policy("healthy", decay))
            .collect()
    };
    let alone = milliseconds(&rig, "SchedulingPolicy", edits(100)).await;
    rig.aws.inject(
        Fault::on_any_write()
            .body_contains("denied-")
            .effect(Effect::AccessDenied),
    );
    rig.create_all((0..BROKEN).map(|number| policy(&format!("denied-{number}"), 1)))
        .await;
    reach(
        &controller,
        "ack_batch_objects",
        &["condition=\"ACK.Recoverable\""],
        BROKEN,
    )
    .await;
    let crowded = milliseconds(&rig, "SchedulingPolicy", edits(200)).await;
    report.row(
        &format!(
            "An edit until it is synced, beside {BROKEN} denied objects, 95th percentile of 20"
        ),
        &format!("{crowded:.0} ms, against {alone:.0} ms alone"),
        "no delay: within 250 ms of that",
        crowded < alone + 250.0,
    );
}

async fn milliseconds(rig: &Rig, kind: &str, objects: Vec<Value>) -> f64 {
    1000.0 * percentile_95(time_until_synced(rig, kind, objects).await)
}

/// Applies objects one by one, and gives the seconds until the object of `kind` by each one's name is synced.
pub async fn time_until_synced(rig: &Rig, kind: &str, objects: Vec<Value>) -> Vec<f64> {
    let mut changes = watcher(rig.api(GROUP, kind), watcher::Config::default())
        .applied_objects()
        .boxed();
    let mut times = Vec::new();
    for object in objects {
        // Lets the controller come to rest, and the watch catch up.
        let _ = tokio::time::timeout(Duration::from_millis(300), changes.by_ref().count()).await;
        let start = Instant::now();
        let applied = rig.ns.apply(object).await["metadata"].take();
        loop {
            let next = tokio::time::timeout(lab::PATIENCE, changes.next()).await;
            let seen = json!(
                next.ok()
                    .flatten()
                    .expect("a change")
                    .expect("a working watch")
            );
            let mut conditions = seen["status"]["conditions"]
                .as_array()
                .into_iter()
                .flatten();
            if seen["metadata"]["name"] == applied["name"]
                && seen["status"]["observedGeneration"] == applied["generation"]
                && conditions.any(|c| c["type"] == "ACK.ResourceSynced" && c["status"] == "True")
            {
                break;
            }
        }
        times.push(start.elapsed().as_secs_f64());
    }
    times
}

pub fn percentile_95(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[(times.len() * 95).div_ceil(100) - 1]
}
