//! Installing, upgrading and uninstalling with real Helm.

use std::fs;
use std::path::Path;

use lab::{Cluster, eventually, parse_manifests, run_tool};
use serde_json::{Value, json};

use crate::{most_features, no_crds, path};

const CRD: &str = "CustomResourceDefinition";
const QUEUES: &str = "jobqueues.batch.services.k8s.aws";

async fn helm_in(cluster: &Cluster, namespace: &str, args: &[&str], values: &Value) -> String {
    let args = [args, &["--namespace", namespace, "--values=-"]].concat();
    cluster
        .helm_with_stdin(&args, &values.to_string())
        .await
        .succeeded()
}

/// Packages the chart into `dir`, and gives the archive's path.
async fn package(dir: &Path) -> String {
    let destination = dir.display().to_string();
    run_tool(
        "helm",
        &["package", &path("helm"), "--destination", &destination],
        "",
    )
    .await
    .succeeded();
    let archive = fs::read_dir(dir).unwrap().next().unwrap().unwrap();
    archive.path().display().to_string()
}

/// Unpacks the chart as a later version whose JobQueue has one more field, and gives its path.
fn with_new_queue_field(archive: &str, dir: &Path) -> String {
    let untar = std::process::Command::new("tar")
        .args(["-xzf", archive, "-C"])
        .arg(dir)
        .status();
    assert!(untar.unwrap().success());
    let chart = dir.join("ack-batch");
    let files = fs::read_dir(chart.join("files/crds"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let file = files
        .into_iter()
        .find(|file| file.to_string_lossy().ends_with("jobqueues.yaml"))
        .unwrap();

    let mut crd = parse_manifests(&fs::read_to_string(&file).unwrap()).remove(0);
    let schema = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    schema["properties"]["spec"]["properties"]["colour"] = json!({"type": "string"});
    fs::write(file, crd.to_string()).unwrap();
    chart.display().to_string()
}

async fn install_upgrade_and_uninstall(values: Value) {
    let dir = tempfile::tempdir().unwrap();
    let archive = package(dir.path()).await;
    let cluster = Cluster::start().await;
    let system = cluster.namespace_named("ack-system").await;

    let notes = helm_in(
        &cluster,
        "ack-system",
        &["install", "ack-batch", &archive],
        &values,
    )
    .await;
    assert!(notes.contains("Clusters that run at the same time need different names"));
    cluster.wait_for_crds().await;
    let crds = system.list(CRD).await;
    for crd in &crds {
        let options = &crd["metadata"]["annotations"]["argocd.argoproj.io/sync-options"];
        assert_eq!(options, "Prune=false,Delete=false");
    }
    let queue = |spec| json!({"kind": "JobQueue", "metadata": {"name": "kept"}, "spec": spec});
    system.apply(queue(json!({"priority": 1}))).await;
    let coloured = queue(json!({"priority": 1, "colour": "teal"}));
    assert!(system.try_apply(coloured.clone()).await.is_err());

    let next = with_new_queue_field(&archive, dir.path());
    helm_in(
        &cluster,
        "ack-system",
        &["upgrade", "ack-batch", &next],
        &values,
    )
    .await;
    eventually("the new field", async || {
        system.try_apply(coloured.clone()).await.ok()
    })
    .await;

    cluster
        .helm(&["uninstall", "ack-batch", "--namespace=ack-system"])
        .await
        .succeeded();
    let kinds = "deployments,services,serviceaccounts,configmaps,poddisruptionbudgets,\
                 roles,rolebindings,clusterroles,clusterrolebindings";
    let ours = "--selector=app.kubernetes.io/name=ack-batch";
    let left = cluster
        .kubectl(&["get", kinds, ours, "--all-namespaces", "--output=name"])
        .await;
    assert_eq!(left.succeeded(), "");
    assert_eq!(system.list(CRD).await.len(), crds.len());
    assert!(system.get(CRD, QUEUES).await.unwrap()["metadata"]["deletionTimestamp"].is_null());

    // The same release takes its CRDs back, and another can be told to.
    helm_in(
        &cluster,
        "ack-system",
        &["install", "ack-batch", &next],
        &values,
    )
    .await;
    cluster
        .helm(&["uninstall", "ack-batch", "--namespace=ack-system"])
        .await
        .succeeded();
    helm_in(
        &cluster,
        "ack-system",
        &["install", "renamed", &next, "--take-ownership"],
        &values,
    )
    .await;
    assert_eq!(
        system.get("JobQueue", "kept").await.unwrap()["spec"]["colour"],
        "teal"
    );
}

#[tokio::test]
async fn crds_upgrade_and_outlive_a_release_in_cluster_scope() {
    install_upgrade_and_uninstall(most_features()).await;
}

#[tokio::test]
async fn crds_upgrade_and_outlive_a_release_in_namespace_scope() {
    install_upgrade_and_uninstall(json!({"installScope": "namespace"})).await;
}

#[tokio::test]
async fn shared_crds_can_be_left_out_and_are_never_taken_from_another_chart() {
    const SELECTORS: &str = "iamroleselectors.services.k8s.aws";
    const REQUESTS: &str = "adoptedresources.services.k8s.aws";
    let cluster = Cluster::start().await;
    let api = cluster.existing_namespace("default");
    let without = json!({"crds": {"installShared": false}});
    cluster
        .install_chart("ack-batch", "ack-system", without)
        .await;
    assert!(api.get(CRD, QUEUES).await.is_some());
    assert!(api.get(CRD, REQUESTS).await.is_none());

    // As another ACK chart's crds/ folder leaves it: with no mark of ownership.
    let theirs = api
        .create(json!({
            "kind": CRD,
            "metadata": {"name": SELECTORS},
            "spec": {
                "group": "services.k8s.aws",
                "names": {"kind": "IAMRoleSelector", "plural": "iamroleselectors"},
                "scope": "Cluster",
                "versions": [{"name": "v1alpha1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}],
            },
        }))
        .await;
    let with = json!({"crds": {"installShared": true}});
    cluster
        .install_chart("ack-batch", "ack-system", with.clone())
        .await;
    assert_eq!(
        api.get(CRD, SELECTORS).await.unwrap()["spec"],
        theirs["spec"]
    );

    let waiting = json!({"crds": {"install": false, "waitForAdoptedResources": true}});
    let second = ["install", "second", &path("helm"), "--values=-"];
    let refusal = cluster.helm_with_stdin(&second, &waiting.to_string()).await;
    assert!(refusal.failed().contains("which is another chart's"));

    // The one that this release did install stays part of it.
    cluster.install_chart("ack-batch", "ack-system", with).await;
    let manifest = cluster
        .helm(&["get", "manifest", "ack-batch", "--namespace=ack-system"])
        .await
        .succeeded();
    assert!(manifest.contains(REQUESTS) && !manifest.contains(SELECTORS));
}

#[tokio::test]
async fn pods_overlap_only_when_old_and_new_take_the_same_lease() {
    let cluster = Cluster::shared();
    let home = cluster.namespace("rollout").await;
    for (election, strategy) in [
        (json!({"enabled": false}), "Recreate"),
        (json!({"enabled": true}), "Recreate"),
        (json!({"enabled": true}), "RollingUpdate"),
        (json!({"enabled": true, "id": "another"}), "Recreate"),
        (json!({"enabled": true, "id": "another"}), "RollingUpdate"),
        (json!({"enabled": false}), "Recreate"),
    ] {
        let values = json!({"crds": no_crds(), "leaderElection": election});
        let upgrade = ["upgrade", "--install", "ack-batch", &path("helm")];
        helm_in(cluster, home.name(), &upgrade, &values).await;
        let deployment = home.get("Deployment", "ack-batch").await.unwrap();
        assert_eq!(
            deployment["spec"]["strategy"]["type"], strategy,
            "with {election}"
        );
    }
}
