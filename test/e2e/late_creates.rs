//! A create call that takes effect late.

use std::time::Duration;

use batch_sim::{Effect, Fault, Options};
use lab::eventually;
use serde_json::{Value, json};

use crate::world::*;

const KIND: &str = "SchedulingPolicy";

/// A world in which the create call for the object `late` is under way, for that many seconds.
async fn creating_for(seconds: u64) -> World {
    let world = World::start_with(Options::default(), json!({"submitSettleSeconds": 10})).await;
    let delay = Effect::Delay(Duration::from_secs(seconds));
    let slow = Fault::on("CreateSchedulingPolicy").times(1).effect(delay);
    let slow = world.aws.inject(slow);
    world.ns.create(object(KIND, "late", Value::Null)).await;
    slow.wait_for_hit().await;
    world
}

async fn assert_nothing_is_left(world: &World) {
    world.ns.wait_gone(KIND, "late").await;
    assert_eq!(
        world.writes(),
        ["CreateSchedulingPolicy", "DeleteSchedulingPolicy"]
    );
    assert!(world.aws.live_resources().is_empty());
}

/// The API server can miss a finalizer that arrives while it deletes the object.
#[tokio::test]
async fn a_status_write_comes_between_the_finalizer_and_the_call() {
    let world = creating_for(60).await;
    let [first, second] = world.controller.proxy().writes().try_into().unwrap();
    assert_eq!(items(&first.body["metadata"]["finalizers"]).len(), 1);
    assert!(second.path.ends_with("/late/status"), "{second:?}");
}

#[tokio::test]
async fn deleting_waits_for_a_create_that_a_killed_leader_had_sent() {
    let mut world = creating_for(6).await;
    world.controller.kill();
    world.ns.delete(KIND, "late").await;
    world.controller.restart().await;
    assert_nothing_is_left(&world).await;
}

#[tokio::test]
async fn deleting_waits_for_a_create_that_could_not_be_recorded() {
    // The controller gives the call up after 20 seconds.
    let world = creating_for(26).await;
    world.controller.proxy().cut_off();
    world.ns.delete(KIND, "late").await;
    eventually("the status write to fail", async || {
        let logs = world.controller.logs();
        logs.contains("could not write the status").then_some(())
    })
    .await;
    world.controller.proxy().reconnect();
    assert_nothing_is_left(&world).await;
}
