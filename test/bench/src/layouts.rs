//! Polling where a listing cannot pay, which must cost no more than describing every job.

use serde_json::json;

use crate::backlog::calls_in_polls;
use crate::report::Report;
use crate::rig::{Rig, SYNCED, reach};

const JOBS: usize = 2000;
const OTHERS: usize = 50_000;

pub async fn measure(report: &mut Report) {
    let many: Vec<_> = (0..100).map(|number| format!("small-{number}")).collect();
    let many: Vec<_> = many.iter().map(String::as_str).collect();
    let crowded = format!("behind {OTHERS} that have no object");
    for (layout, queues, others) in [
        ("in 100 queues", &many[..], 0),
        (&crowded, &["queue"], OTHERS),
    ] {
        let rig = Rig::start().await;
        rig.run_jobs(others, &["queue"]);
        let requests = rig.run_jobs(JOBS, queues).into_iter().map(|id| {
            let annotations = json!({
                "services.k8s.aws/adoption-policy": "adopt",
                "services.k8s.aws/adoption-fields": json!({"jobID": id}).to_string(),
            });
            json!({"kind": "Job", "metadata": {"name": id, "annotations": annotations}, "spec": {}})
        });
        rig.create_all(requests).await;
        let controller = rig.controller().await;
        reach(&controller, "ack_batch_objects", &SYNCED, JOBS).await;
        let calls = calls_in_polls(&rig, 8).await;
        let most = calls.into_iter().max().unwrap_or(0);
        report.row(
            &format!("At rest with {JOBS} jobs {layout}"),
            &format!("at most {most} calls in any of 8 polls"),
            &format!("at most {}, as if each were described", JOBS / 100),
            (1..=JOBS / 100).contains(&most),
        );
    }
}
