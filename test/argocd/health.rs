//! The health checks alone, on states that a migration passes too quickly to see.

use ack_batch_api::Kind;
use lab::ArgoCd;
use serde_json::{Value, json};

fn object(
    kind: &str,
    observed_generation: Option<i64>,
    conditions: &[(&str, &str, &str)],
) -> Value {
    let group = if kind == "AdoptedResource" {
        ack_batch_api::SHARED_GROUP
    } else {
        ack_batch_api::GROUP
    };
    let condition = |(name, status, reason): &(&str, &str, &str)| json!({"type": name, "status": status, "reason": reason, "message": format!("{reason}!")});
    let mut object = json!({"apiVersion": format!("{group}/v1alpha1"), "kind": kind, "metadata": {"name": "x", "generation": 2}});
    if !conditions.is_empty() {
        let conditions: Value = conditions.iter().map(condition).collect();
        object["status"] =
            json!({"observedGeneration": observed_generation, "conditions": conditions});
    }
    object
}

#[tokio::test]
async fn health_follows_the_conditions_of_the_current_generation() {
    let ready = ("Ready", "True", "Synced");
    let unready = |reason| ("Ready", "False", reason);
    let failed = [
        ("ACK.Terminal", "True", "Failed"),
        ("ACK.ResourceSynced", "True", "Synced"),
        unready("Failed"),
    ];
    let denied = [
        ("ACK.Recoverable", "True", "AccessDenied"),
        unready("AccessDenied"),
    ];
    let drifted = [ready, ("ACK.Advisory", "True", "Drifted")];
    let mut cases = vec![
        (object("JobQueue", None, &[]), "Progressing", "Waiting"),
        (object("TenantPolicy", None, &[]), "Healthy", "A Tenant"),
        (
            object("JobQueue", Some(1), &[ready]),
            "Progressing",
            "Waiting",
        ),
        (object("Job", Some(1), &failed), "Progressing", "Waiting"),
        (object("Job", Some(2), &failed), "Degraded", "Failed!"),
        (
            object("Job", Some(2), &[unready("InProgress")]),
            "Progressing",
            "InProgress!",
        ),
        (
            object("JobQueue", Some(2), &denied),
            "Progressing",
            "AccessDenied!",
        ),
        (
            object("JobQueue", Some(2), &[unready("Paused")]),
            "Suspended",
            "Paused!",
        ),
        (object("JobQueue", Some(2), &drifted), "Healthy", "Drifted!"),
        (
            object("AdoptedResource", None, &[]),
            "Progressing",
            "Waiting",
        ),
        (
            object("AdoptedResource", None, &[ready]),
            "Healthy",
            "Synced!",
        ),
        (
            object("AdoptedResource", Some(1), &failed),
            "Progressing",
            "Waiting",
        ),
        (
            object("AdoptedResource", None, &failed),
            "Degraded",
            "Failed!",
        ),
    ];
    for (done, status, message) in [
        (json!({"value": "1"}), "Progressing", "Waiting"),
        (
            json!({"value": "2", "unconfirmed": true}),
            "Progressing",
            "Waiting",
        ),
        (json!({"value": "2"}), "Healthy", "Synced!"),
    ] {
        let mut environment = object("ComputeEnvironment", Some(2), &[ready]);
        environment["metadata"]["annotations"] = json!({"batch.services.k8s.aws/refresh": "2"});
        environment["status"]["refresh"] = done;
        cases.push((environment, status, message));
    }
    cases.extend(
        Kind::ALL.map(|kind| (object(kind.name(), Some(2), &[ready]), "Healthy", "Synced!")),
    );
    for (object, status, message) in cases {
        let said = ArgoCd::assess(&object).await;
        assert!(
            said.contains(&format!("STATUS: {status}\nMESSAGE: {message}")),
            "{object}: {said}"
        );
    }
}

#[tokio::test]
async fn argo_cd_has_its_own_check_for_crossplane_jobs() {
    for (ready, synced, health) in [
        ("False", "True", "Progressing"),
        ("True", "True", "Healthy"),
        ("True", "False", "Degraded"),
    ] {
        let mut job = object(
            "Job",
            Some(2),
            &[("Ready", ready, "Any"), ("Synced", synced, "Any")],
        );
        job["apiVersion"] = "batch.aws.crossplane.io/v1alpha1".into();
        let said = ArgoCd::assess(&job).await;
        assert!(
            said.contains(&format!("STATUS: {health}\n")),
            "{job}: {said}"
        );
    }
}
