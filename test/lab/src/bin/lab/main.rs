//! `make demo` and `make lab`: adopts a simulated AWS Batch estate into a local cluster.

// Like the library, this reports a broken lab by panicking with a clear message.
#![allow(clippy::expect_used)]

mod estate;
mod live_view;

use std::process::ExitCode;
use std::time::Duration;

use batch_sim::Simulator;
use clap::Parser;
use lab::{Cluster, Controller, Namespace, Release, eventually, repository_root, tool_path};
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
    let controller = Controller::builder(&cluster, binary, aws.url())
        .values(json!({"jobPollSeconds": 1}))
        .start()
        .await;

    heading("Adopting the estate");
    let namespace = cluster.existing_namespace("default");
    adopt(&cluster, &namespace).await;
    show(&cluster, &["get", "awsbatch"]).await;

    heading("Following the jobs");
    estate.run_jobs(&aws);
    follow_jobs(&cluster, &namespace).await;

    live_view::run(&cluster, &namespace, &aws).await;

    let writes = aws.writes();
    heading(&format!(
        "The controller sent AWS {} requests, of which {} were writes",
        aws.requests().len(),
        writes.len()
    ));
    if !writes.is_empty() {
        eprintln!("Adoption must write nothing, but it sent: {writes:#?}");
        return ExitCode::FAILURE;
    }

    if mode == Mode::Up {
        // So that jobs submitted while exploring finish too.
        let after = Duration::from_secs;
        aws.script_new_jobs(&[(after(3), "RUNNING"), (after(10), "SUCCEEDED")], 0);
        invite(&cluster, &controller, &aws);
        std::future::pending::<()>().await;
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

fn invite(cluster: &Cluster, controller: &Controller, aws: &Simulator) {
    heading("The lab is up until you press Ctrl-C here. In another terminal:");
    println!(
        "  alias kubectl='{kubectl} --kubeconfig {kubeconfig}'
  kubectl get awsbatch
  kubectl get jobdefinition align-reads -o yaml
  kubectl describe batchjob align-na24385

The controller's log is {log}
Simulated Batch and STS are at {url} (region {region}, any credentials).",
        kubectl = tool_path("kubectl").display(),
        kubeconfig = cluster.kubeconfig().display(),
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
