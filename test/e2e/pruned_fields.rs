//! A field that an old CRD prunes is never drift, and is not written again and again.

use batch_sim::{Simulator, fixtures};
use lab::Cluster;
use serde_json::{Value, json};

use crate::estate::definition;
use crate::replacing::without_writes;
use crate::world::*;

const KIND: &str = "JobDefinition";

/// A world whose CRD lacks these properties.
async fn with_old_crd(plural: &str, properties: &[&str]) -> (Cluster, World) {
    let (cluster, aws) = (Cluster::start().await, Simulator::start().await.unwrap());
    cluster
        .install_chart("ack-batch", "ack-system", json!({}))
        .await;
    let removal = |it| {
        let pointer = format!("/spec/versions/0/schema/openAPIV3Schema/properties/{it}");
        json!({"op": "remove", "path": pointer})
    };
    let patch = properties
        .iter()
        .map(removal)
        .collect::<Value>()
        .to_string();
    let crd = format!("{plural}.{GROUP}");
    let args = ["patch", "crd", &crd, "--type=json", "-p", &patch];
    cluster.kubectl(&args).await.succeeded();
    cluster.restart_api_server().await;
    let ns = cluster.namespace("old").await;
    let controller = brisk(&cluster, &aws.url()).watch(&[&ns]).start().await;
    let world = World {
        aws,
        ns,
        controller,
    };
    (cluster, world)
}

/// Kills the controller after each of its first writes for the object that `adopter` makes.
async fn assert_no_kill_makes_drift(adopter: fn(&str) -> Value) {
    let value = "spec/properties/containerProperties/properties/resourceRequirements/items/properties/value";
    let (_cluster, mut world) = with_old_crd("jobdefinitions", &[value]).await;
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

#[tokio::test]
async fn a_status_without_the_newer_fields_is_left_alone() {
    let newer = [
        "status/properties/mode",
        "status/properties/drifted",
        "status/properties/syncedValues",
    ];
    let (_cluster, world) = with_old_crd("jobdefinitions", &newer).await;
    world.ns.create(object(KIND, "it", definition("a"))).await;
    assert_eq!(
        world.ns.synced(KIND, "it").await["status"]["mode"],
        Value::Null
    );
    world.assert_silent(KIND, 3).await;
}

#[tokio::test]
async fn a_job_s_status_without_the_newer_fields_is_left_alone_and_still_follows() {
    let newer =
        ["mode", "logGroupName", "runnableSince"].map(|it| format!("status/properties/{it}"));
    let (_cluster, world) = with_old_crd("jobs", &newer.each_ref().map(String::as_str)).await;
    world.seed();
    world.ns.create(crate::jobs::job("it")).await;
    let job = world.ns.synced("Job", "it").await;
    world.assert_silent("Job", 3).await;
    world.aws.finish_job(text_of(&job["status"]["jobID"]), 0);
    world.ns.because("Job", "it", "Ready", "Succeeded").await;
}
