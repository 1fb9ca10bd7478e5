//! A job runs once, whatever is deleted, lost or restored.

use batch_sim::{Effect, Fault, fixtures};
use lab::{KubeRequest, eventually};
use serde_json::{Value, json};

use super::{EXTERNAL_NAME, JOB, Site, id_of, is_synced, reason, with};
use crate::unclear_jobs::lose_queue_and_job;
use crate::world::{DELETION_POLICY, condition, holds, text_of};

impl Site {
    /// Deletes the native Job, and gives it. `force` does not wait for its finalizers.
    async fn delete_native(&self, short: &str, force: bool) -> Value {
        let native = self.native(short, |_| true).await;
        let name = text_of(&native["metadata"]["name"]);
        self.ns.delete("Job", name).await;
        if force {
            self.ns
                .patch("Job", name, json!({"metadata": {"finalizers": null}}))
                .await;
        }
        native
    }

    async fn successor(&self, short: &str, old: &Value, synced_because: &str) -> Value {
        self.native(short, |new| {
            new["metadata"]["uid"] != old["metadata"]["uid"]
                && condition(new, "ACK.ResourceSynced")["reason"] == synced_because
        })
        .await
    }

    async fn the_only_job(&self) -> String {
        let submitted = async || Some(self.aws.jobs()).filter(|jobs| !jobs.is_empty());
        let [job] = eventually("a job", submitted).await.try_into().unwrap();
        text_of(&job["jobId"]).to_owned()
    }
}

/// A site whose controller was killed after AWS took the Job `job`, and that job's ID.
async fn crashed_while_submitting() -> (Site, String) {
    let mut site = Site::start().await;
    site.aws
        .inject(Fault::on("SubmitJob").times(1).effect(Effect::HangAfter));
    site.create(site.job("job")).await;
    let id = site.the_only_job().await;
    site.0.controller.kill();
    (site, id)
}

#[tokio::test]
async fn an_expired_job_is_not_run_again_even_without_its_native_job() {
    let site = Site::start().await;
    let (done, lost) = (
        site.run(site.job("done")).await,
        site.run(site.job("lost")).await,
    );
    site.aws.finish_job(&done, 0);
    let result = site.reported("done", "SUCCEEDED").await["status"]["atProvider"].take();
    for (name, id) in [("done", &done), ("lost", &lost)] {
        site.aws.expire_job(id);
        let native = site.delete_native(name, false).await;
        assert_eq!(native["metadata"]["annotations"][DELETION_POLICY], "retain");
        site.successor(name, &native, "Expired").await;
    }
    assert_eq!(site.settled("done").await["status"]["atProvider"], result);
    let job = site.refused("lost", "not submitted again").await;
    assert_eq!(reason(&job, "Ready"), "Unavailable");

    site.edit("done", json!({"parameters": {"again": "please"}}))
        .await;
    site.refused("done", "spec.forProvider.parameters").await;
    site.remove("done").await;
    site.remove("lost").await;
    assert_eq!(site.writes(), ["SubmitJob"; 2]);
}

#[tokio::test]
async fn deleting_the_native_job_leaves_the_job_running_and_managed() {
    let site = Site::start().await;
    let id = site.run(site.job("job")).await;
    let native = site.delete_native("job", false).await;
    site.successor("job", &native, "Synced").await;
    site.aws.set_job_status(&id, "RUNNING");
    site.reported("job", "RUNNING").await;
    assert_eq!(site.writes(), ["SubmitJob"]);

    site.remove("job").await;
    assert_eq!(site.in_aws(&id)["status"], "FAILED");
    assert_eq!(site.writes(), ["SubmitJob", "TerminateJob"]);
}

#[tokio::test]
async fn the_native_job_cannot_vanish_before_the_external_name_is_written() {
    let mut site = Site::start().await;
    let writes_it =
        |request: &KubeRequest| request.body["metadata"]["annotations"][EXTERNAL_NAME].is_string();
    let frozen = site.controller.proxy().freeze_before(writes_it);
    site.create(site.job("job")).await;
    frozen.await;
    site.0.controller.kill();
    site.controller.proxy().reconnect();
    let id = site.the_only_job().await;
    // Now only the native Job knows of the job.
    site.aws.expire_job(&id);
    let native = site.delete_native("job", false).await;
    assert_eq!(id_of(&site.until("job", "there", |_| true).await), "");

    site.0.controller.restart().await;
    site.successor("job", &native, "Expired").await;
    assert_eq!(id_of(&site.refused("job", "not submitted again").await), id);
    assert_eq!(site.writes(), ["SubmitJob"]);
}

#[tokio::test]
async fn a_crash_in_the_middle_of_submitting_is_settled_even_if_the_native_job_is_lost() {
    let crash = async |force: bool| {
        let (mut site, id) = crashed_while_submitting().await;
        site.delete_native("job", force).await;
        site.0.controller.restart().await;
        assert_eq!(id_of(&site.settled("job").await), id);
        assert_eq!(site.writes(), ["SubmitJob"]);
    };
    tokio::join!(crash(false), crash(true));
}

#[tokio::test]
async fn an_unknown_outcome_outlasts_the_native_job() {
    let (mut site, _) = crashed_while_submitting().await;
    lose_queue_and_job(&site.aws);
    site.0.controller.restart().await;
    site.refused("job", "not submitted again").await;
    // An empty search of the new queue would otherwise prove that the job never ran.
    site.aws
        .create("CreateJobQueue", fixtures::queue("queue", "env"));
    let native = site.delete_native("job", true).await;
    site.successor("job", &native, "OutcomeUnknown").await;
    assert_eq!(site.writes(), ["SubmitJob"]);
}

#[tokio::test]
async fn deleting_the_job_in_the_middle_of_submitting_terminates_it() {
    let (mut site, id) = crashed_while_submitting().await;
    site.delete_native("job", true).await;
    site.ns.delete(JOB, &site.name("job")).await;
    site.0.controller.restart().await;
    site.ns.wait_gone(JOB, &site.name("job")).await;
    assert_eq!(site.in_aws(&id)["status"], "FAILED");
    assert_eq!(site.writes(), ["SubmitJob", "TerminateJob"]);
}

#[tokio::test]
async fn a_job_that_loses_create_during_a_failed_attempt_says_so() {
    let mut site = Site::start().await;
    let hang = site
        .aws
        .inject(Fault::on("SubmitJob").times(1).effect(Effect::HangBefore));
    site.create(site.job("job")).await;
    hang.wait_for_hit().await;
    site.0.controller.kill();
    let policies = json!({"spec": {"managementPolicies": ["Observe", "Update"]}});
    site.patch("job", policies).await;
    site.0.controller.restart().await;
    site.refused("job", "does not allow Create").await;
    assert!(site.aws.jobs().is_empty());
}

#[tokio::test]
async fn a_job_that_was_never_submitted_runs_after_its_native_job_is_deleted() {
    let site = Site::start().await;
    site.create(with(
        site.job("job"),
        "spec.forProvider.jobQueue",
        json!("absent"),
    ))
    .await;
    site.refused("job", "absent").await;
    let native = site.delete_native("job", false).await;
    site.native("job", |new| {
        new["metadata"]["uid"] != native["metadata"]["uid"]
    })
    .await;
    site.edit("job", json!({"jobQueue": "queue"})).await;
    assert_eq!(id_of(&site.settled("job").await), site.the_only_job().await);
}

#[tokio::test]
async fn a_restored_job_is_bound_again_and_a_new_one_of_the_same_name_runs() {
    let site = Site::start().await;
    let job = with(site.job("job"), "spec.deletionPolicy", json!("Orphan"));
    let id = site.run(job.clone()).await;
    let saved = site.settled("job").await;
    site.remove("job").await;
    assert_eq!(site.ns.list("Job").await, [Value::Null; 0]);

    // A restore gives a new UID, and no status.
    let restored = with(
        job.clone(),
        "metadata.annotations",
        saved["metadata"]["annotations"].clone(),
    );
    assert_eq!(
        site.run(with(restored, "spec", saved["spec"].clone()))
            .await,
        id
    );
    assert_eq!(site.writes(), ["SubmitJob"]);

    site.remove("job").await;
    assert_ne!(site.run(job).await, id);
}

#[tokio::test]
async fn an_import_never_submits_and_strips_no_tag() {
    let site = Site::start().await;
    let id = site.foreign_job("theirs");
    let job = with(
        site.job("job"),
        "metadata.annotations",
        json!({EXTERNAL_NAME: "mistyped"}),
    );
    site.create(job).await;
    let job = site.refused("job", "only imports").await;
    assert!(!holds(&job, "Ready"));
    site.annotate("job", EXTERNAL_NAME, Value::Null).await;
    site.until("job", "the external name", |job| id_of(job) == "mistyped")
        .await;
    site.native("job", |native| {
        condition(native, "Ready")["reason"] == "Expired"
    })
    .await;

    site.annotate("job", EXTERNAL_NAME, json!(id)).await;
    let job = site.settled("job").await;
    assert!(is_synced(&job) && job["status"]["atProvider"]["jobId"] == id);
    site.resyncs("Job", 2).await;
    assert_eq!(site.writes(), [""; 0]);

    for tags in [json!({"ours": "1"}), Value::Null] {
        site.edit("job", json!({"tags": tags})).await;
        let changed = async || (site.in_aws(&id)["tags"]["ours"] == tags["ours"]).then_some(());
        eventually("the tags to change", changed).await;
    }
    assert_eq!(site.in_aws(&id)["tags"]["theirs"], "kept");
    assert_eq!(site.aws.count("SubmitJob"), 0);
}
