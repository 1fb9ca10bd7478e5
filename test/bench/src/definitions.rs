//! Reading the kinds that are not jobs.

use batch_sim::fixtures;
use serde_json::json;

use crate::report::Report;
use crate::rig::{GROUP, Rig, SYNCED, reach};

/// Resources of the other kinds, adopted and then left alone for one resync.
pub async fn measure(report: &mut Report) {
    const COUNT: usize = 1000;
    let rig = Rig::start().await;
    let requests = (0..COUNT).map(|number| {
        let name = format!("def-{number}");
        rig.aws.create("RegisterJobDefinition", fixtures::container_definition(&name));
        let spec = json!({"aws": {"nameOrID": name}, "kubernetes": {"group": GROUP, "kind": "JobDefinition"}});
        json!({"kind": "AdoptedResource", "metadata": {"name": name}, "spec": spec})
    });
    rig.create_all(requests).await;
    let mut controller = rig.controller().await;
    reach(&controller, "ack_batch_objects", &SYNCED, COUNT).await;
    // A start reads everything, as a resync does.
    controller.kill();
    rig.aws.clear_log();
    controller.restart().await;
    reach(
        &controller,
        "ack_batch_reconciles_total",
        &["kind=\"JobDefinition\""],
        COUNT,
    )
    .await;
    let calls = rig.batch_calls();
    report.row(
        &format!("Reading {COUNT} job definitions at a resync"),
        &format!("{calls} calls"),
        "in pages",
        calls * 10 <= COUNT,
    );
}
