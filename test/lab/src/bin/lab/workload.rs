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
    let mut ages = HashMap::new();
    loop {
        tick(aws, &mut ages);
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

fn tick(aws: &Simulator, ages: &mut HashMap<String, u32>) {
    for job in aws.jobs().iter().flat_map(|job| runners(aws, job)) {
        if matches!(text(&job["status"]), "RUNNABLE" | "RUNNING") {
            let age = ages.entry(text(&job["jobArn"]).to_owned()).or_default();
            // A retry begins again.
            *age = *age % END + 1;
            step(aws, &job, *age);
        }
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

#[cfg(test)]
mod tests {
    use batch_sim::fixtures;

    use super::*;

    /// The job, or its children, after long enough for any job to end twice.
    async fn played(outcome: &str, array_size: Option<u32>) -> Vec<Value> {
        let aws = Simulator::start().await.unwrap();
        lab::seed_for_job_samples(&aws);
        let mut job = fixtures::job("played", "analytics", "report");
        job["parameters"] = json!({"outcome": outcome});
        if let Some(size) = array_size {
            job["arrayProperties"] = json!({"size": size});
        }
        let arn = aws.create("SubmitJob", job);
        let mut ages = HashMap::new();
        (0..2 * END).for_each(|_| tick(&aws, &mut ages));
        runners(&aws, &aws.describe(&arn).unwrap())
    }

    #[tokio::test]
    async fn a_job_ends_as_its_outcome_says() {
        let cases = [
            ("anything else", "SUCCEEDED", 0, ""),
            ("fail", "FAILED", 2, ""),
            ("oom", "FAILED", 137, OUT_OF_MEMORY),
        ];
        for (outcome, status, exit_code, reason) in cases {
            let job = &played(outcome, None).await[0];
            assert_eq!(job["status"], status, "{outcome}");
            assert_eq!(job["container"]["exitCode"], exit_code, "{outcome}");
            assert_eq!(text(&job["container"]["reason"]), reason, "{outcome}");
        }
    }

    #[tokio::test]
    async fn a_stuck_job_stays_runnable_with_a_reason() {
        let job = &played("stick", None).await[0];
        assert_eq!(job["status"], "RUNNABLE");
        assert_eq!(job["statusReason"], TOO_LARGE);
    }

    #[tokio::test]
    async fn every_third_child_of_an_array_fails() {
        let children = played("fail", Some(5)).await;
        let statuses: Vec<_> = children.iter().map(|it| text(&it["status"])).collect();
        let expected = ["SUCCEEDED", "FAILED", "SUCCEEDED", "SUCCEEDED", "FAILED"];
        assert_eq!(statuses, expected);
    }
}
