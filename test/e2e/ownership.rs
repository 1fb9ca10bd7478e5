//! Adoption by annotation, and who may write to a resource.

use batch_sim::fixtures;
use lab::Cluster;
use serde_json::{Value, json};

use crate::estate::definition;
use crate::world::*;

fn policy(name: &str, decay: u32, annotations: &[(&str, &str)]) -> Value {
    let spec = json!({"name": "shared", "fairsharePolicy": {"shareDecaySeconds": decay}});
    annotated(object("SchedulingPolicy", name, spec), annotations)
}

#[tokio::test]
async fn adopt_fills_an_empty_spec_and_refuses_one_that_differs() {
    let world = World::start().await;
    let (aws, ns) = (&world.aws, &world.ns);
    let adopt = (ADOPTION_POLICY, "adopt");
    ns.create(annotated(
        object("JobQueue", "filled", Value::Null),
        &[adopt, (ADOPTION_FIELDS, r#"{"name": "queue"}"#)],
    ))
    .await;
    ns.because("JobQueue", "filled", "ACK.Recoverable", "NotFound")
        .await;
    world.seed();
    let filled = ns.synced("JobQueue", "filled").await;
    assert_eq!(
        (
            &filled["spec"]["priority"],
            &filled["metadata"]["annotations"][ADOPTED]
        ),
        (&json!(1), &json!("true"))
    );

    aws.create(
        "CreateSchedulingPolicy",
        fixtures::fair_share_policy("shared"),
    );
    ns.create(policy("differs", 60, &[adopt])).await;
    let message = ns
        .because(
            "SchedulingPolicy",
            "differs",
            "ACK.Terminal",
            "SpecMismatch",
        )
        .await;
    assert!(
        message.contains("fairsharePolicy.shareDecaySeconds"),
        "{message}"
    );
    ns.annotate("SchedulingPolicy", "differs", READ_ONLY, "true")
        .await;
    ns.because("SchedulingPolicy", "differs", "ACK.Advisory", "Drifted")
        .await;
    assert!(is_synced(
        &ns.get("SchedulingPolicy", "differs").await.unwrap()
    ));

    ns.create(policy("unannotated", 60, &[(DELETION_POLICY, "delete")]))
        .await;
    ns.because(
        "SchedulingPolicy",
        "unannotated",
        "ACK.Terminal",
        "AlreadyExists",
    )
    .await;
    ns.remove("SchedulingPolicy", "unannotated").await;
    ns.remove("JobQueue", "filled").await;
    assert_eq!(world.writes(), [""; 0]);

    ns.create(policy(
        "wins",
        60,
        &[
            (ADOPTION_POLICY, "adopt-or-create"),
            (DELETION_POLICY, "delete"),
        ],
    ))
    .await;
    ns.synced("SchedulingPolicy", "wins").await;
    ns.remove("SchedulingPolicy", "wins").await;
    assert_eq!(
        world.writes(),
        [
            "TagResource",
            "UpdateSchedulingPolicy",
            "DeleteSchedulingPolicy"
        ]
    );
}

#[tokio::test]
async fn two_objects_never_write_to_one_resource() {
    let world = World::start().await;
    let ns = &world.ns;
    world.aws.create(
        "CreateSchedulingPolicy",
        fixtures::fair_share_policy("shared"),
    );
    let either = [(ADOPTION_POLICY, "adopt-or-create")];
    ns.create(policy("older", 3600, &either)).await;
    ns.synced("SchedulingPolicy", "older").await;
    ns.create(policy(
        "newer",
        60,
        &[either[0], (DELETION_POLICY, "delete")],
    ))
    .await;
    let message = ns
        .because("SchedulingPolicy", "newer", "ACK.Terminal", "AlreadyOwned")
        .await;
    assert!(message.contains(&format!("{ns}/older")), "{message}");
    // A typo does not hand the resource over.
    ns.annotate("SchedulingPolicy", "older", DELETION_POLICY, "Retain")
        .await;
    world.resyncs("SchedulingPolicy", 3).await;
    ns.annotate("SchedulingPolicy", "older", DELETION_POLICY, Value::Null)
        .await;
    assert_eq!(world.writes(), [""; 0]);
    ns.remove("SchedulingPolicy", "older").await;
    ns.synced("SchedulingPolicy", "newer").await;

    // Of several that would create one definition at the same moment, one does.
    let create = |name: &'static str| {
        let mut spec = definition(name);
        spec["name"] = json!("contested");
        ns.create(annotated(object("JobDefinition", name, spec), &either))
    };
    futures::future::join_all(["a", "b", "c"].map(create)).await;
    world.resyncs("JobDefinition", 4).await;
    let synced = ns
        .list("JobDefinition")
        .await
        .into_iter()
        .filter(is_synced)
        .count();
    assert_eq!((synced, world.aws.count("RegisterJobDefinition")), (1, 1));
}

#[tokio::test]
async fn another_cluster_name_is_a_conflict_until_it_takes_over() {
    let world = World::start().await;
    let cluster = Cluster::shared();
    let theirs = cluster.namespace("second").await;
    let _second = brisk(cluster, &world.aws.url())
        .values(json!({"clusterName": "second"}))
        .watch(&[&theirs])
        .start()
        .await;
    world.ns.create(policy("it", 60, &[])).await;
    world.ns.synced("SchedulingPolicy", "it").await;
    theirs
        .create(policy("it", 120, &[(ADOPTION_POLICY, "adopt-or-create")]))
        .await;
    let message = theirs
        .because("SchedulingPolicy", "it", "ACK.Terminal", "AlreadyOwned")
        .await;
    assert!(message.contains(&world.owner("it")), "{message}");
    assert_eq!(world.writes(), ["CreateSchedulingPolicy"]);

    // The message ends in the command that takes over.
    let (key, value) = message.rsplit(' ').next().unwrap().split_once('=').unwrap();
    let shared = arn("scheduling-policy/shared");
    world
        .aws
        .call(
            "TagResource",
            json!({"resourceArn": shared, "tags": {key: value}}),
        )
        .unwrap();
    theirs.synced("SchedulingPolicy", "it").await;
    world
        .ns
        .because("SchedulingPolicy", "it", "ACK.Terminal", "AlreadyOwned")
        .await;
    world.ns.remove("SchedulingPolicy", "it").await;
    assert_eq!(
        world.aws.describe(&shared).unwrap()["fairsharePolicy"]["shareDecaySeconds"],
        120
    );
    assert_eq!(
        world.writes(),
        ["CreateSchedulingPolicy", "UpdateSchedulingPolicy"]
    );
}

/// Makes an object vanish behind a stopped controller's back, as the loss of a cluster would.
pub async fn lose(world: &mut World, kind: &str, name: &str) -> Value {
    world.controller.kill();
    let last = world.ns.get(kind, name).await.unwrap();
    world
        .ns
        .patch(kind, name, json!({"metadata": {"finalizers": null}}))
        .await;
    world.ns.remove(kind, name).await;
    last
}

/// An object as a backup restores it, without its status and UID.
pub fn restored(last: &Value) -> Value {
    let mut object = object(
        text_of(&last["kind"]),
        text_of(&last["metadata"]["name"]),
        last["spec"].clone(),
    );
    for kept in ["annotations", "finalizers"] {
        object["metadata"][kept] = last["metadata"][kept].clone();
    }
    object
}

#[tokio::test]
async fn what_a_rebuilt_cluster_finds_again_is_retained() {
    let mut world = World::start().await;
    world.seed();
    let job = json!({"jobQueue": "queue", "jobDefinition": "def"});
    let git = [
        policy("policy", 60, &[]),
        object("JobDefinition", "definition", definition("one")),
        annotated(
            object("Job", "job", job),
            &[(ADOPTION_POLICY, "adopt-or-create")],
        ),
    ];
    let ids = git
        .each_ref()
        .map(|it| (text_of(&it["kind"]), text_of(&it["metadata"]["name"])));
    for (object, (kind, name)) in git.iter().zip(ids) {
        world.ns.create(object.clone()).await;
        world.ns.synced(kind, name).await;
    }
    for (object, (kind, name)) in git.iter().zip(ids) {
        lose(&mut world, kind, name).await;
        world.ns.create(object.clone()).await;
    }
    world.clear_logs();
    let before = world.aws.live_resources();
    world.controller.restart().await;
    for (kind, name) in ids {
        assert_eq!(
            world.ns.synced(kind, name).await["metadata"]["annotations"][ADOPTED],
            "true"
        );
        world.ns.remove(kind, name).await;
    }
    assert_eq!(world.writes(), ["UntagResource"; 2]);
    assert_eq!(world.aws.live_resources(), before);
}
