//! A job as a PreSync hook, and a Job that Argo CD would make again.

use std::fs;
use std::time::Duration;

use lab::{Cli, Cluster};
use serde_json::json;

use crate::application::{App, Source, shared_argo};
use crate::world::{BINARY, GROUP, Waits, holds, job_sample, object, prepare_for_job_samples};

#[tokio::test]
async fn a_sync_waits_for_the_hook_s_job_and_a_tracked_job_outlives_its_ttl() {
    let (cluster, source) = (Cluster::shared(), Source::start().await);
    let (aws, ns) = (&source.estate.aws, cluster.namespace("hook").await);
    prepare_for_job_samples(&ns, aws).await;
    aws.script_new_jobs(&[(Duration::ZERO, "SUCCEEDED")], 0);
    let spec =
        json!({"jobQueue": "analytics", "jobDefinition": "report", "ttlSecondsAfterFinished": 0});
    let mut job = object("Job", "tracked", spec);
    job["apiVersion"] = json!(format!("{GROUP}/v1alpha1"));
    fs::create_dir_all(source.file("")).unwrap();
    fs::write(source.file("hook.yaml"), job_sample("argocd-presync.yaml")).unwrap();
    fs::write(source.file("job.yaml"), job.to_string()).unwrap();
    source.repo.commit().await;

    let app = App::start(&source, cluster, shared_argo().await, ns, &[]).await;
    let cli = Cli::new(BINARY, &aws.url());
    assert_eq!(
        cli.run_kubernetes_job(cluster, &app.ns, "migrate").await,
        Some(0)
    );
    app.reaches("Healthy").await;
    let advice = app
        .ns
        .because("Job", "tracked", "ACK.Advisory", "TTLIgnored")
        .await;
    assert!(advice.contains("Argo CD tracks it"), "{advice}");
    assert!(holds(&app.ns.synced("Job", "tracked").await, "Complete"));
    let submitted = aws.jobs().split_off(source.estate.jobs.len());
    let definitions = submitted
        .iter()
        .map(|it| crate::world::last_segment(it["jobDefinition"].as_str().unwrap()));
    assert_eq!(definitions.collect::<Vec<_>>(), ["migrate:1", "report:1"]);
}
