use serde_json::{Value, json};

use super::{Status, overrides};
use crate::arn::Kind;
use crate::error::{Result, require};
use crate::json::{Json, empty_list};
use crate::resources::{check_limits, node_range, tags};
use crate::shapes::{self, demand, forbid, in_range};
use crate::store::Store;
use crate::wording::Refusal;
use crate::{ApiError, reshape};

pub(crate) fn submit(store: &mut Store, request: &Value) -> Result {
    shapes::name(request, "jobName", true)?;
    let definition = store.active_definition(request.text("jobDefinition"))?;
    let queue = open_queue(store, request, Kind::Job)?;
    store.strictly(|| check(request, definition))?;
    // Each child takes memory, so this limit holds whatever the options.
    in_range(&request["arrayProperties"], "size", 0..=10_000)?;
    let dependencies = dependencies(store, request)?;
    let mut detail = effective(store, request, definition)?;
    in_range(&detail["nodeProperties"], "numNodes", 0..=10_000)?;
    detail["jobQueue"] = json!(queue);
    let consumed = consumed(store, &detail)?;
    let mut propagated = definition["tags"].clone();
    propagated.overlay(&request["tags"]);
    let too_many_tags = detail["propagateTags"] == true && tags::count(&propagated) > tags::MOST;

    let job = store.add_job(Kind::Job, detail, None);
    add_children(store, job);
    add_nodes(store, job);
    link(store, job, &dependencies);
    for (resource, quantity) in consumed {
        let runners = store
            .runners(job)
            .into_iter()
            .map(|runner| (runner, quantity));
        store
            .jobs
            .consumers
            .entry(resource)
            .or_default()
            .extend(runners);
    }
    store.admit(job);
    if too_many_tags {
        store.conclude(
            job,
            Status::Failed,
            "The job and its definition have more than 50 tags to propagate",
        );
    }
    Ok(store.jobs[job].detail.pick(&["jobArn", "jobName", "jobId"]))
}

/// The ARN of the request's queue, if that takes this job.
pub(super) fn open_queue(store: &Store, request: &Value, kind: Kind) -> Result<String> {
    let id = request.text("jobQueue");
    let arn = store.queue_for_jobs(id)?;
    let queue = store.record(&arn);
    Refusal::QueueDisabled(&arn).unless(queue["state"] == "ENABLED")?;
    if queue["status"] == "CREATING" || queue["status"] == "INVALID" {
        return Err(ApiError::client(format_args!(
            "JobQueue {id} is not in VALID status."
        )));
    }
    store.strictly(|| {
        store.quota(
            "bytes in a job submission",
            request.to_string().len(),
            30 * 1024,
        )?;
        check_limits(request)?;
        require(
            queue.has("serviceEnvironmentOrder") == (kind == Kind::ServiceJob),
            format_args!(
                "JobQueue {id} is not of a type that takes a {}.",
                kind.label()
            ),
        )?;
        let by_quota = store
            .record(queue.text("schedulingPolicyArn"))
            .mentions("quotaSharePolicy");
        let fair_share = queue.has("schedulingPolicyArn") && !by_quota;
        for (key, needed) in [
            ("shareIdentifier", fair_share),
            ("quotaShareName", by_quota),
        ] {
            let rule = if needed { demand } else { forbid };
            rule(request, &[key], "this job queue")?;
        }
        if by_quota {
            demand(request, &["schedulingPriority"], "a quota share")?;
        }
        Ok(())
    })?;
    Ok(arn)
}

impl Store {
    pub(super) fn queue_for_jobs(&self, id: &str) -> Result<String> {
        let found = self.find(Kind::Queue, id);
        found.map_err(|_| Refusal::NoQueue(id).into())
    }
}

fn check(request: &Value, definition: &Value) -> Result<()> {
    in_range(&request["arrayProperties"], "size", 2..=10_000)?;
    if definition.has("nodeProperties") {
        forbid(request, &["arrayProperties"], "a multi-node parallel job")?;
    }
    for dependency in request.list("dependsOn") {
        if dependency.has("type") {
            demand(request, &["arrayProperties"], "a dependency with a type")?;
        }
        if dependency["type"] != "SEQUENTIAL" {
            demand(dependency, &["jobId"], "a dependency")?;
        }
    }
    Ok(())
}

/// The jobs that the request depends on, each with whether children pair off by index.
fn dependencies(store: &Store, request: &Value) -> Result<Vec<(usize, bool)>> {
    store.quota("job dependencies", request.list("dependsOn").len(), 20)?;
    let mut found = Vec::new();
    for dependency in request
        .list("dependsOn")
        .iter()
        .filter(|dependency| dependency.has("jobId"))
    {
        let id = dependency.text("jobId");
        let job = store
            .existing_job(Kind::Job, id)
            .ok_or_else(|| store.missing(Kind::Job, id))?;
        let pairs = dependency["type"] == "N_TO_N";
        let size = &store.jobs[job].detail["arrayProperties"]["size"];
        let can_pair = store.jobs[job].is_array() && *size == request["arrayProperties"]["size"];
        store.strictly(|| {
            require(
                !pairs || can_pair,
                "An N_TO_N dependency must be an array job of the same size.",
            )
        })?;
        found.push((job, pairs && can_pair));
    }
    Ok(found)
}

/// The definition with the request laid over it.
fn effective(store: &Store, request: &Value, definition: &Value) -> Result {
    let mut detail = definition.pick(&[
        "schedulingPriority",
        "parameters",
        "retryStrategy",
        "timeout",
        "propagateTags",
        "platformCapabilities",
        "nodeProperties",
        "ecsProperties",
        "eksProperties",
        "consumableResourceProperties",
    ]);
    detail.overlay(&request.pick(&[
        "jobName",
        "shareIdentifier",
        "arrayProperties",
        "dependsOn",
        "retryStrategy",
        "timeout",
        "propagateTags",
        "tags",
    ]));
    let renamed = json!({
        "jobDefinition": definition["jobDefinitionArn"],
        "container": definition["containerProperties"],
        "schedulingPriority": request["schedulingPriorityOverride"],
    });
    detail.overlay(&renamed.without_nulls());
    if request.has("parameters") {
        detail["parameters"].overlay(&request["parameters"]);
    }
    overrides::apply(&mut detail, request, store.options.check_combinations)?;
    reshape::workload(&mut detail, "container", &store.options);
    if store.options.reshape {
        detail.fill("dependsOn", empty_list());
    }
    Ok(detail)
}

/// The ARN and quantity of each consumable resource that the job asks for.
fn consumed(store: &Store, detail: &Value) -> Result<Vec<(String, i64)>> {
    let ranges = detail["nodeProperties"].list("nodeRangeProperties");
    let mut consumed = Vec::new();
    for holder in ranges.iter().chain([detail]) {
        for need in holder["consumableResourceProperties"].list("consumableResourceList") {
            match store.find(Kind::Consumable, need.text("consumableResource")) {
                Ok(arn) => consumed.push((arn, need.int("quantity").unwrap_or(0))),
                Err(error) => store.strictly(|| Err(error))?,
            }
        }
    }
    Ok(consumed)
}

fn add_children(store: &mut Store, job: usize) {
    let Some(size) = store.jobs[job].detail["arrayProperties"].int("size") else {
        return;
    };
    let template = store.jobs[job].detail.clone();
    store.jobs[job].detail["arrayProperties"]["statusSummary"] = json!({
        "SUBMITTED": size, "PENDING": 0, "RUNNABLE": 0, "STARTING": 0, "RUNNING": 0, "SUCCEEDED": 0, "FAILED": 0,
    });
    for index in 0..size {
        let mut child = template.clone();
        child["arrayProperties"] = json!({"index": index, "statusSummary": {}});
        store.add_job(Kind::Job, child, Some((job, format!(":{index}"))));
    }
}

fn add_nodes(store: &mut Store, job: usize) {
    if store.jobs[job].is_array() || !store.jobs[job].detail.has("nodeProperties") {
        return;
    }
    let mut template = store.jobs[job].detail.clone();
    let nodes = template.remove("nodeProperties").unwrap_or_default();
    let count = nodes.int("numNodes").unwrap_or(0);
    for index in 0..count {
        let covers = |range: &&Value| {
            node_range(range.text("targetNodes"), count).is_ok_and(|r| r.contains(&index))
        };
        let mut node = template.clone();
        if let Some(range) = nodes.list("nodeRangeProperties").iter().rfind(covers) {
            node.overlay(&range.pick(&["container", "ecsProperties", "eksProperties"]));
        }
        node["nodeDetails"] = json!({"nodeIndex": index, "isMainNode": nodes["mainNode"] == index});
        store.add_job(Kind::Job, node, Some((job, format!("#{index}"))));
    }
}

fn link(store: &mut Store, job: usize, dependencies: &[(usize, bool)]) {
    let sequential = store.jobs[job]
        .detail
        .list("dependsOn")
        .iter()
        .any(|entry| entry["type"] == "SEQUENTIAL");
    let runners = store.runners(job);
    for (index, &runner) in runners.iter().enumerate() {
        for &(other, pairs) in dependencies {
            store.depend(
                runner,
                if pairs {
                    store.jobs[other].members[index]
                } else {
                    other
                },
            );
        }
        if sequential && index > 0 {
            store.depend(runner, runners[index - 1]);
        }
    }
}
