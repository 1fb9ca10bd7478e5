//! Submitting many Jobs at the default rate limit.

use std::time::Duration;

use serde_json::json;

use crate::report::Report;
use crate::rig::{Rig, SYNCED, reach};

const JOBS: usize = 2000;
const RATE: usize = 20;

pub async fn measure(report: &mut Report) {
    let rig = Rig::start().await;
    let spec = json!({"jobQueue": "queue", "jobDefinition": "def"});
    rig.create_all((0..JOBS).map(|number| json!({"kind": "Job", "metadata": {"name": format!("job-{number}")}, "spec": spec}))).await;
    let controller = rig.controller().await;
    reach(&controller, "ack_batch_objects", &SYNCED, JOBS).await;
    assert_eq!(rig.aws.jobs().len(), JOBS);

    let mut calls = rig.aws.requests();
    calls.retain(batch_sim::Request::is_batch);
    calls.sort_by_key(|call| call.at);
    let submits: Vec<_> = calls
        .iter()
        .filter(|call| call.is_write())
        .map(|call| call.at)
        .collect();
    let rate = (JOBS - 1) as f64 / (submits[JOBS - 1] - submits[0]).as_secs_f64();
    let in_second_from = |first: usize| {
        calls[first..]
            .iter()
            .take_while(|call| call.at < calls[first].at + Duration::from_secs(1))
            .count()
    };
    let peak = (0..calls.len()).map(in_second_from).max().unwrap_or(0);
    report.row(
        &format!("Submitting {JOBS} Jobs at a limit of {RATE} calls a second"),
        &format!(
            "{rate:.1} jobs a second ({:.0}%); at most {peak} calls in any second",
            100.0 * rate / RATE as f64
        ),
        "at least 90%, never above",
        rate >= 0.9 * RATE as f64 && peak <= RATE,
    );
}
