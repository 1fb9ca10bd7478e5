//! What deleting an object does in AWS after it was restored without its status.

use batch_sim::fixtures;
use serde_json::{Value, json};

use crate::newer_kinds::share;
use crate::ownership::lose;
use crate::replacing::restore;
use crate::soak::recipes::{RECIPES, prepare};
use crate::world::*;

const DEFINITION: &str = "JobDefinition";
const FIRST: &str = r#"{"revision": "1"}"#;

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

/// Adopts revision 1 and restores its object, and gives the revision that a stranger then registers.
async fn restore_beside_a_stranger(world: &mut World) -> String {
    let mut request = fixtures::container_definition("it");
    world.aws.create("RegisterJobDefinition", request.clone());
    let annotations = [(ADOPTION_POLICY, "adopt"), (DELETION_POLICY, "delete")];
    let manifest = annotated(object(DEFINITION, "it", Value::Null), &annotations);
    world.ns.create(manifest).await;
    world.ns.synced(DEFINITION, "it").await;
    restore(world, DEFINITION, "it").await;
    request["timeout"] = json!({"attemptDurationSeconds": 600});
    world.aws.create("RegisterJobDefinition", request)
}

async fn edit_image(world: &World) {
    let edit = json!({"spec": {"containerProperties": {"image": "edited"}}});
    world.ns.patch(DEFINITION, "it", edit).await;
}

#[tokio::test]
async fn a_definition_whose_revision_is_unknown_waits_to_be_told() {
    // Unedited, the spec matches both revisions. Edited, it matches neither.
    for is_edited in [false, true] {
        let mut world = World::start().await;
        let theirs = restore_beside_a_stranger(&mut world).await;
        if is_edited {
            edit_image(&world).await;
        }
        world.ns.delete(DEFINITION, "it").await;
        world.controller.restart().await;

        let ns = &world.ns;
        ns.because(DEFINITION, "it", "Ready", "AmbiguousName").await;
        ns.annotate(DEFINITION, "it", ADOPTION_FIELDS, FIRST).await;
        ns.wait_gone(DEFINITION, "it").await;
        assert_eq!(world.aws.live_resources(), [theirs]);
    }
}

#[tokio::test]
async fn a_restored_definition_that_names_its_revision_takes_no_other() {
    let mut world = World::start().await;
    let theirs = restore_beside_a_stranger(&mut world).await;
    edit_image(&world).await;
    let ns = &world.ns;
    ns.annotate(DEFINITION, "it", ADOPTION_FIELDS, FIRST).await;
    world.controller.restart().await;

    let status = ns.synced(DEFINITION, "it").await["status"].take();
    assert_eq!(status["ownedRevisions"], json!([1, 3]));
    ns.remove(DEFINITION, "it").await;
    assert_eq!(world.aws.live_resources(), [theirs]);
}
