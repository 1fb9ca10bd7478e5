//! References and selectors.

use batch_sim::{Effect, Fault, fixtures};
use serde_json::{Value, json};

use super::{EXTERNAL_NAME, PAUSED, Site, id_of, with};
use crate::world::{ADOPTION_POLICY, Waits, annotated, object};

impl Site {
    /// A native object for a resource that is in AWS, with the name `in_aws` there.
    async fn adopt(&self, kind: &str, name: &str, in_aws: &str, metadata: Value) {
        let mut native = object(kind, name, json!({"name": in_aws}));
        native["metadata"] = with(metadata, "name", json!(name));
        self.create(annotated(native, &[(ADOPTION_POLICY, "adopt")]))
            .await;
        self.ns.synced(kind, name).await;
    }

    async fn add_queue(&self, name: &str, metadata: Value) {
        let in_aws = format!("{name}-in-aws");
        self.aws
            .create("CreateJobQueue", fixtures::queue(&in_aws, "env"));
        self.adopt("JobQueue", name, &in_aws, metadata).await;
    }

    /// A Job for the seeded definition, with these fields in place of a queue.
    fn job_with(&self, short: &str, fields: &Value) -> Value {
        let mut job = with(self.job(short), "spec.forProvider.jobQueue", Value::Null);
        for (field, value) in fields.as_object().unwrap() {
            job["spec"]["forProvider"][field] = value.clone();
        }
        job
    }
}

#[tokio::test]
async fn references_wait_for_native_objects_and_follow_their_policies() {
    let site = Site::start().await;
    let refs = json!({"jobQueueRef": {"name": "a"}, "jobDefinition": null, "jobDefinitionRef": {"name": "d"}});
    site.create(site.job_with("refs", &refs)).await;
    site.refused("refs", "jobQueueRef names \"a\"").await;
    site.add_queue("a", json!({"labels": {"tier": "gold"}}))
        .await;
    site.refused("refs", "jobDefinitionRef names \"d\"").await;
    site.adopt(
        "JobDefinition",
        "d",
        "def",
        json!({"labels": {"tier": "gold"}}),
    )
    .await;
    let job = site.settled("refs").await;
    assert_eq!(job["spec"]["forProvider"]["jobDefinition"], "def");

    site.add_queue("b", json!({"labels": {"tier": "gold"}}))
        .await;
    let (always, optional) = (
        json!({"resolve": "Always"}),
        json!({"resolution": "Optional"}),
    );
    let gold = json!({"matchLabels": {"tier": "gold"}});
    let gold_always = with(gold.clone(), "policy", always.clone());
    for (name, fields, queue, reference) in [
        (
            "value",
            json!({"jobQueue": "queue", "jobQueueRef": {"name": "b"}}),
            "queue",
            "b",
        ),
        (
            "always",
            json!({"jobQueue": "queue", "jobQueueRef": {"name": "b", "policy": always}}),
            "b-in-aws",
            "b",
        ),
        (
            "select",
            json!({"jobQueueSelector": gold, "jobDefinition": null, "jobDefinitionSelector": gold}),
            "a-in-aws",
            "a",
        ),
        (
            "ref",
            json!({"jobQueueSelector": gold, "jobQueueRef": {"name": "b"}}),
            "b-in-aws",
            "b",
        ),
        (
            "again",
            json!({"jobQueueSelector": gold_always, "jobQueueRef": {"name": "b"}}),
            "a-in-aws",
            "a",
        ),
    ] {
        let id = site.run(site.job_with(name, &fields)).await;
        let parameters = &site.settled(name).await["spec"]["forProvider"];
        assert_eq!(parameters["jobQueue"], queue, "{name}");
        assert_eq!(parameters["jobQueueRef"]["name"], reference, "{name}");
        assert_eq!(
            site.in_aws(&id)["jobQueue"],
            crate::world::arn(&format!("job-queue/{queue}"))
        );
    }

    for (name, fields, message) in [
        (
            "none",
            json!({"jobQueueSelector": {"matchLabels": {"tier": "tin"}}}),
            "jobQueueSelector matches no",
        ),
        (
            "optional",
            json!({"jobQueueRef": {"name": "c", "policy": optional}}),
            "needs spec.forProvider.jobQueue",
        ),
        (
            "far",
            json!({"jobQueueRef": {"name": "a"}, "region": "eu-west-1"}),
            "region us-west-2",
        ),
    ] {
        site.create(site.job_with(name, &fields)).await;
        site.refused(name, message).await;
    }

    // A submitted job needs its references no more.
    site.ns.remove("JobQueue", "b").await;
    site.edit("always", json!({"tags": {"still": "managed"}}))
        .await;
    site.settled("always").await;
    assert_eq!(site.aws.count("SubmitJob"), 6);
}

#[tokio::test]
async fn match_controller_ref_selects_only_siblings() {
    let site = Site::start().await;
    let owner = site.ns.get("Namespace", site.ns.name()).await.unwrap();
    let owners = json!([{
        "apiVersion": "v1", "kind": "Namespace", "name": site.ns.name(), "uid": owner["metadata"]["uid"], "controller": true,
    }]);
    site.add_queue("a", json!({})).await;
    site.add_queue("b", json!({"ownerReferences": owners}))
        .await;
    site.create(site.job_with(
        "job",
        &json!({"jobQueueSelector": {"matchControllerRef": true}}),
    ))
    .await;
    site.refused("job", "jobQueueSelector matches no").await;

    site.patch("job", json!({"metadata": {"ownerReferences": owners}}))
        .await;
    assert_eq!(
        site.settled("job").await["spec"]["forProvider"]["jobQueue"],
        "b-in-aws"
    );
}

#[tokio::test]
async fn a_job_reference_waits_for_a_real_job_id() {
    let site = Site::start().await;
    let optional = json!({"resolution": "Optional"});
    let dependants = [
        (
            "by-ref",
            json!([{"jobIdRef": {"name": site.name("first"), "policy": optional}}]),
        ),
        (
            "by-label",
            json!([
                {"jobIdRef": {"name": "absent", "policy": optional}, "type": "N_TO_N"},
                {"jobIdSelector": {"matchLabels": {"step": "one"}}},
            ]),
        ),
    ];
    let first = with(site.job("first"), "metadata.labels.step", json!("one"));
    site.create(annotated(first, &[(PAUSED, "true")])).await;
    for (name, dependencies) in dependants.clone() {
        site.create(with(
            site.job(name),
            "spec.forProvider.dependsOn",
            dependencies,
        ))
        .await;
        site.refused(name, "has no ID from AWS yet").await;
    }
    // Crossplane gives a Job its own name as a stand-in.
    site.create(annotated(
        site.job("stand-in"),
        &[(EXTERNAL_NAME, &site.name("stand-in"))],
    ))
    .await;
    for (name, target, message) in [
        ("after", "stand-in", "has no ID"),
        ("loop", "loop", "this very job"),
    ] {
        let dependencies = json!([{"jobIdRef": {"name": site.name(target)}}]);
        site.create(with(
            site.job(name),
            "spec.forProvider.dependsOn",
            dependencies,
        ))
        .await;
        site.refused(name, message).await;
    }

    site.aws
        .inject(Fault::on("SubmitJob").times(1).effect(Effect::LostReply));
    site.annotate("first", PAUSED, Value::Null).await;
    let first = id_of(&site.settled("first").await);
    for (name, dependencies) in dependants {
        let job = site.settled(name).await;
        assert_eq!(
            site.in_aws(&id_of(&job))["dependsOn"],
            json!([{"jobId": first}])
        );
        // Applying the manifest again takes the ID out of the list, and is no edit.
        site.edit(name, json!({"dependsOn": dependencies})).await;
        site.settled(name).await;
    }
    assert_eq!(site.aws.jobs().len(), 3);
}
