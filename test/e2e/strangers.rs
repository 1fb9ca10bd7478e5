//! A resource is deleted in AWS, and a stranger makes another of that name.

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

async fn assert_left_alone(world: World, kind: &str) {
    assert_left_alone_as("NotFound", world, kind).await;
}

async fn assert_left_alone_as(reason: &str, mut world: World, kind: &str) {
    world.controller.restart().await;
    let is_told_apart = |object: &Value| {
        let terminal = condition(object, "ACK.Terminal");
        terminal["reason"] == reason && text_of(&terminal["message"]).contains("another resource")
    };
    without_writes(&world, async {
        let ns = &world.ns;
        ns.wait_for(kind, "it", reason, is_told_apart).await;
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

#[tokio::test]
async fn a_restored_object_does_not_adopt_the_successor_of_what_it_created() {
    let mut world = World::start().await;
    let file = object(CONSUMABLE, "it", json!({"totalQuantity": 16}));
    let policies = [
        (ADOPTION_POLICY, "adopt-or-create"),
        (DELETION_POLICY, "delete"),
    ];
    world.ns.create(annotated(file, &policies)).await;
    world.ns.synced(CONSUMABLE, "it").await;
    restore(&mut world, CONSUMABLE, "it").await;
    delete(&world.aws, CONSUMABLE);
    create(&world.aws, CONSUMABLE, 64);
    world.clear_logs();
    assert_left_alone_as("AlreadyExists", world, CONSUMABLE).await;
}

#[tokio::test]
async fn a_successor_that_was_taken_on_purpose_is_kept_through_a_restore() {
    let mut world = replaced(ENVIRONMENT, false).await;
    let ns = &world.ns;
    ns.annotate(ENVIRONMENT, "it", READ_ONLY, "true").await;
    world.controller.restart().await;
    ns.because(ENVIRONMENT, "it", "ACK.Advisory", "Drifted")
        .await;
    restore(&mut world, ENVIRONMENT, "it").await;
    let ns = &world.ns;
    ns.annotate(ENVIRONMENT, "it", READ_ONLY, Value::Null).await;
    world.controller.restart().await;
    ns.synced(ENVIRONMENT, "it").await;
}

#[tokio::test]
async fn an_object_whose_resource_cannot_return_does_not_hold_its_name() {
    let world = World::start().await;
    let (aws, ns) = (&world.aws, &world.ns);
    let arn = create(aws, CONSUMABLE, 16);
    ns.adopt(CONSUMABLE, "it", json!({"arn": arn})).await;
    delete(aws, CONSUMABLE);
    ns.because(CONSUMABLE, "it", "ACK.Terminal", "NotFound")
        .await;
    let spec = json!({"name": "it", "totalQuantity": 1});
    ns.create(object(CONSUMABLE, "next", spec)).await;
    ns.synced(CONSUMABLE, "next").await;
}
