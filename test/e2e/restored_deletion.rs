//! An object that is restored without its status, and deleted before the controller has seen it.

use batch_sim::fixtures;
use serde_json::{Value, json};

use crate::newer_kinds::share;
use crate::ownership::lose;
use crate::replacing::restore;
use crate::soak::recipes::{RECIPES, prepare};
use crate::world::*;

#[tokio::test]
async fn the_deletion_policy_is_carried_out_for_every_kind() {
    let mut world = World::start().await;
    prepare(&world.aws, &world.ns).await;
    let mut all = Vec::new();
    for recipe in RECIPES {
        for policy in ["delete", "retain"] {
            let manifest = object(recipe.kind, policy, (recipe.spec)());
            let manifest = annotated(manifest, &[(DELETION_POLICY, policy)]);
            world.ns.create(manifest).await;
            all.push((recipe, policy));
        }
    }
    let mut arns = Vec::new();
    for (recipe, name) in &all {
        let status = world.ns.synced(recipe.kind, name).await["status"].take();
        arns.push(text_of(&status["ackResourceMetadata"]["arn"]).to_owned());
    }
    for (recipe, name) in &all {
        restore(&mut world, recipe.kind, name).await;
        world.ns.delete(recipe.kind, name).await;
    }
    restore(&mut world, "JobQueue", "training").await;
    world.controller.restart().await;
    for (recipe, name) in &all {
        world.ns.wait_gone(recipe.kind, name).await;
    }
    world.aws.settle();
    let live = world.aws.live_resources();
    for ((recipe, policy), arn) in all.into_iter().zip(arns) {
        let (record, is_kept) = (world.aws.describe(&arn), policy == "retain");
        if recipe.prefix.is_empty() {
            assert_eq!(record.unwrap()["status"] != "FAILED", is_kept, "{arn}");
        } else {
            assert_eq!(live.contains(&arn), is_kept, "{arn}");
            let is_owned = record.is_some_and(|it| it["tags"][OWNER_TAG].is_string());
            assert!(!(is_kept && is_owned), "{arn} still has its owner tag");
        }
    }
}

#[tokio::test]
async fn a_share_whose_queue_is_unknown_waits_to_be_told() {
    let mut world = World::start().await;
    prepare(&world.aws, &world.ns).await;
    let policies = ["delete", "retain"];
    for policy in policies {
        let manifest = share(policy, reference("training"));
        let manifest = annotated(manifest, &[(DELETION_POLICY, policy)]);
        world.ns.create(manifest).await;
        world.ns.synced("QuotaShare", policy).await;
    }
    lose(&mut world, "JobQueue", "training").await;
    for name in policies {
        restore(&mut world, "QuotaShare", name).await;
        world.ns.delete("QuotaShare", name).await;
    }
    world.controller.restart().await;
    let ns = &world.ns;
    ns.wait_gone("QuotaShare", "retain").await;
    let message = ns
        .because("QuotaShare", "delete", "Ready", "ReferenceNotReady")
        .await;
    assert!(message.contains("spec.jobQueue"), "{message}");

    let named = json!({"spec": {"jobQueue": "training", "jobQueueRef": null}});
    ns.patch("QuotaShare", "delete", named).await;
    ns.wait_gone("QuotaShare", "delete").await;
    let live = world.aws.live_resources();
    let is_live = |name| live.contains(&arn(&format!("job-queue/training/quota-share/{name}")));
    assert_eq!(policies.map(is_live), [false, true]);
}

#[tokio::test]
async fn a_definition_whose_revision_is_unknown_waits_to_be_told() {
    let (mut world, kind) = (World::start().await, "JobDefinition");
    let mut request = fixtures::container_definition("it");
    world.aws.create("RegisterJobDefinition", request.clone());
    let annotations = [(ADOPTION_POLICY, "adopt"), (DELETION_POLICY, "delete")];
    let manifest = annotated(object(kind, "it", Value::Null), &annotations);
    world.ns.create(manifest).await;
    world.ns.synced(kind, "it").await;
    restore(&mut world, kind, "it").await;
    request["containerProperties"]["image"] = json!("theirs");
    let theirs = world.aws.create("RegisterJobDefinition", request);
    let edit = json!({"spec": {"containerProperties": {"image": "edited"}}});
    world.ns.patch(kind, "it", edit).await;
    world.ns.delete(kind, "it").await;
    world.controller.restart().await;

    let ns = &world.ns;
    ns.because(kind, "it", "Ready", "AmbiguousName").await;
    ns.annotate(kind, "it", ADOPTION_FIELDS, r#"{"revision": "1"}"#)
        .await;
    ns.wait_gone(kind, "it").await;
    assert_eq!(world.aws.live_resources(), [theirs]);
}
