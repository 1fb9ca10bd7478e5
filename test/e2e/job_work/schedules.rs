//! The samples of `config/jobs`, and the guide that leads to them. The lab stands in for the kubelet.

use std::time::Duration;

use lab::{Cli, Cluster, documented_commands, repository_root};
use tempfile::TempDir;

use super::*;

pub fn chart_with(template: &str) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    std::fs::create_dir(dir.path().join("templates")).unwrap();
    std::fs::write(
        dir.path().join("Chart.yaml"),
        "{apiVersion: v2, name: it, version: 1.0.0}",
    )
    .unwrap();
    std::fs::write(dir.path().join("templates/it.yaml"), template).unwrap();
    dir
}

async fn prepared() -> (World, Cli) {
    let world = World::start().await;
    prepare_for_job_samples(&world.ns, &world.aws).await;
    let cli = world.user().await;
    (world, cli)
}

#[tokio::test]
async fn a_retried_pod_of_the_cron_job_attaches_and_its_role_can_do_no_more() {
    let (world, cli) = prepared().await;
    let (cluster, ns) = (Cluster::shared(), &world.ns);
    let script = "kubectl apply -f config/jobs/cronjob.yaml; kubectl create job tonight --from=cronjob/nightly-report";
    cli.shell(repository_root(), script).await.succeeded();
    let tonight = ns.get("KubernetesJob", "tonight").await.unwrap();
    let mut evicted = cli.spawn_pod(cluster, ns, &tonight).await;
    evicted.prints("RUNNABLE").await;
    evicted.signal("KILL");
    let retried = cli.spawn_pod(cluster, ns, &tonight).await;
    retried.prints("tonight unchanged").await;

    let runner = cli.with_kubeconfig(&cluster.kubeconfig_as(ns, "batch-runner").await);
    assert_fails(runner.run(&["cancel", "tonight"]).await, 1, "cannot patch");
    assert_fails(
        runner.run(&["wait", "typo"]).await,
        125,
        "there is no Job typo",
    );
    world
        .aws
        .finish_job(&world.id_of("Job", "tonight").await, 0);
    assert_eq!(retried.end().await.0, Some(0));
    assert_eq!(world.writes(), ["SubmitJob"]);
}

#[tokio::test]
async fn helm_goes_on_only_if_the_hook_s_job_succeeds_and_runs_it_anew_each_time() {
    let (world, cli) = prepared().await;
    let (cluster, chart) = (Cluster::shared(), chart_with(&job_sample("helm-hook.yaml")));
    let args = [
        "upgrade",
        "--install",
        "it",
        chart.path().to_str().unwrap(),
        "--namespace",
        world.ns.name(),
    ];
    for code in [0, 9] {
        world
            .aws
            .script_new_jobs(&[(Duration::ZERO, "SUCCEEDED")], code);
        let pod = cli.run_kubernetes_job(cluster, &world.ns, "migrate");
        let (helm, exit) = tokio::join!(cluster.helm(&args), pod);
        assert_eq!(
            (helm.status.success(), exit),
            (code == 0, Some(code)),
            "{helm:?}"
        );
    }
    assert_eq!(world.aws.jobs().len(), 2);
}

#[tokio::test]
async fn helm_deletes_a_job_that_is_itself_the_hook_as_the_samples_warn() {
    let (cluster, mut hook) = (Cluster::shared(), job("hook"));
    hook["apiVersion"] = json!(format!("{GROUP}/v1alpha1"));
    let marks = [
        ("helm.sh/hook", "pre-install"),
        ("helm.sh/hook-delete-policy", "hook-succeeded"),
    ];
    let chart = chart_with(&annotated(hook, &marks).to_string());
    // No controller watches this namespace, so Helm cannot have waited for one.
    let ns = cluster.namespace("hook").await;
    let args = [
        "install",
        "it",
        chart.path().to_str().unwrap(),
        "--namespace",
        ns.name(),
    ];
    cluster.helm(&args).await.succeeded();
    assert_eq!(ns.get("Job", "hook").await, None);
}

#[tokio::test]
async fn the_guide_works_as_written() {
    let (world, cli) = prepared().await;
    // AWS plays each job as it comes, and the one for a bad day fails.
    let play = async {
        loop {
            for job in world
                .aws
                .jobs()
                .iter()
                .filter(|it| it["status"] == "RUNNABLE")
            {
                let (id, is_bad) = (text_of(&job["jobId"]), job["jobName"] == "report-monday");
                if job["arrayProperties"].is_null() {
                    world.run_and_log(id, &["Reading the orders"]);
                    world.aws.finish_job(id, i32::from(is_bad));
                }
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    let follow = async {
        let mut printed = String::new();
        for heading in [
            "Run a job",
            "When it fails or waits",
            "Stop it",
            "Run it every night",
        ] {
            let blocks = documented_commands("guides/running-jobs.md", heading);
            assert!(!blocks.is_empty(), "{heading}");
            for block in blocks {
                printed += &cli.shell(repository_root(), &block).await.succeeded();
            }
        }
        printed
    };
    let printed =
        tokio::select! { printed = follow => printed, () = play => panic!("AWS has stopped") };
    let expected = [
        "Reading the orders",
        "The job failed with exit code 1",
        "is being cancelled",
        "nightly-report created",
    ];
    assert_says(&printed, &expected);
}
