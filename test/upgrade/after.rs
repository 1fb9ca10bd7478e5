//! What the new release must do with the old one's objects, and what it must not.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use serde_json::{Value, json};

use crate::before::{PAUSED, add_member};
use crate::recipes::{FIRST_TAG, Recipe, recipes};
use crate::world::*;

const ADOPTED_STATES: [&str; 3] = ["requested", "filled", "declared"];

/// What a migration may not change, for each object.
pub async fn states(world: &World) -> BTreeMap<String, Value> {
    let kinds = recipes().map(|recipe| recipe.kind).into_iter();
    let mut all = BTreeMap::new();
    for kind in kinds.chain(["AdoptedResource", "AdoptionSet", "CrossplaneJob"]) {
        for object in world.ns.list(kind).await {
            let (metadata, status) = (&object["metadata"], &object["status"]);
            let ready = condition(&object, "Ready");
            let state = json!({
                "uid": metadata["uid"],
                "spec": object["spec"],
                "ready": [ready["status"], ready["reason"]],
                "arn": status["ackResourceMetadata"]["arn"],
                "status": status["status"],
            });
            all.insert(format!("{kind} {}", metadata["name"]), state);
        }
    }
    all
}

pub async fn states_are_kept(world: &World, old: &BTreeMap<String, Value>) {
    let new = states(world).await;
    for (object, state) in old {
        assert_eq!(new.get(object), Some(state), "{object}");
    }
}

/// The writes to AWS, sorted, each with the name that it gives or else its whole body.
fn aws_writes(world: &World) -> Vec<String> {
    let mut writes = Vec::new();
    for write in world.aws.writes() {
        let mut fields = write.body.as_object().into_iter().flatten();
        let name = fields.find(|(key, _)| *key == "name" || key.ends_with("Name"));
        let subject = name.map_or(&write.body, |(_, name)| name);
        writes.push(format!("{} {subject}", write.operation));
    }
    // The old release also sends this again at each resync.
    writes.retain(|write| write != r#"CreateSchedulingPolicy "refused""#);
    writes.sort();
    writes
}

/// Waits until every kind has been reconciled this many times more.
async fn resyncs(world: &World, times: u64) {
    let kinds = recipes().map(|recipe| recipe.kind).into_iter();
    let kinds = kinds.chain(["AdoptionSet"]);
    join_all(kinds.map(|kind| world.resyncs(kind, times))).await;
}

pub async fn only_interrupted_writes_are_made(world: &World) {
    let mut expected = Vec::new();
    for recipe in recipes() {
        let mut states = vec!["applied", "dropped"];
        if recipe.kind == "JobDefinition" {
            states.extend(["revision-applied", "revision-dropped"]);
        }
        for state in states {
            let name = recipe.name(state);
            let object = world.ns.synced(recipe.kind, &name).await;
            if state.starts_with("revision") {
                assert_eq!(object["status"]["ownedRevisions"], json!([1, 2]), "{name}");
            }
            if state.ends_with("dropped") {
                expected.push(format!("{} {name:?}", recipe.create));
            }
        }
    }
    resyncs(world, 2).await;
    expected.sort();
    assert_eq!(aws_writes(world), expected);
}

/// A migration is made once, so a restart must not repeat it either.
pub async fn falls_silent(world: &mut World) {
    world.clear_logs();
    resyncs(world, 2).await;
    world.controller.restart().await;
    // For longer than the settle time, after which a job would be submitted again.
    resyncs(world, 5).await;
    assert_eq!(aws_writes(world), [""; 0]);
    let writes = world.controller.proxy().writes();
    assert!(writes.is_empty(), "{writes:#?}");
}

pub async fn unfinished_work_goes_on(world: &World) {
    let (aws, ns) = (&world.aws, &world.ns);
    add_member(world, 2).await;
    for (kind, name) in [
        ("Job", "job-running"),
        ("ServiceJob", "servicejob-running"),
        ("Job", "last"),
    ] {
        aws.finish_job(text_of(&ns.synced(kind, name).await["status"]["jobID"]), 0);
        ns.because(kind, name, "Ready", "Succeeded").await;
    }
    ns.wait_gone("JobQueue", "draining").await;
    let writes = aws_writes(world);
    let is_one_deletion = matches!(&writes[..], [only] if only.starts_with("DeleteJobQueue"));
    assert!(is_one_deletion, "{writes:#?}");
    assert!(!is_live(world, &arn("job-queue/draining")));

    let front = ns.get("CrossplaneJob", "front").await.unwrap();
    ns.remove("CrossplaneJob", "front").await;
    let job = text_of(&front["status"]["atProvider"]["jobArn"]);
    assert_eq!(aws.describe(job).unwrap()["status"], "FAILED");
}

pub async fn edits_and_deletions_work(world: &World) {
    let each = async |recipe: Recipe| {
        removed_fields_are_cleared(world, &recipe).await;
        edits_update(world, &recipe).await;
        only_what_was_created_is_deleted(world, &recipe).await;
    };
    join_all(recipes().map(each)).await;
}

async fn removed_fields_are_cleared(world: &World, recipe: &Recipe) {
    let (pointer, value) = &recipe.optional;
    recipe.set(world, "created", pointer, &Value::Null).await;
    let left = recipe.in_aws(world, "created", pointer).await;
    assert_ne!(left, *value, "{}", recipe.name("created"));

    let (ns, paused) = (&world.ns, recipe.name("paused"));
    ns.annotate(recipe.kind, &paused, PAUSED, Value::Null).await;
    for state in ADOPTED_STATES.into_iter().chain(["created", "paused"]) {
        recipe.set(world, state, FIRST_TAG, &Value::Null).await;
        let left = recipe.in_aws(world, state, FIRST_TAG).await;
        assert_eq!(left, Value::Null, "{}", recipe.name(state));
    }
}

async fn edits_update(world: &World, recipe: &Recipe) {
    let (pointer, value) = &recipe.edit;
    for state in ["created", "requested"] {
        recipe.set(world, state, pointer, value).await;
        let found = recipe.in_aws(world, state, pointer).await;
        assert_eq!(found, *value, "{}", recipe.name(state));
    }
}

async fn only_what_was_created_is_deleted(world: &World, recipe: &Recipe) {
    let created = ["created", "applied", "dropped"];
    for state in ADOPTED_STATES
        .into_iter()
        .chain(["read-only"])
        .chain(created)
    {
        let (name, arn) = (recipe.name(state), recipe.arn(world, state).await);
        world.ns.remove(recipe.kind, &name).await;
        assert_eq!(is_live(world, &arn), !created.contains(&state), "{name}");
    }
    // Nor is a revision left that the old release registered.
    let mut left = world.aws.live_resources();
    left.retain(|arn| last_segment(arn).starts_with(&recipe.name("created")));
    assert_eq!(left, [""; 0]);
}

/// Whether a resource is not deleted, or a job has not ended.
fn is_live(world: &World, arn: &str) -> bool {
    let is_unfinished = |job: &Value| job["jobArn"] == arn && job["stoppedAt"].is_null();
    world.aws.live_resources().iter().any(|live| live == arn)
        || world.aws.jobs().iter().any(is_unfinished)
}

pub fn no_job_ran_again(world: &World) {
    let mut names = BTreeSet::new();
    for job in world.aws.jobs() {
        let name = text_of(&job["jobName"]).to_owned();
        assert!(!name.ends_with("-unknown"), "{name} was submitted");
        assert!(names.insert(name.clone()), "{name} ran twice");
    }
}
