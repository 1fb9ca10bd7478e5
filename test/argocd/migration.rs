//! The steps of docs/guides/migrating.md.

use std::fs;

use lab::{ArgoCd, Cluster, GitRepo, chart_dir};
use serde_json::{Value, json};

use crate::account::Estate;
use crate::application::{App, Source, sample};
use crate::world::{OWNER_TAG, Waits, arn, condition, items, last_segment, text_of};

const NO_WRITES: [&str; 0] = [];
const ALL_OBJECTS: usize = Estate::OBJECTS + 2;

/// The name and message of the one resource that is Degraded.
fn degraded(status: &Value) -> (&str, &str) {
    let mut all = items(&status["resources"])
        .iter()
        .filter(|resource| resource["health"]["status"] == "Degraded");
    let only = all.next().unwrap();
    assert_eq!(all.next(), None);
    (text_of(&only["name"]), text_of(&only["health"]["message"]))
}

async fn exported(flags: &[&str]) -> Source {
    let source = Source::start().await;
    source.export("", flags).await;
    source.repo.commit().await;
    source
}

#[tokio::test]
async fn a_takeover_writes_nothing_until_git_is_edited() {
    let source = exported(&[]).await;
    let estate = &source.estate;
    let app = App::in_shared_cluster(&source, &[]).await;
    let status = app.settles().await;
    assert_eq!(items(&status["resources"]).len(), ALL_OBJECTS);
    assert_eq!(estate.writes(), NO_WRITES);

    source.export("", &["--manage"]).await;
    app.push().await;
    app.settles().await;
    assert_eq!(estate.writes(), NO_WRITES);

    source.edit("jobqueues/main.yaml", |queue| {
        queue["spec"]["priority"] = json!(7);
    });
    app.push().await;
    app.settles().await;
    let sent: Vec<_> = estate
        .aws
        .writes()
        .into_iter()
        .map(|request| request.body)
        .collect();
    // The chart's resourceTags ride along with the owner tag.
    let owner = json!({
        OWNER_TAG: format!("default/{}/main", app.ns),
        "services.k8s.aws/controller-version": concat!("batch-", env!("CARGO_PKG_VERSION")),
        "services.k8s.aws/namespace": app.ns.name(),
    });
    assert_eq!(estate.writes(), ["TagResource", "UpdateJobQueue"]);
    assert_eq!(sent[0]["tags"], owner);
    assert_eq!(sent[1], json!({"jobQueue": "main", "priority": 7}));
}

#[tokio::test]
async fn a_refused_update_and_a_failed_job_are_degraded() {
    let source = exported(&["--manage"]).await;
    let estate = &source.estate;
    let app = App::in_shared_cluster(&source, &[]).await;
    app.reaches("Healthy").await;

    source.edit("computeenvironments/legacy.yaml", |legacy| {
        legacy["spec"]["computeResources"]["instanceTypes"] = json!(["c7g"]);
    });
    app.push().await;
    let status = app.reaches("Degraded").await;
    let (name, message) = degraded(&status);
    assert_eq!(name, "legacy");
    assert!(
        message.contains("computeResources.instanceTypes"),
        "{message}"
    );
    assert_eq!(estate.writes(), NO_WRITES);

    source.export("", &["--manage"]).await;
    app.push().await;
    app.reaches("Healthy").await;

    let job = json!({
        "apiVersion": "batch.services.k8s.aws/v1alpha1",
        "kind": "Job",
        "metadata": {"name": "doomed"},
        "spec": {"jobQueueRef": {"from": {"name": "main"}}, "jobDefinitionRef": {"from": {"name": "align"}}},
    });
    fs::write(source.file("doomed.yaml"), job.to_string()).unwrap();
    source.edit("kustomization.yaml", |all| {
        all["resources"]
            .as_array_mut()
            .unwrap()
            .push(json!("doomed.yaml"));
    });
    app.push().await;
    let job = app.ns.synced("Job", "doomed").await;
    estate.aws.finish_job(text_of(&job["status"]["jobID"]), 137);
    let status = app.reaches("Degraded").await;
    let (name, message) = degraded(&status);
    assert_eq!(name, "doomed");
    assert!(message.contains("exit code 137"), "{message}");
    assert_eq!(estate.writes(), ["SubmitJob"]);
}

async fn manifests_replace_adopted_resources(options: &[&str]) {
    let source = exported(&["--as=adopted-resources"]).await;
    let estate = &source.estate;
    let tags = json!({"resourceArn": estate.jobs[0], "tags": {"team": "a", "stage": "b"}});
    estate.aws.call("TagResource", tags).unwrap();
    let app = App::in_shared_cluster(&source, options).await;
    app.settles().await;
    let objects = app.objects().await;
    assert_eq!(objects.len(), ALL_OBJECTS);

    source.export("", &[]).await;
    app.push().await;
    app.settles().await;
    assert_eq!(app.ns.list("AdoptedResource").await, [Value::Null; 0]);
    assert_eq!(app.objects().await, objects);

    source.export("", &["--manage"]).await;
    app.push().await;
    app.reaches("Healthy").await;
    assert_eq!(estate.writes(), NO_WRITES);

    let remove =
        |holder: &mut Value, key| drop(holder.as_object_mut().unwrap().remove(key).unwrap());
    source.edit("jobqueues/main.yaml", |queue| {
        remove(&mut queue["spec"]["tags"], "stage");
    });
    source.edit("jobdefinitions/align.yaml", |align| {
        remove(&mut align["spec"], "timeout");
    });
    // The controller kept a job's fields until Argo CD first applied it.
    let jobs = app.ns.list("Job").await;
    let job = jobs.iter().find(|it| it["spec"]["tags"]["stage"] == "b");
    let job = text_of(&job.unwrap()["metadata"]["name"]);
    source.edit(&format!("jobs/{job}.yaml"), |job| {
        remove(&mut job["spec"]["tags"], "stage");
    });
    app.push().await;
    app.settles().await;
    let job = app.ns.synced("Job", job).await;
    assert_eq!(job["spec"]["tags"], json!({"team": "a"}));
    let queue = estate.aws.describe(&arn("job-queue/main")).unwrap();
    assert_eq!(
        (&queue["tags"]["team"], &queue["tags"]["stage"]),
        (&json!("genomics"), &Value::Null)
    );
    let align = estate.aws.describe(&arn("job-definition/align:3")).unwrap();
    assert_eq!(align["timeout"], Value::Null);
    assert_eq!(estate.aws.count("RegisterJobDefinition"), 1);
    assert_eq!(app.objects().await, objects);
}

#[tokio::test]
async fn manifests_replace_adopted_resources_under_client_side_apply() {
    Box::pin(manifests_replace_adopted_resources(&[])).await;
}

#[tokio::test]
async fn manifests_replace_adopted_resources_under_server_side_apply() {
    Box::pin(manifests_replace_adopted_resources(&[
        "ServerSideApply=true",
    ]))
    .await;
}

#[tokio::test]
async fn adopted_resources_and_manifests_converge_when_synced_together() {
    for options in [&[][..], &["ServerSideApply=true"]] {
        let source = Source::start().await;
        source
            .export("requests", &["--manage", "--as=adopted-resources"])
            .await;
        source.export("objects", &["--manage"]).await;
        fs::write(
            source.file("kustomization.yaml"),
            "resources: [requests, objects]",
        )
        .unwrap();
        source.repo.commit().await;
        let app = App::in_shared_cluster(&source, options).await;
        let status = app.settles().await;
        assert_eq!(items(&status["resources"]).len(), 2 * ALL_OBJECTS);
        assert_eq!(app.objects().await.len(), ALL_OBJECTS);
        assert_eq!(source.estate.writes(), NO_WRITES);
    }
}

/// Has Argo CD install the chart, by the sample Application.
async fn install_chart(cluster: &Cluster, argo: &ArgoCd) -> GitRepo {
    let repo = GitRepo::init().await;
    let copy = std::process::Command::new("cp")
        .arg("-R")
        .arg(chart_dir())
        .arg(repo.path())
        .status();
    assert!(copy.unwrap().success());
    repo.commit().await;
    let argocd = cluster.existing_namespace("argocd");
    argocd.create(sample("controller.yaml", &repo, argo)).await;
    // With no nodes, the Deployment never becomes Healthy.
    let synced = |app: &Value| app["status"]["sync"]["status"] == "Synced";
    argocd
        .wait_for("Application", "ack-batch", "Synced", synced)
        .await;
    cluster.wait_for_crds().await;
    repo
}

#[tokio::test]
async fn aws_outlives_the_application_and_a_new_cluster_binds_it_again() {
    let source = exported(&["--manage"]).await;
    let estate = &source.estate;
    let app = App::in_shared_cluster(&source, &[]).await;
    app.reaches("Healthy").await;
    app.delete().await;
    assert_eq!(estate.writes(), NO_WRITES);

    // This cluster edits a definition, and is then lost without letting go of anything.
    let app = App::in_shared_cluster(&source, &[]).await;
    app.reaches("Healthy").await;
    source.edit("jobdefinitions/align.yaml", |align| {
        align["spec"]["containerProperties"]["image"] = json!("align:new");
    });
    app.push().await;
    app.ns
        .wait_for("JobDefinition", "align", "revision 3", |align| {
            align["status"]["revision"] == 3
        })
        .await;
    app.reaches("Healthy").await;
    let namespace = app.ns.name().to_owned();
    drop(app);
    estate.aws.expire_job(&estate.jobs[0]);
    estate.aws.clear_log();

    let cluster = Cluster::start().await;
    let argo = ArgoCd::start(&cluster).await;
    let _chart = install_chart(&cluster, &argo).await;
    let ns = cluster.namespace_named(&namespace).await;
    let app = App::start(&source, &cluster, &argo, ns, &[]).await;
    app.settles().await;
    assert_eq!(app.objects().await.len(), ALL_OBJECTS);
    let align = app.ns.synced("JobDefinition", "align").await;
    assert_eq!(align["status"]["revision"], 3);
    for (name, job, reason) in [
        ("first-run", &estate.jobs[0], "Expired"),
        ("second", &estate.jobs[1], "Succeeded"),
    ] {
        let job = app
            .ns
            .synced("Job", &format!("{name}-{}", last_segment(job)))
            .await;
        assert_eq!(condition(&job, "Ready")["reason"], reason);
    }
    assert_eq!(estate.writes(), NO_WRITES);

    // The way back: the revision that was edited, and the one that came of it, lose the owner tag.
    let live = estate.aws.live_resources();
    app.delete().await;
    assert_eq!(estate.aws.live_resources(), live);
    assert_eq!(estate.writes(), ["UntagResource"; 2]);
    for revision in ["align:2", "align:3"] {
        let left = estate
            .aws
            .describe(&arn(&format!("job-definition/{revision}")))
            .unwrap();
        assert_eq!(
            (&left["tags"]["team"], &left["tags"][OWNER_TAG]),
            (&json!("genomics"), &Value::Null)
        );
    }
}
