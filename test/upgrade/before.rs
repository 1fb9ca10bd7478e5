//! The objects that the old release makes, each named after its state.

use batch_sim::{Effect, Fault, FaultHandle, fixtures};
use futures::future::join_all;
use lab::eventually;
use serde_json::{Value, json};

use crate::recipes::{FIRST_TAG, Recipe, recipes, seed_dependencies};
use crate::world::*;

pub const PAUSED: &str = "batch.services.k8s.aws/paused";

pub async fn make_lasting_states(world: &World) {
    seed_dependencies(world);
    let each = async |recipe: Recipe| {
        adopted(world, &recipe).await;
        created(world, &recipe).await;
        if recipe.is_job() {
            followed_jobs(world, &recipe).await;
            jobs_never_seen(world, &recipe).await;
        }
    };
    join_all(recipes().map(each)).await;
    blocked(world).await;
    draining(world).await;
    set_and_crossplane_job(world).await;
    // The newest jobs may still be on their way to RUNNABLE.
    world.resyncs("Job", 2).await;
}

async fn adopted(world: &World, recipe: &Recipe) {
    let (ns, kind) = (&world.ns, recipe.kind);
    let arn = recipe.create_outside(world, "requested");
    ns.adopt(kind, &recipe.name("requested"), json!({"arn": arn}))
        .await;

    for state in ["filled", "declared", "read-only"] {
        let mut manifest = recipe.manifest(world, state).await;
        if state == "filled" {
            manifest = object(kind, &recipe.name(state), Value::Null);
        } else if state == "read-only" {
            // It differs from AWS, so there is something to write.
            manifest["spec"]["tags"]["first"] = json!("drifted");
            manifest = annotated(manifest, &[(READ_ONLY, "true")]);
        }
        let fields = json!({"arn": recipe.create_outside(world, state)}).to_string();
        let adopt = [(ADOPTION_POLICY, "adopt"), (ADOPTION_FIELDS, &fields)];
        ns.create(annotated(manifest, &adopt)).await;
        ns.synced(kind, &recipe.name(state)).await;
    }
}

async fn created(world: &World, recipe: &Recipe) {
    let (ns, kind) = (&world.ns, recipe.kind);
    for state in ["created", "paused"] {
        ns.create(recipe.manifest(world, state).await).await;
        ns.synced(kind, &recipe.name(state)).await;
    }
    let (pointer, value) = &recipe.optional;
    recipe.set(world, "created", pointer, value).await;
    assert_eq!(recipe.in_aws(world, "created", pointer).await, *value);

    // The tag leaves the spec during the pause, so only the old release's record says to clear it.
    let paused = recipe.name("paused");
    ns.annotate(kind, &paused, PAUSED, "true").await;
    ns.because(kind, &paused, "Ready", "Paused").await;
    recipe.set(world, "paused", FIRST_TAG, &Value::Null).await;
}

async fn followed_jobs(world: &World, recipe: &Recipe) {
    let (aws, ns, kind) = (&world.aws, &world.ns, recipe.kind);
    let each = async |(state, status, is_forgotten, reason)| {
        let name = recipe.name(state);
        ns.create(recipe.manifest(world, state).await).await;
        let arn = recipe.arn(world, state).await;
        aws.set_job_status(&arn, status);
        ns.wait_for(kind, &name, status, |job| job["status"]["status"] == status)
            .await;
        if is_forgotten {
            aws.expire_job(&arn);
        }
        ns.because(kind, &name, "Ready", reason).await;
    };
    let states = [
        ("running", "RUNNING", false, "InProgress"),
        ("succeeded", "SUCCEEDED", false, "Succeeded"),
        ("failed", "FAILED", false, "Failed"),
        ("forgotten", "SUCCEEDED", true, "Succeeded"),
        ("lost", "RUNNING", true, "OutcomeUnknown"),
    ];
    join_all(states.map(each)).await;
}

async fn jobs_never_seen(world: &World, recipe: &Recipe) {
    let (aws, ns, kind) = (&world.aws, &world.ns, recipe.kind);
    let arn = recipe.create_outside(world, "expired");
    aws.expire_job(&arn);
    let fields = json!({"arn": arn}).to_string();
    let adopt = [(ADOPTION_POLICY, "adopt"), (ADOPTION_FIELDS, &fields)];
    ns.create(annotated(recipe.manifest(world, "expired").await, &adopt))
        .await;

    // Its submission has no clear result, and then its queue goes.
    let name = recipe.name("unknown");
    create_queue_of_unknown_job(world, recipe);
    let mut manifest = recipe.manifest(world, "unknown").await;
    manifest["spec"]["jobQueue"] = json!(name);
    if kind == "Job" {
        // The release takes the empty listing of a deleted queue for proof, so only age gets it there.
        let intent = json!({
            "name": name, "queue": name, "uid": "lost", "at": "2020-01-01T00:00:00Z",
            "account": batch_sim::ACCOUNT, "region": batch_sim::REGION,
        });
        let intent = [("batch.services.k8s.aws/submit-intent", &*intent.to_string())];
        ns.create(annotated(manifest, &intent)).await;
    } else {
        let fault = fail_create(world, recipe, "unknown", Effect::ServerError);
        ns.create(manifest).await;
        wait_for_hits(&[fault]).await;
    }
    let disable = json!({"jobQueue": name, "state": "DISABLED"});
    aws.call("UpdateJobQueue", disable).unwrap();
    aws.settle();
    aws.call("DeleteJobQueue", json!({"jobQueue": name}))
        .unwrap();

    ns.because(kind, &name, "Ready", "OutcomeUnknown").await;
    ns.because(kind, &recipe.name("expired"), "Ready", "Expired")
        .await;
}

fn create_queue_of_unknown_job(world: &World, recipe: &Recipe) {
    let name = recipe.name("unknown");
    let queue = match recipe.kind {
        "Job" => fixtures::queue(&name, "env"),
        _ => fixtures::service_queue(&name, "sagemaker"),
    };
    world.aws.create("CreateJobQueue", queue);
}

async fn blocked(world: &World) {
    let refused = json!({"fairsharePolicy": {"computeReservation": 500}});
    let taken = json!({"name": "quotas"});
    let waiting = json!({"jobQueueRef": reference("missing"), "jobDefinition": "def"});
    for (kind, name, spec, reason) in [
        ("SchedulingPolicy", "refused", refused, "AWSRefused"),
        ("SchedulingPolicy", "taken", taken, "AlreadyExists"),
        ("Job", "waiting", waiting, "ReferenceNotReady"),
    ] {
        world.ns.create(object(kind, name, spec)).await;
        world.ns.because(kind, name, "Ready", reason).await;
    }
}

/// A queue that is being deleted, and the job that holds it.
async fn draining(world: &World) {
    let ns = &world.ns;
    let environment = reference("computeenvironment-declared");
    let order = json!([{"order": 1, "computeEnvironmentRef": environment}]);
    let queue = json!({"priority": 1, "computeEnvironmentOrder": order});
    let definition = reference("jobdefinition-declared");
    let job = json!({"jobQueueRef": reference("draining"), "jobDefinitionRef": definition});
    ns.create(object("JobQueue", "draining", queue)).await;
    ns.create(object("Job", "last", job)).await;
    ns.synced("Job", "last").await;
    ns.delete("JobQueue", "draining").await;
    ns.because("JobQueue", "draining", "Ready", "Draining")
        .await;
}

async fn set_and_crossplane_job(world: &World) {
    let ns = &world.ns;
    let members = json!({"name": "member-*", "jobQueues": ["queue"]});
    let set = json!({"kinds": ["Job"], "match": members, "intervalSeconds": 1});
    ns.create(object("AdoptionSet", "set", set)).await;
    add_member(world, 1).await;

    let job = json!({"region": lab::REGION, "jobQueue": "queue", "jobDefinition": "def"});
    ns.create(object(
        "CrossplaneJob",
        "front",
        json!({"forProvider": job}),
    ))
    .await;
    ns.because("CrossplaneJob", "front", "Ready", "Available")
        .await;
}

/// Submits the set's `nth` match, and waits until it has exactly that many objects, all synced.
pub async fn add_member(world: &World, nth: usize) {
    let job = fixtures::job(&format!("member-{nth}"), "queue", "def");
    world.aws.create("SubmitJob", job);
    let counted = |set: &Value| set["status"]["adopted"] == nth && holds(set, "Ready");
    let ns = &world.ns;
    ns.wait_for("AdoptionSet", "set", "the match", counted)
        .await;
    eventually("one synced object for each match", async || {
        let mut jobs = ns.list("Job").await;
        jobs.retain(|job| text_of(&job["spec"]["name"]).starts_with("member-"));
        (jobs.len() == nth && jobs.iter().all(is_synced)).then_some(())
    })
    .await;
}

/// Kills the controller while calls hang: of each kind a create that AWS has `applied` and one that
/// it has `dropped`, and the same two for a definition's second revision.
pub async fn kill_in_mid_write(world: &mut World) {
    let (ns, recipes) = (&world.ns, recipes());
    let definition = recipes.iter().find(|it| it.kind == "JobDefinition");
    let definition = definition.unwrap();
    for state in ["revision-applied", "revision-dropped"] {
        ns.create(definition.manifest(world, state).await).await;
        ns.synced(definition.kind, &definition.name(state)).await;
    }

    let mut faults = Vec::new();
    for (state, effect) in [
        ("applied", Effect::HangAfter),
        ("dropped", Effect::HangBefore),
    ] {
        for recipe in &recipes {
            faults.push(fail_create(world, recipe, state, effect.clone()));
            ns.create(recipe.manifest(world, state).await).await;
        }
        let (state, (pointer, value)) = (format!("revision-{state}"), &definition.edit);
        faults.push(fail_create(world, definition, &state, effect));
        definition.set(world, &state, pointer, value).await;
    }
    wait_for_hits(&faults).await;
    world.controller.kill();
    world.aws.clear_faults();

    // An empty search of a new queue of the same name must not pass for proof that nothing ran.
    for recipe in recipes.iter().filter(|recipe| recipe.is_job()) {
        create_queue_of_unknown_job(world, recipe);
    }
}

fn fail_create(world: &World, recipe: &Recipe, state: &str, effect: Effect) -> FaultHandle {
    let name = json!(recipe.name(state)).to_string();
    let fault = Fault::on(recipe.create).body_contains(&name);
    world.aws.inject(fault.effect(effect))
}

async fn wait_for_hits(faults: &[FaultHandle]) {
    for fault in faults {
        fault.wait_for_hit().await;
    }
}
