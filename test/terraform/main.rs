//! A takeover from real Terraform. `make test-terraform` installs it, and runs this.

#![allow(
    clippy::unwrap_used,
    clippy::panic,
    reason = "a test fails by panicking"
)]

#[allow(dead_code, reason = "shared with other test programs")]
#[path = "../e2e/world.rs"]
mod world;

use lab::{Cli, Cluster, Terraform, parse_manifests};
use serde_json::json;
use world::{BINARY, Waits, World, text_of};

const ESTATE: &str = include_str!("estate.tf");
const EMPTY_PLAN: [&str; 2] = ["plan", "-detailed-exitcode"];
const APPLY: [&str; 2] = ["apply", "-auto-approve"];

#[tokio::test]
async fn both_plans_are_empty_after_a_takeover_and_terraform_can_let_go() {
    let world = World::start().await;
    let terraform = Terraform::init(&world.aws.url(), ESTATE).await;
    terraform.run(&APPLY).await.succeeded();
    terraform.run(&EMPTY_PLAN).await.succeeded();
    let resources = world.aws.live_resources();
    assert_eq!(resources.len(), 7);
    // The IAM policies that the log is held against are not Terraform's.
    world.aws.clear_log();

    let cli = Cli::new(BINARY, &world.aws.url());
    for flags in [&[][..], &["--manage"]] {
        let export = [&["export", "--namespace", world.ns.name()], flags].concat();
        let manifests = cli.run(&export).await.succeeded();
        let apply = Cluster::shared().kubectl_with_stdin(&["apply", "--filename=-"], &manifests);
        apply.await.succeeded();
        for object in parse_manifests(&manifests) {
            let (kind, name) = (
                text_of(&object["kind"]),
                text_of(&object["metadata"]["name"]),
            );
            world.ns.synced(kind, name).await;
        }
        world.resyncs("JobQueue", 2).await;
        let plan = cli
            .run_with_stdin(&["plan", "-f", "-"], &manifests)
            .await
            .succeeded();
        assert!(
            plan.ends_with("Plan for 7 objects: no changes.\n"),
            "{plan}"
        );
    }
    let align = world.ns.synced("JobDefinition", "align").await;
    assert_eq!(align["status"]["adopted"], json!(true));
    assert_eq!(world.writes(), [""; 0]);
    world.clear_logs();
    terraform.run(&EMPTY_PLAN).await.succeeded();

    let addresses = terraform.run(&["state", "list"]).await.succeeded();
    let forget =
        |address| format!("removed {{\n from = {address}\n lifecycle {{ destroy = false }}\n}}\n");
    terraform.configure(&addresses.lines().map(forget).collect::<String>());
    terraform.run(&APPLY).await.succeeded();
    assert_eq!(terraform.run(&["state", "list"]).await.succeeded(), "");
    assert_eq!(world.aws.live_resources(), resources);
    assert_eq!(world.writes(), [""; 0]);
    world.aws.clear_log();
}
