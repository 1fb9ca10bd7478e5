//! The promises, held against AWS's request log and the final state.

use std::collections::BTreeSet;

use batch_sim::{Request, Simulator};
use lab::{Namespace, eventually};
use serde_json::{Value, json};

use super::work::{Item, Origin};
use crate::crossplane;
use crate::world::*;

pub async fn all(aws: &Simulator, ns: &Namespace, items: &[Item]) {
    let mut objects = Vec::new();
    for item in items {
        objects.push(converged(ns, item).await);
    }
    eventually(
        "the native Jobs of deleted Crossplane Jobs to go",
        async || {
            let has_front = |job: &Value| {
                let front =
                    &job["metadata"]["annotations"]["batch.services.k8s.aws/crossplane-job"];
                !items.iter().any(|item| item.deleted && *front == item.name)
            };
            ns.list("Job").await.iter().all(has_front).then_some(())
        },
    )
    .await;
    aws.settle();
    let (jobs, live, writes) = (aws.jobs(), aws.live_resources(), aws.writes());
    let mut broken = Vec::new();
    for (item, object) in items.iter().zip(objects) {
        let records = records(aws, item, &jobs, &live);
        let ids = records.iter().filter_map(|record| record["jobId"].as_str());
        let marks: Vec<_> = ids.chain([item.name.as_str()]).collect();
        let concerns = |write: &&Request| {
            write.applied
                && marks
                    .iter()
                    .any(|mark| write.body.to_string().contains(mark))
        };
        let writes: Vec<_> = writes.iter().filter(concerns).collect();
        let problems = [
            repeated(item, &writes),
            trespassed(item, &writes),
            leaked(item, &records),
            object.and_then(|object| behind(aws, item, &object)),
        ];
        let describe = |problem| {
            format!(
                "{} {} ({:?}): {problem}",
                item.recipe.kind, item.name, item.origin
            )
        };
        broken.extend(problems.into_iter().flatten().map(describe));
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

/// Waits for the object to be as it must end, and gives it if that is synced.
async fn converged(ns: &Namespace, item: &Item) -> Option<Value> {
    let (kind, name) = (item.kind(), &item.name);
    if item.deleted {
        ns.wait_gone(kind, name).await;
    } else if item.origin == Origin::Squatting {
        ns.because(kind, name, "ACK.Terminal", "AlreadyExists")
            .await;
    } else if item.origin == Origin::Crossplane {
        let is_done = |job: &Value| crossplane::is_synced(job) && holds(job, "Ready");
        return Some(ns.wait_for(kind, name, "Ready and Synced", is_done).await);
    } else if item.origin == Origin::AdoptedBySet {
        let adopted = async || {
            let mut all = ns.list(kind).await;
            all.retain(|object| object["status"]["name"] == *name && is_synced(object));
            assert!(all.len() < 2, "{name} was adopted twice");
            all.pop()
        };
        return Some(eventually(&format!("the set to adopt {name}"), adopted).await);
    } else {
        return Some(ns.synced(kind, name).await);
    }
    None
}

/// What AWS has under the item's name.
fn records(aws: &Simulator, item: &Item, jobs: &[Value], live: &[String]) -> Vec<Value> {
    if item.recipe.prefix.is_empty() {
        return jobs
            .iter()
            .filter(|job| job["jobName"] == item.name)
            .cloned()
            .collect();
    }
    let named = live
        .iter()
        .filter(|arn| last_segment(arn).split(':').next() == Some(&item.name));
    named.filter_map(|arn| aws.describe(arn)).collect()
}

fn repeated(item: &Item, writes: &[&Request]) -> Option<String> {
    let of = |verb: &'static str| {
        writes
            .iter()
            .filter(move |write| write.operation.starts_with(verb))
    };
    let allowed = usize::from(item.is_created());
    // Every edit has an image of its own.
    let images: BTreeSet<_> = of("Register")
        .map(|write| text_of(&write.body["containerProperties"]["image"]))
        .collect();
    if of("Submit").count() > allowed {
        Some("the job ran twice".to_owned())
    } else if of("Create").count() > allowed {
        Some("it was created twice".to_owned())
    } else {
        (of("Register").count() > images.len())
            .then(|| "a revision was registered needlessly".to_owned())
    }
}

fn trespassed(item: &Item, writes: &[&Request]) -> Option<String> {
    let asked_to_delete = item.deleted && item.deletes;
    let may_write = match item.origin {
        Origin::Created | Origin::Crossplane => true,
        Origin::Squatting => false,
        _ => item.last_edit.is_some() || asked_to_delete,
    };
    let destroys = |write: &Request| {
        let verbs = ["Delete", "Deregister", "Terminate", "Cancel"];
        verbs.iter().any(|verb| write.operation.starts_with(verb))
            || write.body["state"] == "DISABLED"
    };
    let wrong = writes
        .iter()
        .find(|write| !may_write || (destroys(write) && !asked_to_delete))?;
    Some(format!("{} was not asked for", wrong.operation))
}

fn leaked(item: &Item, records: &[Value]) -> Option<String> {
    let left = |record: &&Value| !["SUCCEEDED", "FAILED"].contains(&text_of(&record["status"]));
    let left = records
        .iter()
        .find(left)
        .filter(|_| item.deleted && item.deletes)?;
    Some(format!("it was left in AWS: {left}"))
}

fn behind(aws: &Simulator, item: &Item, object: &Value) -> Option<String> {
    let status = &object["status"];
    let arn = match item.origin {
        Origin::Crossplane => &status["atProvider"]["jobArn"],
        _ => &status["ackResourceMetadata"]["arn"],
    };
    let Some(record) = aws.describe(text_of(arn)) else {
        return Some("it is synced, but not in AWS".to_owned());
    };
    let (_, pointer, expected) = (item.recipe.edit)(item.last_edit?);
    let actual = record.pointer(pointer).unwrap_or(&json!(null)).clone();
    (actual != expected).then(|| format!("{pointer} is {actual}, not {expected}"))
}
