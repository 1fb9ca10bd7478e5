//! When admission refuses status writes, only an Event can show the problem.

use lab::{Cluster, eventually};
use serde_json::{Value, json};

use crate::jobs::job;
use crate::replacing::without_writes;
use crate::world::*;

const REFUSAL: &str = "no status may be written here";

/// A policy and its binding, both named after the one namespace that they apply to.
fn policy(world: &World) -> String {
    let name = world.ns.name();
    let rule = json!({
        "apiGroups": [GROUP, "services.k8s.aws"], "apiVersions": ["*"],
        "operations": ["UPDATE"], "resources": ["*/status"],
    });
    let policy = json!({
        "matchConstraints": {"resourceRules": [rule]},
        "validations": [{"expression": "false", "message": REFUSAL}],
    });
    let binding = json!({
        "policyName": name,
        "validationActions": ["Deny"],
        "matchResources": {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}}},
    });
    let items = [("Policy", policy), ("PolicyBinding", binding)].map(|(kind, spec)| {
        let mut item = object(&format!("ValidatingAdmission{kind}"), name, spec);
        item["apiVersion"] = json!("admissionregistration.k8s.io/v1");
        item
    });
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

async fn kubectl_policy(world: &World, verb: &str) {
    let (cluster, args) = (Cluster::shared(), [verb, "-f", "-"]);
    cluster
        .kubectl_with_stdin(&args, &policy(world))
        .await
        .succeeded();
}

/// A seeded world in which the policy is in force.
async fn refusing() -> World {
    let world = World::start().await;
    world.seed();
    kubectl_policy(&world, "create").await;
    // The controller leaves a request for another service alone.
    let mut probe = request("Bucket", "probe", json!({"nameOrID": "probe"}));
    probe["spec"]["kubernetes"]["group"] = json!("s3.services.k8s.aws");
    world.ns.create(probe).await;
    let patch = [
        "patch",
        "adoptedresource/probe",
        "-n",
        world.ns.name(),
        "--subresource=status",
        "--dry-run=server",
        "--type=merge",
        r#"--patch={"status": {"conditions": []}}"#,
    ];
    eventually("the policy to be in force", async || {
        let output = Cluster::shared().kubectl(&patch).await;
        output.stderr.contains(REFUSAL).then_some(())
    })
    .await;
    world
}

/// Waits until the status of the object `it` has been refused several times.
async fn retries(world: &World) {
    eventually("refused status writes", async || {
        let mut writes = world.controller.proxy().writes();
        writes.retain(|write| write.path.ends_with("/it/status") && write.status == 422);
        (writes.len() >= 5).then_some(())
    })
    .await;
}

async fn assert_one_event(object: Value) {
    let world = refusing().await;
    world.ns.create(object).await;
    retries(&world).await;
    let event = world.ns.event("it", "KubernetesError").await;
    assert_eq!(event["type"], "Warning");
    assert!(text_of(&event["message"]).contains(REFUSAL), "{event}");
    let mut events = world.ns.events("it").await;
    events.retain(|event| event["reason"] == "KubernetesError");
    assert_eq!(events, [event]);
}

#[tokio::test]
async fn a_resource_gets_one_event() {
    assert_one_event(object("SchedulingPolicy", "it", Value::Null)).await;
}

#[tokio::test]
async fn a_request_gets_one_event() {
    let mut asked = request("JobQueue", "it", json!({"nameOrID": "queue"}));
    asked["spec"]["kubernetes"]["metadata"] = json!({"name": "target"});
    assert_one_event(asked).await;
}

#[tokio::test]
async fn a_set_gets_one_event() {
    let spec = json!({"kinds": ["JobQueue"], "intervalSeconds": 1});
    assert_one_event(object("AdoptionSet", "it", spec)).await;
}

#[tokio::test]
async fn a_job_is_not_submitted_until_its_status_can_be_written() {
    let world = refusing().await;
    world.ns.create(job("it")).await;
    without_writes(&world, retries(&world)).await;
    kubectl_policy(&world, "delete").await;
    world.ns.synced("Job", "it").await;
    assert_eq!(world.writes(), ["SubmitJob"]);
}
