//! Edits, drift and tags.

use batch_sim::{Effect, Fault, Options, Quirks, fixtures};
use lab::{Cluster, eventually};
use serde_json::{Value, json};

use crate::estate::{fargate, queue_on};
use crate::world::*;

const IGNORE: &str = "services.k8s.aws/ignore-field-drift";

#[tokio::test]
async fn an_update_carries_only_what_changed() {
    let world = World::start().await;
    let (aws, ns) = (&world.aws, &world.ns);
    let env = aws.create(
        "CreateComputeEnvironment",
        fixtures::fargate_environment("env"),
    );
    ns.adopt("ComputeEnvironment", "env", json!({"nameOrID": "env"}))
        .await;
    ns.patch(
        "ComputeEnvironment",
        "env",
        json!({"spec": {"computeResources": {"maxvCPUs": 64}}}),
    )
    .await;
    ns.synced("ComputeEnvironment", "env").await;
    assert_eq!(world.writes(), ["TagResource", "UpdateComputeEnvironment"]);
    assert_eq!(
        world.bodies("UpdateComputeEnvironment"),
        [json!({"computeEnvironment": env, "computeResources": {"maxvCpus": 64}})]
    );
    assert!(
        text_of(&ns.event("env", "Updated").await["message"]).contains("computeResources.maxvCPUs")
    );

    aws.edit(&env, |env| env["computeResources"]["maxvCpus"] = json!(1));
    let repaired =
        async || (aws.describe(&env)?["computeResources"]["maxvCpus"] == 64).then_some(());
    eventually("the drift to be repaired", repaired).await;
    ns.annotate(
        "ComputeEnvironment",
        "env",
        IGNORE,
        "spec.computeResources.maxvCPU",
    )
    .await;
    ns.because(
        "ComputeEnvironment",
        "env",
        "ACK.Terminal",
        "InvalidAnnotation",
    )
    .await;
    ns.annotate(
        "ComputeEnvironment",
        "env",
        IGNORE,
        "spec.computeResources.maxvCPUs",
    )
    .await;
    ns.synced("ComputeEnvironment", "env").await;
    world.clear_logs();
    aws.edit(&env, |env| env["computeResources"]["maxvCpus"] = json!(2));
    world.resyncs("ComputeEnvironment", 3).await;
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn what_aws_cannot_change_is_terminal_with_the_way_out() {
    let world = World::start().await;
    let (aws, ns) = (&world.aws, &world.ns);
    aws.create(
        "CreateComputeEnvironment",
        fixtures::best_fit_environment("it"),
    );
    aws.create("CreateJobQueue", fixtures::queue("it", "it"));
    let policy = aws.create(
        "CreateSchedulingPolicy",
        fixtures::fair_share_policy("policy"),
    );
    for (kind, edit, words) in [
        (
            "ComputeEnvironment",
            json!({"computeResources": {"subnets": ["subnet-new"]}}),
            "computeResources.subnets (AWS does not replace the instances of a BEST_FIT",
        ),
        (
            "JobQueue",
            json!({"schedulingPolicyARN": policy}),
            "schedulingPolicyARN (AWS does not give a policy",
        ),
    ] {
        let name = &kind.to_lowercase();
        ns.adopt(kind, name, json!({"nameOrID": "it"})).await;
        ns.patch(kind, name, json!({"spec": edit})).await;
        let message = ns
            .because(kind, name, "ACK.Terminal", "ImmutableField")
            .await;
        assert!(
            message.contains(words) && message.contains("make a new object"),
            "{message}"
        );
        if kind == "JobQueue" {
            ns.patch(kind, name, json!({"spec": {"schedulingPolicyARN": null}}))
                .await;
            assert!(!holds(&ns.synced(kind, name).await, "ACK.Advisory"));
        }
        for name_edit in [json!("renamed"), Value::Null] {
            let refusal = ns
                .try_patch(kind, name, json!({"spec": {"name": name_edit}}))
                .await
                .unwrap_err();
            assert!(
                refusal.message.contains("spec.name cannot change"),
                "{}",
                refusal.message
            );
        }
    }
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn an_invalid_environment_shows_why_and_can_be_corrected_or_deleted() {
    let world = World::start().await;
    let (aws, ns) = (&world.aws, &world.ns);
    for name in ["corrected", "deleted"] {
        ns.create(object("ComputeEnvironment", name, fargate()))
            .await;
        ns.synced("ComputeEnvironment", name).await;
        aws.invalidate(
            &arn(&format!("compute-environment/{name}")),
            "CLIENT_ERROR - The subnet is gone",
        );
        let message = ns
            .because(
                "ComputeEnvironment",
                name,
                "ACK.Terminal",
                "ResourceInvalid",
            )
            .await;
        assert!(message.contains("The subnet is gone"), "{message}");
    }
    ns.patch(
        "ComputeEnvironment",
        "corrected",
        json!({"spec": {"computeResources": {"subnets": ["subnet-b"]}}}),
    )
    .await;
    ns.synced("ComputeEnvironment", "corrected").await;
    ns.remove("ComputeEnvironment", "deleted").await;
    assert_eq!(aws.live_resources(), [arn("compute-environment/corrected")]);
}

#[tokio::test]
async fn a_removed_field_is_cleared_or_reported_whatever_aws_does() {
    for quirks in [Quirks::default(), Quirks::opposite()] {
        let clears_actions = !quirks.empty_time_limit_actions_ignored;
        let world = World::start_with(
            Options {
                quirks,
                ..Options::default()
            },
            json!({}),
        )
        .await;
        let (aws, ns) = (&world.aws, &world.ns);
        let mut request = fixtures::ec2_environment("env");
        request["computeResources"]["ec2KeyPair"] = json!("ops");
        let env = aws.create("CreateComputeEnvironment", request);
        let policy = aws.create(
            "CreateSchedulingPolicy",
            fixtures::fair_share_policy("policy"),
        );
        ns.adopt("ComputeEnvironment", "env", json!({"arn": env}))
            .await;
        ns.adopt("SchedulingPolicy", "policy", json!({"arn": policy}))
            .await;
        let mut queue = queue_on("env");
        let action = json!({"reason": "CAPACITY:INSUFFICIENT_INSTANCE_CAPACITY", "state": "RUNNABLE", "maxTimeSeconds": 600, "action": "CANCEL"});
        queue["jobStateTimeLimitActions"] = json!([action]);
        ns.create(object("JobQueue", "queue", queue)).await;
        ns.synced("JobQueue", "queue").await;

        let edit = json!({"updatePolicy": {"terminateJobsOnUpdate": true}, "computeResources": {"instanceRole": null}});
        ns.patch("ComputeEnvironment", "env", json!({"spec": edit}))
            .await;
        ns.synced("ComputeEnvironment", "env").await;
        ns.patch(
            "ComputeEnvironment",
            "env",
            json!({"spec": {"computeResources": {"ec2KeyPair": null}}}),
        )
        .await;
        ns.patch(
            "SchedulingPolicy",
            "policy",
            json!({"spec": {"fairsharePolicy": {"shareDecaySeconds": null}}}),
        )
        .await;
        ns.patch(
            "JobQueue",
            "queue",
            json!({"spec": {"jobStateTimeLimitActions": null}}),
        )
        .await;

        let advisory = condition(
            &ns.synced("ComputeEnvironment", "env").await,
            "ACK.Advisory",
        )
        .clone();
        assert!(
            advisory["reason"] == "FieldNotCleared"
                && text_of(&advisory["message"]).contains("instanceRole"),
            "{advisory}"
        );
        let env = aws.describe(&env).unwrap();
        assert_eq!(
            (
                &env["computeResources"]["ec2KeyPair"],
                &env["updatePolicy"]["terminateJobsOnUpdate"]
            ),
            (&Value::Null, &json!(true))
        );
        ns.synced("SchedulingPolicy", "policy").await;
        let policy = aws.describe(&policy).unwrap()["fairsharePolicy"].take();
        assert_eq!(
            (
                policy["shareDecaySeconds"].as_u64().unwrap_or(0),
                items(&policy["shareDistribution"]).len()
            ),
            (0, 2)
        );
        if clears_actions {
            ns.synced("JobQueue", "queue").await;
        } else {
            let message = ns
                .because("JobQueue", "queue", "ACK.Terminal", "UpdateIgnored")
                .await;
            assert!(message.contains("jobStateTimeLimitActions"), "{message}");
        }
        assert_eq!(aws.count("UpdateJobQueue"), 1);
        world.assert_silent("JobQueue", 2).await;
    }
}

#[tokio::test]
async fn swapping_a_reference_for_its_value_is_no_change() {
    let world = World::start().await;
    let ns = &world.ns;
    world.seed();
    ns.adopt("ComputeEnvironment", "env", json!({"nameOrID": "env"}))
        .await;
    ns.adopt("JobQueue", "queue", json!({"nameOrID": "queue"}))
        .await;
    for entry in [
        json!({"order": 1, "computeEnvironmentRef": reference("env"), "computeEnvironment": "stale"}),
        json!({"order": 1, "computeEnvironment": "env"}),
    ] {
        ns.patch(
            "JobQueue",
            "queue",
            json!({"spec": {"computeEnvironmentOrder": [entry]}}),
        )
        .await;
        ns.synced("JobQueue", "queue").await;
    }
    ns.patch("JobQueue", "queue", json!({"spec": queue_on("absent")}))
        .await;
    ns.because(
        "JobQueue",
        "queue",
        "ACK.ReferencesResolved",
        "ReferenceNotReady",
    )
    .await;
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn tags_of_others_survive_and_a_tag_failure_blocks_nothing_else() {
    let world = World::start().await;
    let (aws, ns) = (&world.aws, &world.ns);
    world.seed();
    let queue = arn("job-queue/queue");
    aws.edit(&queue, |queue| queue["tags"] = json!({"old": "1"}));
    ns.adopt("JobQueue", "queue", json!({"arn": queue})).await;
    aws.edit(&queue, |queue| queue["tags"]["theirs"] = json!("2"));

    // The first real change waits for the owner tag.
    let denial = aws.inject(Fault::on("TagResource").effect(Effect::AccessDenied));
    ns.patch(
        "JobQueue",
        "queue",
        json!({"spec": {"priority": 5, "tags": {"old": null, "new": "3"}}}),
    )
    .await;
    ns.because("JobQueue", "queue", "ACK.Recoverable", "AccessDenied")
        .await;
    assert_eq!(aws.count("UpdateJobQueue"), 0);

    let refusal = aws.inject(
        Fault::on("TagResource")
            .body_contains("\"new\"")
            .effect(Effect::ClientError("Bad tag".to_owned())),
    );
    denial.remove();
    let refused = |queue: &Value| {
        condition(queue, "ACK.Terminal")["reason"] == "AWSRefused"
            && queue["status"]["status"] == "VALID"
    };
    let message = condition(
        &ns.wait_for("JobQueue", "queue", "a refusal", refused).await,
        "ACK.Terminal",
    )["message"]
        .clone();
    assert_eq!(
        message,
        "TagResource failed: Bad tag. Correct the object, or what it names in AWS; the call is retried."
    );
    assert_eq!(aws.describe(&queue).unwrap()["priority"], 5);
    refusal.remove();
    ns.synced("JobQueue", "queue").await;
    let expected = json!({
        "new": "3", "theirs": "2", OWNER_TAG: world.owner("queue"),
        "services.k8s.aws/controller-version": concat!("batch-", env!("CARGO_PKG_VERSION")), "services.k8s.aws/namespace": ns.name(),
    });
    assert_eq!(aws.describe(&queue).unwrap()["tags"], expected);
}

#[tokio::test]
async fn a_malformed_object_reports_itself_and_stalls_no_other() {
    let world = World::start().await;
    let ns = &world.ns;
    for (name, spec, reason, words) in [
        ("with.dot", Value::Null, "InvalidSpec", "Set spec.name"),
        (
            "claims",
            json!({"tags": {OWNER_TAG: "x"}}),
            "InvalidSpec",
            "remove it from spec.tags",
        ),
        (
            "refused",
            json!({"fairsharePolicy": {"computeReservation": 500}}),
            "AWSRefused",
            "computeReservation",
        ),
    ] {
        ns.create(object("SchedulingPolicy", name, spec)).await;
        let message = ns
            .because("SchedulingPolicy", name, "ACK.Terminal", reason)
            .await;
        assert!(
            message.contains(words) && !message.contains("RequestId"),
            "{message}"
        );
    }
    ns.create(object("SchedulingPolicy", "fine", Value::Null))
        .await;
    ns.synced("SchedulingPolicy", "fine").await;
    ns.remove("SchedulingPolicy", "refused").await;
}

#[tokio::test]
async fn undoing_a_refused_edit_clears_nothing_and_emptying_a_spec_does() {
    // Resyncs wait until the end, as the first of them fills the emptied spec in again.
    let no_resync = json!({"reconcile": {"defaultResyncPeriod": 3600}});
    let mut world = World::start_with(Options::default(), no_resync).await;
    let (aws, ns, kind) = (&world.aws, &world.ns, "ComputeEnvironment");
    let mut request = fixtures::ec2_environment("env");
    request["computeResources"]["ec2KeyPair"] = json!("theirs");
    aws.create("CreateComputeEnvironment", request);
    let partial = |spec| {
        annotated(
            object(kind, "env", spec),
            &[(ADOPTION_POLICY, "adopt-or-create")],
        )
    };
    ns.apply(partial(json!({"type": "MANAGED"}))).await;
    ns.synced(kind, "env").await;
    ns.apply(partial(
        json!({"type": "UNMANAGED", "computeResources": {"ec2KeyPair": "ours"}}),
    ))
    .await;
    ns.because(kind, "env", "ACK.Terminal", "ImmutableField")
        .await;
    ns.apply(partial(json!({"type": "MANAGED"}))).await;
    assert!(!holds(&ns.synced(kind, "env").await, "ACK.Advisory"));
    assert_eq!(world.writes(), [""; 0]);

    let policy = aws.create(
        "CreateSchedulingPolicy",
        fixtures::fair_share_policy("policy"),
    );
    ns.adopt("SchedulingPolicy", "policy", json!({"arn": policy}))
        .await;
    ns.patch(
        "SchedulingPolicy",
        "policy",
        json!({"spec": {"fairsharePolicy": null}}),
    )
    .await;
    assert_eq!(
        ns.synced("SchedulingPolicy", "policy").await["spec"],
        json!({"name": "policy"})
    );
    assert_eq!(
        aws.describe(&policy).unwrap()["fairsharePolicy"]["shareDistribution"],
        json!([])
    );

    world.controller.kill();
    world.clear_logs();
    let resyncing = brisk(Cluster::shared(), &aws.url()).watch(&[ns]);
    world.controller = resyncing.start().await;
    let is_filled = |it: &Value| is_synced(it) && it["spec"]["fairsharePolicy"].is_object();
    let filled = ns
        .wait_for("SchedulingPolicy", "policy", "a filled spec", is_filled)
        .await;
    assert_eq!(filled["spec"]["fairsharePolicy"]["shareDecaySeconds"], 0);
    assert_eq!(world.writes(), [""; 0]);
}
