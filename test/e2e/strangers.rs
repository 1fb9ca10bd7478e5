//! An adopted resource is deleted in AWS, and a stranger makes another of that name.

use batch_sim::{Simulator, fixtures};
use serde_json::{Value, json};

use crate::replacing::{restore, without_writes};
use crate::world::*;

const ENVIRONMENT: &str = "ComputeEnvironment";
const CONSUMABLE: &str = "ConsumableResource";

fn create(aws: &Simulator, kind: &str, size: u32) -> String {
    let mut request;
    if kind == ENVIRONMENT {
        request = fixtures::ec2_environment("it");
        request["computeResources"]["maxvCpus"] = json!(size);
    } else {
        request = fixtures::consumable_resource("it");
        request["totalQuantity"] = json!(size);
    }
    aws.create(&format!("Create{kind}"), request)
}

fn delete(aws: &Simulator, kind: &str) {
    let request = if kind == ENVIRONMENT {
        let disable = json!({"computeEnvironment": "it", "state": "DISABLED"});
        aws.call("UpdateComputeEnvironment", disable).unwrap();
        aws.settle();
        json!({"computeEnvironment": "it"})
    } else {
        json!({"consumableResource": "it"})
    };
    aws.call(&format!("Delete{kind}"), request).unwrap();
    aws.settle();
}

/// A world with a stopped controller, in which the resource of the object `it` has been replaced.
async fn replaced(kind: &str, sees_the_gap: bool) -> World {
    let mut world = World::start().await;
    let (aws, ns) = (&world.aws, &world.ns);
    ns.adopt(kind, "it", json!({"arn": create(aws, kind, 16)}))
        .await;
    ns.annotate(kind, "it", DELETION_POLICY, "delete").await;
    world.controller.kill();
    delete(aws, kind);
    if sees_the_gap {
        world.controller.restart().await;
        ns.because(kind, "it", "ACK.Terminal", "NotFound").await;
        world.controller.kill();
    }
    create(aws, kind, 64);
    world
}

async fn assert_left_alone(mut world: World, kind: &str) {
    world.controller.restart().await;
    let is_told_apart = |object: &Value| {
        let terminal = condition(object, "ACK.Terminal");
        terminal["reason"] == "NotFound" && text_of(&terminal["message"]).contains("another")
    };
    without_writes(&world, async {
        let ns = &world.ns;
        ns.wait_for(kind, "it", "NotFound", is_told_apart).await;
        world.resyncs(kind, 2).await;
        ns.remove(kind, "it").await;
    })
    .await;
}

#[tokio::test]
async fn another_environment_is_left_alone() {
    assert_left_alone(replaced(ENVIRONMENT, false).await, ENVIRONMENT).await;
}

#[tokio::test]
async fn another_environment_is_left_alone_after_a_gap() {
    assert_left_alone(replaced(ENVIRONMENT, true).await, ENVIRONMENT).await;
}

#[tokio::test]
async fn another_environment_is_left_alone_after_a_restore() {
    for sees_the_gap in [false, true] {
        let mut world = replaced(ENVIRONMENT, sees_the_gap).await;
        restore(&mut world, ENVIRONMENT, "it").await;
        assert_left_alone(world, ENVIRONMENT).await;
    }
}

#[tokio::test]
async fn another_consumable_resource_is_left_alone() {
    assert_left_alone(replaced(CONSUMABLE, false).await, CONSUMABLE).await;
    let mut world = replaced(CONSUMABLE, true).await;
    restore(&mut world, CONSUMABLE, "it").await;
    assert_left_alone(world, CONSUMABLE).await;
}

#[tokio::test]
async fn a_request_for_the_new_resource_cannot_have_the_old_object() {
    let mut world = replaced(ENVIRONMENT, false).await;
    world.controller.restart().await;
    let mut again = request(ENVIRONMENT, "again", json!({"nameOrID": "it"}));
    again["spec"]["kubernetes"]["metadata"] = json!({"name": "it"});
    let ns = &world.ns;
    ns.create(again).await;
    let refusal = ns.because(
        "AdoptedResource",
        "again",
        "ACK.Terminal",
        "TargetNameTaken",
    );
    let message = without_writes(&world, refusal).await;
    assert!(message.contains("does not stand for"), "{message}");
}
