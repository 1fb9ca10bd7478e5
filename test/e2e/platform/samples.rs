//! The samples and the guide, as they are written.

use lab::{Cli, documented_commands, repository_root};
use serde_json::json;

use super::ack::{install_most, report};
use super::*;

#[tokio::test]
async fn one_apply_makes_a_network_roles_an_environment_a_queue_and_a_job() {
    install_most().await;
    let (world, _) = plain().await;
    let (ns, sample) = (
        &world.ns,
        repository_root().join("config/samples/ack-references"),
    );
    let apply = ["apply", "-n", ns.name(), "-f", sample.to_str().unwrap()];
    cluster().kubectl(&apply).await.succeeded();
    ns.because("Job", "from-scratch", "Ready", "ReferenceNotReady")
        .await;
    report(ns, "Subnet", "batch", "subnet-1", true).await;
    report(ns, "SecurityGroup", "batch", "sg-1", true).await;
    for role in ["batch-execution", "batch-job"] {
        report(ns, "IAMRole", role, &format!("{IAM}:role/{role}"), true).await;
    }
    ns.synced("Job", "from-scratch").await;
    let role = &world.aws.jobs()[0]["container"]["jobRoleArn"];
    assert_eq!(*role, json!(format!("{IAM}:role/batch-job")));
}

#[tokio::test]
async fn the_guide_sets_up_two_teams() {
    let aws = Simulator::start().await.unwrap();
    let controller = brisk(cluster(), &aws.url()).values(json!({"requireTenantPolicy": true}));
    let _controller = controller
        .watch(&["platform", "onco", "render"])
        .start()
        .await;
    let cli = Cli::new(BINARY, &aws.url()).with_kubeconfig(&cluster().kubeconfig());
    let mut printed = String::new();
    for commands in documented_commands("guides/tenants.md", "Set up two teams") {
        // The authorizer learns of a RoleBinding a moment after it is made.
        let run = async || {
            Some(cli.shell(repository_root(), &commands).await).filter(|it| it.status.success())
        };
        printed = lab::eventually(&commands, run).await.stdout;
    }
    let guide = std::fs::read_to_string(repository_root().join("docs/guides/tenants.md")).unwrap();
    let message = printed.lines().last().unwrap();
    assert!(
        guide.contains(&format!("```text\n{message}\n")),
        "{message}"
    );
    let platform = cluster().existing_namespace("platform");
    platform.synced("JobQueue", "onco-urgent").await;

    let as_tenant = ["--as=dev", "--as-group=onco", "--namespace=onco"];
    let delete = [&["delete", "tenantpolicy", "onco"], &as_tenant[..]].concat();
    assert!(
        cluster()
            .kubectl(&delete)
            .await
            .stderr
            .contains("forbidden")
    );
}
