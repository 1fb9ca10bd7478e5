//! A rollout that fails, is reverted, or is overtaken by another edit.

use serde_json::json;

use super::*;

#[tokio::test]
async fn a_successor_that_is_refused_or_invalid_never_gets_a_queue() {
    let world = with_environment(blue_green(pool("subnet-a"))).await;
    let ns = &world.ns;
    world.aws.delete_subnet("subnet-gone");
    world.move_to("subnet-gone").await;
    let failure = ns
        .because(KIND, "pool", "ACK.Terminal", "RolloutFailed")
        .await;
    assert!(
        failure.contains("subnet-gone") && failure.contains("pool serves on"),
        "{failure}"
    );

    // The INVALID one goes, though AWS keeps refusing the next.
    let images = |images| json!({"spec": {"computeResources": {"ec2Configuration": images}}});
    ns.patch(KIND, "pool", images(json!([{"imageType": "ECS_AL2"}])))
        .await;
    let refusal = ns.because(KIND, "pool", "ACK.Terminal", "AWSRefused").await;
    assert!(refusal.contains("ECS_AL2"), "{refusal}");
    ns.event("pool", "Deleted").await;

    let mut revert = json!({"spec": pool("subnet-a")});
    revert["spec"]["computeResources"]["ec2Configuration"] = Value::Null;
    ns.patch(KIND, "pool", revert).await;
    assert_eq!(world.ends_in("subnet-a").await, "pool");
    assert_eq!(world.aws.count("UpdateJobQueue"), 0);
}

#[tokio::test]
async fn reverting_the_whole_commit_goes_back_to_the_draining_environment() {
    let world = with_environment(object(KIND, "pool", pool("subnet-a"))).await;
    let commit = |mode: Value, template: Value| {
        let spec = json!({"computeResources": {"launchTemplate": template}});
        world.ns.patch(
            KIND,
            "pool",
            json!({"metadata": {"annotations": {REPLACEMENT: mode}}, "spec": spec}),
        )
    };
    world.run_job("def");
    commit(json!("blue-green"), json!({"launchTemplateName": "disks"})).await;
    world.drains(1).await;
    let on_successor = world.run_job("def");

    commit(Value::Null, Value::Null).await;
    assert_eq!(world.drains(1).await, "pool");
    assert_eq!(order_of(&world.aws, "main"), ["pool"]);
    world.aws.finish_job(&on_successor, 0);
    assert_eq!(world.ends_in("subnet-a").await, "pool");
    assert_eq!(world.aws.count("CreateComputeEnvironment"), 1);
}

#[tokio::test]
async fn a_second_edit_leaks_nothing_even_under_retain() {
    let retained = annotated(blue_green(pool("subnet-a")), &[(DELETION_POLICY, "retain")]);
    let world = with_environment(retained).await;
    let first = world.run_job("def");
    world.move_to("subnet-b").await;
    world.drains(1).await;
    let second = world.run_job("def");
    world.move_to("subnet-c").await;
    let last = world.drains(2).await;
    world.aws.finish_job(&first, 0);
    world.drains(1).await;
    world.aws.finish_job(&second, 0);
    world.comes_to_rest().await;
    assert_eq!(environments(&world.aws), ["pool", &last]);
    assert_eq!(order_of(&world.aws, "main"), [last]);
}

#[tokio::test]
async fn a_drained_environment_serves_again_when_a_stranger_deletes_its_successor() {
    let mut world = with_environment(blue_green(pool("subnet-a"))).await;
    let job = world.run_job("def");
    world.move_to("subnet-b").await;
    let next = world.drains(1).await;
    world.controller.kill();
    let order = json!([{"order": 1, "computeEnvironment": "pool"}]);
    let aws = &world.aws;
    aws.create(
        "UpdateJobQueue",
        json!({"jobQueue": "main", "computeEnvironmentOrder": order}),
    );
    aws.create(
        "UpdateComputeEnvironment",
        json!({"computeEnvironment": next, "state": "DISABLED"}),
    );
    aws.call(
        "DeleteComputeEnvironment",
        json!({"computeEnvironment": next}),
    )
    .unwrap();
    aws.settle();
    aws.finish_job(&job, 0);
    world.controller.restart().await;
    world.ends_in("subnet-b").await;
}

#[tokio::test]
async fn a_successor_that_could_not_be_deleted_is_taken_up_again() {
    let policies = [(
        "batch.services.k8s.aws/management-policies",
        "Create,Update",
    )];
    let world = with_environment(annotated(blue_green(pool("subnet-a")), &policies)).await;
    world.aws.delete_subnet("subnet-gone");
    for _ in 0..2 {
        world.move_to("subnet-gone").await;
        world
            .ns
            .because(KIND, "pool", "ACK.Terminal", "RolloutFailed")
            .await;
        world.move_to("subnet-a").await;
        assert_eq!(world.comes_to_rest().await, "pool");
    }
    assert_eq!(world.aws.count("CreateComputeEnvironment"), 1);
}
