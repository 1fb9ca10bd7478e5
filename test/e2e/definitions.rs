//! Job definitions and their revisions.

use std::time::Duration;

use batch_sim::{Effect, Fault, Options, fixtures};
use serde_json::{Value, json};

use crate::estate::definition;
use crate::ownership::{lose, restored};
use crate::world::*;

const KIND: &str = "JobDefinition";

async fn set_image(world: &World, name: &str, image: &str) {
    world
        .ns
        .patch(
            KIND,
            name,
            json!({"spec": {"containerProperties": {"image": image}}}),
        )
        .await;
}

fn active(world: &World) -> Vec<String> {
    world
        .aws
        .live_resources()
        .iter()
        .map(|arn| last_segment(arn).to_owned())
        .collect()
}

#[tokio::test]
async fn a_change_is_one_revision_that_keeps_what_others_set() {
    let world = World::start().await;
    let (aws, ns) = (&world.aws, &world.ns);
    let mut theirs = fixtures::container_definition("def");
    theirs["timeout"] = json!({"attemptDurationSeconds": 90});
    theirs["containerProperties"]["user"] = json!("from-ci");
    aws.create("RegisterJobDefinition", theirs.clone());
    let second = aws.create("RegisterJobDefinition", theirs.clone());
    aws.edit(&second, |def| {
        def["tags"] = json!({"cost": "centre", "aws:cloudformation:stack-name": "old"});
    });
    let spec =
        json!({"containerProperties": {"image": "two", "user": "from-git"}, "tags": {"team": "a"}});
    let annotations = [
        (ADOPTION_POLICY, "adopt-or-create"),
        (DELETION_POLICY, "delete"),
        (
            "services.k8s.aws/ignore-field-drift",
            "spec.containerProperties.user",
        ),
    ];
    ns.create(annotated(object(KIND, "def", spec), &annotations))
        .await;
    assert_eq!(ns.synced(KIND, "def").await["status"]["revision"], 3);
    let third = aws.describe(&arn("job-definition/def:3")).unwrap();
    let container = &third["containerProperties"];
    assert_eq!(
        (
            &container["image"],
            &container["user"],
            &container["command"]
        ),
        (&json!("two"), &json!("from-ci"), &json!(["echo", "hello"]))
    );
    assert_eq!(
        (
            &third["timeout"],
            &third["tags"]["cost"],
            &third["tags"]["team"]
        ),
        (&theirs["timeout"], &json!("centre"), &json!("a"))
    );

    ns.patch(KIND, "def", json!({"spec": {"tags": {"team": "b"}}}))
        .await;
    assert_eq!(ns.synced(KIND, "def").await["status"]["revision"], 3);
    assert_eq!(
        world.writes(),
        ["TagResource", "RegisterJobDefinition", "TagResource"]
    );

    // The console copies every tag into a new revision, ours too.
    theirs["tags"] = third["tags"].clone();
    aws.create("RegisterJobDefinition", theirs);
    ns.because(KIND, "def", "ACK.Advisory", "NewerRevision")
        .await;
    // That copy is not mistaken for the result of a call that failed.
    aws.inject(Fault::on("RegisterJobDefinition").times(1));
    set_image(&world, "def", "five").await;
    assert_eq!(
        ns.synced(KIND, "def").await["status"]["ownedRevisions"],
        json!([2, 3, 5])
    );
    ns.annotate(KIND, "def", "batch.services.k8s.aws/keep-revisions", "2")
        .await;
    ns.wait_for(KIND, "def", "pruning", |def| {
        def["status"]["ownedRevisions"] == json!([3, 5])
    })
    .await;
    assert_eq!(active(&world), ["def:1", "def:3", "def:4", "def:5"]);
    ns.remove(KIND, "def").await;
    assert_eq!(active(&world), ["def:1", "def:4"]);
}

#[tokio::test]
async fn a_slow_answer_is_no_proof_that_a_revision_is_missing() {
    let options = Options {
        definition_read_lag: Duration::from_millis(1200),
        ..Options::default()
    };
    let world = World::start_with(options, json!({})).await;
    let lost = Fault::on("RegisterJobDefinition").times(1);
    world.aws.inject(lost.effect(Effect::LostReply));
    // It is too early to show the revision, and comes when the time to wait for that is over.
    let slow = Fault::on("DescribeJobDefinitions").after(1).times(1);
    let slow = world
        .aws
        .inject(slow.effect(Effect::SlowReply(Duration::from_secs(4))));
    world.ns.apply(object(KIND, "def", definition("one"))).await;
    world.ns.synced(KIND, "def").await;
    assert_eq!(slow.hits(), 1);
    assert_eq!(active(&world), ["def:1"]);
}

#[tokio::test]
async fn one_revision_results_from_each_fault() {
    let options = Options {
        definition_read_lag: Duration::from_millis(1200),
        ..Options::default()
    };
    let mut world = World::start_with(options, json!({})).await;
    let effects = [
        Effect::LostReply,
        Effect::ServerErrorAfterApply,
        Effect::ServerError,
        Effect::Throttle,
        Effect::HangBefore,
        Effect::HangAfter,
    ];
    let names: Vec<_> = effects
        .iter()
        .map(|effect| format!("{effect:?}").to_lowercase())
        .collect();
    for revision in [1, 2] {
        let mut faults = Vec::new();
        for (effect, name) in effects.iter().zip(&names) {
            let fault = Fault::on("RegisterJobDefinition")
                .body_contains(&format!("\"{name}\""))
                .times(1);
            faults.push(world.aws.inject(fault.effect(effect.clone())));
            world
                .ns
                .apply(object(KIND, name, definition(&format!("image:{revision}"))))
                .await;
        }
        for name in &names[..4] {
            world.ns.synced(KIND, name).await;
        }
        futures::future::join_all(faults.iter().map(batch_sim::FaultHandle::wait_for_hit)).await;
        world.controller.restart().await;
        for name in &names {
            assert_eq!(
                world.ns.synced(KIND, name).await["status"]["revision"],
                revision,
                "{name}"
            );
        }
    }
    assert_eq!(active(&world).len(), 2 * names.len());

    let last = lose(&mut world, KIND, "throttle").await;
    world.ns.create(restored(&last)).await;
    world.controller.restart().await;
    assert_eq!(
        world.ns.synced(KIND, "throttle").await["status"]["revision"],
        2
    );
    for name in &names {
        world.ns.remove(KIND, name).await;
    }
    assert_eq!(active(&world), ["throttle:1", "throttle:2"]);
}

#[tokio::test]
async fn a_field_that_the_sdk_lacks_is_reported_and_never_dropped() {
    let world = World::start().await;
    let ns = &world.ns;
    let mut hardened = fixtures::eks_definition("def");
    hardened["eksProperties"]["podProperties"]["securityContext"] = json!({"runAsNonRoot": true});
    let arn = world.aws.create("RegisterJobDefinition", hardened);
    ns.adopt(KIND, "def", json!({"arn": arn})).await;
    for kind in ["AdoptedResource", KIND] {
        let message = ns
            .because(kind, "def", "ACK.Advisory", "UnsupportedFields")
            .await;
        assert!(
            message.contains("eksProperties.podProperties.securityContext"),
            "{message}"
        );
    }
    assert_eq!(
        ns.event("def", "UnsupportedFields").await["type"],
        "Warning"
    );
    ns.patch(
        KIND,
        "def",
        json!({"spec": {"timeout": {"attemptDurationSeconds": 60}}}),
    )
    .await;
    ns.because(KIND, "def", "ACK.Terminal", "UnsupportedFields")
        .await;
    ns.patch(
        KIND,
        "def",
        json!({"spec": {"timeout": Value::Null, "tags": {"still": "possible"}}}),
    )
    .await;
    ns.synced(KIND, "def").await;
    assert_eq!(world.writes(), ["TagResource"; 2]);
}

#[tokio::test]
async fn many_definitions_are_read_in_pages() {
    let world = World::start().await;
    for number in 0..30 {
        let name = format!("def-{number}");
        world.aws.create(
            "RegisterJobDefinition",
            fixtures::container_definition(&name),
        );
        world
            .ns
            .create(request(KIND, &name, json!({"nameOrID": name})))
            .await;
    }
    for number in 0..30 {
        world.ns.synced(KIND, &format!("def-{number}")).await;
    }
    world.assert_silent(KIND, 4).await;
    assert!(
        world.aws.count("DescribeJobDefinitions") < 30,
        "{}",
        world.aws.count("DescribeJobDefinitions")
    );
}

#[tokio::test]
async fn a_revision_that_replaces_the_adopted_one_is_not_the_objects_to_delete() {
    let world = World::start().await;
    let register = || {
        world.aws.create(
            "RegisterJobDefinition",
            fixtures::container_definition("def"),
        )
    };
    let first = register();
    world.ns.adopt(KIND, "def", json!({"arn": first})).await;
    // As Terraform does on any edit.
    register();
    world
        .aws
        .call("DeregisterJobDefinition", json!({"jobDefinition": first}))
        .unwrap();
    world
        .ns
        .wait_for(KIND, "def", "revision 2", |def| {
            def["status"]["revision"] == 2
        })
        .await;
    world.resyncs(KIND, 2).await;
    world
        .ns
        .annotate(KIND, "def", DELETION_POLICY, "delete")
        .await;
    world.ns.remove(KIND, "def").await;
    assert_eq!(active(&world), ["def:2"]);
}

#[tokio::test]
async fn an_unset_type_follows_the_properties() {
    let world = World::start().await;
    let mut single = definition("busybox");
    world.ns.apply(object(KIND, "def", single.clone())).await;
    world.ns.synced(KIND, "def").await;
    let range = json!({"targetNodes": "0:", "container": single["containerProperties"].take()});
    let nodes =
        json!({"nodeProperties": {"numNodes": 2, "mainNode": 0, "nodeRangeProperties": [range]}});
    world.ns.apply(object(KIND, "def", nodes)).await;
    world.ns.synced(KIND, "def").await;
    assert_eq!(
        world.aws.describe(&arn("job-definition/def:2")).unwrap()["type"],
        "multinode"
    );
}

#[tokio::test]
async fn removing_the_type_registers_nothing() {
    let world = World::start().await;
    world.seed();
    world
        .ns
        .adopt(KIND, "def", json!({"nameOrID": "def"}))
        .await;
    world
        .ns
        .patch(KIND, "def", json!({"spec": {"type": null}}))
        .await;
    world.ns.synced(KIND, "def").await;
    assert_eq!(world.writes(), [""; 0]);
}
