//! A field that an old CRD prunes from a list is never drift, whenever the controller dies.

use batch_sim::{Simulator, fixtures};
use lab::Cluster;
use serde_json::{Value, json};

use crate::replacing::without_writes;
use crate::world::*;

const KIND: &str = "JobDefinition";

/// A cluster whose CRD lacks the value of a resource requirement.
async fn with_old_crd() -> Cluster {
    let cluster = Cluster::start().await;
    cluster
        .install_chart("ack-batch", "ack-system", json!({}))
        .await;
    let pointer = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties\
                /containerProperties/properties/resourceRequirements/items/properties/value";
    let patch = json!([{"op": "remove", "path": pointer}]).to_string();
    let crd = format!("jobdefinitions.{GROUP}");
    let args = ["patch", "crd", &crd, "--type=json", "-p", &patch];
    cluster.kubectl(&args).await.succeeded();
    cluster.restart_api_server().await;
    cluster
}

/// Kills the controller after each of its first writes for the object that `adopter` makes.
async fn assert_no_kill_makes_drift(adopter: fn(&str) -> Value) {
    let (cluster, aws) = (with_old_crd().await, Simulator::start().await.unwrap());
    let ns = cluster.namespace("old").await;
    let controller = brisk(&cluster, &aws.url()).watch(&[&ns]).start().await;
    let mut world = World {
        aws,
        ns,
        controller,
    };
    for nth in 1..=4 {
        let name = format!("kill-{nth}");
        let definition = fixtures::container_definition(&name);
        world.aws.create("RegisterJobDefinition", definition);
        let frozen = world.controller.proxy().freeze_after_write(nth);
        world.ns.create(adopter(&name)).await;
        frozen.await;
        world.controller.kill();
        world.controller.proxy().reconnect();
        world.controller.restart().await;
        let target = without_writes(&world, async {
            let target = world.ns.synced(KIND, &name).await;
            world.resyncs(KIND, 2).await;
            target
        })
        .await;
        let ignored = &target["metadata"]["annotations"]["services.k8s.aws/ignore-field-drift"];
        assert_eq!(
            *ignored, "spec.containerProperties.resourceRequirements.value",
            "{name}"
        );
    }
}

#[tokio::test]
async fn in_the_target_of_a_request() {
    assert_no_kill_makes_drift(|name| request(KIND, name, json!({"nameOrID": name}))).await;
}

#[tokio::test]
async fn in_a_spec_that_adopt_fills_in() {
    assert_no_kill_makes_drift(|name| {
        annotated(
            object(KIND, name, Value::Null),
            &[(ADOPTION_POLICY, "adopt")],
        )
    })
    .await;
}
