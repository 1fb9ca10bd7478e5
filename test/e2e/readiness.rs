//! `helm --wait`, which judges objects by kstatus, as Flux does.

use std::fs;

use batch_sim::{Effect, Fault, Simulator, fixtures};
use lab::{Cluster, Namespace, Output, eventually};
use serde_json::{Value, json};

use crate::jobs::job;
use crate::world::*;

/// For a wait that must not end by itself. The lab's own patience ends first for any other.
const BRIEFLY: &str = "--timeout=2s";
const PATIENTLY: &str = "--timeout=1h";

/// Installs or upgrades a release of just this object, and waits for it.
async fn release(cluster: &Cluster, ns: &Namespace, mut object: Value, timeout: &str) -> Output {
    let group = match text_of(&object["kind"]) {
        "AdoptedResource" => ack_batch_api::SHARED_GROUP,
        _ => GROUP,
    };
    object["apiVersion"] = format!("{group}/v1alpha1").into();
    let name = text_of(&object["metadata"]["name"]);
    let chart = tempfile::tempdir().unwrap();
    let about = json!({"apiVersion": "v2", "name": name, "version": "1.0.0"});
    fs::write(chart.path().join("Chart.yaml"), about.to_string()).unwrap();
    fs::create_dir(chart.path().join("templates")).unwrap();
    fs::write(chart.path().join("templates/it.yaml"), object.to_string()).unwrap();
    let (path, namespace) = (chart.path().to_str().unwrap(), format!("-n={ns}"));
    let args = ["upgrade", "-i", name, path, &namespace, "--wait", timeout];
    cluster.helm(&args).await
}

#[track_caller]
fn assert_timed_out(helm: Output) {
    let said = helm.failed();
    assert!(said.contains("deadline exceeded"), "{said}");
}

/// Helm has ended before its timeout, with the message of the object's Terminal condition.
#[track_caller]
fn assert_stalled(helm: Output, object: &Value, reason: &str) {
    let (terminal, said) = (condition(object, "ACK.Terminal"), helm.failed());
    assert_eq!(terminal["reason"], reason);
    assert!(said.contains(text_of(&terminal["message"])), "{said}");
    let last = items(&object["status"]["conditions"]).last().unwrap();
    assert_eq!([&last["type"], &last["reason"]], ["Stalled", reason]);
}

fn policy(name: &str, decay: u32) -> Value {
    let spec = json!({"fairsharePolicy": {"shareDecaySeconds": decay}});
    object("SchedulingPolicy", name, spec)
}

#[tokio::test]
async fn a_new_object_of_any_kind_is_in_progress() {
    let cluster = Cluster::shared();
    let ns = cluster.namespace("unwatched").await;
    let kinds = ack_batch_api::Kind::ALL.map(|kind| (kind.name(), Value::Null));
    let set = ("AdoptionSet", json!({"kinds": ["Job"]}));
    for (kind, spec) in kinds.into_iter().chain([set]) {
        let created = ns.create(object(kind, "new", spec)).await;
        assert_eq!(
            created["status"],
            json!({"observedGeneration": -1}),
            "{kind}"
        );
    }
    assert_timed_out(release(cluster, &ns, policy("unseen", 60), BRIEFLY).await);
}

#[tokio::test]
async fn helm_waits_until_ready_and_fails_at_once_on_a_refusal() {
    let (cluster, world) = (Cluster::shared(), World::start().await);
    let ns = &world.ns;
    let refusal = Effect::ClientError("Not on a Sunday".to_owned());
    let fault = Fault::on_any_write().body_contains("666").effect(refusal);
    world.aws.inject(fault);

    let helm = release(cluster, ns, policy("fair", 666), PATIENTLY).await;
    let refused = ns.get("SchedulingPolicy", "fair").await.unwrap();
    assert!(helm.stderr.contains("Not on a Sunday"), "{helm:?}");
    assert_stalled(helm, &refused, "AWSRefused");

    // The condition of the earlier spec does not fail the upgrade that corrects it.
    let helm = release(cluster, ns, policy("fair", 60), PATIENTLY).await;
    helm.succeeded();
    let ready = ns.get("SchedulingPolicy", "fair").await.unwrap();
    assert!(holds(&ready, "Ready") && condition(&ready, "Stalled").is_null());

    let spec = json!({"kinds": ["JobQueue"], "template": {"annotations": {READ_ONLY: "maybe"}}});
    let helm = release(cluster, ns, object("AdoptionSet", "set", spec), PATIENTLY).await;
    let set = ns.get("AdoptionSet", "set").await.unwrap();
    assert_stalled(helm, &set, "InvalidTarget");
}

#[tokio::test]
async fn helm_waits_for_a_job_to_end_either_way() {
    let (cluster, world) = (Cluster::shared(), World::start().await);
    let (aws, ns) = (&world.aws, &world.ns);
    world.seed();
    for (name, code) in [("good", 0), ("bad", 3)] {
        let end = async {
            ns.because("Job", name, "Ready", "InProgress").await;
            let running = ns.get("Job", name).await.unwrap();
            aws.finish_job(text_of(&running["status"]["jobID"]), code);
        };
        let (helm, ()) = tokio::join!(release(cluster, ns, job(name), PATIENTLY), end);
        let ended = ns.get("Job", name).await.unwrap();
        if code == 0 {
            helm.succeeded();
            assert!(holds(&ended, "Complete"));
        } else {
            assert_stalled(helm, &ended, "Failed");
        }
    }
}

#[tokio::test]
async fn the_record_of_a_submission_does_not_pass_for_ready() {
    let (cluster, mut world) = (Cluster::shared(), World::start().await);
    world.seed();
    let hang = Fault::on("SubmitJob").effect(Effect::HangBefore);
    let hang = world.aws.inject(hang);
    release(cluster, &world.ns, job("sent"), BRIEFLY).await;
    hang.wait_for_hit().await;
    world.controller.kill();

    let status = &world.ns.get("Job", "sent").await.unwrap()["status"];
    assert!(status["submitIntent"].is_string(), "{status}");
    assert_timed_out(release(cluster, &world.ns, job("sent"), BRIEFLY).await);
}

#[tokio::test]
async fn a_chart_value_makes_helm_wait_for_adopted_resources() {
    let (cluster, aws) = (Cluster::start().await, Simulator::start().await.unwrap());
    seed(&aws);
    aws.create("CreateJobQueue", fixtures::queue("second", "env"));
    let install = async |waits: bool| {
        let values = json!({"crds": {"waitForAdoptedResources": waits}});
        cluster
            .install_chart("ack-batch", "ack-system", values)
            .await;
    };
    install(false).await;
    let ns = cluster.namespace("requests").await;
    let adopt = async |name: &str, aws: Value, timeout| {
        release(&cluster, &ns, request("JobQueue", name, aws), timeout).await
    };
    let get = async |name| ns.get("AdoptedResource", name).await.unwrap();
    let (first, second) = (json!({"nameOrID": "queue"}), json!({"nameOrID": "second"}));
    let mistyped = json!({"arn": "arn:aws:s3:::bucket"});

    // ACK's schema has no default, but takes the condition.
    adopt("early", first.clone(), PATIENTLY).await.succeeded();
    adopt("wrong", mistyped.clone(), PATIENTLY)
        .await
        .succeeded();
    let mut controller = brisk(&cluster, &aws.url()).start().await;
    ns.because("AdoptedResource", "early", "Ready", "Adopted")
        .await;
    ns.because("AdoptedResource", "wrong", "Stalled", "InvalidIdentifier")
        .await;
    let helm = adopt("wrong", mistyped.clone(), PATIENTLY).await;
    assert_stalled(helm, &get("wrong").await, "InvalidIdentifier");

    controller.kill();
    install(true).await;
    eventually("the default status", async || {
        let mut probe = request("JobQueue", "", json!({}));
        probe["metadata"] = json!({"generateName": "probe-"});
        ns.create(probe).await["status"].as_object().map(drop)
    })
    .await;
    adopt("early", first, PATIENTLY).await.succeeded();
    assert_timed_out(adopt("late", mistyped.clone(), BRIEFLY).await);

    controller.restart().await;
    let helm = adopt("late", mistyped, PATIENTLY).await;
    assert_stalled(helm, &get("late").await, "InvalidIdentifier");
    controller.kill();
    assert_timed_out(adopt("late", second.clone(), BRIEFLY).await);
    controller.restart().await;
    adopt("late", second, PATIENTLY).await.succeeded();
    assert!(ns.get("JobQueue", "late").await.is_some());
}
