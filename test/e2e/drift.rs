//! How a change that was made in AWS shows: in Events, the metric and `kubectl get`.

use batch_sim::fixtures;
use lab::{Cluster, eventually};
use serde_json::{Value, json};

use crate::estate::fargate;
use crate::world::*;

async fn corrections(world: &World, kind: &str) -> u64 {
    let metrics = world.controller.metrics().await;
    metric(&metrics, "ack_batch_drift_corrections_total", kind)
}

/// Waits until there are this many Events `DriftCorrected`, and gives their messages.
async fn corrected(world: &World, name: &str, count: usize) -> Vec<String> {
    eventually("the Events DriftCorrected", async || {
        let mut events = world.ns.events(name).await;
        events.retain(|event| event["reason"] == "DriftCorrected");
        assert!(events.iter().all(|event| event["type"] == "Warning"));
        events.sort_by_key(|event| event["eventTime"].to_string());
        let messages = events
            .iter()
            .map(|event| text_of(&event["message"]).to_owned());
        (events.len() == count).then(|| messages.collect())
    })
    .await
}

#[tokio::test]
async fn putting_back_is_a_warning_and_an_edit_is_not() {
    const KIND: &str = "SchedulingPolicy";
    let world = World::start().await;
    let (ns, policy) = (&world.ns, arn("scheduling-policy/it"));
    let spec = json!({"fairsharePolicy": {"shareDecaySeconds": 60}, "tags": {"token": "ours"}});
    ns.create(object(KIND, "it", spec)).await;
    ns.synced(KIND, "it").await;
    let edit = json!({"spec": {"fairsharePolicy": {"shareDecaySeconds": 90}}});
    ns.patch(KIND, "it", edit).await;
    assert_eq!(ns.synced(KIND, "it").await["status"]["drifted"], false);
    assert_eq!(corrections(&world, KIND).await, 0);

    // An edit that arrives with the drift is not blamed on AWS.
    ns.annotate(KIND, "it", PAUSED, "true").await;
    ns.because(KIND, "it", "Ready", "Paused").await;
    world.aws.edit(&policy, |policy| {
        policy["fairsharePolicy"]["shareDecaySeconds"] = json!(7);
        policy["tags"]["token"] = json!("theirs");
    });
    let edit = json!({"spec": {"fairsharePolicy": {"computeReservation": 5}}});
    ns.patch(KIND, "it", edit).await;
    ns.annotate(KIND, "it", PAUSED, Value::Null).await;
    let expected = "Put back what was changed in AWS: fairsharePolicy.shareDecaySeconds (found 7, wanted 90), \
                    tags.token (found \"(hidden)\", wanted \"(hidden)\").";
    assert_eq!(corrected(&world, "it", 1).await, [expected]);
    assert_eq!(ns.synced(KIND, "it").await["status"]["drifted"], false);

    let deleted = world
        .aws
        .call("DeleteSchedulingPolicy", json!({"arn": policy}));
    deleted.unwrap();
    assert!(corrected(&world, "it", 2).await[1].contains("deleted in AWS"));
    ns.synced(KIND, "it").await;
    world.assert_silent(KIND, 2).await;
    assert_eq!(corrections(&world, KIND).await, 2);
    assert!(!world.controller.logs().contains("theirs"));
}

#[tokio::test]
async fn a_read_only_object_gives_the_values_and_its_columns_say_so() {
    const KIND: &str = "ComputeEnvironment";
    let world = World::start().await;
    let ns = &world.ns;
    world.seed();
    let other = fixtures::fargate_environment("watched");
    world.aws.create("CreateComputeEnvironment", other);
    let revise = || {
        world.aws.create(
            "RegisterJobDefinition",
            fixtures::container_definition("revised"),
        )
    };
    revise();
    let watching = |object| annotated(object, &[(READ_ONLY, "true")]);
    ns.create(watching(object(KIND, "watched", fargate())))
        .await;
    ns.create(object(KIND, "managed", fargate())).await;
    let variables = json!({"environment": [{"name": "STAGE", "value": "prod"}]});
    let definition = json!({"containerProperties": variables});
    ns.create(watching(object("JobDefinition", "def", definition)))
        .await;

    let message = ns.because(KIND, "watched", "ACK.Advisory", "Drifted").await;
    let subnets = r#"subnets (found ["subnet-0a","subnet-0b","subnet-0c"], wanted ["subnet-a"])"#;
    assert!(message.contains(subnets), "{message}");
    let message = ns
        .because("JobDefinition", "def", "ACK.Advisory", "Drifted")
        .await;
    assert!(
        message.contains(r#"[STAGE].value (found "(hidden)""#) && !message.contains("test"),
        "{message}"
    );
    ns.synced(KIND, "managed").await;
    let followed = ns
        .adopt("JobDefinition", "other", json!({"nameOrID": "revised"}))
        .await;
    assert_eq!(followed["status"]["drifted"], false);
    revise();
    ns.wait_for("JobDefinition", "other", "drift", |it| {
        it["status"]["drifted"] == true
    })
    .await;
    // The simulator returns subnets in any order.
    world.assert_silent(KIND, 5).await;

    let get = [
        "get",
        "computeenvironments",
        "--output=wide",
        "--namespace",
        ns.name(),
    ];
    let table = Cluster::shared().kubectl(&get).await.succeeded();
    let rows = table
        .lines()
        .map(|row| row.split_whitespace().collect::<Vec<_>>());
    let rows: Vec<_> = rows.collect();
    let released = "NAME TYPE STATE STATUS SYNCED REASON AGE ARN";
    assert_eq!(rows[0].join(" "), format!("{released} MODE DRIFTED REGION"));
    assert_eq!(rows[1][8..], ["Managed", "false", lab::REGION]);
    assert_eq!(rows[2][8..], ["ReadOnly", "true", lab::REGION]);
}
