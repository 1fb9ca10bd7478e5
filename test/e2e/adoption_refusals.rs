//! AdoptedResources that must say why they fail, and create nothing.

use batch_sim::{Effect, Fault, fixtures};
use lab::Cluster;
use serde_json::{Value, json};

use crate::world::*;

fn with_metadata(mut request: Value, metadata: Value) -> Value {
    request["spec"]["kubernetes"]["metadata"] = metadata;
    request
}

#[tokio::test]
#[allow(clippy::too_many_lines, reason = "it is a table")]
async fn each_refusal_has_its_own_condition_and_event() {
    let world = World::start().await;
    let (aws, ns) = (&world.aws, &world.ns);
    world.seed();
    aws.create("CreateJobQueue", fixtures::queue("free", "env"));
    let tagged = aws.create("CreateJobQueue", fixtures::queue("tagged", "env"));
    aws.edit(&tagged, |queue| {
        queue["tags"] = json!({OWNER_TAG: "prod/batch/tagged"});
    });
    let twins = [(); 2].map(|()| aws.create("SubmitJob", fixtures::job("twin", "queue", "def")));
    aws.inject(Fault::on("DescribeSchedulingPolicies").effect(Effect::AccessDenied));
    ns.adopt("JobQueue", "first", json!({"nameOrID": "queue"}))
        .await;

    let queue = |name, aws| request("JobQueue", name, aws);
    let free = |name, metadata| with_metadata(queue(name, json!({"nameOrID": "free"})), metadata);
    let foreign = "arn:aws:batch:us-west-2:999999999999:job-queue/free";
    let cases = [
        (
            queue("blank", json!({"nameOrID": " "})),
            "InvalidIdentifier",
            "Set spec.aws.nameOrID",
        ),
        (
            queue("other-kind", json!({"arn": arn("compute-environment/env")})),
            "InvalidIdentifier",
            "of a ComputeEnvironment",
        ),
        (
            queue("other-account", json!({"arn": foreign})),
            "AccountMismatch",
            "999999999999",
        ),
        (
            queue(
                "disagree",
                json!({"arn": arn("job-queue/free"), "nameOrID": "queue"}),
            ),
            "InvalidIdentifier",
            "disagree",
        ),
        (
            queue(
                "key",
                json!({"nameOrID": "free", "additionalKeys": {"revision": "1"}}),
            ),
            "InvalidIdentifier",
            "\"revision\"",
        ),
        (
            queue("absent", json!({"nameOrID": "absent"})),
            "NotFound",
            "account 111122223333, region us-west-2",
        ),
        (
            request("SchedulingPolicy", "denied", json!({"nameOrID": "x"})),
            "AccessDenied",
            "batch:DescribeSchedulingPolicies",
        ),
        (
            request("Queue", "unknown", json!({"nameOrID": "free"})),
            "UnknownKind",
            "JobQueue",
        ),
        (
            free("illegal", json!({"name": "Night_Shift"})),
            "InvalidTarget",
            "Night_Shift",
        ),
        (
            free("label", json!({"labels": {"no spaces": "x"}})),
            "InvalidTarget",
            "no spaces",
        ),
        (
            free("policy", json!({"annotations": {DELETION_POLICY: "keep"}})),
            "InvalidTarget",
            "use delete or retain",
        ),
        (
            free("abroad", json!({"namespace": "kube-system"})),
            "NamespaceForbidden",
            "allow-from",
        ),
        (
            free("taken", json!({"name": "first"})),
            "TargetNameTaken",
            "/first",
        ),
        (
            queue("second", json!({"nameOrID": "queue"})),
            "AlreadyOwned",
            "/first",
        ),
        (
            queue("tagged", json!({"nameOrID": "tagged"})),
            "AlreadyOwned",
            "prod/batch/tagged",
        ),
        (
            request(
                "Job",
                "twin",
                json!({"nameOrID": "twin", "additionalKeys": {"jobQueue": "queue"}}),
            ),
            "AmbiguousName",
            last_segment(&twins[1]),
        ),
        (
            request(
                "Job",
                "wrong-queue",
                json!({"arn": twins[0], "additionalKeys": {"jobQueue": "free"}}),
            ),
            "InvalidIdentifier",
            "disagree",
        ),
        (
            request("Job", "no-queue", json!({"nameOrID": "twin"})),
            "NotFound",
            "additionalKeys.jobQueue",
        ),
        (
            request(
                "Job",
                "wrong-name",
                json!({"arn": twins[0], "nameOrID": "else"}),
            ),
            "InvalidIdentifier",
            "disagree",
        ),
    ];
    ns.create(json!({"kind": "AdoptedResource", "metadata": {"name": "no-spec"}}))
        .await;
    let mut other_service = queue("bucket", json!({"nameOrID": "free"}));
    other_service["spec"]["kubernetes"]["group"] = json!("s3.services.k8s.aws");
    let other_service = ns.create(other_service).await;
    for (request, ..) in &cases {
        ns.create(request.clone()).await;
    }
    for (request, reason, words) in &cases {
        let name = text_of(&request["metadata"]["name"]);
        let message = ns
            .because("AdoptedResource", name, "ACK.Adopted", reason)
            .await;
        assert!(message.contains(words), "{name}: {message}");
        assert_eq!(ns.event(name, reason).await["type"], "Warning");
    }
    let objects = Cluster::shared()
        .kubectl(&["get", "awsbatch", "-n", ns.name(), "-oname"])
        .await
        .succeeded();
    assert_eq!(objects.trim(), "jobqueue.batch.services.k8s.aws/first");
    assert_eq!(
        ns.get("AdoptedResource", "bucket").await,
        Some(other_service)
    );

    aws.create("CreateJobQueue", fixtures::queue("absent", "env"));
    ns.synced("JobQueue", "absent").await;
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn of_two_requests_for_one_resource_one_wins() {
    let world = World::start().await;
    world.seed();
    let create = |name| {
        world
            .ns
            .create(request("JobQueue", name, json!({"nameOrID": "queue"})))
    };
    futures::future::join_all(["a", "b", "c"].map(create)).await;
    let mut reasons = Vec::new();
    for name in ["a", "b", "c"] {
        let answered = world
            .ns
            .wait_for("AdoptedResource", name, "a result", |it| {
                it["status"].is_object()
            })
            .await;
        reasons.push(text_of(&condition(&answered, "ACK.Adopted")["reason"]).to_owned());
    }
    reasons.sort();
    assert_eq!(reasons, ["Adopted", "AlreadyOwned", "AlreadyOwned"]);
    assert_eq!(world.ns.list("JobQueue").await.len(), 1);
}

#[tokio::test]
async fn another_namespace_must_invite_adoption_and_references() {
    let cluster = Cluster::shared();
    let aws = batch_sim::Simulator::start().await.unwrap();
    let (home, away) = (
        cluster.namespace("home").await,
        cluster.namespace("away").await,
    );
    let _controller = brisk(cluster, &aws.url())
        .watch(&[&home, &away])
        .start()
        .await;
    seed(&aws);
    let asked = request("JobQueue", "queue", json!({"nameOrID": "queue"}));
    home.create(with_metadata(asked, json!({"namespace": away.name()})))
        .await;
    let queue = json!({"from": {"name": "queue", "namespace": away.name()}});
    home.create(object(
        "Job",
        "job",
        json!({"jobQueueRef": queue, "jobDefinition": "def"}),
    ))
    .await;
    home.because(
        "AdoptedResource",
        "queue",
        "ACK.Adopted",
        "NamespaceForbidden",
    )
    .await;
    home.because("Job", "job", "ACK.ReferencesResolved", "NamespaceForbidden")
        .await;

    away.annotate_namespace(
        "batch.services.k8s.aws/allow-from",
        &format!("other, {home}"),
    )
    .await;
    away.synced("JobQueue", "queue").await;
    assert_eq!(
        home.synced("Job", "job").await["status"]["jobQueue"],
        "queue"
    );
}

#[tokio::test]
async fn a_target_outside_the_selector_is_made_and_pointed_out() {
    let values = json!({"watchSelectors": "team=blue"});
    let world = World::start_with(batch_sim::Options::default(), values).await;
    world.seed();
    let mut labelled = request("JobQueue", "queue", json!({"nameOrID": "queue"}));
    labelled["metadata"]["labels"] = json!({"team": "blue"});
    world.ns.create(labelled).await;
    let advice = world
        .ns
        .because("AdoptedResource", "queue", "ACK.Advisory", "InvalidTarget")
        .await;
    assert!(advice.contains("--watch-selectors (team=blue)"), "{advice}");
    let target = world.ns.get("JobQueue", "queue").await.unwrap();
    assert_eq!(target["status"], json!({"observedGeneration": -1}));
}
