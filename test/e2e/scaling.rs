//! A compute environment's scaling settings go to AWS apart from all others.

use batch_sim::{Options, Quirks, fixtures};
use serde_json::json;

use crate::world::*;

#[tokio::test]
async fn an_edit_to_size_and_state_is_two_calls() {
    let options = Options {
        quirks: Quirks::opposite(),
        ..Options::default()
    };
    let world = World::start_with(options, json!({})).await;
    let (kind, ns) = ("ComputeEnvironment", &world.ns);
    let arn = world.aws.create(
        "CreateComputeEnvironment",
        fixtures::best_fit_environment("env"),
    );
    ns.adopt(kind, "env", json!({"arn": arn})).await;
    let delay = json!({"minScaleDownDelayMinutes": 30});
    let edit =
        json!({"state": "DISABLED", "computeResources": {"maxvCPUs": 4, "scalingPolicy": delay}});
    ns.patch(kind, "env", json!({"spec": edit})).await;
    ns.synced(kind, "env").await;
    assert_eq!(
        world.bodies("UpdateComputeEnvironment"),
        [
            json!({"computeEnvironment": arn, "state": "DISABLED"}),
            json!({"computeEnvironment": arn, "computeResources": {"maxvCpus": 4, "scalingPolicy": delay}}),
        ]
    );
}
