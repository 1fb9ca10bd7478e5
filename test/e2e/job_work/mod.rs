//! Running and debugging a job: what its object says, and the commands.

mod cancel;
mod causes;
mod logs;
mod plugin;
mod rerun;
mod run;
mod schedules;
mod ttl;
mod why;

use lab::Output;
use serde_json::{Value, json};

use crate::jobs::job;
use crate::world::*;

const OUT_OF_MEMORY: &str = "OutOfMemoryError: Container killed due to memory usage";
const TOO_LARGE: &str = "MISCONFIGURATION:JOB_RESOURCE_REQUIREMENT - No instance fits.";
const DEFAULT_GROUP: &str = "/aws/batch/job";

async fn seeded() -> World {
    let world = World::start().await;
    world.seed();
    world
}

/// A Job on the queue `queue` and the definition `def`, unless `more` says otherwise.
fn job_with(name: &str, more: &Value) -> Value {
    let mut job = job(name);
    for (field, value) in more.as_object().unwrap() {
        job["spec"][field] = value.clone();
    }
    job
}

fn job_after(name: &str, earlier: &str) -> Value {
    job_with(
        name,
        &json!({"dependsOn": [{"jobRef": reference(earlier)}]}),
    )
}

fn array(size: u32) -> Value {
    json!({"arrayProperties": {"size": size}})
}

impl World {
    /// Creates the object, and gives its job's ID once the status follows AWS.
    async fn submitted(&self, object: Value) -> String {
        let made = self.ns.create(object).await;
        self.id_of(text_of(&made["kind"]), text_of(&made["metadata"]["name"]))
            .await
    }

    async fn id_of(&self, kind: &str, name: &str) -> String {
        let is_shown = |job: &Value| job["status"]["createdAt"].is_string();
        let job = self.ns.wait_for(kind, name, "a job", is_shown).await;
        text_of(&job["status"]["jobID"]).to_owned()
    }

    async fn in_status(&self, kind: &str, name: &str, status: &str) -> Value {
        let has_it = |job: &Value| job["status"]["status"] == status;
        self.ns.wait_for(kind, name, status, has_it).await
    }

    /// Starts an attempt of a job with one container, and gives its stream.
    fn start_attempt(&self, id: &str) -> String {
        self.aws.set_job_status(id, "RUNNING");
        text_of(
            &self.aws.describe(&arn(&format!("job/{id}"))).unwrap()["container"]["logStreamName"],
        )
        .to_owned()
    }

    fn run_and_log(&self, id: &str, lines: &[&str]) -> String {
        let stream = self.start_attempt(id);
        self.aws.write_log(DEFAULT_GROUP, &stream, lines);
        stream
    }
}

#[track_caller]
fn assert_says(text: &str, expected: &[&str]) {
    for words in expected {
        assert!(text.contains(words), "no {words:?} in:\n{text}");
    }
}

#[track_caller]
fn assert_fails(output: Output, code: i32, words: &str) {
    assert_eq!(output.status.code(), Some(code), "{output:?}");
    assert_says(&output.failed(), &[words]);
}
