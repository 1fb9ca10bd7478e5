//! An AdoptionSet over a queue through which jobs keep flowing.

use std::time::Duration;

use batch_sim::fixtures;
use serde_json::json;

use crate::report::Report;
use crate::rig::{Rig, peak_memory};

const JOBS_A_MINUTE: u32 = 1200;
const MINUTES: usize = 6;

pub async fn measure(report: &mut Report) {
    let rig = Rig::start().await;
    let mut controller = rig.controller().await;
    controller.wait_ready().await;
    let wanted = json!({"jobStatuses": ["SUBMITTED", "RUNNABLE", "RUNNING", "SUCCEEDED"]});
    let spec = json!({"kinds": ["Job"], "match": wanted, "intervalSeconds": 5, "ttlSecondsAfterFinished": 0});
    let set = json!({"kind": "AdoptionSet", "metadata": {"name": "live"}, "spec": spec});
    rig.ns.create(set).await;
    let steps = [(1, "RUNNING"), (10, "SUCCEEDED")];
    let steps = steps.map(|(seconds, status)| (Duration::from_secs(seconds), status));
    rig.aws.script_new_jobs(&steps, 0);

    let mut arrivals = tokio::time::interval(Duration::from_mins(1) / JOBS_A_MINUTE);
    let mut minutes = Vec::new();
    for _ in 0..MINUTES {
        rig.aws.clear_log();
        for _ in 0..JOBS_A_MINUTE {
            arrivals.tick().await;
            rig.aws
                .create("SubmitJob", fixtures::job("step", "queue", "def"));
        }
        assert!(rig.aws.writes().is_empty(), "a set wrote to AWS");
        let objects = rig.ns.list("Job").await.len();
        assert!(objects > 0, "the set adopts nothing");
        minutes.push((rig.batch_calls(), peak_memory(controller.pid()), objects));
    }
    // The flow takes the first minute to fill what a scan looks back over.
    let (calls, memory, objects) = minutes[1];
    let (last_calls, last_memory, last_objects) = minutes[MINUTES - 1];
    report.row(
        &format!("An AdoptionSet over {JOBS_A_MINUTE} jobs a minute, in minutes 2 and {MINUTES}"),
        &format!(
            "{calls} and {last_calls} calls, {memory:.1} and {last_memory:.1} MiB, {objects} and {last_objects} objects"
        ),
        "flat: at most a tenth more calls and memory",
        last_calls * 10 <= calls * 11 && last_memory <= memory * 1.1,
    );
}
