//! Plays the jobs that are submitted while the lab is up. A job's parameter `outcome` says how.

use std::collections::HashMap;
use std::time::Duration;

use batch_sim::Simulator;
use serde_json::{Value, json};

use crate::text;

pub const OUT_OF_MEMORY: &str = "OutOfMemoryError: Container killed due to memory usage";
const TOO_LARGE: &str =
    "MISCONFIGURATION:JOB_RESOURCE_REQUIREMENT - No instance type of this queue fits the job.";
/// In seconds from when a job is RUNNABLE.
const START: u32 = 3;
const END: u32 = 13;

/// Writes to the stream of a running job with one container.
pub fn write_log(aws: &Simulator, id: &str, lines: &[&str]) {
    let job = aws.describe(id).expect("the job exists");
    let container = &job["container"];
    let group = container["logConfiguration"]["options"]["awslogs-group"].as_str();
    if let Some(stream) = container["logStreamName"].as_str() {
        aws.write_log(group.unwrap_or("/aws/batch/job"), stream, lines);
    }
}

pub async fn play(aws: &Simulator) {
    let mut ages = HashMap::<String, u32>::new();
    loop {
        for job in aws.jobs().iter().flat_map(|job| runners(aws, job)) {
            let arn = text(&job["jobArn"]);
            if matches!(text(&job["status"]), "RUNNABLE" | "RUNNING") {
                let age = ages.entry(arn.to_owned()).or_default();
                // A retry begins again.
                *age = *age % END + 1;
                step(aws, &job, *age);
            }
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

/// An array's children, or else the job itself.
fn runners(aws: &Simulator, job: &Value) -> Vec<Value> {
    let Some(size) = job["arrayProperties"]["size"].as_u64() else {
        return vec![job.clone()];
    };
    let child = |index| aws.describe(&format!("{}:{index}", text(&job["jobArn"])));
    (0..size).filter_map(child).collect()
}

fn step(aws: &Simulator, job: &Value, age: u32) {
    let arn = text(&job["jobArn"]);
    // Of an array, only every third child fails.
    let is_spared = job["arrayProperties"]["index"]
        .as_u64()
        .is_some_and(|it| it % 3 != 1);
    match (text(&job["parameters"]["outcome"]), age) {
        ("stick", START) => aws.edit(arn, |job| job["statusReason"] = json!(TOO_LARGE)),
        ("stick", _) | (_, ..START) => {}
        (_, START) => aws.set_job_status(arn, "RUNNING"),
        ("fail", END) if !is_spared => {
            write_log(aws, arn, &["Error: the input has no header"]);
            aws.finish_job(arn, 2);
        }
        ("oom", END) if !is_spared => aws.fail_job(arn, 137, OUT_OF_MEMORY),
        (_, END) => aws.finish_job(arn, 0),
        _ => write_log(
            aws,
            arn,
            &[&format!("Step {} of {}", age - START, END - START - 1)],
        ),
    }
}
