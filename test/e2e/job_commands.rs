//! Mistakes about jobs that `plan` and `export` must not pass over.

use batch_sim::Simulator;
use lab::Cli;
use serde_json::{Value, json};

use crate::jobs::job;
use crate::world::*;

#[tokio::test]
async fn plan_refuses_a_job_with_a_bad_name_or_no_queue() {
    let aws = Simulator::start().await.unwrap();
    seed(&aws);
    let no_queue = object("Job", "no-queue", json!({"jobDefinition": "def"}));
    let mut jobs = [job("a.b"), no_queue];
    for job in &mut jobs {
        job["apiVersion"] = json!(format!("{GROUP}/v1alpha1"));
    }
    let (cli, args) = (
        Cli::new(BINARY, &aws.url()),
        ["plan", "-f", "-", "--output", "json"],
    );
    let output = cli.run_with_stdin(&args, json!(jobs).to_string()).await;
    let plan: Value = serde_json::from_str(&output.stdout).unwrap();
    let planned: Vec<_> = items(&plan["objects"])
        .iter()
        .map(|job| (text_of(&job["action"]), text_of(&job["refusal"]["reason"])))
        .collect();
    assert_eq!(planned, [("refused", "InvalidSpec"); 2]);
}

#[tokio::test]
async fn export_refuses_a_queue_that_does_not_exist() {
    let aws = Simulator::start().await.unwrap();
    seed(&aws);
    let args = ["export", "--kind=Job", "--job-queue=queue,typo"];
    let error = Cli::new(BINARY, &aws.url()).run(&args).await.failed();
    assert!(error.contains("queue typo does not exist"), "{error}");
}
