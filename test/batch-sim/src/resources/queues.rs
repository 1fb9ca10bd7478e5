use std::collections::HashSet;

use serde_json::{Value, json};

use super::environments::{self, MANAGED_INSTANCES};
use crate::ApiError;
use crate::arn::{self, Kind};
use crate::error::{Result, require};
use crate::json::{Json, empty_list, empty_map};
use crate::shapes::{self, in_range};
use crate::store::Store;
use crate::wording::Refusal;

pub(crate) const SERVICE_QUEUE: &str = "SAGEMAKER_TRAINING";

/// A queue's two lists of environments: the list, the member that names one, its kind, the quota.
const ORDERS: [(&str, &str, Kind, usize); 2] = [
    (
        "computeEnvironmentOrder",
        "computeEnvironment",
        Kind::Environment,
        3,
    ),
    (
        "serviceEnvironmentOrder",
        "serviceEnvironment",
        Kind::ServiceEnvironment,
        1,
    ),
];

pub(crate) fn create(store: &mut Store, request: &Value) -> Result {
    let name = shapes::name(request, "jobQueueName", false)?;
    let arn = store.vacant(Kind::Queue, name)?;
    store.quota("job queues", store.live(Kind::Queue).count() + 1, 50)?;
    let mut record = resolve(store, request)?;
    record["jobQueueArn"] = json!(arn);
    record.fill("state", "ENABLED");
    record.fill("computeEnvironmentOrder", empty_list());
    store.strictly(|| check(store, &record))?;
    if store.options.reshape {
        record.fill("serviceEnvironmentOrder", empty_list());
        record.fill("jobStateTimeLimitActions", empty_list());
        record.fill("jobQueueType", implied_type(store, &record));
    }
    store.insert(&arn, record);
    Ok(json!({"jobQueueName": name, "jobQueueArn": arn}))
}

pub(crate) fn describe(store: &mut Store, request: &Value) -> Result {
    store.describe_page(Kind::Queue, request, "jobQueues")
}

pub(crate) fn update(store: &mut Store, request: &Value) -> Result {
    let arn = store.find(Kind::Queue, request.text("jobQueue"))?;
    store.require_idle(&arn, "update")?;
    let mut record = store.record(&arn).clone();
    if request.mentions("schedulingPolicyArn") {
        Refusal::PolicyOnFifoQueue.unless(record.has("schedulingPolicyArn"))?;
        require(
            request.has("schedulingPolicyArn"),
            "A scheduling policy can be replaced, but not removed",
        )?;
    }
    let mut changes = resolve(store, request)?;
    changes.remove("jobQueue");
    if store.options.quirks.empty_time_limit_actions_ignored
        && !changes.has("jobStateTimeLimitActions")
    {
        changes.remove("jobStateTimeLimitActions");
    }
    record.overlay(&changes);
    store.strictly(|| check(store, &record))?;
    let reply = record.pick(&["jobQueueName", "jobQueueArn"]);
    store.release_environments(&arn);
    store.update(&arn, record, request);
    Ok(reply)
}

pub(crate) fn delete(store: &mut Store, request: &Value) -> Result {
    if let Some(arn) = store.find_to_delete(Kind::Queue, request.text("jobQueue"))? {
        store.require_deletable(&arn)?;
        if store.quota_shares_of(&arn).next().is_some() {
            return Err(ApiError::client(
                "Cannot delete, found existing QuotaShare relationship",
            ));
        }
        let reason = format!(
            "Job terminated because its job queue {} was deleted",
            arn::last_segment(&arn)
        );
        store.terminate_queued(&arn, None, &reason);
        store.delete(&arn);
    }
    Ok(empty_map())
}

/// The request with each name turned into an ARN, if all that it names is ready for use.
fn resolve(store: &Store, request: &Value) -> Result {
    let mut resolved = request.clone();
    if request.mentions("schedulingPolicyArn") {
        store.find(Kind::Policy, request.text("schedulingPolicyArn"))?;
    }
    for (list, member, kind, most) in ORDERS {
        store.quota(
            &format!("entries in {list}"),
            request.list(list).len(),
            most,
        )?;
        for entry in resolved.each(list) {
            let arn = store.identify(kind, entry.text(member))?;
            let absent = match kind {
                Kind::Environment => Refusal::NoComputeEnvironment,
                _ => Refusal::NoServiceEnvironment,
            };
            absent.unless(store.is_live(&arn))?;
            require(
                store.record(&arn)["status"] == "VALID",
                format_args!(
                    "{} {arn} is not valid. It must be valid before attaching it to the job queue",
                    kind.label()
                ),
            )?;
            entry[member] = json!(arn);
        }
    }
    Ok(resolved)
}

fn check(store: &Store, queue: &Value) -> Result<()> {
    let for_services = queue.has("serviceEnvironmentOrder");
    require(
        queue.has("computeEnvironmentOrder") != for_services,
        "A job queue must have either computeEnvironmentOrder or serviceEnvironmentOrder.",
    )?;
    for (list, member, ..) in ORDERS {
        let entries = queue.list(list);
        for key in ["order", member] {
            let distinct: HashSet<_> = entries.iter().map(|entry| &entry[key]).collect();
            require(
                distinct.len() == entries.len(),
                format_args!("{list} has a duplicate {key}."),
            )?;
        }
    }
    environments::check_compatible(
        &attached(queue)
            .map(|arn| store.record(arn))
            .collect::<Vec<_>>(),
    )?;
    let implied = implied_type(store, queue);
    require(
        !queue.has("jobQueueType") || queue["jobQueueType"] == implied,
        format_args!("These environments need a job queue of type {implied}."),
    )?;
    in_range(queue, "priority", 0..=i32::MAX.into())?;
    let action = if for_services { "TERMINATE" } else { "CANCEL" };
    for limit in queue.list("jobStateTimeLimitActions") {
        in_range(limit, "maxTimeSeconds", 600..=86_400)?;
        require(
            limit["action"] == action,
            format_args!("The only action for this job queue is {action}."),
        )?;
    }
    Ok(())
}

fn implied_type(store: &Store, queue: &Value) -> &'static str {
    let first = store.record(attached(queue).next().unwrap_or_default());
    if first.has("serviceEnvironmentArn") {
        SERVICE_QUEUE
    } else if first.has("eksConfiguration") {
        "EKS"
    } else if environments::is_fargate(first) {
        "ECS_FARGATE"
    } else if first["computeResources"]["type"] == MANAGED_INSTANCES {
        MANAGED_INSTANCES
    } else {
        "ECS"
    }
}

/// The ARNs of a queue's compute and service environments.
fn attached(queue: &Value) -> impl Iterator<Item = &str> {
    ORDERS
        .into_iter()
        .flat_map(|(list, member, ..)| queue.list(list).iter().map(move |entry| entry.text(member)))
}

impl Store {
    /// Notes a queue's present environments, which stay linked for a while after it drops them.
    pub fn release_environments(&mut self, queue: &str) {
        // The link outlasts the queue's own transition, so that VALID is no proof that it is gone.
        let until = self.transition_end() + crate::clock::millis(self.options.transition_time);
        let links: Vec<_> = attached(self.record(queue))
            .map(|arn| (arn.to_owned(), until))
            .collect();
        self.former_links.extend(links);
    }

    pub fn require_detached(&self, environment: &str) -> Result<()> {
        let in_use = self
            .live(Kind::Queue)
            .flat_map(attached)
            .any(|arn| arn == environment);
        Refusal::DeleteWhileAttached.unless(!in_use && !self.former_links.contains_key(environment))
    }
}
