//! AdoptedResources that ask for a Crossplane Job.

use serde_json::{Value, json};

use super::{JOB, Site, cluster, id_of, with};
use crate::world::{Waits, arn, request};

impl Site {
    fn request(&self, short: &str, kind: &str, aws: Value) -> Value {
        let request = with(
            request(kind, short, aws),
            "metadata.labels.test",
            json!(self.ns.name()),
        );
        let request = with(
            request,
            "spec.kubernetes.group",
            json!("batch.aws.crossplane.io"),
        );
        let metadata = json!({"name": self.name(short), "labels": {"test": self.ns.name()}});
        with(request, "spec.kubernetes.metadata", metadata)
    }

    async fn answer(&self, short: &str, reason: &str) -> String {
        self.ns
            .because("AdoptedResource", short, "ACK.Adopted", reason)
            .await
    }
}

#[tokio::test]
async fn an_adopted_resource_makes_a_crossplane_job_and_writes_nothing_to_aws() {
    let site = Site::start().await;
    let id = site.foreign_job("theirs");
    let by_name = json!({"nameOrID": "theirs", "additionalKeys": {"jobQueue": "queue"}});
    let request = site.request("job", "Job", by_name);
    site.ns
        .create(with(
            request,
            "spec.kubernetes.metadata.annotations.note",
            json!("asked"),
        ))
        .await;
    assert!(
        site.answer("job", "Adopted")
            .await
            .contains(&format!("Crossplane Job {}", site.name("job")))
    );

    let job = site.settled("job").await;
    assert_eq!(id_of(&job), id);
    assert_eq!(job["metadata"]["annotations"]["note"], "asked");
    assert_eq!(job["spec"]["deletionPolicy"], "Orphan");
    let expected = json!({
        "region": lab::REGION,
        "jobQueue": arn("job-queue/queue"),
        "jobDefinition": arn("job-definition/def:1"),
        "timeout": {"attemptDurationSeconds": 600},
        "tags": {"theirs": "kept"},
    });
    assert_eq!(job["spec"]["forProvider"], expected);

    site.ns
        .create(site.request("twice", "Job", json!({"nameOrID": id})))
        .await;
    site.answer("twice", "AlreadyOwned").await;
    site.ns.remove("AdoptedResource", "twice").await;
    site.remove("job").await;
    assert_eq!(site.writes(), [""; 0]);
}

#[tokio::test]
async fn only_the_crossplane_namespace_may_ask_and_only_for_a_free_name() {
    let site = Site::start().await;
    let aws = json!({"nameOrID": site.foreign_job("theirs")});
    let tenant = cluster().namespace("tenant").await;
    site.ns
        .annotate_namespace("batch.services.k8s.aws/allow-from", tenant.name())
        .await;
    tenant
        .create(site.request("outsider", "Job", aws.clone()))
        .await;
    let message = tenant
        .because(
            "AdoptedResource",
            "outsider",
            "ACK.Adopted",
            "NamespaceForbidden",
        )
        .await;
    assert!(message.contains(site.ns.name()), "{message}");
    assert_eq!(site.ns.get(JOB, &site.name("outsider")).await, None);

    let unlabelled = site.request(
        "unseen",
        "Job",
        json!({"nameOrID": site.foreign_job("unseen")}),
    );
    site.ns
        .create(with(
            unlabelled,
            "spec.kubernetes.metadata.labels",
            Value::Null,
        ))
        .await;
    site.ns
        .because("AdoptedResource", "unseen", "ACK.Advisory", "InvalidTarget")
        .await;

    let own = site.run(site.job("taken")).await;
    let placed = with(
        site.request("placed", "Job", aws.clone()),
        "spec.kubernetes.metadata.namespace",
        json!(tenant.name()),
    );
    for (name, request, reason) in [
        ("placed", placed, "InvalidTarget"),
        (
            "queue",
            site.request("queue", "JobQueue", json!({"nameOrID": "queue"})),
            "UnknownKind",
        ),
        (
            "taken",
            site.request("taken", "Job", aws),
            "TargetNameTaken",
        ),
    ] {
        site.ns.create(request).await;
        site.answer(name, reason).await;
    }
    site.ns
        .patch(
            "AdoptedResource",
            "taken",
            json!({"spec": {"aws": {"nameOrID": own}}}),
        )
        .await;
    site.answer("taken", "Adopted").await;
    assert_eq!(
        site.settled("taken").await["spec"]["deletionPolicy"],
        "Delete"
    );
}
