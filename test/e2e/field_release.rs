//! The controller gives up ownership of the fields of an object that it has made by adoption.

use batch_sim::fixtures;
use serde_json::{Value, json};

use crate::adoption::adopt_through_a_kill;
use crate::adoption_sets::submit;
use crate::newer_kinds::{seed_sagemaker, submit_training};
use crate::world::*;

/// Waits until the controller owns no field of a spec.
async fn released(world: &World, kind: &str, name: &str) {
    let is_released = |object: &Value| {
        let mut entries = items(&object["metadata"]["managedFields"]).iter();
        !entries.any(|it| it["manager"] == "ack-batch" && !it["fieldsV1"]["f:spec"].is_null())
    };
    world.ns.wait_for(kind, name, "released", is_released).await;
}

#[tokio::test]
async fn a_job_s_fields_are_given_up_once_somebody_else_applies_it() {
    let mut world = World::start().await;
    world.seed();
    for name in ["finished", "unwatched", "paused"] {
        let id = submit(&world, name, "queue", "a");
        world.aws.finish_job(&id, 0);
        let mut asked = request("Job", name, json!({"nameOrID": id}));
        asked["spec"]["kubernetes"]["metadata"] = json!({"labels": {"tier": "gold"}});
        world.ns.create(asked).await;
        let job = world.ns.synced("Job", name).await;
        let mut manifest = object("Job", name, job["spec"].clone());
        manifest["metadata"]["labels"] = job["metadata"]["labels"].clone();
        if name == "paused" {
            let annotations = json!({PAUSED: "true"});
            manifest["metadata"]["annotations"] = annotations;
        }

        // No poll comes for a finished job, and this apply changes nothing but who owns the fields.
        if name == "unwatched" {
            world.controller.kill();
        }
        world.ns.apply(manifest.clone()).await;
        if name == "unwatched" {
            world.controller.restart().await;
        }
        released(&world, "Job", name).await;
        manifest["metadata"]["labels"] = json!({"other": "label"});
        manifest["spec"]["tags"] = json!({"other": "tag"});
        let job = world.ns.apply(manifest.clone()).await;
        assert_eq!(job["metadata"]["labels"], manifest["metadata"]["labels"]);
        assert_eq!(job["spec"], manifest["spec"]);
    }
}

#[tokio::test]
async fn a_service_job_s_fields_are_given_up_as_late_as_a_job_s() {
    let world = World::start().await;
    seed_sagemaker(&world.aws);
    let id = json!({"nameOrID": last_segment(&submit_training(&world.aws, "train"))});
    world.ns.adopt("ServiceJob", "train", id).await;
    let job = world.ns.synced("ServiceJob", "train").await;
    world.resyncs("ServiceJob", 2).await;
    // The object, its status, and the request's status.
    assert_eq!(world.controller.proxy().writes().len(), 3);

    let manifest = object("ServiceJob", "train", job["spec"].clone());
    world.ns.apply(manifest).await;
    released(&world, "ServiceJob", "train").await;
}

#[tokio::test]
async fn another_kind_s_fields_are_given_up_at_once_whenever_the_controller_is_killed() {
    let mut world = World::start().await;
    for nth in 1..=4 {
        let name = format!("kill-{nth}");
        world
            .aws
            .create("CreateSchedulingPolicy", fixtures::fair_share_policy(&name));
        let asked = request("SchedulingPolicy", &name, json!({"nameOrID": name}));
        adopt_through_a_kill(&mut world, asked, nth).await;
        world.ns.synced("SchedulingPolicy", &name).await;
        released(&world, "SchedulingPolicy", &name).await;
    }
}
