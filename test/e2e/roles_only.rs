//! A release that has no ClusterRole, and so sees no IAMRoleSelector and no other Namespace.

use batch_sim::{ACCOUNT, REGION, Simulator};
use lab::{Cluster, Controller, Namespace};
use serde_json::{Value, json};

use crate::world::*;

const OTHER_ACCOUNT: &str = "222222222222";
const OTHER_ROLE: &str = "arn:aws:iam::222222222222:role/tenant";
const POLICY: &str = "SchedulingPolicy";

/// Installs a release in the namespace that it watches, and runs its controller.
async fn start(aws: &Simulator, ns: &Namespace, account_id: &str) -> Controller {
    let cluster = Cluster::shared();
    let values = json!({
        "crds": {"install": false, "installShared": false},
        "installScope": "namespace",
        "rbac": {"clusterRoles": false},
        "leaderElection": {"enabled": true},
        "aws": {"account_id": account_id},
    });
    cluster
        .install_chart("own", ns.name(), values.clone())
        .await;
    let controller = brisk(cluster, &aws.url()).release("own", ns.name());
    controller.values(values).start().await
}

async fn world(account_id: &str) -> World {
    let aws = Simulator::start().await.unwrap();
    let ns = Cluster::shared().namespace("roles").await;
    let controller = start(&aws, &ns, account_id).await;
    World {
        aws,
        ns,
        controller,
    }
}

fn policy(name: &str) -> Value {
    object(POLICY, name, json!({"fairsharePolicy": {}}))
}

#[tokio::test]
async fn it_adopts_creates_and_deletes_with_roles_alone() {
    let world = world(ACCOUNT).await;
    let ns = &world.ns;
    world.seed();
    ns.adopt("JobQueue", "queue", json!({"nameOrID": "queue"}))
        .await;
    ns.create(policy("made")).await;
    ns.synced(POLICY, "made").await;
    ns.remove(POLICY, "made").await;
    let writes = ["CreateSchedulingPolicy", "DeleteSchedulingPolicy"];
    assert_eq!(world.writes(), writes);

    let mut elsewhere = request("JobQueue", "away", json!({"nameOrID": "queue"}));
    elsewhere["spec"]["kubernetes"]["metadata"] = json!({"namespace": "default"});
    ns.create(elsewhere).await;
    ns.because("AdoptedResource", "away", "Ready", "NamespaceForbidden")
        .await;
    let requests = world.controller.proxy().requests();
    assert!(requests.iter().all(|request| request.status != 403));
}

#[tokio::test]
async fn the_annotations_of_its_own_namespace_hold_at_once() {
    let world = world(ACCOUNT).await;
    let ns = &world.ns;
    ns.create(policy("kept")).await;
    ns.synced(POLICY, "kept").await;
    let key = "batch.services.k8s.aws/deletion-policy";
    ns.annotate_namespace(key, "retain").await;
    ns.remove(POLICY, "kept").await;

    let key = "services.k8s.aws/owner-account-id";
    ns.annotate_namespace(key, OTHER_ACCOUNT).await;
    ns.create(policy("mapped")).await;
    ns.because(POLICY, "mapped", "Ready", "RoleUnavailable")
        .await;
    assert_eq!(world.writes(), ["CreateSchedulingPolicy", "UntagResource"]);

    let mut map = object("ConfigMap", "ack-role-account-map", Value::Null);
    map["data"] = json!({OTHER_ACCOUNT: OTHER_ROLE});
    ns.create(map).await;
    ns.synced(POLICY, "mapped").await;
    assert_eq!(
        world.aws.at(OTHER_ACCOUNT, REGION).live_resources().len(),
        1
    );
    assert_eq!(world.aws.live_resources(), [arn("scheduling-policy/kept")]);
}

#[tokio::test]
async fn nothing_is_deleted_while_the_namespace_cannot_be_read() {
    let world = world(ACCOUNT).await;
    let ns = &world.ns;
    ns.create(policy("made")).await;
    ns.synced(POLICY, "made").await;
    let binding = format!("own-ack-batch.{ns}-namespace");
    ns.remove("RoleBinding", &binding).await;
    lab::eventually("the controller to be unready", async || {
        let (status, _) = world.controller.probe("/readyz").await?;
        (status != 200).then_some(())
    })
    .await;
    ns.delete(POLICY, "made").await;
    ns.because(POLICY, "made", "Ready", "KubernetesError").await;
    assert_eq!(world.writes(), ["CreateSchedulingPolicy"]);
}

#[tokio::test]
async fn an_unseen_selector_never_leads_to_the_controllers_own_account() {
    let aws = Simulator::start().await.unwrap();
    let ns = Cluster::shared().namespace("roles").await;
    seed(&aws);
    let spec = json!({"arn": OTHER_ROLE, "namespaceSelector": {"names": [ns.name()]}});
    ns.create(object("IAMRoleSelector", ns.name(), spec)).await;
    let mut wide = brisk(Cluster::shared(), &aws.url())
        .watch(&[&ns])
        .start()
        .await;
    ns.create(policy("theirs")).await;
    ns.synced(POLICY, "theirs").await;
    wide.kill();
    aws.clear_log();

    let mut narrow = start(&aws, &ns, "").await;
    ns.delete(POLICY, "theirs").await;
    // An ARN is the tenant's word, and proves nothing of which account the tenant is meant to have.
    let fields = json!({"arn": arn("job-queue/queue")}).to_string();
    let by_arn = [
        (ADOPTION_POLICY, "adopt-or-create"),
        (ADOPTION_FIELDS, &fields),
    ];
    for unplaced in [
        policy("unplaced"),
        annotated(object("JobQueue", "unplaced", Value::Null), &by_arn),
        request(
            "JobQueue",
            "unplaced",
            json!({"arn": arn("job-queue/queue")}),
        ),
        object("AdoptionSet", "unplaced", json!({"kinds": ["JobQueue"]})),
    ] {
        ns.create(unplaced.clone()).await;
        let kind = text_of(&unplaced["kind"]);
        let message = ns
            .because(kind, "unplaced", "Ready", "RoleUnavailable")
            .await;
        assert!(message.contains("aws.account_id"), "{message}");
    }
    ns.because(POLICY, "theirs", "Ready", "RoleUnavailable")
        .await;
    assert!(!aws.requests().iter().any(batch_sim::Request::is_batch));

    // Once the operator names its own account, what is in another is still left alone.
    narrow.terminate().await;
    let _stated = start(&aws, &ns, ACCOUNT).await;
    ns.because(POLICY, "theirs", "Ready", "AccountMismatch")
        .await;
    assert_eq!(aws.count("DeleteSchedulingPolicy"), 0);
}
