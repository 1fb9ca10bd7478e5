//! Job definitions whose every build has left an ACTIVE revision.

use batch_sim::fixtures;
use serde_json::{Value, json};

use crate::report::Report;
use crate::rig::{GROUP, Rig, SYNCED, peak_memory, sum};

const DEFINITIONS: usize = 10;
const REVISIONS: usize = 2000;

pub async fn measure(report: &mut Report) {
    let mut first = None;
    for revisions in [REVISIONS, 10 * REVISIONS] {
        let (memory, calls) = adopt(revisions).await;
        let first = *first.get_or_insert(memory);
        report.row(
            &format!(
                "Adopting {DEFINITIONS} job definitions with {revisions} ACTIVE revisions each"
            ),
            &format!("{memory:.0} MiB at the peak, {calls} calls"),
            if revisions == REVISIONS {
                "under 100 MiB"
            } else {
                "flat: within a fifth"
            },
            memory < 100.0 && memory <= 1.2 * first,
        );
    }
}

async fn adopt(revisions: usize) -> (f64, usize) {
    let rig = Rig::start().await;
    let requests = (0..DEFINITIONS).map(|number| {
        let name = format!("built-{number}");
        let mut request = fixtures::container_definition(&name);
        let variable = |number| json!({"name": format!("SETTING_{number}"), "value": "some value"});
        request["containerProperties"]["environment"] = (0..10).map(variable).collect::<Value>();
        for build in 0..revisions {
            request["containerProperties"]["image"] = format!("app:{build}").into();
            rig.aws.create("RegisterJobDefinition", request.clone());
        }
        let spec = json!({"aws": {"nameOrID": name}, "kubernetes": {"group": GROUP, "kind": "JobDefinition"}});
        json!({"kind": "AdoptedResource", "metadata": {"name": name}, "spec": spec})
    });
    rig.create_all(requests.collect::<Vec<_>>()).await;
    let controller = rig.controller().await;
    // The reads share the rate limit, so nothing is synced until nearly all are done.
    let all_synced = async || {
        let metrics = controller.try_metrics().await?;
        (sum(&metrics, "ack_batch_objects", &SYNCED) >= DEFINITIONS as f64).then_some(())
    };
    lab::eventually_within(20 * lab::PATIENCE, "the adoptions", all_synced).await;
    (peak_memory(controller.pid()), rig.batch_calls())
}
