//! Consumable resources, and SageMaker queues with their environments, shares and jobs.

use batch_sim::{Effect, Fault, Options, Quirks, Scope, fixtures};
use lab::{Cli, eventually, parse_manifests};
use serde_json::{Value, json};

use crate::ownership::{lose, restored};
use crate::world::*;

const SHARE: &str = "job-queue/training/quota-share/team";

/// Runs a test against both readings of what AWS has not documented, side by side.
async fn either_way(test: impl AsyncFn(World)) {
    let run = async |quirks| {
        let options = Options {
            quirks,
            ..Options::default()
        };
        Box::pin(test(World::start_with(options, json!({})).await)).await;
    };
    tokio::join!(run(Quirks::default()), run(Quirks::opposite()));
}

/// Puts the queue `training`, with the share `team`, in AWS.
pub fn seed_training(aws: &Scope, environment: &str) {
    let mut queue = fixtures::service_queue("training", environment);
    queue["schedulingPolicyArn"] = aws
        .create(
            "CreateSchedulingPolicy",
            fixtures::quota_share_policy("quotas"),
        )
        .into();
    aws.create("CreateJobQueue", queue);
    aws.create(
        "CreateQuotaShare",
        fixtures::quota_share("team", "training"),
    );
}

pub fn seed_sagemaker(aws: &Scope) {
    aws.create(
        "CreateServiceEnvironment",
        fixtures::service_environment("sagemaker"),
    );
    seed_training(aws, "sagemaker");
}

pub fn training_request(name: &str) -> Value {
    let mut request = fixtures::service_job(name, "training");
    request["quotaShareName"] = json!("team");
    request["schedulingPriority"] = json!(1);
    request
}

pub fn submit_training(aws: &Scope, name: &str) -> String {
    aws.create("SubmitServiceJob", training_request(name))
}

pub fn share(name: &str, queue: Value) -> Value {
    let mut spec = fixtures::quota_share("", "");
    spec.as_object_mut()
        .unwrap()
        .retain(|field, _| field != "quotaShareName" && field != "jobQueue");
    let field = if queue.is_string() {
        "jobQueue"
    } else {
        "jobQueueRef"
    };
    spec[field] = queue;
    object("QuotaShare", name, spec)
}

pub fn service_job(name: &str) -> Value {
    let spec = json!({
        "jobQueue": "training",
        "quotaShareName": "team",
        "serviceJobType": "SAGEMAKER_TRAINING",
        "serviceRequestPayload": "{\"TrainingJobName\": \"model\"}",
        "schedulingPriority": 1,
    });
    object("ServiceJob", name, spec)
}

/// Dependants come first, so that each has to wait for its references.
fn sagemaker_estate() -> [Value; 5] {
    let mut job = service_job("model");
    job["spec"]["jobQueueRef"] = reference("queue");
    job["spec"]["quotaShareRef"] = reference("team");
    job["spec"]["quotaShareName"] = json!("superseded");
    let queue = json!({
        "name": "training",
        "priority": 1,
        "jobQueueType": "SAGEMAKER_TRAINING",
        "schedulingPolicyRef": reference("quotas"),
        "serviceEnvironmentOrder": [{"order": 1, "serviceEnvironmentRef": reference("sagemaker")}],
    });
    let environment = json!({
        "serviceEnvironmentType": "SAGEMAKER_TRAINING",
        "capacityLimits": [{"maxCapacity": 10, "capacityUnit": "NUM_INSTANCES"}],
    });
    let policy = json!({"quotaSharePolicy": {"idleResourceAssignmentStrategy": "FIFO"}});
    [
        job,
        share("team", reference("queue")),
        object("JobQueue", "queue", queue),
        object("SchedulingPolicy", "quotas", policy),
        object("ServiceEnvironment", "sagemaker", environment),
    ]
}

fn id(object: &Value) -> (&str, &str) {
    (
        text_of(&object["kind"]),
        text_of(&object["metadata"]["name"]),
    )
}

async fn edit(world: &World, kind: &str, name: &str, spec: Value) -> Value {
    world.ns.patch(kind, name, json!({"spec": spec})).await;
    let object = world.ns.synced(kind, name).await;
    world
        .aws
        .describe(text_of(&object["status"]["ackResourceMetadata"]["arn"]))
        .unwrap()
}

#[tokio::test]
async fn a_sagemaker_queue_is_created_exported_adopted_afresh_and_deleted() {
    either_way(async |world| {
        let (aws, ns) = (&world.aws, &world.ns);
        for object in sagemaker_estate() {
            ns.create(annotated(object, &[(DELETION_POLICY, "retain")]))
                .await;
        }
        let job = ns.synced("ServiceJob", "model").await;
        assert_eq!(job["status"]["quotaShareName"], "team");
        assert_eq!(world.writes().len(), 5, "{:?}", world.writes());
        for object in sagemaker_estate() {
            ns.remove(id(&object).0, id(&object).1).await;
        }
        assert_eq!(aws.live_resources().len(), 4);
        world.clear_logs();

        let cli = Cli::new(BINARY, &aws.url());
        let exported = cli
            .run(&["export", "--kind=all", "--manage"])
            .await
            .succeeded();
        let manifests = parse_manifests(&exported);
        let kinds: Vec<_> = manifests.iter().map(|object| id(object).0).collect();
        assert_eq!(
            kinds,
            [
                "ServiceEnvironment",
                "SchedulingPolicy",
                "JobQueue",
                "QuotaShare",
                "ServiceJob"
            ]
        );
        assert_eq!(
            manifests[2]["spec"]["serviceEnvironmentOrder"][0]["serviceEnvironmentRef"],
            reference("sagemaker")
        );
        assert_eq!(manifests[3]["spec"]["jobQueueRef"], reference("training"));
        // The job keeps its first owner's tag, so only an object of that name could manage it.
        let plan = cli
            .run_with_stdin(&["plan", "-f", "-"], json!(manifests[..4]).to_string())
            .await;
        assert!(plan.succeeded().contains("4 objects: no changes"));

        for manifest in &manifests {
            let read_only = (manifest["kind"] == "ServiceJob").to_string();
            ns.create(annotated(
                manifest.clone(),
                &[(DELETION_POLICY, "delete"), (READ_ONLY, &read_only)],
            ))
            .await;
        }
        for (kind, name) in manifests.iter().map(id) {
            assert!(
                !holds(&ns.synced(kind, name).await, "ACK.Advisory"),
                "{kind}"
            );
        }
        assert_eq!(world.writes(), [""; 0]);

        for (kind, name) in manifests[..4].iter().map(id) {
            ns.delete(kind, name).await;
        }
        let draining = ns
            .because("QuotaShare", id(&manifests[3]).1, "Ready", "Draining")
            .await;
        assert!(draining.contains("jobs (1)"), "{draining}");
        assert!(
            ns.because("JobQueue", "training", "Ready", "InUse")
                .await
                .contains("team")
        );
        ns.because("ServiceEnvironment", "sagemaker", "Ready", "InUse")
            .await;
        assert_eq!(
            aws.describe(&arn("job-queue/training")).unwrap()["state"],
            "ENABLED"
        );

        aws.set_job_status(text_of(&job["status"]["jobID"]), "SUCCEEDED");
        for (kind, name) in manifests[..4].iter().rev().map(id) {
            ns.wait_gone(kind, name).await;
        }
        ns.because("ServiceJob", id(&manifests[4]).1, "Complete", "Succeeded")
            .await;
        assert_eq!(aws.live_resources(), [""; 0]);
    })
    .await;
}

#[tokio::test]
async fn what_aws_can_change_is_updated_and_the_rest_is_refused() {
    either_way(async |world| {
        let (aws, ns) = (&world.aws, &world.ns);
        for object in sagemaker_estate() {
            ns.create(object).await;
        }
        ns.synced("ServiceJob", "model").await;
        let limits = json!([{"maxCapacity": 7, "capacityUnit": "NUM_INSTANCES"}]);
        let environment = edit(
            &world,
            "ServiceEnvironment",
            "sagemaker",
            json!({"capacityLimits": limits}),
        )
        .await;
        assert_eq!(environment["capacityLimits"], limits);
        let job = edit(
            &world,
            "ServiceJob",
            "model",
            json!({"schedulingPriority": 9}),
        )
        .await;
        assert_eq!(job["schedulingPriority"], 9);
        let sharing = json!({"resourceSharingConfiguration": {"strategy": "RESERVE"}});
        let reserved = edit(&world, "QuotaShare", "team", sharing).await;
        assert_eq!(
            reserved["resourceSharingConfiguration"],
            json!({"strategy": "RESERVE"})
        );
        world.assert_silent("QuotaShare", 2).await;

        let payload = json!({"spec": {"serviceRequestPayload": "{}"}});
        let refusal = ns
            .try_patch("ServiceJob", "model", payload)
            .await
            .unwrap_err();
        assert!(
            refusal.message.contains("cannot change once"),
            "{refusal:?}"
        );
        let moved = json!({"spec": {"jobQueueRef": null, "jobQueue": "other"}});
        ns.patch("QuotaShare", "team", moved).await;
        let message = ns
            .because("QuotaShare", "team", "ACK.Terminal", "ImmutableField")
            .await;
        assert!(message.contains("jobQueue ("), "{message}");
        ns.create(object("QuotaShare", "homeless", Value::Null))
            .await;
        let message = ns
            .because("QuotaShare", "homeless", "ACK.Terminal", "InvalidSpec")
            .await;
        assert!(message.contains("spec.jobQueue"), "{message}");

        // Only its own jobs hold a share up, and the annotation ends those.
        ns.create(share("idle", json!("training"))).await;
        ns.synced("QuotaShare", "idle").await;
        ns.remove("QuotaShare", "idle").await;
        ns.delete("QuotaShare", "team").await;
        ns.because("QuotaShare", "team", "Ready", "Draining").await;
        ns.annotate(
            "QuotaShare",
            "team",
            "batch.services.k8s.aws/terminate-jobs-on-delete",
            "true",
        )
        .await;
        ns.wait_gone("QuotaShare", "team").await;
        ns.because("ServiceJob", "model", "Failed", "Failed").await;
        assert!(!aws.live_resources().contains(&arn(SHARE)));
    })
    .await;
}

#[tokio::test]
async fn each_newer_kind_is_adopted_by_every_route() {
    either_way(async |world| {
        let (aws, ns) = (&world.aws, &world.ns);
        seed_sagemaker(aws);
        let seats = aws.create(
            "CreateConsumableResource",
            fixtures::consumable_resource("seats"),
        );
        let job = submit_training(aws, "model");
        let in_queue = |name| json!({"nameOrID": name, "additionalKeys": {"jobQueue": "training"}});
        let cases = [
            (
                "ConsumableResource",
                seats,
                json!({"nameOrID": "seats"}),
                json!({"name": "seats"}),
            ),
            (
                "ServiceEnvironment",
                arn("service-environment/sagemaker"),
                json!({"nameOrID": "sagemaker"}),
                json!({"name": "sagemaker"}),
            ),
            (
                "QuotaShare",
                arn(SHARE),
                in_queue("team"),
                json!({"name": "team", "jobQueue": "training"}),
            ),
            (
                "ServiceJob",
                job.clone(),
                in_queue("model"),
                json!({"jobID": last_segment(&job)}),
            ),
        ];
        for (kind, arn, by_name, fields) in cases {
            let prefix = kind.to_lowercase();
            let named = ns.adopt(kind, &prefix, by_name).await;
            assert_eq!(named["status"]["ackResourceMetadata"]["arn"], arn);

            let name = format!("{prefix}-by-arn");
            let mut by_arn = request(kind, &name, json!({"arn": arn}));
            by_arn["spec"]["kubernetes"]["metadata"] = json!({"annotations": {READ_ONLY: "true"}});
            ns.create(by_arn).await;
            let marks = [
                (ADOPTION_POLICY, "adopt"),
                (ADOPTION_FIELDS, &fields.to_string()),
                (READ_ONLY, "true"),
            ];
            ns.create(annotated(object(kind, "annotated", Value::Null), &marks))
                .await;
            for name in [&name, "annotated"] {
                assert_eq!(
                    ns.synced(kind, name).await["spec"],
                    named["spec"],
                    "{kind} {name}"
                );
            }
        }
        ns.create(request("QuotaShare", "vague", json!({"nameOrID": "team"})))
            .await;
        let message = ns
            .because(
                "AdoptedResource",
                "vague",
                "ACK.Terminal",
                "InvalidIdentifier",
            )
            .await;
        assert!(message.contains("additionalKeys.jobQueue"), "{message}");
        ns.create(request("QuotaShare", "absent", in_queue("absent")))
            .await;
        ns.because("AdoptedResource", "absent", "ACK.Recoverable", "NotFound")
            .await;
        assert_eq!(world.writes(), [""; 0]);
    })
    .await;
}

#[tokio::test]
async fn a_service_job_runs_once_whatever_becomes_of_the_reply() {
    either_way(async |mut world| {
        seed_sagemaker(&world.aws);
        let effects = [
            Effect::LostReply,
            Effect::ServerErrorAfterApply,
            Effect::ServerError,
            Effect::HangAfter,
        ];
        let names = effects
            .each_ref()
            .map(|effect| format!("{effect:?}").to_lowercase());
        for (effect, name) in effects.into_iter().zip(&names) {
            let fault = Fault::on("SubmitServiceJob").body_contains(&format!("\"{name}\""));
            let fault = world.aws.inject(fault.times(1).effect(effect));
            world.ns.create(service_job(name)).await;
            fault.wait_for_hit().await;
        }
        world.controller.restart().await;
        for name in &names {
            world.ns.synced("ServiceJob", name).await;
        }

        // Hidden for longer than the settle time, only the client token stops a second run.
        world.aws.hide_new_jobs(true);
        world.clear_logs();
        world.aws.inject(
            Fault::on("SubmitServiceJob")
                .times(1)
                .effect(Effect::LostReply),
        );
        world.ns.create(service_job("hidden")).await;
        eventually("a second attempt", async || {
            (world.aws.count("SubmitServiceJob") > 1).then_some(())
        })
        .await;
        world.aws.hide_new_jobs(false);
        let hidden = world.ns.synced("ServiceJob", "hidden").await;
        assert_eq!(world.aws.jobs().len(), names.len() + 1);

        world.ns.remove("ServiceJob", "hidden").await;
        let ended = world
            .aws
            .describe(text_of(&hidden["status"]["ackResourceMetadata"]["arn"]));
        assert_eq!(ended.unwrap()["status"], "FAILED");
    })
    .await;
}

#[tokio::test]
async fn consuming_a_resource_is_not_drift_and_an_edit_is_written_once() {
    either_way(async |mut world| {
        let (aws, ns, kind) = (Scope::clone(&world.aws), &world.ns.clone(), "ConsumableResource");
        world.seed();
        let needs = json!({"consumableResourceList": [{"consumableResourceRef": reference("credits"), "quantity": 4}]});
        let job = json!({"jobQueue": "queue", "jobDefinition": "def", "consumableResourcePropertiesOverride": needs});
        ns.create(object("Job", "spender", job)).await;
        let credits = json!({"resourceType": "NON_REPLENISHABLE", "totalQuantity": 10});
        ns.create(object(kind, "credits", credits)).await;
        let job = ns.synced("Job", "spender").await;
        let job = text_of(&job["status"]["jobID"]);
        aws.set_job_status(job, "RUNNING");
        let spent = |object: &Value| object["status"]["availableQuantity"] == 6;
        ns.wait_for(kind, "credits", "the spending", spent).await;
        world.resyncs(kind, 2).await;
        assert_eq!(world.aws.count("UpdateConsumableResource"), 0);

        let raised = edit(&world, kind, "credits", json!({"totalQuantity": 20})).await;
        assert_eq!(raised["totalQuantity"], 20);
        let lower = |name, quantity| {
            let request = json!({"consumableResource": name, "operation": "REMOVE", "quantity": quantity});
            aws.call("UpdateConsumableResource", request).unwrap();
        };
        lower("credits", 5);
        // Nor does an object that has lost its status top it up.
        let backup = lose(&mut world, kind, "credits").await;
        ns.create(annotated(restored(&backup), &[(DELETION_POLICY, "delete")])).await;
        world.controller.restart().await;
        assert_eq!(ns.synced(kind, "credits").await["status"]["totalQuantity"], 15);
        assert_eq!(world.aws.count("UpdateConsumableResource"), 1);

        // What jobs give back has a total that the spec keeps.
        ns.create(object(kind, "seats", json!({"totalQuantity": 3}))).await;
        ns.synced(kind, "seats").await;
        lower("seats", 2);
        let total = || aws.describe(&arn("consumable-resource/seats")).unwrap()["totalQuantity"].take();
        eventually("the total to be restored", async || (total() == 3).then_some(())).await;

        ns.delete(kind, "credits").await;
        ns.because(kind, "credits", "Ready", "Draining").await;
        aws.finish_job(job, 0);
        ns.wait_gone(kind, "credits").await;
        assert!(!aws.live_resources().contains(&arn("consumable-resource/credits")));
    })
    .await;
}

#[tokio::test]
async fn plan_finds_a_share_through_the_reference_to_its_queue() {
    let aws = batch_sim::Simulator::start().await.unwrap();
    seed_sagemaker(&aws);
    let mut manifests = sagemaker_estate().map(|mut manifest| {
        manifest["apiVersion"] = format!("{GROUP}/v1alpha1").into();
        annotated(manifest, &[(ADOPTION_POLICY, "adopt-or-create")])
    });
    manifests[1]["spec"]["state"] = json!("DISABLED");
    let cli = Cli::new(BINARY, &aws.url());
    let actions = async |manifests: &[Value]| -> Vec<Value> {
        let plan = cli
            .run_with_stdin(
                &["plan", "-f", "-", "-o", "json"],
                json!(manifests).to_string(),
            )
            .await;
        let plan: Value = serde_json::from_str(&plan.stdout).unwrap();
        items(&plan["objects"])
            .iter()
            .map(|object| object["action"].clone())
            .collect()
    };
    assert_eq!(
        actions(&manifests).await,
        ["submits-job", "in-place", "nothing", "nothing", "nothing"]
    );
    assert_eq!(actions(&manifests[1..2]).await, ["refused"]);
}
