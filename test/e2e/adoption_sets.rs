//! AdoptionSets.

use std::collections::BTreeSet;
use std::time::Duration;

use batch_sim::{Effect, Fault, Options, Quirks, fixtures};
use lab::{Cli, Cluster, eventually, parse_manifests};
use serde_json::{Value, json};

use crate::newer_kinds::{seed_sagemaker, submit_training};
use crate::world::*;

pub const SET: &str = "AdoptionSet";
const LABEL: &str = "batch.services.k8s.aws/adoption-set";
const COUNTS: [&str; 5] = ["matched", "adopted", "pending", "skipped", "failed"];

pub fn set(name: &str, mut spec: Value) -> Value {
    spec["intervalSeconds"] = json!(1);
    object(SET, name, spec)
}

pub fn submit(world: &World, name: &str, queue: &str, team: &str) -> String {
    let mut request = fixtures::job(name, queue, "def");
    request["tags"] = json!({"team": team});
    last_segment(&world.aws.create("SubmitJob", request)).to_owned()
}

pub async fn counted(world: &World, name: &str, expected: [i64; 5]) -> Value {
    let fits = |set: &Value| {
        COUNTS.map(|count| set["status"][count].as_i64()) == expected.map(Some)
            && set["status"]["observedGeneration"] == set["metadata"]["generation"]
    };
    world
        .ns
        .wait_for(SET, name, &format!("{COUNTS:?} = {expected:?}"), fits)
        .await
}

async fn job_ids(world: &World) -> BTreeSet<String> {
    let jobs = world.ns.list("Job").await;
    jobs.iter()
        .map(|job| text_of(&job["status"]["jobID"]).to_owned())
        .collect()
}

async fn converged(world: &World, expected: &BTreeSet<String>) {
    eventually("exactly the matching jobs", async || {
        (job_ids(world).await == *expected).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_set_converges_on_the_matching_jobs_while_they_come_and_go() {
    let run = async |quirks| {
        let options = Options {
            quirks,
            page_size: 7,
            ..Options::default()
        };
        let mut world = World::start_with(options, json!({})).await;
        world.seed();
        world
            .aws
            .create("CreateJobQueue", fixtures::queue("other", "env"));
        let old = submit(&world, "nf-old", "queue", "a");
        let mut expected = BTreeSet::from([old.clone()]);
        let wanted = json!({"name": "nf-*", "tags": {"team": "a"}, "jobQueues": ["queue"], "jobStatuses": ["FAILED"]});
        world
            .ns
            .create(set("failures", json!({"kinds": ["Job"], "match": wanted})))
            .await;
        counted(&world, "failures", [0; 5]).await;

        for round in 0..6 {
            // Each of these starts and ends between two scans.
            for (name, queue, team, exit_code) in [
                ("nf-match", "queue", "a", 1),
                ("nf-succeeds", "queue", "a", 0),
                ("nf-theirs", "queue", "b", 1),
                ("nf-elsewhere", "other", "a", 1),
                ("airflow", "queue", "a", 1),
            ] {
                let id = submit(&world, name, queue, team);
                world.aws.finish_job(&id, exit_code);
                expected.extend((name == "nf-match").then_some(id));
            }
            match round {
                1 => drop(
                    world
                        .aws
                        .inject(Fault::on("ListJobs").times(4).effect(Effect::Throttle)),
                ),
                3 => world.controller.restart().await,
                _ => world.resyncs(SET, 1).await,
            }
        }
        // One that was created too long ago for a listing of new jobs to hold it.
        world.aws.edit(&arn(&format!("job/{old}")), |job| {
            job["createdAt"] = json!(1_000_000);
        });
        world.aws.finish_job(&old, 1);
        converged(&world, &expected).await;
        counted(&world, "failures", [7, 7, 0, 0, 0]).await;
        assert_eq!(world.writes(), [""; 0]);

        // At rest it describes no job again, and lists no finished ones by status.
        world.assert_silent(SET, 2).await;
        assert_eq!(world.aws.count("DescribeJobs"), 0);
        assert!(
            world
                .bodies("ListJobs")
                .iter()
                .all(|body| body["jobStatus"] != "FAILED")
        );

        world.ns.remove(SET, "failures").await;
        assert_eq!(job_ids(&world).await, expected);
    };
    tokio::join!(
        Box::pin(run(Quirks::default())),
        Box::pin(run(Quirks::opposite()))
    );
}

#[tokio::test]
async fn finished_jobs_leave_after_the_ttl_and_do_not_come_back() {
    let mut world = World::start().await;
    world.seed();
    let statuses = json!({"jobStatuses": ["RUNNABLE", "RUNNING", "SUCCEEDED"]});
    let mut spec = json!({"kinds": ["Job"], "match": statuses, "ttlSecondsAfterFinished": 0});
    // Not even objects that may delete touch AWS.
    spec["template"] = json!({"annotations": {READ_ONLY: "false", DELETION_POLICY: "delete"}});
    world.ns.create(set("live", spec)).await;
    let ids = ["expires", "runs", "applied", "client-side"]
        .map(|name| submit(&world, name, "queue", "a"));
    converged(&world, &ids.iter().cloned().collect()).await;

    let from_git = async |name: String| {
        let mut manifest = object(
            "Job",
            &name,
            world.ns.synced("Job", &name).await["spec"].take(),
        );
        manifest["apiVersion"] = format!("{GROUP}/v1alpha1").into();
        manifest
    };
    world
        .ns
        .apply(from_git(format!("applied-{}", ids[2])).await)
        .await;
    let manifest = from_git(format!("client-side-{}", ids[3]))
        .await
        .to_string();
    let apply = ["apply", "-n", world.ns.name(), "-f", "-"];
    Cluster::shared()
        .kubectl_with_stdin(&apply, &manifest)
        .await
        .succeeded();
    for index in [0, 2, 3] {
        world.aws.finish_job(&ids[index], 0);
    }
    let staying = ids[1..].iter().cloned().collect();
    converged(&world, &staying).await;
    counted(&world, "live", [1, 1, 0, 0, 0]).await;
    assert_eq!(world.writes(), [""; 0]);

    world.controller.kill();
    let since = jiff::Timestamp::now();
    world.clear_logs();
    world.controller.restart().await;
    world.resyncs(SET, 2).await;
    assert_eq!(job_ids(&world).await, staying);
    assert_no_kube_writes(&world.controller, since);
}

#[tokio::test]
async fn calls_and_objects_stay_flat_under_a_steady_flow() {
    const ROUNDS: usize = 12;
    let world = World::start().await;
    world.seed();
    let statuses = json!({"jobStatuses": ["RUNNABLE", "RUNNING", "SUCCEEDED"]});
    world
        .ns
        .create(set(
            "live",
            json!({"kinds": ["Job"], "match": statuses, "ttlSecondsAfterFinished": 0}),
        ))
        .await;
    world
        .aws
        .script_new_jobs(&[(Duration::from_millis(100), "SUCCEEDED")], 0);
    let mut ids = Vec::new();
    for _ in 0..ROUNDS {
        ids.extend((0..4).map(|_| submit(&world, "step", "queue", "a")));
        world.resyncs(SET, 1).await;
    }
    converged(&world, &BTreeSet::new()).await;
    assert_eq!(
        counted(&world, "live", [0; 5]).await["status"]["objects"],
        0
    );

    let writes = world.controller.proxy().writes();
    let created = writes
        .iter()
        .filter(|write| write.method == "POST" && !is_event(write));
    assert_eq!(created.count(), ids.len());
    // However many scans came after it, a job was described only for its own adoption.
    let described = json!(world.bodies("DescribeJobs")).to_string();
    for id in &ids {
        assert!(described.matches(id).count() <= 6, "{id}");
    }
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn a_set_brings_in_every_kind_as_export_names_it() {
    let world = World::start().await;
    let (aws, ns) = (&world.aws, &world.ns);
    world.seed();
    seed_sagemaker(aws);
    aws.create(
        "CreateConsumableResource",
        fixtures::consumable_resource("Seats_EU"),
    );
    submit_training(aws, "model");
    submit(&world, "Step_1", "queue", "a");
    let exported = Cli::new(BINARY, &aws.url())
        .run(&["export", "--kind=all"])
        .await
        .succeeded();
    let manifests = parse_manifests(&exported);
    let kinds = crate::specs::KINDS.map(|(kind, ..)| kind);
    let spec = json!({"kinds": kinds, "dryRun": true, "maxObjects": 4, "template": {"labels": {"from": "aws"}}});
    ns.create(set("all", spec)).await;
    assert_eq!(
        condition(&counted(&world, "all", [10, 0, 10, 0, 0]).await, "Ready")["reason"],
        "DryRun"
    );
    assert!(ns.list("ComputeEnvironment").await.is_empty());

    ns.patch(SET, "all", json!({"spec": {"dryRun": false}}))
        .await;
    counted(&world, "all", [10, 4, 6, 0, 0]).await;
    assert!(
        ns.because(SET, "all", "Ready", "LimitReached")
            .await
            .contains("maxObjects (4)")
    );
    ns.patch(SET, "all", json!({"spec": {"maxObjects": null}}))
        .await;
    assert!(holds(
        &counted(&world, "all", [10, 10, 0, 0, 0]).await,
        "Ready"
    ));

    assert_eq!(manifests.len(), 10);
    for manifest in &manifests {
        let object = ns
            .synced(
                text_of(&manifest["kind"]),
                text_of(&manifest["metadata"]["name"]),
            )
            .await;
        let metadata = &object["metadata"];
        assert_eq!(metadata["labels"], json!({LABEL: "all", "from": "aws"}));
        assert_eq!(metadata["annotations"][READ_ONLY], "true");
        assert_eq!(metadata["annotations"][DELETION_POLICY], "retain");
        assert_eq!(metadata["ownerReferences"], Value::Null);
    }
    assert_eq!(world.writes(), [""; 0]);
    world.assert_silent(SET, 2).await;
}

#[tokio::test]
async fn what_is_taken_is_skipped_and_what_is_wrong_is_named() {
    let world = World::start().await;
    let (aws, ns, kind) = (&world.aws, &world.ns, "SchedulingPolicy");
    for name in ["free", "known", "owned", "shadowed"] {
        aws.create("CreateSchedulingPolicy", fixtures::fair_share_policy(name));
    }
    let tag =
        json!({"resourceArn": arn("scheduling-policy/owned"), "tags": {OWNER_TAG: "prod/ns/it"}});
    aws.call("TagResource", tag).unwrap();
    ns.adopt(kind, "mine", json!({"nameOrID": "known"})).await;
    ns.create(annotated(
        object(kind, "shadowed", json!({"name": "else"})),
        &[(READ_ONLY, "true")],
    ))
    .await;
    ns.because(kind, "shadowed", "Ready", "NotFound").await;
    ns.create(set("policies", json!({"kinds": [kind]}))).await;
    let counted = counted(&world, "policies", [4, 1, 0, 2, 1]).await;
    let causes = items(&counted["status"]["causes"]).iter();
    let causes: Vec<_> = causes
        .map(|cause| (text_of(&cause["resource"]), text_of(&cause["reason"])))
        .collect();
    assert_eq!(
        causes,
        [
            ("shadowed", "TargetNameTaken"),
            ("known", "AlreadyAdopted"),
            ("owned", "AlreadyOwned")
        ]
    );
    ns.event("policies", "AdoptionFailed").await;

    aws.create(
        "CreateServiceEnvironment",
        fixtures::service_environment("env"),
    );
    aws.inject(Fault::on("ListConsumableResources").effect(Effect::AccessDenied));
    let mistakes = [
        (
            json!({"kinds": ["ServiceEnvironment"], "template": {"labels": {"a b": "c"}}}),
            "AdoptionFailed",
            "metadata.labels",
        ),
        (
            json!({"kinds": ["JobQueue"], "match": {"jobQueues": ["q"]}}),
            "InvalidSpec",
            "Add Job",
        ),
        (
            json!({"kinds": ["Job"], "match": {"jobQueues": ["a b"]}}),
            "InvalidSpec",
            "jobQueues",
        ),
        (
            json!({"kinds": ["Job"], "match": {"name": "[ab]*"}}),
            "InvalidSpec",
            "spec.match.name",
        ),
        (
            json!({"kinds": ["Job"], "template": {"annotations": {READ_ONLY: "no"}}}),
            "InvalidTarget",
            "spec.template",
        ),
        (
            json!({"kinds": ["Job"], "match": {"jobQueues": ["typo"]}}),
            "NotFound",
            "queue typo",
        ),
        (
            json!({"kinds": ["ConsumableResource"]}),
            "AccessDenied",
            "ListConsumableResources",
        ),
    ];
    for (number, (spec, reason, words)) in mistakes.into_iter().enumerate() {
        let name = format!("bad-{number}");
        ns.create(set(&name, spec)).await;
        let message = ns.because(SET, &name, "Ready", reason).await;
        assert!(message.contains(words), "{message}");
    }
    for refused in [
        set("typo", json!({"kinds": ["Queue"]})),
        set(
            "typo",
            json!({"kinds": ["Job"], "match": {"jobStatuses": ["DONE"]}}),
        ),
        set("empty", json!({})),
        set(&"n".repeat(64), json!({"kinds": ["Job"]})),
    ] {
        assert_eq!(ns.try_create(refused).await.unwrap_err().code, 422);
    }
}

#[tokio::test]
async fn queues_share_the_room_in_a_set() {
    let world = World::start().await;
    world.seed();
    let other = fixtures::queue("other", "env");
    world.aws.create("CreateJobQueue", other);
    for queue in ["queue", "other"].repeat(20) {
        submit(&world, queue, queue, "a");
    }
    let spec = json!({"kinds": ["Job"], "maxObjects": 16});
    world.ns.create(set("all", spec)).await;
    counted(&world, "all", [40, 16, 24, 0, 0]).await;
    let jobs = world.ns.list("Job").await;
    for queue in ["queue", "other"] {
        assert!(
            jobs.iter().any(|job| job["spec"]["name"] == queue),
            "{queue}"
        );
    }
}
