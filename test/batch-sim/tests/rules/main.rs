//! The simulator's rules, as its users see them.

#![cfg(test)]

mod definitions;
mod environments;
mod http;
mod jobs;
mod newer_kinds;
mod queues;
mod reports;

use std::time::Duration;

use batch_sim::{Options, Quirks, Scope, Simulator, fixtures};
use serde_json::Value;

/// The default transition time.
const TICK: Duration = Duration::from_millis(100);

/// A simulator whose clock moves only when the test moves it.
async fn paused_with(options: Options) -> Simulator {
    let sim = Simulator::start_with(options).await.unwrap();
    sim.pause_clock();
    sim
}

async fn paused() -> Simulator {
    paused_with(Options::default()).await
}

async fn paused_with_opposite_quirks() -> Simulator {
    paused_with(Options {
        quirks: Quirks::opposite(),
        ..Options::default()
    })
    .await
}

/// Creates the environment `pool`, the queue `main` and the definition `hello`.
fn estate(sim: &Scope) {
    sim.create(
        "CreateComputeEnvironment",
        fixtures::ec2_environment("pool"),
    );
    sim.create("CreateJobQueue", fixtures::queue("main", "pool"));
    sim.create(
        "RegisterJobDefinition",
        fixtures::container_definition("hello"),
    );
}

/// `base` with the members of `extra` set.
fn with(mut base: Value, extra: Value) -> Value {
    let Value::Object(extra) = extra else {
        panic!("not an object")
    };
    base.as_object_mut().unwrap().extend(extra);
    base
}

#[track_caller]
fn ok(sim: &Scope, operation: &str, body: Value) -> Value {
    sim.call(operation, body).unwrap()
}

#[track_caller]
fn refused(sim: &Scope, operation: &str, body: Value, text: &str) {
    let error = sim.call(operation, body).unwrap_err();
    assert!(error.message.contains(text), "{error} does not say {text}");
}

#[track_caller]
fn status(sim: &Scope, arn: &str) -> Value {
    sim.describe(arn).unwrap()["status"].take()
}

/// One member of every item in every page of a listing.
fn listed(
    sim: &Scope,
    operation: &str,
    mut request: Value,
    list: &str,
    member: &str,
) -> Vec<Value> {
    let mut found = Vec::new();
    loop {
        let mut page = ok(sim, operation, request.clone());
        found.extend(
            page[list]
                .as_array()
                .unwrap()
                .iter()
                .map(|item| item[member].clone()),
        );
        request["nextToken"] = page["nextToken"].take();
        if request["nextToken"].is_null() {
            return found;
        }
    }
}
