//! Whole estates, from creation to deletion.

use batch_sim::{Options, Quirks, fixtures};
use lab::{Cluster, eventually, repository_root};
use serde_json::{Value, json};

use crate::specs::KINDS;
use crate::world::*;

pub fn fargate() -> Value {
    json!({"computeResources": {"type": "FARGATE", "maxvCPUs": 16, "subnets": ["subnet-a"], "securityGroupIDs": ["sg-a"]}})
}

pub fn queue_on(environment: &str) -> Value {
    json!({"priority": 1, "computeEnvironmentOrder": [{"order": 1, "computeEnvironmentRef": reference(environment)}]})
}

pub fn definition(image: &str) -> Value {
    let needs = json!([{"type": "VCPU", "value": "1"}, {"type": "MEMORY", "value": "2048"}]);
    json!({"containerProperties": {"image": image, "resourceRequirements": needs}})
}

fn estate() -> Vec<Value> {
    let mut environment = fargate();
    environment["computeResources"] = json!({
        "type": "EC2", "minvCPUs": 0, "maxvCPUs": 8, "instanceTypes": ["m5"], "instanceRole": "node",
        "subnets": ["subnet-a"], "securityGroupIDs": ["sg-a"],
    });
    let mut queue = queue_on("env");
    queue["schedulingPolicyRef"] = reference("policy");
    let first = json!({"jobQueueRef": reference("queue"), "jobDefinitionRef": reference("def"), "shareIdentifier": "a"});
    let mut second = first.clone();
    second["dependsOn"] = json!([{"jobRef": reference("first")}]);
    vec![
        object("ComputeEnvironment", "env", environment),
        object(
            "SchedulingPolicy",
            "policy",
            json!({"fairsharePolicy": {"shareDecaySeconds": 60}}),
        ),
        object("JobQueue", "queue", queue),
        object(
            "JobQueue",
            "literal",
            json!({"priority": 1, "computeEnvironmentOrder": [{"order": 1, "computeEnvironment": "env"}]}),
        ),
        object("JobDefinition", "def", definition("busybox")),
        annotated(
            object("Job", "first", first),
            &[(DELETION_POLICY, "retain")],
        ),
        object("Job", "second", second),
        object(
            "Job",
            "third",
            json!({"jobQueue": "literal", "jobDefinition": "def"}),
        ),
    ]
}

fn kind_and_name(object: &Value) -> (&str, &str) {
    (
        text_of(&object["kind"]),
        text_of(&object["metadata"]["name"]),
    )
}

#[tokio::test]
async fn an_estate_converges_in_any_order_and_goes_without_killing_retained_jobs() {
    for (seed, quirks) in [(0, Quirks::default()), (1, Quirks::opposite())] {
        let world = World::start_with(
            Options {
                quirks,
                ..Options::default()
            },
            json!({}),
        )
        .await;
        let (aws, ns) = (&world.aws, &world.ns);
        let mut objects = estate();
        objects.reverse();
        if seed > 0 {
            fastrand::Rng::with_seed(seed).shuffle(&mut objects);
        }
        for object in &objects {
            ns.create(object.clone()).await;
        }
        for object in &objects {
            let (kind, name) = kind_and_name(object);
            assert_eq!(ns.synced(kind, name).await["spec"], object["spec"]);
        }
        let id = async |name| ns.synced("Job", name).await["status"]["jobID"].take();
        let (first, second) = (id("first").await, id("second").await);
        assert_eq!(
            aws.describe(text_of(&second)).unwrap()["dependsOn"][0]["jobId"],
            first
        );
        assert_eq!((aws.jobs().len(), aws.live_resources().len()), (3, 5));
        aws.set_job_status(text_of(&first), "RUNNING");

        for (kind, name) in objects.iter().map(kind_and_name) {
            ns.delete(kind, name).await;
        }
        ns.because("JobQueue", "queue", "Ready", "Draining").await;
        ns.wait_gone("JobQueue", "literal").await;
        let in_use = |env: &Value| {
            text_of(&condition(env, "Ready")["message"]).contains("job queue queue still")
        };
        assert_eq!(
            ns.wait_for("ComputeEnvironment", "env", "in use", in_use)
                .await["status"]["state"],
            "ENABLED"
        );
        assert!(
            ns.get("JobQueue", "queue").await.unwrap()["status"]["remainingJobs"].as_u64()
                >= Some(1)
        );
        assert_eq!(aws.describe(text_of(&first)).unwrap()["status"], "RUNNING");

        aws.finish_job(text_of(&first), 0);
        for (kind, name) in objects.iter().map(kind_and_name) {
            ns.wait_gone(kind, name).await;
        }
        assert_eq!(aws.live_resources(), [""; 0]);
        assert_eq!(
            aws.describe(text_of(&first)).unwrap()["status"],
            "SUCCEEDED"
        );
        assert_eq!(aws.count("TerminateJob"), 2);
    }
}

#[tokio::test]
async fn the_samples_all_converge() {
    let world = World::start().await;
    let mut applied = 0;
    for folder in std::fs::read_dir(repository_root().join("config/samples")).unwrap() {
        let folder = folder.unwrap().path();
        // The demo applies the first two, and the others need a cluster of their own.
        let apart = ["adoption", "adoption-set", "ack-references", "tenants"];
        if !apart.iter().any(|name| folder.ends_with(name)) {
            let args = [
                "apply",
                "-n",
                world.ns.name(),
                "-f",
                folder.to_str().unwrap(),
            ];
            Cluster::shared().kubectl(&args).await.succeeded();
            applied += 1;
        }
    }
    assert!(applied >= 9);
    for (kind, ..) in KINDS {
        for object in world.ns.list(kind).await {
            world.ns.synced(kind, kind_and_name(&object).1).await;
        }
    }
    let jobs = world.ns.list("Job").await.len() + world.ns.list("ServiceJob").await.len();
    assert_eq!(world.aws.jobs().len(), jobs);
    world.assert_silent("JobQueue", 2).await;
}

#[tokio::test]
async fn a_queue_moves_to_a_new_environment_while_the_old_one_is_deleted() {
    let world = World::start().await;
    let (aws, ns) = (&world.aws, &world.ns);
    ns.apply(object("ComputeEnvironment", "old", fargate()))
        .await;
    ns.apply(object("JobQueue", "queue", queue_on("old"))).await;
    ns.synced("JobQueue", "queue").await;

    aws.create(
        "RegisterJobDefinition",
        fixtures::container_definition("def"),
    );
    aws.create(
        "RegisterJobDefinition",
        fixtures::multi_node_definition("nodes"),
    );
    let mut array = fixtures::job("array", "queue", "def");
    array["arrayProperties"] = json!({"size": 2});
    let jobs = [
        fixtures::job("plain", "queue", "def"),
        array,
        fixtures::job("nodes", "queue", "nodes"),
    ];
    let mut jobs = jobs.map(|job| aws.create("SubmitJob", job)).to_vec();
    for job in &jobs {
        aws.set_job_status(job, "RUNNING");
    }

    aws.hold_environment_links(true);
    ns.delete("ComputeEnvironment", "old").await;
    ns.apply(object("JobQueue", "queue", queue_on("new"))).await;
    ns.apply(object("ComputeEnvironment", "new", fargate()))
        .await;
    ns.synced("JobQueue", "queue").await;
    // A job on the new environment holds up nothing.
    aws.set_job_status(
        &aws.create("SubmitJob", fixtures::job("later", "queue", "def")),
        "RUNNING",
    );
    while !jobs.is_empty() {
        let named = |env: &Value| {
            jobs.iter().position(|job| {
                text_of(&condition(env, "Ready")["message"]).contains(last_segment(job))
            })
        };
        let env = ns
            .wait_for("ComputeEnvironment", "old", "a wait for a job", |env| {
                named(env).is_some()
            })
            .await;
        assert_eq!(aws.count("DeleteComputeEnvironment"), 0);
        let job = named(&env).unwrap();
        aws.finish_job(&jobs.remove(job), 0);
    }
    ns.because(
        "ComputeEnvironment",
        "old",
        "ACK.Recoverable",
        "DependencyNotReady",
    )
    .await;
    aws.hold_environment_links(false);
    ns.wait_gone("ComputeEnvironment", "old").await;
    let environments = aws
        .live_resources()
        .into_iter()
        .filter(|arn| arn.contains("environment/"));
    assert_eq!(
        environments.collect::<Vec<_>>(),
        [arn("compute-environment/new")]
    );
    assert_eq!(aws.count("UpdateJobQueue"), 1);
}

#[tokio::test]
async fn deletion_follows_the_policies() {
    let world = World::start().await;
    let (aws, ns) = (&world.aws, &world.ns);
    world.seed();
    let spec = json!({"priority": 1, "computeEnvironmentOrder": [{"order": 1, "computeEnvironment": "env"}]});
    let names = [
        "typo",
        "paused",
        "forced",
        "switched",
        "by-namespace",
        "no-delete",
    ];
    for name in names {
        ns.create(object("JobQueue", name, spec.clone())).await;
    }
    for name in names {
        ns.synced("JobQueue", name).await;
    }
    let exists = |name: &str| {
        aws.live_resources()
            .contains(&arn(&format!("job-queue/{name}")))
    };

    for (name, key, value, reason) in [
        ("typo", DELETION_POLICY, "Delete", "InvalidAnnotation"),
        ("paused", PAUSED, "true", "Paused"),
    ] {
        ns.annotate("JobQueue", name, key, value).await;
        ns.because("JobQueue", name, "Ready", reason).await;
        world.clear_logs();
        ns.delete("JobQueue", name).await;
        world.resyncs("JobQueue", 2).await;
        assert_eq!(world.writes(), [""; 0]);
        ns.annotate("JobQueue", name, key, Value::Null).await;
        ns.wait_gone("JobQueue", name).await;
        assert!(!exists(name));
    }
    for (name, key, value, kept) in [
        (
            "forced",
            "batch.services.k8s.aws/terminate-jobs-on-delete",
            "true",
            false,
        ),
        ("switched", DELETION_POLICY, "retain", true),
    ] {
        let job = aws.create("SubmitJob", fixtures::job("busy", name, "def"));
        ns.delete("JobQueue", name).await;
        ns.because("JobQueue", name, "Ready", "Draining").await;
        ns.annotate("JobQueue", name, key, value).await;
        ns.wait_gone("JobQueue", name).await;
        assert_eq!(
            (
                exists(name),
                aws.describe(&job).unwrap()["status"] != "FAILED"
            ),
            (kept, kept)
        );
    }
    ns.annotate(
        "JobQueue",
        "no-delete",
        "batch.services.k8s.aws/management-policies",
        "Create,Update",
    )
    .await;
    ns.remove("JobQueue", "no-delete").await;
    ns.annotate_namespace("batch.services.k8s.aws/deletion-policy", "retain")
        .await;
    ns.remove("JobQueue", "by-namespace").await;
    for name in ["no-delete", "by-namespace"] {
        let queue = aws.describe(&arn(&format!("job-queue/{name}"))).unwrap();
        assert_eq!(
            (&queue["state"], &queue["tags"][OWNER_TAG]),
            (&json!("ENABLED"), &Value::Null)
        );
    }
}

#[tokio::test]
async fn a_resource_that_is_deleted_in_aws_comes_back_unless_it_was_adopted() {
    let world = World::start().await;
    let (aws, ns) = (&world.aws, &world.ns);
    let adopted = aws.create(
        "CreateSchedulingPolicy",
        fixtures::fair_share_policy("adopted"),
    );
    ns.adopt(
        "SchedulingPolicy",
        "adopted",
        json!({"nameOrID": "adopted"}),
    )
    .await;
    ns.create(object("SchedulingPolicy", "made", Value::Null))
        .await;
    ns.synced("SchedulingPolicy", "made").await;
    let made = arn("scheduling-policy/made");
    for arn in [&adopted, &made] {
        aws.call("DeleteSchedulingPolicy", json!({"arn": arn}))
            .unwrap();
    }
    ns.because("SchedulingPolicy", "adopted", "ACK.Terminal", "NotFound")
        .await;
    eventually("the policy to come back", async || aws.describe(&made)).await;
    assert_eq!(aws.live_resources(), [made]);
}

#[tokio::test]
async fn a_deletion_that_aws_turns_invalid_says_why_and_is_retried() {
    let world = World::start().await;
    let (aws, ns) = (&world.aws, &world.ns);
    let mut spec = fargate();
    spec["state"] = json!("DISABLED");
    ns.create(object("ComputeEnvironment", "env", spec)).await;
    ns.synced("ComputeEnvironment", "env").await;
    aws.pause_clock();
    ns.delete("ComputeEnvironment", "env").await;
    ns.event("env", "Deleted").await;

    aws.invalidate(
        &arn("compute-environment/env"),
        "CLIENT_ERROR - The role is gone",
    );
    let message = ns.event("env", "ResourceInvalid").await["message"].take();
    assert!(text_of(&message).contains("The role is gone"), "{message}");
    aws.resume_clock();
    ns.wait_gone("ComputeEnvironment", "env").await;
    assert_eq!(aws.count("DeleteComputeEnvironment"), 2);
    assert_eq!(aws.live_resources(), [""; 0]);
}
