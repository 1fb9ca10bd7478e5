//! No way of naming a resource or a role leads around a TenantPolicy.

use batch_sim::fixtures;
use serde_json::{Value, json};

use super::*;
use crate::capacity::pool;
use crate::estate::definition;
use crate::newer_kinds::{seed_sagemaker, service_job, share};

fn onco() -> Value {
    json!({
        "manage": {"JobDefinition": ["onco-*"], "ComputeEnvironment": ["onco-*"], "QuotaShare": ["onco"]},
        "use": {"JobQueue": ["queue", "training"], "JobDefinition": ["def"], "QuotaShare": ["team"]},
        "roles": ["arn:aws:iam::*:role/onco/*"],
    })
}

fn with(mut object: Value, field: &str, value: Value) -> Value {
    object["spec"][field] = value;
    object
}

/// Objects that the policy refuses, each with words of its refusal.
fn forbidden() -> Vec<(Value, &'static str)> {
    let admin = format!("{IAM}:role/admin");
    let needs =
        json!({"consumableResourceList": [{"consumableResource": "licence", "quantity": 1}]});
    let mut nodes = fixtures::multi_node_definition("")["nodeProperties"].take();
    nodes["nodeRangeProperties"][0]["container"]["jobRoleARN"] = json!(admin);
    let payload = json!(json!({"TrainingJobName": "model", "RoleArn": admin}).to_string());
    let queue = |name| object("JobQueue", name, json!({"state": "DISABLED"}));
    let by_arn = json!({"arn": arn("job-queue/secret")}).to_string();
    let intent = json!({
        "name": "x", "queue": "secret", "uid": "x", "account": batch_sim::ACCOUNT, "region": batch_sim::REGION,
        "at": "2030-01-01T00:00:00Z",
    });
    let by_reference = json!({"jobQueueRef": {"from": {"name": "secret", "namespace": "OTHER"}}, "jobQueue": "queue", "jobDefinition": "def"});
    vec![
        (job("by-name", "secret", "def"), "spec.jobQueue names"),
        (
            job("by-arn", &arn("job-queue/secret"), "def"),
            "use.JobQueue",
        ),
        (
            annotated(
                job("probing", "queue", "def"),
                &[(SUBMIT_INTENT, &intent.to_string())],
            ),
            "submit-intent",
        ),
        (job("definition", "queue", "root:1"), "use.JobDefinition"),
        (
            object("Job", "by-reference", by_reference),
            "spec.jobQueueRef names",
        ),
        (
            with(
                job("override", "queue", "def"),
                "consumableResourcePropertiesOverride",
                needs,
            ),
            "use.ConsumableResource",
        ),
        (
            with(service_job("payload"), "serviceRequestPayload", payload),
            "RoleArn in spec.serviceRequestPayload",
        ),
        (
            object(
                "JobDefinition",
                "onco-nodes",
                json!({"type": "multinode", "nodeProperties": nodes}),
            ),
            "nodeRangeProperties[0].container.jobRoleARN",
        ),
        (
            object("JobDefinition", "root", definition("x")),
            "manage.JobDefinition",
        ),
        (
            with(
                object("JobDefinition", "onco-renamed", definition("x")),
                "name",
                json!("def"),
            ),
            "spec.name names",
        ),
        (
            object("ComputeEnvironment", "onco-pool", pool("a")),
            "instanceRole names",
        ),
        (share("onco", json!("secret")), "use.JobQueue"),
        (
            annotated(queue("queue"), &[(ADOPTED, "true")]),
            "manage.JobQueue",
        ),
        (
            annotated(
                object("JobQueue", "peek", Value::Null),
                &[
                    (ADOPTED, "true"),
                    (READ_ONLY, "true"),
                    (ADOPTION_FIELDS, &by_arn),
                ],
            ),
            "adoption-fields",
        ),
    ]
}

#[tokio::test]
async fn a_spec_can_name_only_what_the_policy_allows() {
    let (world, other) = plain().await;
    let (aws, ns) = (&world.aws, &world.ns);
    seed_sagemaker(aws);
    aws.create("CreateJobQueue", fixtures::queue("secret", "env"));
    let invitation = "batch.services.k8s.aws/allow-from";
    other.annotate_namespace(invitation, ns.name()).await;
    let watcher = annotated(
        object("JobQueue", "secret", Value::Null),
        &[(READ_ONLY, "true")],
    );
    other.create(watcher).await;
    other.synced("JobQueue", "secret").await;
    restrict(ns, onco()).await;
    world.clear_logs();

    for (mut object, words) in forbidden() {
        if let Some(namespace) = object.pointer_mut("/spec/jobQueueRef/from/namespace") {
            *namespace = other.name().into();
        }
        let made = ns.create(object).await;
        let (kind, name) = (text_of(&made["kind"]), text_of(&made["metadata"]["name"]));
        let refused = denied(ns, kind, name, words).await;
        assert_eq!(refused["spec"], made["spec"]);
        assert_eq!(refused["status"]["ackResourceMetadata"], Value::Null);
    }
    assert_eq!(world.writes(), [""; 0]);

    let mut own = definition("x");
    own["containerProperties"]["jobRoleARN"] = json!(format!("{IAM}:role/onco/align"));
    ns.create(object("JobDefinition", "onco-align", own)).await;
    let by_reference = with(
        job("fine", "queue", ""),
        "jobDefinitionRef",
        reference("onco-align"),
    );
    ns.create(by_reference).await;
    // The refused object onco-renamed names this job's definition, and is not waited for.
    ns.create(job("literal", "queue", "def")).await;
    ns.synced("Job", "literal").await;
    ns.create(service_job("fine")).await;
    other.create(job("free", "secret", "def")).await;
    ns.synced("Job", "fine").await;
    ns.synced("ServiceJob", "fine").await;
    other.synced("Job", "free").await;
}

#[tokio::test]
async fn a_new_image_does_not_inherit_a_role_that_the_spec_leaves_out_or_ignores() {
    let (world, _) = plain().await;
    let ns = &world.ns;
    restrict(ns, onco()).await;
    let (own, policy) = (
        format!("{IAM}:role/onco/a"),
        (ADOPTION_POLICY, "adopt-or-create"),
    );
    let ignoring = (
        "services.k8s.aws/ignore-field-drift",
        "containerProperties.jobRoleARN",
    );
    for (name, role, annotations) in [
        ("onco-unset", None, &[policy][..]),
        ("onco-ignored", Some(&own), &[policy, ignoring]),
    ] {
        let mut strong = fixtures::container_definition(name);
        strong["containerProperties"]["jobRoleArn"] = json!(format!("{IAM}:role/admin"));
        world.aws.create("RegisterJobDefinition", strong);
        let mut spec = definition("mine");
        spec["containerProperties"]["jobRoleARN"] = json!(role);
        ns.create(annotated(object("JobDefinition", name, spec), annotations))
            .await;
        denied(
            ns,
            "JobDefinition",
            name,
            "role that AWS has in spec.containerProperties.jobRoleARN",
        )
        .await;
    }
    ns.annotate("JobDefinition", "onco-ignored", DELETION_POLICY, "delete")
        .await;
    ns.remove("JobDefinition", "onco-ignored").await;
    assert_eq!(world.writes(), [""; 0]);

    let own = json!({"spec": {"containerProperties": {"jobRoleARN": own}}});
    ns.patch("JobDefinition", "onco-unset", own).await;
    let synced = ns.synced("JobDefinition", "onco-unset").await;
    assert_eq!(synced["status"]["revision"], 2);
}

#[tokio::test]
async fn no_annotation_reaches_another_teams_job() {
    let (world, other) = plain().await;
    let (aws, ns) = (&world.aws, &world.ns);
    restrict(ns, onco()).await;
    let job_arn = aws.create("SubmitJob", fixtures::job("theirs", "queue", "def"));
    let (id, stop) = (
        last_segment(&job_arn),
        [(CANCEL, "mine now"), (DELETION_POLICY, "delete")],
    );
    other.create(job("owned", "queue", "def")).await;
    let owned = other.synced("Job", "owned").await;
    let intent = json!({
        "name": "owned", "queue": "queue", "uid": owned["metadata"]["uid"], "account": batch_sim::ACCOUNT,
        "region": batch_sim::REGION, "at": jiff::Timestamp::now().to_string(),
    });
    let (intent, fields) = (intent.to_string(), json!({"arn": job_arn}).to_string());
    world.clear_logs();

    for (name, annotations) in [
        ("by-id", &[(JOB_ID, id)][..]),
        ("by-arn", &[(ADOPTED, "true"), (ADOPTION_FIELDS, &fields)]),
        ("watching", &[(READ_ONLY, "true"), (JOB_ID, id)]),
        ("theirs", &[(ADOPTION_POLICY, "adopt")]),
        ("absent", &[(ADOPTION_POLICY, "adopt")]),
        ("by-intent", &[(SUBMIT_INTENT, &intent)]),
    ] {
        let object = annotated(
            object("Job", name, json!({"jobQueue": "queue"})),
            annotations,
        );
        ns.create(annotated(object, &stop)).await;
        let refused = denied(ns, "Job", name, "adoptJobsFrom").await;
        assert_eq!(refused["status"]["status"], Value::Null, "{name}");
    }
    // Nor do those objects keep the job from somebody who may have it, even when they are paused.
    let paused = [(JOB_ID, id), (PAUSED, "true")];
    ns.create(annotated(object("Job", "paused", Value::Null), &paused))
        .await;
    ns.because("Job", "paused", "Ready", "Paused").await;
    other
        .adopt("Job", "rightful", json!({"nameOrID": id}))
        .await;
    for object in ns.list("Job").await {
        ns.remove("Job", text_of(&object["metadata"]["name"])).await;
    }
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn a_crossplane_job_goes_by_the_policy_of_its_namespace() {
    let values = |ns: &Namespace| json!({"crossplane": {"enabled": true, "namespace": ns.name()}});
    let (world, _) = start(values).await;
    let (aws, ns) = (&world.aws, &world.ns);
    restrict(ns, onco()).await;
    aws.create("CreateJobQueue", fixtures::queue("secret", "env"));
    let theirs = aws.create("SubmitJob", fixtures::job("theirs", "queue", "def"));
    let front = |name, queue| {
        let parameters = json!({"region": lab::REGION, "jobQueue": queue, "jobDefinition": "def"});
        object("CrossplaneJob", name, json!({"forProvider": parameters}))
    };
    let import = [("crossplane.io/external-name", last_segment(&theirs))];
    ns.create(front("submits", "secret")).await;
    ns.create(annotated(front("imports", "queue"), &import))
        .await;
    for name in ["submits", "imports"] {
        let message = ns
            .because("CrossplaneJob", name, "Synced", "ReconcileError")
            .await;
        assert!(message.contains("TenantPolicy"), "{message}");
        let status = ns.get("CrossplaneJob", name).await.unwrap()["status"].take();
        assert_eq!(status["atProvider"]["status"], Value::Null);
        ns.remove("CrossplaneJob", name).await;
    }
    assert_eq!(world.writes(), [""; 0]);
    ns.create(front("allowed", "queue")).await;
    ns.because("CrossplaneJob", "allowed", "Ready", "Available")
        .await;
}

#[tokio::test]
async fn an_object_that_is_never_reconciled_keeps_nothing_from_others() {
    let (mut world, other) = plain().await;
    let ns = &world.ns;
    allow(ns, json!({})).await;
    world.controller.kill();
    let mut squatter = annotated(
        object("JobQueue", "queue", Value::Null),
        &[(ADOPTED, "true")],
    );
    squatter["metadata"]["finalizers"] = json!(["example.com/stays"]);
    ns.create(squatter).await;
    ns.delete("JobQueue", "queue").await;
    world.controller.restart().await;
    other
        .adopt("JobQueue", "queue", json!({"nameOrID": "queue"}))
        .await;
}
