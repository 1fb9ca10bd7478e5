//! `plan --base` against what the real controller then sends, for random edits and removals.
//!
//! `PLAN_SEED` chooses other edits.

mod histories;
mod recipes;
mod sent;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use batch_sim::{Options, fixtures};
use fastrand::Rng;
use lab::{Cli, eventually_within, parse_manifests};
use serde_json::{Value, json};

use self::sent::{action_of, has_same_fields, replaces_instances};
use crate::newer_kinds::seed_sagemaker;
use crate::plan_base::Change;
use crate::specs::{KINDS, create_call};
use crate::world::*;

const OBJECTS: usize = 150;
const ROUNDS: usize = 3;

/// A manifest that is applied, and at rest.
struct Item {
    object: Value,
    whole: Value,
}

fn name_of(object: &Value) -> &str {
    text_of(&object["metadata"]["name"])
}

#[tokio::test]
async fn plan_says_what_the_controller_then_does() {
    let seed = std::env::var("PLAN_SEED").map_or(1, |it| it.parse().unwrap());
    let mut rng = Rng::with_seed(seed);
    let options = Options {
        enforce_quotas: false,
        ..Options::default()
    };
    let world =
        World::start_with(options, json!({"reconcile": {"defaultResyncPeriod": 300}})).await;
    let cli = Cli::new(BINARY, &world.aws.url());
    let (targets, mut all) = start(&world, &cli, &mut rng).await;

    let (mut tally, mut kinds, mut disagreements) =
        (BTreeMap::<_, usize>::new(), BTreeSet::new(), Vec::new());
    for _ in 0..ROUNDS {
        let mut edit = |item: &Item| {
            let mut object = item.object.clone();
            recipes::edit(&mut rng, &mut object, &item.whole);
            (rng.u8(..7) > 0).then_some(object)
        };
        let edited: Vec<_> = all.iter().map(&mut edit).collect();
        let old: Vec<_> = all
            .iter()
            .map(|it| &it.object)
            .chain(&targets)
            .cloned()
            .collect();
        let new: Vec<_> = edited.iter().flatten().chain(&targets).cloned().collect();
        let plan = Change::of(&old, &new)
            .json(&cli, &["--namespace", world.ns.name()])
            .await;

        let (before, rejected) = apply(&world, &all, &edited).await;
        let after = at_rest(&world, &all, &edited).await;
        let (writes, mut kept) = (world.aws.writes(), Vec::new());
        for (item, new) in all.into_iter().zip(edited) {
            let name = name_of(&item.object);
            let planned = items(&plan["objects"])
                .iter()
                .find(|it| it["name"] == name)
                .unwrap();
            let id = before[name]["status"]["jobID"]
                .as_str()
                .unwrap_or(&name.trim_start_matches("training-")[..5]);
            let sent: Vec<_> = writes
                .iter()
                .filter(|it| it.body.to_string().contains(id))
                .collect();
            let done = if rejected.contains(name) {
                "refused"
            } else {
                action_of(&sent, after.get(name))
            };
            // Instances can be replaced by the first call of an edit whose second is refused.
            let is_at_risk = !planned["runningJobsAtRisk"].is_null();
            let is_hedged = is_at_risk && planned["uncertain"] == true;
            let replaced = replaces_instances(&sent, &before[name]);
            if planned["action"] != done
                || (is_at_risk != replaced && !is_hedged)
                || !has_same_fields(planned, &sent)
            {
                let (now, sent) = (
                    after.get(name).map(|it| condition(it, "Ready")),
                    sent.iter()
                        .map(|it| (&it.operation, it.status, it.body.to_string())),
                );
                disagreements.push(format!(
                    "{}\n{}\n{planned}\n{done} {}\n{:?}\n",
                    item.object,
                    json!(new),
                    json!(now),
                    sent.collect::<Vec<_>>()
                ));
            }
            *tally.entry(done).or_default() += 1;
            kinds.insert(item.object["kind"].to_string());
            // A manifest that is not in force is no base for the next edit.
            let is_in_force =
                done != "refused" && (done != "nothing" || planned["changes"] == json!([]));
            // Nor is one that has lost its queue, where its job or share is looked for.
            let has_queue =
                |spec: &Value| !(spec["jobQueue"].is_null() && spec["jobQueueRef"].is_null());
            let is_lost = |it: &Value| has_queue(&item.whole) && !has_queue(&it["spec"]);
            let new = new.filter(|it| is_in_force && !is_lost(it));
            kept.extend(new.map(|object| Item { object, ..item }));
        }
        all = kept;
    }
    assert!(
        disagreements.is_empty(),
        "seed {seed}:\n{}",
        disagreements.join("\n")
    );
    println!("{tally:?}");
    assert!(tally.values().sum::<usize>() >= 200, "{tally:?}");
    assert_eq!(kinds.len(), KINDS.len());
    for action in
        "nothing tags-only in-place new-revision replaces-instances refused deletes releases"
            .split(' ')
    {
        assert!(tally.contains_key(action), "{action} is not in {tally:?}");
    }
}

/// Has the controller create half of the objects, and adopt the others from a real export.
async fn start(world: &World, cli: &Cli, rng: &mut Rng) -> ([Value; 2], Vec<Item>) {
    let aws = &world.aws;
    world.seed();
    seed_sagemaker(aws);
    aws.create(
        "CreateComputeEnvironment",
        fixtures::ec2_environment("env2"),
    );
    aws.create(
        "CreateComputeEnvironment",
        fixtures::fargate_environment("serverless"),
    );
    aws.create(
        "CreateSchedulingPolicy",
        fixtures::fair_share_policy("fair"),
    );
    let specs = recipes::specs();
    // What the others refer to.
    let watcher = annotated(
        object("JobQueue", "training", json!({})),
        &[(READ_ONLY, "true")],
    );
    let targets = [
        object("ComputeEnvironment", "home", specs[0].1.clone()),
        watcher,
    ];
    for target in &targets {
        world.ns.create(target.clone()).await;
        world
            .ns
            .synced(text_of(&target["kind"]), name_of(target))
            .await;
    }

    let (mut all, mut in_aws) = (Vec::new(), BTreeMap::new());
    for (number, (kind, spec)) in specs.iter().cycle().take(OBJECTS).enumerate() {
        let (name, mut whole) = (format!("z{number:03}z"), spec.clone());
        whole["tags"] = json!({"team": "a", "stage": "b"});
        if rng.bool() || whole.to_string().contains("Ref\"") {
            all.push(Item {
                object: object(kind, &name, whole.clone()),
                whole,
            });
        } else {
            whole["name"] = json!(name);
            // The controller supplies these, and AWS does not.
            match *kind {
                "ComputeEnvironment" => whole["type"] = json!("MANAGED"),
                "JobDefinition" => whole["type"] = json!("container"),
                _ => {}
            }
            let (operation, body) = create_call(kind, &whole);
            aws.create(operation, body);
            in_aws.insert(name, whole);
        }
    }
    let export = cli
        .run(&["export", "--kind=all", "--name=z*", "--manage"])
        .await;
    for mut object in parse_manifests(&export.succeeded()) {
        let whole = in_aws.remove(text_of(&object["spec"]["name"])).unwrap();
        object["metadata"]["annotations"][READ_ONLY] = json!((rng.u8(..4) == 0).to_string());
        object["metadata"]["annotations"][DELETION_POLICY] =
            json!(rng.choice(["delete", "retain"]));
        all.push(Item { object, whole });
    }
    for item in &all {
        world.ns.create(item.object.clone()).await;
    }
    let unedited: Vec<_> = all.iter().map(|it| Some(it.object.clone())).collect();
    for object in at_rest(world, &all, &unedited).await.values() {
        assert!(is_synced(object), "{object}");
    }
    (targets, all)
}

async fn objects(world: &World) -> BTreeMap<String, Value> {
    let mut all = BTreeMap::new();
    for (kind, ..) in KINDS {
        let named = |object: Value| (name_of(&object).to_owned(), object);
        all.extend(world.ns.list(kind).await.into_iter().map(named));
    }
    all
}

/// Gives the objects as they were, and the names of those whose edit the API server refuses.
async fn apply(
    world: &World,
    all: &[Item],
    edited: &[Option<Value>],
) -> (BTreeMap<String, Value>, BTreeSet<String>) {
    let (before, mut rejected) = (objects(world).await, BTreeSet::new());
    world.clear_logs();
    for (Item { object, .. }, new) in all.iter().zip(edited) {
        let (kind, name) = (text_of(&object["kind"]), name_of(object));
        let Some(new) = new else {
            world.ns.delete(kind, name).await;
            continue;
        };
        let patched = world.ns.try_patch(kind, name, patch(object, new)).await;
        rejected.extend(patched.is_err().then(|| name.to_owned()));
    }
    (before, rejected)
}

/// What `kubectl apply` sends. A server-side apply fails on a map that is emptied.
fn patch(old: &Value, new: &Value) -> Value {
    let mut patch = new.clone();
    for (key, was) in old
        .as_object()
        .filter(|_| new.is_object())
        .into_iter()
        .flatten()
    {
        patch[key] = self::patch(was, &new[key]);
    }
    patch
}

/// Waits until the removed objects are gone, and the controller has done with the others.
async fn at_rest(world: &World, all: &[Item], edited: &[Option<Value>]) -> BTreeMap<String, Value> {
    let is_done = |object: &Value| {
        let busy = [
            "Creating",
            "Updating",
            "Submitting",
            "Submitted",
            "Throttled",
        ];
        object["status"]["observedGeneration"] == object["metadata"]["generation"]
            && !busy.contains(&text_of(&condition(object, "Ready")["reason"]))
    };
    eventually_within(
        Duration::from_mins(3),
        "the objects to be at rest",
        async || {
            tokio::time::sleep(Duration::from_millis(500)).await;
            let now = objects(world).await;
            let mut pairs = all
                .iter()
                .zip(edited)
                .map(|(item, new)| (now.get(name_of(&item.object)), new));
            pairs
                .all(|(live, new)| {
                    if new.is_some() {
                        live.is_some_and(is_done)
                    } else {
                        live.is_none()
                    }
                })
                .then_some(now)
        },
    )
    .await
}
