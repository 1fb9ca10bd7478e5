//! Who has only the first name finds the current environment.

use lab::{Cli, parse_manifests};
use serde_json::json;

use super::*;
use crate::ownership::lose;
use crate::plan_base::{Change, actions};

#[tokio::test]
async fn a_rebuilt_cluster_plan_and_export_find_the_current_environment() {
    let mut world = World::start_with(Options::default(), json!({"submitSettleSeconds": 1})).await;
    let cli = Cli::new(BINARY, &world.aws.url());
    let export = async || parse_manifests(&cli.run(&["export", "--manage"]).await.succeeded());
    world.aws.create(
        "CreateComputeEnvironment",
        fixtures::best_fit_environment("pool"),
    );
    world
        .aws
        .create("CreateJobQueue", fixtures::queue("main", "pool"));
    let old = export().await;
    world.aws.create(
        "RegisterJobDefinition",
        fixtures::container_definition("def"),
    );
    let mut new = old.clone();
    new[0] = annotated(
        new[0].take(),
        &[(REPLACEMENT, "blue-green"), (DELETION_POLICY, "delete")],
    );
    new[0]["spec"]["computeResources"]["subnets"] = json!(["subnet-b"]);
    for object in &old {
        world.ns.apply(object.clone()).await;
    }
    world.ns.synced("JobQueue", "main").await;
    let job = world.run_job("def");

    let plan = Change::of(&old, &new).json(&cli, &["--quiet"]).await;
    assert_eq!(
        (&*actions(&plan), &plan["summary"]["blue-green"]),
        ("pool blue-green", &json!(1))
    );
    let notes = plan["objects"][0]["notes"].to_string();
    assert!(notes.contains("These queues move: main."), "{notes}");
    let alone = Change::of(&old[..1], &new[..1]);
    let gate = alone.plan(&cli, &["--fail-on=blue-green"]).await;
    assert!(
        gate.stdout.contains("pool stays enabled for these queues") && !gate.status.success(),
        "{gate:?}"
    );

    // The cluster is lost while AWS creates the successor, and again while the old one drains.
    world.aws.pause_clock();
    world.ns.apply(new[0].clone()).await;
    world.ns.event("pool", "Created").await;
    let rebuild = async |world: &mut World| {
        lose(world, KIND, "pool").await;
        lose(world, "JobQueue", "main").await;
        world.aws.resume_clock();
        for object in &new {
            world.ns.apply(object.clone()).await;
        }
        world.controller.restart().await;
        world.drains(1).await
    };
    let next = rebuild(&mut world).await;
    assert!(notes.contains(&next), "{notes}");
    assert_eq!(rebuild(&mut world).await, next);
    let flags = ["--quiet", "--namespace", world.ns.name()];
    let unchanged = Change::of(&new, &new);
    let plan = unchanged.json(&cli, &flags[1..]).await;
    assert_eq!(actions(&plan), "pool nothing, main nothing");
    assert_eq!(last_segment(text_of(&plan["objects"][0]["arn"])), next);
    assert_eq!(
        actions(&Change::of(&new, &old).json(&cli, &flags).await),
        "pool blue-green"
    );

    let mut expected = old.clone();
    expected[0]["spec"] = new[0]["spec"].clone();
    assert_eq!(export().await[..2], expected);
    world.aws.finish_job(&job, 0);
    assert_eq!(world.ends_in("subnet-b").await, next);
    assert_eq!(export().await[..2], expected);
    assert_eq!(world.aws.count("CreateComputeEnvironment"), 1);
}

#[tokio::test]
async fn a_lineage_has_one_writer_under_any_of_its_names() {
    let world = with_environment(blue_green(pool("subnet-a"))).await;
    let ns = &world.ns;
    let watcher = object(KIND, "watcher", json!({"name": "pool"}));
    ns.create(annotated(watcher, &[(READ_ONLY, "true")])).await;
    ns.synced(KIND, "watcher").await;
    world.move_to("subnet-b").await;
    let next = world.ends_in("subnet-b").await;
    let follows =
        |it: &Value| text_of(&it["status"]["ackResourceMetadata"]["arn"]).ends_with(&next);
    ns.wait_for(KIND, "watcher", "the successor", follows).await;
    world.clear_logs();

    for (name, reason) in [("pool", "AlreadyOwned"), (&next, "InvalidIdentifier")] {
        let mut spec = pool("subnet-c");
        spec["name"] = json!(name);
        let rival = object(KIND, &format!("rival-{name}"), spec);
        ns.create(annotated(rival, &[(ADOPTION_POLICY, "adopt-or-create")]))
            .await;
        ns.because(KIND, &format!("rival-{name}"), "ACK.Terminal", reason)
            .await;
        ns.remove(KIND, &format!("rival-{name}")).await;
    }

    let (successor, tag) = (
        arn(&format!("compute-environment/{next}")),
        format!("{GROUP}/lineage"),
    );
    let untag = json!({"resourceArn": successor, "tagKeys": [tag]});
    world.aws.call("UntagResource", untag).unwrap();
    let advice = ns
        .because(KIND, "pool", "ACK.Terminal", "LineageLost")
        .await;
    assert!(advice.ends_with(&format!("{tag}=pool/1/2")), "{advice}");
    let retag = json!({"resourceArn": successor, "tags": {tag: "pool/1/2"}});
    world.aws.call("TagResource", retag).unwrap();
    assert_eq!(world.ends_in("subnet-b").await, next);
    assert_eq!(world.writes(), [""; 0]);

    ns.annotate(KIND, "pool", DELETION_POLICY, "retain").await;
    ns.remove(KIND, "pool").await;
    let adopted = ns.adopt(KIND, "pool", json!({"nameOrID": next})).await;
    assert!(
        follows(&adopted) && adopted["spec"]["name"] == "pool",
        "{adopted}"
    );
    assert_eq!(world.writes(), ["UntagResource"]);

    world.aws.create(
        "CreateComputeEnvironment",
        fixtures::ec2_environment("pool"),
    );
    ns.annotate(KIND, "pool", REPLACEMENT, "blue-green").await;
    ns.because(KIND, "pool", "ACK.Advisory", "NotRetired").await;
    assert_eq!(world.writes(), ["UntagResource"]);
}
