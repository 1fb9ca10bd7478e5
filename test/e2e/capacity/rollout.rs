//! A rollout from its start to its end.

use batch_sim::{Effect, Fault};
use lab::eventually;
use serde_json::json;

use super::*;

#[tokio::test]
async fn the_queues_move_in_place_and_the_old_environment_goes_after_its_jobs() {
    let mut world = with_environment(blue_green(pool("subnet-a"))).await;
    world.aws.create(
        "CreateComputeEnvironment",
        fixtures::ec2_environment("spare"),
    );
    let order = json!([
        {"order": 1, "computeEnvironment": "spare"},
        {"order": 2, "computeEnvironmentRef": reference("pool")},
    ]);
    let second = json!({"priority": 1, "computeEnvironmentOrder": order});
    world.ns.create(object("JobQueue", "second", second)).await;
    world.ns.synced("JobQueue", "second").await;
    // No resync of a queue is to move it.
    world.controller.kill();
    let slow = json!({"submitSettleSeconds": 1, "reconcile": {"defaultResyncPeriod": 3600}});
    let controller = brisk(lab::Cluster::shared(), &world.aws.url()).values(slow);
    world.controller = controller.watch(&[&world.ns]).start().await;
    let job = world.run_job("def");
    world.aws.hold_environment_links(true);
    world.clear_logs();

    world.move_to("subnet-b").await;
    let next = world.drains(1).await;
    assert!(next.starts_with("pool-") && next.len() == 13, "{next}");
    assert_eq!(order_of(&world.aws, "main"), [&*next]);
    assert_eq!(order_of(&world.aws, "second"), ["spare", &next]);
    assert_eq!(world.environment("pool")["state"], "DISABLED");
    let object = world.ns.get(KIND, "pool").await.unwrap();
    assert_eq!(object["spec"], pool("subnet-b"));
    let status = &object["status"];
    assert_eq!([&status["name"], &status["rollout"]["from"]], ["pool"; 2]);
    assert_eq!(status["rollout"]["step"], "Draining");

    // A job on the successor holds nothing up, and nor does a deletion that AWS refuses at first.
    world.run_job("def");
    world.aws.finish_job(&job, 0);
    world
        .ns
        .because(KIND, "pool", "ACK.Advisory", "NotRetired")
        .await;
    assert!(is_synced(&world.ns.get(KIND, "pool").await.unwrap()));
    world.aws.hold_environment_links(false);
    world.comes_to_rest().await;
    assert_eq!(environments(&world.aws), [&next, "spare"]);
    assert!(world.aws.jobs().iter().all(|job| job["status"] != "FAILED"));

    let applied = world.aws.writes().into_iter().filter(|it| it.applied);
    let expected = "CreateComputeEnvironment TagResource UpdateJobQueue UpdateJobQueue \
                    UpdateComputeEnvironment DeleteComputeEnvironment";
    assert_eq!(
        applied.map(|it| it.operation).collect::<Vec<_>>().join(" "),
        expected
    );
    world.ns.event("pool", "RolledOut").await;
    let events = json!(world.ns.events("pool").await).to_string();
    for step in [
        "Preparing",
        "Promoted",
        "Moving the queues",
        "Draining",
        "Retiring",
        "Deleted",
    ] {
        assert!(events.contains(step), "no Event says {step}");
    }
}

#[tokio::test]
async fn a_controller_that_dies_after_each_call_makes_each_once() {
    let mut world = with_environment(blue_green(pool("subnet-a"))).await;
    let calls = [
        "CreateComputeEnvironment",
        "TagResource",
        "UpdateJobQueue",
        "UpdateComputeEnvironment",
        "DeleteComputeEnvironment",
    ];
    let hangs = calls.map(|call| {
        world
            .aws
            .inject(Fault::on(call).times(1).effect(Effect::HangAfter))
    });
    world.move_to("subnet-b").await;
    for hang in hangs {
        hang.wait_for_hit().await;
        world.controller.kill();
        world.controller.restart().await;
    }
    world.ends_in("subnet-b").await;
    assert_eq!(world.writes(), calls);
}

#[tokio::test]
async fn a_refresh_is_rolled_out_and_under_retain_the_old_environment_is_released() {
    let retained = annotated(blue_green(pool("subnet-a")), &[(DELETION_POLICY, "retain")]);
    let world = with_environment(retained).await;
    world.ns.annotate(KIND, "pool", REFRESH, "now").await;
    world.ns.event("pool", "RolledOut").await;
    let next = world.comes_to_rest().await;
    assert_eq!(order_of(&world.aws, "main"), [&*next]);
    let old = world.environment("pool");
    assert_eq!(
        (&old["state"], &old["tags"][OWNER_TAG]),
        (&json!("DISABLED"), &Value::Null)
    );
    assert_eq!(world.bodies("UpdateComputeEnvironment").len(), 1);
    world.assert_silent(KIND, 2).await;

    // An edit that AWS makes in place is still made so.
    let larger = json!({"spec": {"computeResources": {"maxvCPUs": 64}}});
    world.ns.patch(KIND, "pool", larger).await;
    assert_eq!(world.comes_to_rest().await, next);
    assert_eq!(world.environment(&next)["computeResources"]["maxvCpus"], 64);

    world
        .ns
        .annotate(KIND, "pool", DELETION_POLICY, "delete")
        .await;
    world.ns.remove("JobQueue", "main").await;
    world.ns.remove(KIND, "pool").await;
    assert_eq!(environments(&world.aws), ["pool"]);
}

#[tokio::test]
async fn a_queue_that_may_not_move_is_named_and_keeps_the_old_environment() {
    let world = with_environment(blue_green(pool("subnet-a"))).await;
    let (aws, ns) = (&world.aws, &world.ns);
    let literal = json!({"priority": 1, "computeEnvironmentOrder": [{"order": 1, "computeEnvironment": "pool"}]});
    let held = ["literal", "paused", "unmanaged", "watched"];
    aws.create("CreateJobQueue", fixtures::queue("unmanaged", "pool"));
    for (name, spec) in [
        ("literal", literal),
        ("paused", queue_on("pool")),
        ("watched", queue_on("pool")),
    ] {
        ns.create(object("JobQueue", name, spec)).await;
        ns.synced("JobQueue", name).await;
    }
    let switches = [("paused", PAUSED), ("watched", READ_ONLY)];
    for (name, key) in switches {
        ns.annotate("JobQueue", name, key, "true").await;
    }
    ns.because("JobQueue", "paused", "Ready", "Paused").await;
    world.clear_logs();

    world.move_to("subnet-b").await;
    let advice = ns.because(KIND, "pool", "ACK.Advisory", "InUse").await;
    assert!(advice.contains(&held.join(", ")), "{advice}");
    let status = ns.synced(KIND, "pool").await["status"].take();
    assert_eq!(status["rollout"]["step"], "Held");
    ns.synced("JobQueue", "main").await;
    ns.because("JobQueue", "watched", "ACK.Advisory", "Drifted")
        .await;
    assert_eq!(world.bodies("UpdateJobQueue").len(), 1);
    assert!(held.iter().all(|it| order_of(aws, it) == ["pool"]));
    assert_eq!(world.environment("pool")["state"], "ENABLED");
    world.assert_silent(KIND, 2).await;

    for (name, key) in switches {
        ns.annotate("JobQueue", name, key, Value::Null).await;
    }
    ns.patch("JobQueue", "literal", json!({"spec": queue_on("pool")}))
        .await;
    let order = json!([{"order": 1, "computeEnvironment": status["rollout"]["to"]}]);
    aws.create(
        "UpdateJobQueue",
        json!({"jobQueue": "unmanaged", "computeEnvironmentOrder": order}),
    );
    world.ends_in("subnet-b").await;
}

#[tokio::test]
async fn on_eks_the_queues_earlier_jobs_are_waited_for() {
    let mut spec = pool("subnet-a");
    spec["eksConfiguration"] = json!({"eksClusterARN": "arn:aws:eks:us-west-2:111122223333:cluster/c", "kubernetesNamespace": "batch"});
    let world = with_environment(blue_green(spec)).await;
    world
        .aws
        .create("RegisterJobDefinition", fixtures::eks_definition("pod"));
    let earlier = world.run_job("pod");
    // This queue leaves the environment before the rollout begins.
    world
        .aws
        .create("CreateJobQueue", fixtures::queue("left", "pool"));
    let forgotten = world
        .aws
        .create("SubmitJob", fixtures::job("job", "left", "pod"));
    world.aws.set_job_status(&forgotten, "RUNNING");
    world.aws.edit(&arn("job-queue/left"), |it| {
        it["computeEnvironmentOrder"][0]["computeEnvironment"] = json!("elsewhere");
    });
    world.move_to("subnet-b").await;
    world.drains(2).await;
    world.aws.finish_job(&earlier, 0);
    world.drains(1).await;
    world.resyncs(KIND, 3).await;
    assert_eq!(world.aws.count("DeleteComputeEnvironment"), 0);
    world.run_job("pod");
    world.aws.finish_job(&forgotten, 0);
    world.ends_in("subnet-b").await;
}

#[tokio::test]
async fn an_object_that_is_deleted_in_mid_rollout_takes_both_environments_along() {
    let mut world = with_environment(blue_green(pool("subnet-a"))).await;
    let create = Fault::on("CreateComputeEnvironment").times(1);
    let hang = world.aws.inject(create.effect(Effect::HangAfter));
    world.move_to("subnet-b").await;
    hang.wait_for_hit().await;
    world.controller.kill();
    world.ns.delete(KIND, "pool").await;
    world.controller.restart().await;
    let only_first = async || (environments(&world.aws) == ["pool"]).then_some(());
    eventually("the successor to go", only_first).await;
    world.ns.because(KIND, "pool", "Ready", "InUse").await;
    world.ns.remove("JobQueue", "main").await;
    world.ns.wait_gone(KIND, "pool").await;
    assert_eq!(environments(&world.aws), [""; 0]);
}
