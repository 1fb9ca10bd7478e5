//! The basics again, against an implementation of Batch that is not ours.

use lab::{Cluster, Moto};
use serde_json::{Value, json};

use crate::estate::{definition, queue_on};
use crate::specs::create_call;
use crate::world::*;

fn environment(moto: &lab::MotoAccount) -> Value {
    json!({
        "type": "MANAGED",
        "state": "ENABLED",
        "serviceRole": moto.service_role(),
        "computeResources": {"type": "FARGATE", "maxvCPUs": 4, "subnets": [moto.subnet()], "securityGroupIDs": [moto.security_group()]},
    })
}

/// Makes one resource of each kind under a name, and gives the kinds and ARNs.
pub async fn fill(moto: &lab::MotoAccount, name: &str) -> Vec<(&'static str, Value)> {
    let mut container = definition("busybox");
    container["type"] = json!("container");
    let order = json!([{"order": 1, "computeEnvironment": name}]);
    let mut made = Vec::new();
    for (kind, mut spec, member) in [
        (
            "ComputeEnvironment",
            environment(moto),
            "computeEnvironmentArn",
        ),
        (
            "SchedulingPolicy",
            json!({"fairsharePolicy": {"shareDecaySeconds": 60}}),
            "arn",
        ),
        (
            "JobQueue",
            json!({"priority": 1, "state": "ENABLED", "computeEnvironmentOrder": order}),
            "jobQueueArn",
        ),
        ("JobDefinition", container, "jobDefinitionArn"),
        (
            "Job",
            json!({"jobQueue": name, "jobDefinition": name}),
            "jobArn",
        ),
    ] {
        spec["name"] = json!(name);
        let (operation, body) = create_call(kind, &spec);
        made.push((kind, moto.call(operation, body).await[member].take()));
    }
    made
}

#[tokio::test]
async fn every_kind_is_adopted_by_name_and_by_arn_without_a_write() {
    let (cluster, moto) = (Cluster::shared(), Moto::start().await);
    let ns = cluster.namespace("moto").await;
    let _controller = brisk(cluster, moto.url()).watch(&[&ns]).start().await;
    for way in ["name", "arn"] {
        for (kind, arn) in fill(&moto, way).await {
            let identifiers = match (way, kind) {
                ("arn", _) => json!({"arn": arn}),
                (_, "Job") => json!({"nameOrID": way, "additionalKeys": {"jobQueue": way}}),
                _ => json!({"nameOrID": way}),
            };
            let target = ns
                .adopt(kind, &format!("{}-{way}", kind.to_lowercase()), identifiers)
                .await;
            assert_eq!(target["status"]["ackResourceMetadata"]["arn"], arn);
            assert!(!holds(&target, "ACK.Advisory"), "{target}");
        }
    }
    assert!(moto.writes().is_empty(), "{:?}", moto.writes());
}

#[tokio::test]
async fn the_life_cycle_passes_and_an_ignored_update_is_reported() {
    let (cluster, moto) = (Cluster::shared(), Moto::start().await);
    let ns = cluster.namespace("moto").await;
    let _controller = brisk(cluster, moto.url()).watch(&[&ns]).start().await;
    let objects = [
        ("ComputeEnvironment", environment(&moto)),
        (
            "SchedulingPolicy",
            json!({"fairsharePolicy": {"shareDecaySeconds": 60}}),
        ),
        ("JobQueue", queue_on("basic")),
        ("JobDefinition", definition("busybox")),
        (
            "Job",
            json!({"jobQueueRef": reference("basic"), "jobDefinitionRef": reference("basic")}),
        ),
    ];
    for (kind, spec) in &objects {
        ns.create(object(kind, "basic", spec.clone())).await;
    }
    ns.because("Job", "basic", "Complete", "Succeeded").await;
    for (kind, edit) in [
        ("JobQueue", json!({"priority": 7, "tags": {"team": "a"}})),
        (
            "SchedulingPolicy",
            json!({"fairsharePolicy": {"computeReservation": 5}}),
        ),
        ("JobDefinition", definition("alpine")),
    ] {
        ns.patch(kind, "basic", json!({"spec": edit})).await;
        ns.synced(kind, "basic").await;
    }
    let queue = moto.call("DescribeJobQueues", json!({})).await["jobQueues"][0].take();
    assert_eq!(
        (&queue["priority"], &queue["tags"]["team"]),
        (&json!(7), &json!("a"))
    );

    // moto answers these with success, and keeps neither.
    moto.clear_log();
    for (kind, edit, field) in [
        (
            "ComputeEnvironment",
            json!({"computeResources": {"maxvCPUs": 8}}),
            "computeResources.maxvCPUs",
        ),
        (
            "JobDefinition",
            json!({"schedulingPriority": 3}),
            "schedulingPriority",
        ),
    ] {
        ns.patch(kind, "basic", json!({"spec": edit})).await;
        let message = ns
            .because(kind, "basic", "ACK.Terminal", "UpdateIgnored")
            .await;
        assert!(message.contains(field), "{message}");
    }
    let reads = moto.requests().len();
    lab::eventually("more resyncs", async || {
        (moto.requests().len() > reads + 12).then_some(())
    })
    .await;
    assert_eq!(moto.writes().len(), 2, "{:?}", moto.writes());

    for (kind, _) in objects.iter().rev() {
        ns.remove(kind, "basic").await;
    }
    for (operation, input, list) in [
        (
            "DescribeComputeEnvironments",
            json!({}),
            "computeEnvironments",
        ),
        ("DescribeJobQueues", json!({}), "jobQueues"),
        ("ListSchedulingPolicies", json!({}), "schedulingPolicies"),
        (
            "DescribeJobDefinitions",
            json!({"status": "ACTIVE"}),
            "jobDefinitions",
        ),
    ] {
        assert_eq!(
            moto.call(operation, input).await[list],
            json!([]),
            "{operation}"
        );
    }
}
