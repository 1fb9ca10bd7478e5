//! The part of the demo in which an AdoptionSet follows a pipeline's jobs.

use std::time::Duration;

use batch_sim::Simulator;
use lab::{Cluster, Namespace, eventually, parse_manifests, repository_root};
use serde_json::{Value, json};

use crate::{heading, show};

const SAMPLE: &str = "config/samples/adoption-set/live-view.yaml";
const LABEL: &str = "batch.services.k8s.aws/adoption-set";
const STEPS: [&str; 3] = ["nf-trim", "nf-align", "nf-count"];

pub async fn run(cluster: &Cluster, namespace: &Namespace, aws: &Simulator) {
    heading(&format!(
        "Applying {SAMPLE}, with a scan every second and a TTL of 6 s"
    ));
    let text =
        std::fs::read_to_string(repository_root().join(SAMPLE)).expect("the sample is there");
    let mut set = parse_manifests(&text).remove(0);
    set["spec"]["intervalSeconds"] = json!(1);
    set["spec"]["ttlSecondsAfterFinished"] = json!(6);
    namespace.create(set).await;
    let made = async || -> Vec<Value> {
        let mut jobs = namespace.list("Job").await;
        jobs.retain(|job| job["metadata"]["labels"][LABEL].is_string());
        jobs
    };

    heading("A pipeline submits jobs, and nobody writes a manifest for them");
    let after = Duration::from_secs;
    aws.script_new_jobs(&[(after(1), "RUNNING"), (after(2), "SUCCEEDED")], 0);
    for step in STEPS {
        let job = json!({"jobName": step, "jobQueue": "research", "jobDefinition": "align-reads", "shareIdentifier": "population"});
        aws.create("SubmitJob", job);
        let runs =
            |job: &Value| job["spec"]["name"] == step && job["status"]["startedAt"].is_string();
        eventually("the job to be adopted", async || {
            made().await.iter().any(runs).then_some(())
        })
        .await;
    }
    show(cluster, &["get", "batchjobs", "--selector", LABEL]).await;
    show(cluster, &["get", "adoptionsets"]).await;

    heading("After the TTL the set removes its own objects, and leaves the others");
    eventually("the objects to expire", async || {
        made().await.is_empty().then_some(())
    })
    .await;
    show(cluster, &["get", "batchjobs"]).await;
}
