//! Connection Secrets.

use lab::Namespace;
use serde_json::{Value, json};

use super::{Site, cluster, with};
use crate::world::{arn, assert_no_kube_writes, holds};

async fn contents(namespace: &Namespace, name: &str) -> Value {
    let template = "--output=go-template={{range $key, $value := .data}}{{$key}}={{base64decode $value}} {{end}}";
    let args = [
        "get",
        "secret",
        name,
        "--namespace",
        namespace.name(),
        template,
    ];
    let text = cluster().kubectl(&args).await.succeeded();
    text.split_whitespace()
        .filter_map(|pair| pair.split_once('='))
        .collect()
}

#[tokio::test]
async fn both_secrets_carry_the_details_are_repaired_and_go_with_the_job() {
    let site = Site::start().await;
    let app = cluster().namespace("app").await;
    let metadata =
        json!({"labels": {"team": "a"}, "annotations": {"note": "b"}, "type": "example.com/job"});
    let job = with(
        site.job("job"),
        "spec.writeConnectionSecretToRef",
        json!({"name": "written", "namespace": app.name()}),
    );
    let job = with(
        job,
        "spec.publishConnectionDetailsTo",
        json!({"name": "published", "metadata": metadata}),
    );
    let id = site.run(job).await;

    let details = json!({"jobId": id, "jobArn": arn(&format!("job/{id}")), "jobName": site.name("job"), "region": lab::REGION});
    assert_eq!(contents(&app, "written").await, details);
    assert_eq!(contents(&site.ns, "published").await, details);
    let written = app.get("Secret", "written").await.unwrap();
    assert_eq!(written["type"], "connection.crossplane.io/v1alpha1");
    let published = site.ns.get("Secret", "published").await.unwrap();
    assert_eq!(published["type"], metadata["type"]);
    for part in ["labels", "annotations"] {
        assert_eq!(published["metadata"][part], metadata[part]);
    }

    app.delete("Secret", "written").await;
    app.wait_for("Secret", "written", "made again", |secret| {
        secret["data"] == written["data"]
    })
    .await;
    site.ns
        .patch(
            "Secret",
            "published",
            json!({"stringData": {"jobId": "wrong"}}),
        )
        .await;
    site.ns
        .wait_for("Secret", "published", "repaired", |secret| {
            secret["data"] == published["data"]
        })
        .await;

    let lists =
        |request: &lab::KubeRequest| request.path.ends_with("/secrets") && !request.is_write();
    assert!(!site.controller.proxy().requests().iter().any(lists));
    site.looks(1).await;
    let since = jiff::Timestamp::now();
    site.clear_logs();
    site.looks(2).await;
    assert_no_kube_writes(&site.controller, since);

    site.remove("job").await;
    app.wait_gone("Secret", "written").await;
    site.ns.wait_gone("Secret", "published").await;
}

#[tokio::test]
async fn a_secret_that_is_not_ours_is_never_overwritten_and_another_store_is_refused() {
    let site = Site::start().await;
    let publishing =
        |name: &str, to: Value| with(site.job(name), "spec.publishConnectionDetailsTo", to);
    for (name, to, message) in [
        (
            "vault",
            json!({"name": "s", "configRef": {"name": "vault"}}),
            "the store \"vault\"",
        ),
        (
            "name",
            json!({"name": "Not/A/Name"}),
            "which no Secret can have",
        ),
        (
            "type",
            json!({"name": "s", "metadata": {"type": "kubernetes.io/service-account-token"}}),
            "for credentials",
        ),
    ] {
        site.create(publishing(name, to)).await;
        site.refused(name, message).await;
    }
    assert_eq!(site.writes(), [""; 0]);

    let theirs = json!({
        "kind": "Secret", "metadata": {"name": "taken"}, "type": "connection.crossplane.io/v1alpha1", "stringData": {"jobId": "theirs"},
    });
    let theirs = site.ns.create(theirs).await;
    site.create(publishing("job", json!({"name": "taken"})))
        .await;
    assert!(holds(
        &site.refused("job", "does not belong to this Job").await,
        "Ready"
    ));
    site.looks(8).await;
    assert_eq!(site.ns.get("Secret", "taken").await.unwrap(), theirs);

    site.ns.delete("Secret", "taken").await;
    let job = site.settled("job").await;
    site.create(publishing("second", json!({"name": "taken"})))
        .await;
    site.refused("second", "does not belong to this Job").await;
    assert_eq!(
        contents(&site.ns, "taken").await["jobId"],
        super::id_of(&job)
    );
}
