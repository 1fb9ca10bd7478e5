//! A namespace cannot take another's resource, block its name or borrow its role.

use std::time::{SystemTime, UNIX_EPOCH};

use batch_sim::{ACCOUNT, Effect, Fault, Simulator, fixtures};
use lab::{Cluster, Namespace, eventually};
use serde_json::{Value, json};

use crate::replacing::without_writes;
use crate::world::*;

const POLICY: &str = "SchedulingPolicy";

/// A seeded world, and a second namespace. Each namespace has the IAM role of that name, if any.
async fn two_namespaces(roles: &[&str]) -> (World, Namespace) {
    let (cluster, aws) = (Cluster::shared(), Simulator::start().await.unwrap());
    let (ns, other) = (cluster.namespace("a").await, cluster.namespace("b").await);
    for (ns, role) in [&ns, &other].into_iter().zip(roles) {
        let arn = format!("arn:aws:iam::{ACCOUNT}:role/{role}");
        let spec = json!({"arn": arn, "namespaceSelector": {"names": [ns.name()]}});
        ns.create(object("IAMRoleSelector", ns.name(), spec)).await;
    }
    seed(&aws);
    let controller = brisk(cluster, &aws.url()).watch(&[&ns, &other]);
    let controller = controller.start().await;
    (
        World {
            aws,
            ns,
            controller,
        },
        other,
    )
}

/// Creates an object that is older than any made after it. Creation times are whole seconds.
async fn create_older(ns: &Namespace, object: Value) {
    let second = || {
        SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap()
            .as_secs()
    };
    ns.create(object).await;
    let created = second();
    eventually("the next second", async || {
        (second() > created).then_some(())
    })
    .await;
}

/// The world's namespace adopts a resource as `it`. Then the other's older `it` gains annotations.
async fn assert_no_takeover(
    (world, other): (World, Namespace),
    kind: &str,
    arn: &str,
    mut annotations: Value,
) {
    let ns = &world.ns;
    ns.adopt(kind, "it", json!({"arn": arn})).await;
    annotations[DELETION_POLICY] = json!("delete");
    let patch = json!({"metadata": {"annotations": annotations}});
    other.patch(kind, "it", patch).await;

    let has_lost = async |ns: &Namespace| {
        let object = ns.get(kind, "it").await.unwrap();
        condition(&object, "ACK.Terminal")["reason"] == "AlreadyOwned"
    };
    let lost = eventually("one of the two to lose", async || {
        Some([has_lost(ns).await, has_lost(&other).await]).filter(|lost| lost.contains(&true))
    })
    .await;
    world.resyncs(kind, 4).await;
    let kept = ns.get(kind, "it").await.unwrap();
    without_writes(&world, other.remove(kind, "it")).await;
    assert_eq!(lost, [false, true]);
    assert!(is_synced(&kept), "{}", kept["status"]);
}

#[tokio::test]
async fn an_older_object_cannot_be_pointed_at_an_adopted_queue() {
    let (world, other) = two_namespaces(&[]).await;
    let waiting = object("JobQueue", "it", Value::Null);
    create_older(&other, annotated(waiting, &[(ADOPTION_POLICY, "adopt")])).await;
    other.because("JobQueue", "it", "Ready", "NotFound").await;
    let pointer = json!({ADOPTED: "true", ADOPTION_FIELDS: r#"{"name": "queue"}"#});
    assert_no_takeover((world, other), "JobQueue", &arn("job-queue/queue"), pointer).await;
}

#[tokio::test]
async fn an_older_object_cannot_be_pointed_at_an_adopted_job() {
    let (world, other) = two_namespaces(&[]).await;
    let job = world
        .aws
        .create("SubmitJob", fixtures::job("it", "queue", "def"));
    world.aws.set_job_status(&job, "RUNNING");
    let spec = json!({"jobQueueRef": reference("absent"), "jobDefinition": "def"});
    create_older(&other, object("Job", "it", spec)).await;
    other
        .because("Job", "it", "Ready", "ReferenceNotReady")
        .await;
    let pointer = json!({ADOPTED: "true", JOB_ID: last_segment(&job)});
    assert_no_takeover((world, other), "Job", &job, pointer).await;
}

#[tokio::test]
async fn an_older_watcher_does_not_take_over_by_dropping_read_only() {
    let (world, other) = two_namespaces(&[]).await;
    let watcher = object("JobQueue", "it", json!({"name": "queue"}));
    let read_only = [(ADOPTION_POLICY, "adopt"), (READ_ONLY, "true")];
    create_older(&other, annotated(watcher, &read_only)).await;
    other.synced("JobQueue", "it").await;
    let writes = json!({READ_ONLY: null});
    assert_no_takeover((world, other), "JobQueue", &arn("job-queue/queue"), writes).await;
}

fn policy(decay: u32) -> Value {
    object(
        POLICY,
        "it",
        json!({"fairsharePolicy": {"shareDecaySeconds": decay}}),
    )
}

#[tokio::test]
async fn an_object_that_aws_refused_does_not_block_its_name() {
    let (world, other) = two_namespaces(&[]).await;
    let refusal = Fault::on_any_write().body_contains(r#""shareDecaySeconds":7"#);
    world
        .aws
        .inject(refusal.effect(Effect::ClientError("Too short.".to_owned())));
    create_older(&other, policy(7)).await;
    other.because(POLICY, "it", "Ready", "AWSRefused").await;
    world.ns.create(policy(60)).await;
    world.ns.synced(POLICY, "it").await;
    let created = world.aws.describe(&arn("scheduling-policy/it")).unwrap();
    assert_eq!(created["tags"][OWNER_TAG], world.owner("it"));
}

#[tokio::test]
async fn an_object_whose_spec_does_not_match_does_not_block_adoption() {
    let (world, other) = two_namespaces(&[]).await;
    let existing = fixtures::fair_share_policy("it");
    let arn = world.aws.create("CreateSchedulingPolicy", existing);
    create_older(&other, annotated(policy(7), &[(ADOPTION_POLICY, "adopt")])).await;
    other.because(POLICY, "it", "Ready", "SpecMismatch").await;
    without_writes(&world, world.ns.adopt(POLICY, "it", json!({"arn": arn}))).await;
}

/// The world's namespace admits requests from the other.
async fn inviting(roles: [&str; 2]) -> (World, Namespace) {
    let (mut world, tenant) = two_namespaces(&roles).await;
    let allow_from = "batch.services.k8s.aws/allow-from";
    world.ns.annotate_namespace(allow_from, tenant.name()).await;
    // So that no refusal comes of a cache that lacks the invitation.
    world.controller.restart().await;
    (world, tenant)
}

/// The tenant asks for the queue as `queue` in the world's namespace. Gives the first answer.
async fn ask(world: &World, tenant: &Namespace, name: &str, annotations: Value) -> Value {
    let mut asked = request("JobQueue", name, json!({"nameOrID": "queue"}));
    asked["spec"]["kubernetes"]["metadata"] =
        json!({"name": "queue", "namespace": world.ns.name(), "annotations": annotations});
    tenant.create(asked).await;
    let answer = |request: &Value| condition(request, "ACK.Adopted")["reason"].clone();
    let is_answered = |request: &Value| answer(request).is_string();
    answer(
        &tenant
            .wait_for("AdoptedResource", name, "an answer", is_answered)
            .await,
    )
}

#[tokio::test]
async fn a_request_from_a_namespace_with_another_role_can_only_watch() {
    let (world, tenant) = inviting(["admin", "viewer"]).await;
    for policy in ["delete", "retain"] {
        let answer = ask(&world, &tenant, policy, json!({DELETION_POLICY: policy})).await;
        assert_eq!(answer, "NamespaceForbidden", "{policy}");
        assert_eq!(world.ns.get("JobQueue", "queue").await, None);
        tenant.remove("AdoptedResource", policy).await;
    }
    let answer = ask(&world, &tenant, "watch", json!({READ_ONLY: "true"})).await;
    assert_eq!(answer, "Adopted");
    world.ns.synced("JobQueue", "queue").await;
    without_writes(&world, world.ns.remove("JobQueue", "queue")).await;
}

#[tokio::test]
async fn a_request_from_a_namespace_with_another_role_binds_no_existing_object() {
    let (world, tenant) = inviting(["admin", "viewer"]).await;
    let ns = &world.ns;
    ns.create(object("JobQueue", "queue", json!({"priority": 9})))
        .await;
    ns.because("JobQueue", "queue", "Ready", "AlreadyExists")
        .await;
    for (name, annotations) in [
        ("delete", json!({DELETION_POLICY: "delete"})),
        ("watch", json!({READ_ONLY: "true"})),
    ] {
        let answer = ask(&world, &tenant, name, annotations).await;
        let existing = ns.get("JobQueue", "queue").await.unwrap();
        assert_eq!(existing["metadata"]["annotations"], Value::Null, "{name}");
        assert_eq!(answer, "NamespaceForbidden", "{name}");
    }
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn a_request_from_a_namespace_with_the_same_role_may_ask_for_deletion() {
    let (world, tenant) = inviting(["admin", "admin"]).await;
    let answer = ask(
        &world,
        &tenant,
        "delete",
        json!({DELETION_POLICY: "delete"}),
    )
    .await;
    assert_eq!(answer, "Adopted");
    world.ns.synced("JobQueue", "queue").await;
    world.ns.remove("JobQueue", "queue").await;
    assert_eq!(world.aws.count("DeleteJobQueue"), 1);
}
