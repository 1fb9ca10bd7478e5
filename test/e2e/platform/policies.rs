//! TenantPolicies that change, lag, or cannot be read.

use std::time::Duration;

use lab::{Cli, eventually};
use serde_json::{Value, json};

use super::*;
use crate::capacity::{REPLACEMENT, order_of, pool};
use crate::estate::{definition, queue_on};
use crate::plan_base::{Change, actions};

fn wide() -> Value {
    json!({"manage": {"JobDefinition": ["*"]}, "use": {"JobQueue": ["*"]}})
}

#[tokio::test]
async fn tightening_a_policy_deletes_nothing_and_ends_no_job() {
    let (world, _) = plain().await;
    let (aws, ns) = (&world.aws, &world.ns);
    allow(ns, wide()).await;
    ns.create(object("JobDefinition", "it", definition("a")))
        .await;
    let mut ids = Vec::new();
    for name in ["ended", "it"] {
        ns.create(job(name, "queue", "def")).await;
        ids.push(ns.synced("Job", name).await["status"]["jobID"].take());
    }
    aws.finish_job(text_of(&ids[0]), 0);
    ns.because("Job", "ended", "Ready", "Succeeded").await;
    ns.synced("JobDefinition", "it").await;
    world.clear_logs();

    let kinds = ["Job", "JobDefinition"];
    for spec in [json!({}), wide(), json!({})] {
        allow(ns, spec.clone()).await;
        for kind in kinds {
            if spec == wide() {
                ns.synced(kind, "it").await;
            } else {
                denied(ns, kind, "it", "may not").await;
            }
        }
    }
    ns.annotate("Job", "it", CANCEL, "not allowed").await;
    for kind in kinds {
        ns.remove(kind, "it").await;
    }
    ns.synced("Job", "ended").await;
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn a_refused_queue_keeps_its_environment_and_does_not_stall_the_rollout() {
    let (world, platform) =
        start(|_| json!({"enableCrossNamespace": true, "submitSettleSeconds": 1})).await;
    let (ns, kind) = (&world.ns, "ComputeEnvironment");
    let environment = object(kind, "pool", pool("subnet-a"));
    platform
        .create(annotated(environment, &[(REPLACEMENT, "blue-green")]))
        .await;
    let mut queue = queue_on("pool");
    queue["computeEnvironmentOrder"][0]["computeEnvironmentRef"]["from"]["namespace"] =
        platform.name().into();
    ns.create(object("JobQueue", "own", queue)).await;
    ns.synced("JobQueue", "own").await;
    let mut policy = json!({"manage": {"JobQueue": ["own"]}});
    allow(ns, policy.clone()).await;
    denied(ns, "JobQueue", "own", "computeEnvironmentRef").await;

    platform
        .patch(kind, "pool", json!({"spec": pool("subnet-b")}))
        .await;
    let is_held = |it: &Value| is_synced(it) && it["status"]["rollout"]["step"] == "Held";
    platform
        .wait_for(kind, "pool", "synced, and held", is_held)
        .await;
    assert_eq!(order_of(&world.aws, "own"), ["pool"]);

    policy["use"] = json!({kind: ["pool"]});
    allow(ns, policy).await;
    let has_moved = async || (order_of(&world.aws, "own") != ["pool"]).then_some(());
    eventually("the queue to move", has_moved).await;
}

#[tokio::test]
async fn a_policy_that_the_watch_has_not_brought_is_obeyed() {
    let (world, _) = plain().await;
    let (ns, proxy) = (&world.ns, world.controller.proxy());
    allow(ns, json!({})).await;
    let mut second = object("TenantPolicy", &format!("{ns}-more"), wide());
    second["spec"]["namespaceSelector"] = json!({"names": [ns.name()]});
    ns.create(second).await;
    ns.create(object("JobDefinition", "it", definition("a")))
        .await;
    ns.synced("JobDefinition", "it").await;
    world.clear_logs();

    proxy.delay_watches_of("tenantpolicies", Duration::from_hours(1));
    ns.remove("TenantPolicy", &format!("{ns}-more")).await;
    ns.patch("JobDefinition", "it", json!({"spec": definition("b")}))
        .await;
    ns.create(job("it", "queue", "def")).await;
    for kind in ["JobDefinition", "Job"] {
        ns.because(kind, "it", "Ready", "RoleUnavailable").await;
    }
    proxy.delay_watches(Duration::ZERO);
    for kind in ["JobDefinition", "Job"] {
        denied(ns, kind, "it", "may not").await;
    }
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn with_a_policy_required_a_namespace_is_nothing_until_a_label_gives_it_one() {
    let (world, _) = start(|_| json!({"requireTenantPolicy": true})).await;
    let ns = &world.ns;
    let mut policy = object("TenantPolicy", ns.name(), wide());
    for selector in [json!({}), json!({"labelSelector": {}})] {
        policy["spec"]["namespaceSelector"] = selector;
        ns.try_create(policy.clone()).await.unwrap_err();
    }
    policy["spec"]["namespaceSelector"] =
        json!({"labelSelector": {"matchLabels": {"team": ns.name()}}});
    let mut of_jobs = policy.clone();
    of_jobs["spec"]["manage"]["Job"] = json!(["*"]);
    let refusal = ns.try_create(of_jobs).await.unwrap_err().message;
    assert!(refusal.contains("a job goes by its queue"), "{refusal}");
    ns.create(policy).await;

    ns.create(job("it", "queue", "def")).await;
    let message = ns
        .because("Job", "it", "ACK.Terminal", "PolicyDenied")
        .await;
    assert!(message.contains("--require-tenant-policy"), "{message}");
    let labels = json!({"metadata": {"labels": {"team": ns.name()}}});
    ns.patch("Namespace", ns.name(), labels).await;
    ns.synced("Job", "it").await;
}

#[tokio::test]
async fn policies_that_cannot_be_listed_allow_nothing_and_hold_up_a_deletion() {
    let (aws, ns) = (
        Simulator::start().await.unwrap(),
        cluster().namespace("blind").await,
    );
    seed(&aws);
    let values =
        json!({"installScope": "namespace", "crds": {"install": false, "installShared": false}});
    cluster()
        .install_chart("ack-batch", ns.name(), values.clone())
        .await;
    let controller = brisk(cluster(), &aws.url()).release("ack-batch", ns.name());
    let mut controller = controller.values(values).start().await;
    ns.create(job("old", "queue", "def")).await;
    ns.synced("Job", "old").await;
    aws.clear_log();

    let name = format!("ack-batch.{ns}-tenants");
    let whole = ns.get("ClusterRole", &name).await.unwrap()["rules"].take();
    let mut rules = items(&whole).to_vec();
    rules.retain(|rule| rule["resources"][0] != "tenantpolicies");
    ns.patch("ClusterRole", &name, json!({"rules": rules}))
        .await;
    eventually("the watch to be refused", async || {
        controller.proxy().expire_watches();
        tokio::time::sleep(Duration::from_secs(1)).await;
        let is_refused = |it: &lab::KubeRequest| it.status == 403;
        controller
            .proxy()
            .requests()
            .iter()
            .any(is_refused)
            .then_some(())
    })
    .await;
    ns.create(job("new", "queue", "def")).await;
    let message = ns
        .because("Job", "new", "ACK.Terminal", "PolicyDenied")
        .await;
    assert!(message.contains("cannot list tenantpolicies"), "{message}");
    ns.delete("Job", "old").await;
    let waits = |job: &Value| text_of(&condition(job, "Ready")["message"]).contains("retain");
    ns.wait_for("Job", "old", "waiting", waits).await;
    controller.respawn();
    assert!(!controller.wait_for_exit().await.success());
    assert_eq!(aws.writes().len(), 0);

    ns.patch("ClusterRole", &name, json!({"rules": whole}))
        .await;
    let account = format!("--as=system:serviceaccount:{ns}:ack-batch-controller");
    eventually("the right to be back", async || {
        let answer = cluster()
            .kubectl(&["auth", "can-i", "list", "tenantpolicies", &account])
            .await;
        answer.status.success().then_some(())
    })
    .await;
    controller.restart().await;
    ns.synced("Job", "new").await;
    ns.wait_gone("Job", "old").await;
    assert_eq!(aws.count("TerminateJob"), 1);
}

#[tokio::test]
async fn a_policy_cannot_be_required_of_a_controller_that_cannot_see_any() {
    let (aws, ns) = (
        Simulator::start().await.unwrap(),
        cluster().namespace("roles").await,
    );
    let controller = brisk(cluster(), &aws.url())
        .watch(&[&ns])
        .flag("--roles-only", "true");
    let mut controller = controller
        .flag("--require-tenant-policy", "true")
        .spawn()
        .await;
    assert!(!controller.wait_for_exit().await.success());
    assert!(
        controller
            .logs()
            .contains("--require-tenant-policy needs a ClusterRole")
    );
}

#[tokio::test]
async fn plan_applies_the_policies_of_its_input() {
    let aws = Simulator::start().await.unwrap();
    seed(&aws);
    let cli = Cli::new(BINARY, &aws.url());
    let mut policy = object("TenantPolicy", "team", wide());
    policy["spec"]["namespaceSelector"] = json!({"labelSelector": {"matchLabels": {"team": "a"}}});
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default", "labels": {"team": "a"}}});
    let watcher = object("JobQueue", "queue", json!({"priority": 1}));
    let mut objects = vec![
        policy,
        annotated(watcher, &[(READ_ONLY, "true")]),
        object("JobQueue", "mine", queue_on("env")),
        job("job", "queue", "def"),
    ];
    let plan = Change::of(&[], &objects).json(&cli, &[]).await;
    assert_eq!(
        actions(&plan),
        "queue nothing, mine create, job submits-job"
    );
    objects.push(namespace);
    let plan = Change::of(&[], &objects).json(&cli, &[]).await;
    assert_eq!(
        actions(&plan),
        "queue nothing, mine refused, job submits-job"
    );
    assert_eq!(plan["objects"][1]["refusal"]["reason"], "PolicyDenied");

    for (field, value, words) in [
        (
            "adoptJobFrom",
            json!(["a"]),
            "spec.adoptJobFrom: a TenantPolicy has no such field",
        ),
        ("use", json!({"Job": ["a"]}), "spec.use.Job: the keys are"),
        ("roles", json!("a"), "spec.roles: invalid type"),
        ("namespaceSelector", json!({}), "give names"),
    ] {
        let mut objects = objects.clone();
        objects[0]["spec"][field] = value;
        let output = Change::of(&[], &objects).plan(&cli, &[]).await;
        assert!(output.stderr.contains(words), "{output:?}");
    }
    objects[0]["metadata"] = json!({});
    let nameless = Change::of(&[], &objects).plan(&cli, &[]).await;
    assert!(nameless.failed().contains("an object needs a name"));
}
