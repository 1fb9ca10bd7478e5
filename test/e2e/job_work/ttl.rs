//! `ttlSecondsAfterFinished` removes a finished object, unless that would run its job again.

use lab::Cluster;

use super::*;
use crate::newer_kinds::{seed_sagemaker, service_job};

const TTL: &str = "ttlSecondsAfterFinished";

#[tokio::test]
async fn an_object_goes_when_its_time_is_up_which_can_be_edited_at_any_time() {
    // Only the TTL's own timer can then bring the last reconcile.
    let values = json!({"reconcile": {"defaultResyncPeriod": 3600}});
    let world = World::start_with(batch_sim::Options::default(), values).await;
    world.seed();
    seed_sagemaker(&world.aws);
    let set = async |kind, name, seconds: Value| {
        world
            .ns
            .patch(kind, name, json!({"spec": {TTL: seconds}}))
            .await;
    };
    world
        .submitted(job_with("unfinished", &json!({TTL: 0})))
        .await;
    let kept = world.submitted(job_with("kept", &json!({TTL: 0}))).await;
    set("Job", "kept", json!(3600)).await;
    world.ns.synced("Job", "kept").await;
    world.aws.finish_job(&kept, 1);
    for mut object in [job("timed"), service_job("model")] {
        object["spec"][TTL] = json!(3);
        let id = world.submitted(object.clone()).await;
        let ended = jiff::Timestamp::now();
        world.aws.finish_job(&id, 0);
        let (kind, name) = (
            text_of(&object["kind"]),
            text_of(&object["metadata"]["name"]),
        );
        world.ns.wait_gone(kind, name).await;
        // A status has whole seconds.
        assert!(jiff::Timestamp::now().duration_since(ended).as_secs() >= 2);
    }
    world
        .ns
        .create(annotated(
            job_with("never", &json!({TTL: 0})),
            &[(CANCEL, "No")],
        ))
        .await;
    world.ns.wait_gone("Job", "never").await;

    world.in_status("Job", "kept", "FAILED").await;
    world.aws.expire_job(&kept);
    set("Job", "kept", json!(1)).await;
    world.ns.wait_gone("Job", "kept").await;
    let left = world.ns.synced("Job", "unfinished").await;
    assert!(!holds(&left, "ACK.Advisory") && left["metadata"]["deletionTimestamp"].is_null());
    assert!(world.writes().iter().all(|it| it.starts_with("Submit")));
    let negative = world
        .ns
        .try_create(job_with("negative", &json!({TTL: -1})))
        .await;
    assert!(negative.is_err());
}

#[tokio::test]
async fn an_object_that_helm_tracks_is_kept_with_an_advisory() {
    let world = seeded().await;
    let mut manifest = job_with("tracked", &json!({TTL: 0}));
    manifest["apiVersion"] = json!(format!("{GROUP}/v1alpha1"));
    let chart = super::schedules::chart_with(&manifest.to_string());
    let args = [
        "install",
        "it",
        chart.path().to_str().unwrap(),
        "--namespace",
        world.ns.name(),
    ];
    Cluster::shared().helm(&args).await.succeeded();
    let message = world
        .ns
        .because("Job", "tracked", "ACK.Advisory", "TTLIgnored")
        .await;
    assert_says(&message, &["Helm tracks it"]);

    // This one ends later, so its removal shows that the other's time has been up.
    let untracked = world
        .submitted(job_with("untracked", &json!({TTL: 1})))
        .await;
    world
        .aws
        .finish_job(&world.id_of("Job", "tracked").await, 0);
    world.in_status("Job", "tracked", "SUCCEEDED").await;
    world.aws.finish_job(&untracked, 0);
    world.ns.wait_gone("Job", "untracked").await;
    let kept = world.ns.synced("Job", "tracked").await;
    assert!(
        holds(&kept, "Ready") && holds(&kept, "ACK.Advisory"),
        "{kept}"
    );

    let untrack = json!({"labels": null, "annotations": {"meta.helm.sh/release-name": null}});
    world
        .ns
        .patch("Job", "tracked", json!({"metadata": untrack}))
        .await;
    world.ns.wait_gone("Job", "tracked").await;
}
