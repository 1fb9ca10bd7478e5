//! The sync option `Replace=true`, which drops all that the controller has put on an object.

use std::fs;

use batch_sim::fixtures;
use lab::eventually_within;
use serde_json::json;

use crate::application::{ARGOCD_PATIENCE, App, Source};
use crate::world::{ADOPTION_POLICY, Waits};

const REPLACE: [&str; 1] = ["Replace=true"];
const WAVE: &str = "argocd.argoproj.io/sync-wave";

/// Syncs although nothing differs, and checks that this replaces the queue and writes nothing.
async fn replaces_in_silence(source: &Source, app: &App<'_>, queue: &str) {
    const MARK: &str = "example.com/not-in-git";
    app.settles().await;
    let objects = app.objects().await;
    let before = app.ns.synced("JobQueue", queue).await;
    app.ns.annotate("JobQueue", queue, MARK, "true").await;

    app.sync(&REPLACE).await;
    let status = app.settles().await;
    assert_eq!(status["operationState"]["phase"], "Succeeded");
    assert_eq!(source.estate.writes(), [""; 0]);
    assert_eq!(app.objects().await, objects);
    let after = app.ns.synced("JobQueue", queue).await;
    assert!(after["metadata"]["annotations"][MARK].is_null());
    for part in ["/spec", "/metadata/finalizers"] {
        assert_eq!(after.pointer(part), before.pointer(part));
    }
}

#[tokio::test]
async fn replacing_an_exported_estate_writes_nothing() {
    let source = Source::start().await;
    source.export("", &[]).await;
    source.repo.commit().await;
    let app = App::in_shared_cluster(&source, &REPLACE).await;
    app.reaches("Healthy").await;
    // Self-heal replaces one object alone, and must not narrow the sync that follows.
    app.ns.annotate("JobDefinition", "align", WAVE, "9").await;
    eventually_within(ARGOCD_PATIENCE, "self-heal", async || {
        let align = app.ns.get("JobDefinition", "align").await?;
        (align["metadata"]["annotations"][WAVE] != "9").then_some(())
    })
    .await;
    replaces_in_silence(&source, &app, "main").await;

    source.export("", &["--manage"]).await;
    app.push().await;
    replaces_in_silence(&source, &app, "main").await;
}

#[tokio::test]
async fn a_replaced_bare_manifest_is_filled_in_again() {
    let source = Source::start().await;
    let mut queue = fixtures::queue("parked", "pool");
    queue["state"] = json!("DISABLED");
    queue["tags"] = json!({"team": "genomics"});
    source.estate.aws.create("CreateJobQueue", queue);
    let bare = json!({
        "apiVersion": "batch.services.k8s.aws/v1alpha1",
        "kind": "JobQueue",
        "metadata": {"name": "parked", "annotations": {ADOPTION_POLICY: "adopt"}},
        "spec": {"name": "parked"},
    });
    fs::create_dir_all(source.file("")).unwrap();
    fs::write(source.file("parked.yaml"), bare.to_string()).unwrap();
    source.repo.commit().await;
    let app = App::in_shared_cluster(&source, &REPLACE).await;
    replaces_in_silence(&source, &app, "parked").await;
}
