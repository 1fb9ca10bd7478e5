//! What `ack-batch plan` says of a Crossplane Job, and that the controller agrees.

use lab::Cli;
use serde_json::{Value, json};

use super::{EXTERNAL_NAME, JOB, Site};
use crate::plan_base::Change;
use crate::world::{BINARY, annotated, condition, text_of};

#[tokio::test]
async fn a_crossplane_job_is_planned_as_it_is_carried_out() {
    let site = Site::start().await;
    let (cli, name) = (Cli::new(BINARY, &site.aws.url()), site.name("it"));
    let plan = async |old: &[Value], new: &[Value]| {
        let flags = ["--crossplane-namespace", site.ns.name()];
        Change::of(old, new).json(&cli, &flags).await["objects"][0].take()
    };
    let mut job = site.job("it");
    (job["apiVersion"], job["kind"]) = (json!("batch.aws.crossplane.io/v1alpha1"), json!("Job"));
    job["spec"]["forProvider"]["containerOverrides"] = json!({"command": ["a"]});
    let edited = |pointer: &str, field: &str, value: Value| {
        let mut job = job.clone();
        job.pointer_mut(pointer).unwrap()[field] = value;
        [job]
    };
    let old = [job.clone()];
    let planned = plan(&[], &old).await;
    assert_eq!(
        [&planned["action"], &planned["name"]],
        ["submits-job", &name]
    );
    let mut created = site.job("it");
    created["spec"] = job["spec"].clone();
    site.create(created).await;
    let has_job = |it: &Value| condition(it, "Ready")["reason"] == "Available";
    let live = site.ns.wait_for(JOB, &name, "its job", has_job).await;
    let id = text_of(&live["status"]["atProvider"]["jobId"]);

    let (spec, parameters) = ("/spec", "/spec/forProvider");
    let orphan = edited(spec, "deletionPolicy", json!("Orphan"));
    for (old, new, action) in [
        (&old, &old[..], "nothing"),
        (
            &old,
            &[annotated(job.clone(), &[(EXTERNAL_NAME, id)])],
            "nothing",
        ),
        (
            &old,
            &edited(parameters, "tags", json!({"a": "b"})),
            "tags-only",
        ),
        (
            &old,
            &edited(parameters, "containerOverrides", json!({"command": ["b"]})),
            "refused",
        ),
        (
            &old,
            &edited(parameters, "region", json!("eu-west-1")),
            "refused",
        ),
        (
            &old,
            &edited(spec, "managementPolicies", json!(["Create"])),
            "refused",
        ),
        (&orphan, &[], "releases"),
        (&old, &[], "deletes"),
    ] {
        let planned = plan(old, new).await;
        assert_eq!(planned["action"], action, "{planned}");
    }
    assert!(text_of(&plan(&orphan, &old).await["warnings"][0]).contains("retain to delete"));
    let typo = edited(parameters, "jobQueu", json!("a"));
    let error = Change::of(&old, &typo).plan(&cli, &[]).await.failed();
    assert!(
        error.contains("spec.forProvider.jobQueu: a Crossplane Job has no such field"),
        "{error}"
    );

    site.ns.delete(JOB, &name).await;
    site.ns.wait_gone(JOB, &name).await;
    assert_eq!(site.writes(), ["SubmitJob", "TerminateJob"]);
}
