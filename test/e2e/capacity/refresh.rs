//! The annotation `refresh`, where AWS replaces the instances.

use batch_sim::{Effect, Fault};
use serde_json::json;

use super::*;
use crate::estate::fargate;
use crate::ownership::lose;
use crate::plan_base::{Change, actions};
use crate::replacing::{replace, restore};

const UPDATE: &str = "UpdateComputeEnvironment";

fn refreshed(value: &str) -> Value {
    annotated(object(KIND, "pool", pool("subnet-a")), &[(REFRESH, value)])
}

async fn has_handled(world: &World, value: &str) -> Value {
    let is_done = |it: &Value| is_synced(it) && it["status"]["refresh"] == json!({"value": value});
    world.ns.wait_for(KIND, "pool", value, is_done).await
}

#[tokio::test]
async fn each_new_value_makes_one_update_and_nothing_else_does() {
    let mut world = with_environment(refreshed("first")).await;
    world.aws.publish_image(&arn("compute-environment/pool"));
    let advice = world
        .ns
        .because(KIND, "pool", "ACK.Advisory", "NewerImage")
        .await;
    assert!(advice.contains(REFRESH), "{advice}");
    assert_eq!(world.writes(), [""; 0]);

    let change = Change::of(&[refreshed("first")], &[refreshed("second")]);
    let cli = lab::Cli::new(BINARY, &world.aws.url());
    assert_eq!(
        actions(&change.json(&cli, &["--namespace", world.ns.name()]).await),
        "pool replaces-instances"
    );
    world.ns.annotate(KIND, "pool", REFRESH, "second").await;
    world.ns.event("pool", "Updated").await;
    let done = has_handled(&world, "second").await;
    assert_eq!(done["status"]["imageStatus"], "LATEST");
    assert!(!holds(&done, "ACK.Advisory"));
    let sent = json!({
        "computeEnvironment": arn("compute-environment/pool"),
        "computeResources": {"updateToLatestImageVersion": true},
    });
    assert_eq!(world.bodies(UPDATE), [sent]);

    world.clear_logs();
    replace(&world.ns, object(KIND, "pool", pool("subnet-a"))).await;
    world.resyncs(KIND, 1).await;
    world.ns.annotate(KIND, "pool", REFRESH, "second").await;
    world.resyncs(KIND, 1).await;
    restore(&mut world, KIND, "pool").await;
    world.controller.restart().await;
    has_handled(&world, "second").await;
    lose(&mut world, KIND, "pool").await;
    world.ns.create(refreshed("third")).await;
    world.controller.restart().await;
    has_handled(&world, "third").await;
    assert_eq!(world.writes(), [""; 0]);
    world.assert_silent(KIND, 2).await;
}

#[tokio::test]
async fn an_update_that_may_have_been_applied_is_not_sent_again() {
    let mut world = with_environment(object(KIND, "pool", pool("subnet-a"))).await;
    let applied = |world: &World| world.aws.writes().iter().filter(|it| it.applied).count();
    world
        .aws
        .inject(Fault::on(UPDATE).times(1).effect(Effect::Throttle));
    world.ns.annotate(KIND, "pool", REFRESH, "1").await;
    world.ns.event("pool", "Updated").await;
    has_handled(&world, "1").await;
    assert_eq!((world.aws.count(UPDATE), applied(&world)), (2, 1));

    let hang = world
        .aws
        .inject(Fault::on(UPDATE).times(1).effect(Effect::HangAfter));
    world.ns.annotate(KIND, "pool", REFRESH, "2").await;
    hang.wait_for_hit().await;
    world.controller.kill();
    world.aws.settle();
    world.controller.restart().await;
    world
        .ns
        .because(KIND, "pool", "ACK.Advisory", "RefreshUnconfirmed")
        .await;
    world.resyncs(KIND, 2).await;
    assert_eq!((world.aws.count(UPDATE), applied(&world)), (3, 2));
}

#[tokio::test]
async fn what_refreshes_nothing_says_so() {
    let world = with_environment(object(KIND, "pool", pool("subnet-a"))).await;
    let ns = &world.ns;
    let flag = json!({"spec": {"computeResources": {"updateToLatestImageVersion": true}}});
    ns.patch(KIND, "pool", flag).await;
    let advice = ns
        .because(KIND, "pool", "ACK.Advisory", "RefreshIgnored")
        .await;
    assert!(
        advice.contains("updateToLatestImageVersion alone"),
        "{advice}"
    );

    let mut best_fit = pool("subnet-a");
    best_fit["computeResources"]["allocationStrategy"] = json!("BEST_FIT");
    for (name, spec) in [("fixed", best_fit), ("fargate", fargate())] {
        ns.create(object(KIND, name, spec)).await;
        ns.synced(KIND, name).await;
        ns.annotate(KIND, name, REFRESH, "now").await;
    }
    let refusal = ns
        .because(KIND, "fixed", "ACK.Terminal", "ImmutableField")
        .await;
    assert!(
        refusal.contains("BEST_FIT") && refusal.contains(REPLACEMENT),
        "{refusal}"
    );
    ns.because(KIND, "fargate", "ACK.Advisory", "RefreshIgnored")
        .await;
    assert_eq!(world.aws.count(UPDATE), 0);

    world.move_to("subnet-b").await;
    assert!(!holds(&ns.synced(KIND, "pool").await, "ACK.Advisory"));
}
