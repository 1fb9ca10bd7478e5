//! A takeover from real Terraform. `make test-terraform` installs it, and runs this.

#![allow(
    clippy::unwrap_used,
    clippy::panic,
    reason = "a test fails by panicking"
)]

#[allow(dead_code, reason = "shared with other test programs")]
#[path = "../e2e/world.rs"]
mod world;

use batch_sim::fixtures;
use lab::{Cli, Cluster, Terraform, documented_commands, parse_manifests};
use world::{BINARY, World, is_synced, text_of};

const ESTATE: &str = include_str!("estate.tf");
const TEAM: &str = include_str!("team.tf");
const EMPTY_PLAN: [&str; 2] = ["plan", "-detailed-exitcode"];
/// It is in the state, is no part of Batch, and stays with Terraform.
const SECRET: &str = r#"resource "terraform_data" "password" { input = "hunter2" }
"#;

#[tokio::test]
async fn the_guide_s_commands_take_over_from_terraform_which_then_destroys_nothing() {
    let aws = batch_sim::Simulator::start().await.unwrap();
    let ns = Cluster::shared().namespace_named("batch").await;
    let controller = world::brisk(Cluster::shared(), &aws.url())
        .watch(&[&ns])
        .start()
        .await;
    let world = World {
        aws,
        ns,
        controller,
    };
    let configuration = format!("{ESTATE}{SECRET}");
    let terraform =
        Terraform::with_modules(&world.aws.url(), &configuration, &[("team", TEAM)]).await;
    terraform.run(&["apply", "-auto-approve"]).await.succeeded();
    world.aws.create(
        "RegisterJobDefinition",
        fixtures::container_definition("not-terraforms"),
    );
    let resources = world.aws.live_resources();
    assert_eq!(resources.len(), 12);
    // The IAM policies that the log is held against are not Terraform's.
    world.aws.clear_log();

    let environment = terraform.environment().into_iter();
    let cli = environment.fold(Cli::new(BINARY, &world.aws.url()), |cli, (name, value)| {
        cli.env(name, &value)
    });
    let run = async |commands: &str| {
        let output = cli.shell(&terraform.folder(), commands).await;
        assert!(!format!("{}{}", output.stdout, output.stderr).contains("hunter2"));
        let warnings = output.stderr.clone();
        (output.succeeded(), warnings)
    };
    let [export, forget, manage] = &documented_commands("guides/migrating.md", "Terraform")[..]
    else {
        panic!()
    };
    run(export).await;
    sync(
        &world,
        &cli,
        &run("kubectl kustomize ../gitops/batch").await.0,
        "ReadOnly",
    )
    .await;
    terraform.run(&EMPTY_PLAN).await.succeeded();

    // The state file gives the same as `show -json`.
    let from_file =
        "ack-batch export --from-terraform terraform.tfstate --removed-blocks ../again.tf -n batch";
    run(&format!("{from_file} --output-dir ../again; diff -r ../again ../gitops/batch; diff ../again.tf ../removed.tf")).await;
    // Terraform takes the commands for a part of a for_each.
    let (_, warnings) = run(&format!("{from_file} --force --name vision-1")).await;
    let command = warnings
        .lines()
        .last()
        .unwrap()
        .replace("state rm", "state rm -dry-run");
    assert!(
        run(&command)
            .await
            .0
            .contains(r#"Would remove module.team["vision"].aws_batch_job_queue.lane["it's"#)
    );

    // The module stays, without its resource block.
    let module = &ESTATE[ESTATE.find("module \"team\"").unwrap()..];
    let module = module.replace("aws_batch_compute_environment.fargate.arn", "\"\"");
    terraform.configure("", &format!("{module}{SECRET}"));
    terraform.configure("team", TEAM.split("resource").next().unwrap());
    let (printed, _) = run(forget).await;
    assert!(
        printed.contains("0 to add, 0 to change, 0 to destroy"),
        "{printed}"
    );
    assert_eq!(
        terraform.run(&["state", "list"]).await.succeeded(),
        "terraform_data.password\n"
    );
    assert_eq!(world.writes(), [""; 0]);
    world.aws.clear_log();

    run(manage).await;
    sync(
        &world,
        &cli,
        &run("kubectl kustomize ../gitops/batch").await.0,
        "Managed",
    )
    .await;
    assert_eq!(world.aws.live_resources(), resources);
}

/// Applies the manifests, which must write nothing and plan as nothing.
async fn sync(world: &World, cli: &Cli, manifests: &str, mode: &str) {
    let apply = Cluster::shared().kubectl_with_stdin(&["apply", "--filename=-"], manifests);
    apply.await.succeeded();
    for object in parse_manifests(manifests) {
        let (kind, name) = (
            text_of(&object["kind"]),
            text_of(&object["metadata"]["name"]),
        );
        world
            .ns
            .wait_for(kind, name, mode, |it| {
                is_synced(it) && it["status"]["mode"] == mode
            })
            .await;
    }
    world.resyncs("JobQueue", 2).await;
    let plan = cli
        .run_with_stdin(&["plan", "-f", "-"], manifests)
        .await
        .succeeded();
    assert!(
        plan.ends_with("Plan for 11 objects: no changes.\n"),
        "{plan}"
    );
    assert_eq!(world.writes(), [""; 0]);
    world.clear_logs();
}
