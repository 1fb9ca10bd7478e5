//! Adoption copies nothing that a TenantPolicy does not allow.

use batch_sim::fixtures;
use serde_json::{Value, json};

use super::*;

const REQUEST: &str = "AdoptedResource";

fn watching(mut request: Value) -> Value {
    request["spec"]["kubernetes"]["metadata"]["annotations"][READ_ONLY] = json!("true");
    request
}

#[tokio::test]
async fn a_request_is_refused_before_it_tells_anything() {
    let (world, other) = plain().await;
    let (aws, ns) = (&world.aws, &world.ns);
    aws.create("CreateJobQueue", fixtures::queue("hidden", "env"));
    let job = aws.create("SubmitJob", fixtures::job("private", "hidden", "def"));
    let mut strong = fixtures::container_definition("strong");
    strong["containerProperties"]["jobRoleArn"] = json!(format!("{IAM}:role/admin"));
    aws.create("RegisterJobDefinition", strong);
    let policy = json!({"use": {"JobQueue": ["queue"]}, "manage": {"JobDefinition": ["*"]}});
    restrict(ns, policy).await;
    other
        .annotate_namespace("batch.services.k8s.aws/allow-from", ns.name())
        .await;

    let named = |kind, name, resource| request(kind, name, json!({"nameOrID": resource}));
    let mut elsewhere = named("JobQueue", "elsewhere", "queue");
    elsewhere["spec"]["kubernetes"]["metadata"]["namespace"] = other.name().into();
    let in_queue = |name: &str| json!({"nameOrID": name, "additionalKeys": {"jobQueue": "queue"}});
    for (request, words) in [
        (named("JobQueue", "managing", "queue"), "manage.JobQueue"),
        (elsewhere, "manage.JobQueue"),
        (
            watching(named("JobQueue", "peeking", "hidden")),
            "use.JobQueue",
        ),
        (
            watching(named("JobQueue", "guessing", "absent")),
            "use.JobQueue",
        ),
        (named("JobDefinition", "strong", "strong"), "jobRoleARN"),
        (
            watching(request("Job", "by-arn", json!({"arn": job}))),
            "adoptJobsFrom",
        ),
        (request("Job", "by-name", in_queue("any")), "adoptJobsFrom"),
        (
            request("Job", "disagreeing", json!({"arn": job, "nameOrID": "x"})),
            "adoptJobsFrom",
        ),
    ] {
        let made = ns.create(request).await;
        let refused = denied(ns, REQUEST, text_of(&made["metadata"]["name"]), words).await;
        let is_about_job = made["spec"]["kubernetes"]["kind"] == "Job";
        let status = refused["status"].to_string();
        assert!(
            !is_about_job || !(status.contains("hidden") || status.contains("private")),
            "{status}"
        );
    }
    for kind in ["Job", "JobQueue", "JobDefinition"] {
        assert_eq!(ns.list(kind).await.len() + other.list(kind).await.len(), 0);
    }

    // The queue's environment is not the namespace's to use, and a watcher does not use it.
    ns.create(watching(named("JobQueue", "queue", "queue")))
        .await;
    ns.synced("JobQueue", "queue").await;
    let takeover =
        json!({"metadata": {"annotations": {READ_ONLY: null}}, "spec": {"state": "DISABLED"}});
    ns.patch("JobQueue", "queue", takeover).await;
    denied(ns, "JobQueue", "queue", "manage.JobQueue").await;
    assert_eq!(world.writes(), [""; 0]);

    allow(ns, json!({"adoptJobsFrom": ["hid*"]})).await;
    assert_eq!(
        ns.synced("Job", "by-arn").await["status"]["name"],
        "private"
    );
}

#[tokio::test]
async fn a_set_sees_only_what_is_allowed() {
    let (world, _) = plain().await;
    let (aws, ns) = (&world.aws, &world.ns);
    aws.create("CreateJobQueue", fixtures::queue("hidden", "env"));
    for queue in ["queue", "hidden"] {
        aws.create("SubmitJob", fixtures::job(queue, queue, "def"));
    }
    restrict(
        ns,
        json!({"use": {"JobQueue": ["q*"]}, "adoptJobsFrom": ["queue"]}),
    )
    .await;

    let managed = json!({"annotations": {READ_ONLY: "false"}});
    for (name, spec, words) in [
        (
            "queues",
            json!({"kinds": ["Job"], "match": {"jobQueues": ["queue", "hidden"]}}),
            "spec.match.jobQueues",
        ),
        (
            "names",
            json!({"kinds": ["JobQueue"], "match": {"name": "hid*"}}),
            "spec.match.name",
        ),
        ("kinds", json!({"kinds": ["JobDefinition"]}), "spec.kinds"),
        (
            "managed",
            json!({"kinds": ["JobQueue"], "template": managed}),
            "manage.JobQueue",
        ),
    ] {
        ns.create(object("AdoptionSet", name, spec)).await;
        denied(ns, "AdoptionSet", name, words).await;
    }
    ns.create(object(
        "AdoptionSet",
        "all",
        json!({"kinds": ["JobQueue", "Job"]}),
    ))
    .await;
    let message = ns.because("AdoptionSet", "all", "Ready", "Scanned").await;
    assert!(message.contains("TenantPolicy"), "{message}");
    assert_eq!(
        ns.get("AdoptionSet", "all").await.unwrap()["status"]["matched"],
        2
    );
    for kind in ["JobQueue", "Job"] {
        let [only] = &ns.list(kind).await[..] else {
            panic!("one {kind} is allowed");
        };
        assert_eq!(only["spec"]["name"], "queue");
    }

    allow(ns, json!({})).await;
    denied(ns, "AdoptionSet", "all", "spec.kinds").await;
    denied(ns, "JobQueue", "queue", "use.JobQueue").await;
    assert_eq!((ns.list("Job").await.len(), world.writes().len()), (1, 0));
}
