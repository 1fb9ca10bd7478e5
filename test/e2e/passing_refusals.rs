//! Refusals that pass by themselves, in AWS's words and in any others.

use batch_sim::{Effect, Fault, Options, fixtures};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::newer_kinds::{seed_sagemaker, service_job, share};
use crate::world::*;

/// No resync comes while a test runs, so only a retry can help.
async fn world(reword_all: bool) -> World {
    let options = Options {
        reword_all,
        ..Options::default()
    };
    let values = json!({"reconcile": {"defaultResyncPeriod": 3600}});
    let world = World::start_with(options, values).await;
    world.seed();
    world
}

fn order(environment: &str) -> Value {
    json!({"priority": 1, "computeEnvironmentOrder": [{"order": 1, "computeEnvironment": environment}]})
}

#[tokio::test]
async fn a_refused_write_waits_in_silence_for_what_it_names() {
    let run = async |reword_all| {
        let world = world(reword_all).await;
        let (aws, ns) = (&world.aws, &world.ns);
        seed_sagemaker(aws);
        aws.create("CreateJobQueue", fixtures::queue("off", "env"));
        let switch = |state| {
            for queue in ["off", "training"] {
                let update = json!({"jobQueue": queue, "state": state});
                aws.call("UpdateJobQueue", update).unwrap();
            }
            aws.settle();
        };
        switch("DISABLED");
        ns.create(object("JobQueue", "moving", order("env"))).await;
        ns.synced("JobQueue", "moving").await;

        let job = |queue, definition| json!({"jobQueue": queue, "jobDefinition": definition});
        let mut services = fixtures::service_queue("", "late");
        services.as_object_mut().unwrap().remove("jobQueueName");
        #[rustfmt::skip]
        let waiting = [
            (object("JobQueue", "early", order("late")), "the ComputeEnvironment late does not exist"),
            (object("JobQueue", "moving", order("late")), "the ComputeEnvironment late does not exist"),
            (object("JobQueue", "services", services), "the ServiceEnvironment late does not exist"),
            (object("Job", "stopped", job("off", "def")), "the JobQueue off is DISABLED"),
            (object("Job", "ahead", job("queue", "def:2")), "the JobDefinition def:2 does not exist"),
            (service_job("model"), "the JobQueue training is DISABLED"),
            (share("more", json!("later")), "the JobQueue later does not exist"),
        ];
        let id =
            |it: &Value| [&it["kind"], &it["metadata"]["name"]].map(|it| text_of(it).to_owned());
        for (object, cause) in &waiting {
            let [kind, name] = id(object);
            if name == "moving" {
                ns.patch(&kind, &name, json!({"spec": object["spec"]}))
                    .await;
            } else {
                ns.create(object.clone()).await;
            }
            let message = ns
                .because(&kind, &name, "ACK.Recoverable", "DependencyNotReady")
                .await;
            assert!(message.contains(cause), "{message}");
        }
        world.resyncs("Job", 1).await;
        let since = Timestamp::now();
        world.clear_logs();
        world.resyncs("Job", 2).await;
        assert_eq!(world.writes(), [""; 0]);
        assert_no_kube_writes(&world.controller, since);

        switch("ENABLED");
        aws.create(
            "CreateComputeEnvironment",
            fixtures::ec2_environment("late"),
        );
        aws.create(
            "CreateServiceEnvironment",
            fixtures::service_environment("late"),
        );
        aws.create(
            "RegisterJobDefinition",
            fixtures::container_definition("def"),
        );
        let mut later = fixtures::service_queue("later", "sagemaker");
        later["schedulingPolicyArn"] = arn("scheduling-policy/quotas").into();
        aws.create("CreateJobQueue", later);
        for (object, _) in &waiting {
            let [kind, name] = id(object);
            ns.synced(&kind, &name).await;
            let events = ns.events(&name).await;
            assert!(
                events.iter().all(|it| it["reason"] != "AWSRefused"),
                "{name}"
            );
        }
        assert_eq!(world.writes().len(), waiting.len(), "{:?}", world.writes());
    };
    tokio::join!(run(false), run(true));
}

#[tokio::test]
async fn a_refusal_in_unknown_words_is_tried_again_before_any_resync() {
    let world = world(true).await;
    let (aws, ns) = (&world.aws, &world.ns);
    let refuse = |operation| {
        let unknown = Effect::ClientError("Not today.".to_owned());
        aws.inject(Fault::on(operation).effect(unknown).times(3))
    };
    let faults = [
        "SubmitJob",
        "CreateJobQueue",
        "UpdateJobQueue",
        "DeleteJobQueue",
    ]
    .map(refuse);
    let job = json!({"jobQueue": "queue", "jobDefinition": "def"});
    ns.create(object("Job", "job", job)).await;
    ns.create(object("JobQueue", "new", order("env"))).await;
    assert!(text_of(&ns.event("new", "AWSRefused").await["message"]).contains("Not today."));
    ns.synced("JobQueue", "new").await;
    ns.patch("JobQueue", "new", json!({"spec": {"priority": 2}}))
        .await;
    ns.synced("JobQueue", "new").await;
    ns.remove("JobQueue", "new").await;
    ns.synced("Job", "job").await;
    assert_eq!(faults.map(|fault| fault.hits()), [3; 4]);
    assert_eq!(aws.jobs().len(), 1);

    // AWS refuses to describe one that is missing, so the listing has to tell.
    ns.create(object(
        "ConsumableResource",
        "licence",
        json!({"totalQuantity": 1}),
    ))
    .await;
    ns.synced("ConsumableResource", "licence").await;
    ns.remove("ConsumableResource", "licence").await;
}

#[tokio::test]
async fn waiting_for_a_revision_does_not_read_the_history() {
    let world = world(false).await;
    let job = json!({"jobQueue": "queue", "jobDefinition": "def:9"});
    world.ns.create(object("Job", "job", job)).await;
    world
        .ns
        .because("Job", "job", "Ready", "DependencyNotReady")
        .await;
    world.resyncs("Job", 1).await;
    let mut reads = world.bodies("DescribeJobDefinitions");
    reads.dedup();
    assert_eq!(reads, [json!({"jobDefinitions": ["def:9"]})]);
}
