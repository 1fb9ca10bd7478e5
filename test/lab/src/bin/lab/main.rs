//! `make demo` and `make lab`: adopts a simulated AWS Batch estate into a local cluster.

// Like the library, this reports a broken lab by panicking with a clear message.
#![allow(clippy::expect_used)]

mod estate;
mod live_view;
mod workload;

use std::process::ExitCode;
use std::time::Duration;

use batch_sim::Simulator;
use clap::Parser;
use lab::{Cli, Cluster, Controller, Namespace, Release, eventually, repository_root};
use serde_json::{Value, json};

use crate::estate::Estate;

const SAMPLES: &str = "config/samples/adoption";

/// Adopts a simulated AWS Batch estate into a local cluster. Nothing leaves this machine.
#[derive(Parser, Clone, Copy, PartialEq)]
enum Mode {
    /// Follow the jobs to their end, then clean up
    Demo,
    /// The same, but stay up until Ctrl-C
    Up,
}

#[tokio::main]
async fn main() -> ExitCode {
    let mode = Mode::parse();
    // Whichever branch loses is dropped, and that stops the lab's processes.
    let code = tokio::select! {
        code = run(mode) => code,
        _ = tokio::signal::ctrl_c() => ExitCode::from(if mode == Mode::Up { 0 } else { 130 }),
    };
    println!("\nStopped everything, and removed its files.");
    code
}

async fn run(mode: Mode) -> ExitCode {
    let binary = std::env::current_exe()
        .expect("this program has a path")
        .with_file_name("ack-batch");

    heading(&format!(
        "Filling a simulated AWS account with {}",
        Estate::SUMMARY
    ));
    let aws = Simulator::start().await.expect("the simulator starts");
    let estate = Estate::build(&aws);

    heading("Starting etcd and kube-apiserver, and installing the Helm chart");
    let cluster = Cluster::start().await;
    let release = Release::default();
    cluster
        .install_chart(&release.name, &release.namespace, json!({}))
        .await;

    heading("Running the controller with the chart's arguments and ServiceAccount");
    let controller = Controller::builder(&cluster, &binary, aws.url())
        .values(json!({"jobPollSeconds": 1}))
        .start()
        .await;

    heading("Adopting the estate");
    let namespace = cluster.existing_namespace("default");
    adopt(&cluster, &namespace).await;
    show(&cluster, &["get", "awsbatch"]).await;

    heading("Following the jobs");
    tokio::join!(estate.run_jobs(&aws), follow_jobs(&cluster, &namespace));

    heading("Asking why one has failed");
    let cli = Cli::new(&binary, &aws.url()).with_kubeconfig(&cluster.kubeconfig());
    for args in [["why", "align-na24385"], ["logs", "align-na24385"]] {
        println!("$ ack-batch {}", args.join(" "));
        println!("{}", cli.run(&args).await.succeeded());
    }

    live_view::run(&cluster, &namespace, &aws).await;

    let writes = aws.writes();
    heading(&format!(
        "The controller and the commands sent AWS {} requests, of which {} were writes",
        aws.requests().len(),
        writes.len()
    ));
    if !writes.is_empty() {
        eprintln!("Adoption must write nothing, but it sent: {writes:#?}");
        return ExitCode::FAILURE;
    }

    if mode == Mode::Up {
        aws.script_new_jobs(&[], 0);
        lab::seed_for_job_samples(&aws);
        invite(&cluster, &controller, &cli, &aws);
        workload::play(&aws).await;
    }
    ExitCode::SUCCESS
}

/// Applies the samples, and waits until every object that they ask for follows AWS.
async fn adopt(cluster: &Cluster, namespace: &Namespace) {
    println!("$ kubectl apply -f {SAMPLES}");
    let samples = repository_root().join(SAMPLES).display().to_string();
    println!(
        "{}",
        cluster
            .kubectl(&["apply", "-f", &samples])
            .await
            .succeeded()
    );

    for request in namespace.list("AdoptedResource").await {
        let name = text(&request["metadata"]["name"]);
        let adopted = |request: &Value| holds(request, "ACK.Adopted");
        namespace
            .wait_for("AdoptedResource", name, "adoption", adopted)
            .await;

        let target = &request["spec"]["kubernetes"];
        let name = target["metadata"]["name"].as_str().unwrap_or(name);
        let synced = |object: &Value| holds(object, "ACK.ResourceSynced");
        namespace
            .wait_for(text(&target["kind"]), name, "a status", synced)
            .await;
    }
}

/// Shows the jobs each time that their statuses have changed, until all have finished.
async fn follow_jobs(cluster: &Cluster, namespace: &Namespace) {
    let statuses = async || -> Vec<Value> {
        let jobs = namespace.list("Job").await;
        jobs.iter()
            .map(|job| job["status"]["status"].clone())
            .collect()
    };
    let finished = |status: &Value| status == "SUCCEEDED" || status == "FAILED";
    let mut shown = statuses().await;
    while !shown.iter().all(finished) {
        let changed = async || (statuses().await != shown).then_some(());
        eventually("a job to move on", changed).await;
        // Jobs that move together belong in one table.
        tokio::time::sleep(Duration::from_secs(1)).await;
        shown = statuses().await;
        show(cluster, &["get", "batchjobs"]).await;
    }
}

fn invite(cluster: &Cluster, controller: &Controller, cli: &Cli, aws: &Simulator) {
    let file = cluster.kubeconfig().with_file_name("lab.sh");
    let script = format!(
        "unset AWS_PROFILE AWS_SESSION_TOKEN\n\
         export KUBECONFIG='{}' AWS_REGION={} AWS_ACCESS_KEY_ID=lab AWS_SECRET_ACCESS_KEY=lab\n\
         unalias kubectl 2>/dev/null\n{}",
        cluster.kubeconfig().display(),
        batch_sim::REGION,
        cli.shell_set_up()
    );
    std::fs::write(&file, script).expect("a new file");
    heading("The lab is up until you press Ctrl-C here. In another terminal, with bash or zsh:");
    println!(
        "  source {file}
  kubectl get awsbatch
  kubectl describe batchjob align-na24385
  ack-batch run first --queue analytics --definition report --follow
  ack-batch run stuck --queue analytics --definition report --parameter outcome=stick
  ack-batch why stuck

A new job succeeds after a few seconds, unless its parameter outcome is fail, oom or stick.
The controller's log is {log}
Simulated Batch, STS and CloudWatch Logs are at {url} (region {region}, any credentials).",
        file = file.display(),
        log = controller.log_path().display(),
        url = aws.url(),
        region = batch_sim::REGION,
    );
}

async fn show(cluster: &Cluster, args: &[&str]) {
    println!("$ kubectl {}", args.join(" "));
    println!("{}", cluster.kubectl(args).await.succeeded());
}

fn heading(text: &str) {
    println!("==> {text}");
}

fn holds(object: &Value, condition: &str) -> bool {
    let mut conditions = object["status"]["conditions"]
        .as_array()
        .into_iter()
        .flatten();
    conditions.any(|c| c["type"] == condition && c["status"] == "True")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
