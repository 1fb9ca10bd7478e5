//! The promises, held against AWS's request log and the final state.

use std::collections::BTreeSet;
use std::time::Duration;

use batch_sim::{Request, Simulator};
use lab::Namespace;
use serde_json::Value;

use super::chaos::{Chaos, SETTLE_SECONDS};
use super::convergence;
use super::item::{Item, Origin, Restore, is_withdrawn};
use crate::world::*;

const UID_TAG: &str = "batch.services.k8s.aws/uid";

/// What had to become of a resource.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Kept,
    Deleted,
    Either,
}

/// Describes each broken promise, with what the controllers logged about its item.
pub async fn all(
    aws: &Simulator,
    ns: &Namespace,
    chaos: &Chaos<'_>,
    items: &[Item],
) -> Vec<String> {
    let states = convergence::wait(ns, items).await;
    aws.settle();
    let (jobs, live, writes) = (aws.jobs(), aws.live_resources(), aws.writes());
    let applied = writes.iter().filter(|write| write.applied);
    let applied: Vec<_> = applied.map(|it| (it, it.body.to_string())).collect();
    let mut broken = Vec::new();
    for (item, state) in items.iter().zip(states) {
        let records = records(aws, item, &jobs, &live);
        let ids = records.iter().filter_map(|record| record["jobId"].as_str());
        let marks: Vec<_> = ids.chain([item.name.as_str()]).collect();
        let writes: Vec<_> = applied
            .iter()
            .filter(|(_, body)| marks.iter().any(|mark| body.contains(mark)))
            .map(|(write, _)| *write)
            .collect();
        let problems = [
            repeated(item, &writes),
            trespassed(item, &writes),
            leaked(item, &writes, &records),
            state.map_or_else(Some, |object| behind(aws, item, &object?, &records)),
        ];
        let describe = |problem| {
            format!(
                "{} {ns}/{} ({:?}, policy {:?}, steps {:?}): {problem}\n{}",
                item.recipe.kind,
                item.name,
                item.origin,
                item.deletion_policy,
                item.history,
                chaos.log_about(&item.name)
            )
        };
        broken.extend(problems.into_iter().flatten().map(describe));
    }
    broken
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

fn calls<'a>(writes: &[&'a Request], verbs: &[&str]) -> Vec<&'a Request> {
    let mut calls = writes.to_vec();
    calls.retain(|write| verbs.iter().any(|verb| write.operation.starts_with(verb)));
    calls
}

/// The restore that ended the object for which this call was made.
fn restore_after<'a>(item: &'a Item, write: &Request) -> Option<&'a Restore> {
    let uid = &write.body["tags"][UID_TAG];
    let mut restores = item.restores.iter();
    restores.find(|restore| *uid == restore.former_uid)
}

/// A registration is recorded in status only, so a restore forgets one that AWS does not show yet.
fn registrations_in_flight(item: &Item, writes: &[&Request]) -> usize {
    let settle = Duration::from_secs(SETTLE_SECONDS);
    let mut all = calls(writes, &["Register"]);
    all.retain(|write| restore_after(item, write).is_some_and(|it| it.at < write.at + settle));
    all.len()
}

fn fate(item: &Item, writes: &[&Request]) -> Fate {
    let creates = calls(writes, &["Create", "Submit", "Register"]);
    // What a restored object finds again counts as adopted.
    let found_again = creates.first().and_then(|it| restore_after(item, it));
    match item.deletion_policy {
        _ if !item.deleted || item.origin == Origin::Squatting => Fate::Kept,
        Some("delete") => Fate::Deleted,
        None if item.is_created() && found_again.is_none() => Fate::Deleted,
        None if item.is_created() && registrations_in_flight(item, writes) > 0 => Fate::Either,
        _ => Fate::Kept,
    }
}

fn repeated(item: &Item, writes: &[&Request]) -> Option<String> {
    let allowed = usize::from(item.is_created());
    let registered = calls(writes, &["Register"]);
    // Every edit has an image of its own, and only a revert goes back to an earlier one.
    let images: BTreeSet<_> = registered
        .iter()
        .map(|write| text_of(&write.body["containerProperties"]["image"]))
        .collect();
    let needed = images.len() + item.reverts + registrations_in_flight(item, writes);
    if calls(writes, &["Submit"]).len() > allowed {
        Some("the job ran twice".to_owned())
    } else if calls(writes, &["Create"]).len() > allowed {
        Some("it was created twice".to_owned())
    } else {
        (registered.len() > needed).then(|| "a revision was registered needlessly".to_owned())
    }
}

fn trespassed(item: &Item, writes: &[&Request]) -> Option<String> {
    let may_destroy = fate(item, writes) != Fate::Kept || item.cancelled;
    let may_write = |write: &Request| match item.origin {
        Origin::Created | Origin::Crossplane => true,
        Origin::Squatting => false,
        _ if item.expected.is_some() || may_destroy => true,
        // The owner tag comes before an edit, even one that AWS then refuses.
        _ => item.edited && ["TagResource", "UntagResource"].contains(&write.operation.as_str()),
    };
    let destroys = |write: &Request| {
        let verbs = ["Delete", "Deregister", "Terminate", "Cancel"];
        verbs.iter().any(|verb| write.operation.starts_with(verb))
            || write.body["state"] == "DISABLED"
    };
    let wrong = writes
        .iter()
        .find(|write| !may_write(write) || (destroys(write) && !may_destroy))?;
    let Request {
        operation, body, ..
    } = wrong;
    Some(format!("{operation} was not asked for: {body}"))
}

/// The revisions from before the last restore, but for the one that the object found again.
fn forgotten_revisions(item: &Item, writes: &[&Request]) -> Vec<usize> {
    if item.restores.is_empty() {
        return Vec::new();
    }
    let made_outside = usize::from(!item.is_created());
    let registered = calls(writes, &["Register"]).into_iter();
    let earlier = registered
        .zip(made_outside + 1..)
        .filter_map(|(write, revision)| restore_after(item, write).map(|_| revision));
    let mut forgotten: Vec<_> = (1..=made_outside).chain(earlier).collect();
    if registrations_in_flight(item, writes) == 0 {
        forgotten.pop();
    }
    forgotten
}

fn leaked(item: &Item, writes: &[&Request], records: &[Value]) -> Option<String> {
    let forgotten = forgotten_revisions(item, writes);
    let left = |record: &&Value| {
        !["SUCCEEDED", "FAILED"].contains(&text_of(&record["status"]))
            && forgotten.iter().all(|number| record["revision"] != *number)
    };
    let left = records
        .iter()
        .find(left)
        .filter(|_| fate(item, writes) == Fate::Deleted || (item.cancelled && !item.deleted))?;
    Some(format!("it was left in AWS: {left}"))
}

fn behind(aws: &Simulator, item: &Item, object: &Value, records: &[Value]) -> Option<String> {
    if is_withdrawn(object) {
        let is_wrong = !item.cancelled || !records.is_empty();
        return is_wrong.then(|| format!("it was wrongly withdrawn, and AWS has {records:?}"));
    }
    // Such a job may have ended before an edit.
    if item.cancelled {
        return None;
    }
    let status = &object["status"];
    let arn = match item.origin {
        Origin::Crossplane => &status["atProvider"]["jobArn"],
        _ => &status["ackResourceMetadata"]["arn"],
    };
    let Some(record) = aws.describe(text_of(arn)) else {
        return Some("it is synced, but not in AWS".to_owned());
    };
    // A field that a revert unsets stays in AWS if a kill or a restore lost the record of owning it.
    let expected = item.expected.as_ref().filter(|value| !value.is_null())?;
    let pointer = (item.recipe.edit)(0).1;
    let actual = record.pointer(pointer).unwrap_or(&Value::Null);
    (actual != expected).then(|| format!("{pointer} is {actual}, not {expected}"))
}
