//! Where each type of job reports its attempts, log streams and exit codes.

use serde_json::{Value, json};

use super::Job;
use crate::arn::{self, Kind};
use crate::json::Json;
use crate::paging;
use crate::store::Store;

/// A job starts in its queue's first environment.
fn environment_of(store: &Store, job: usize) -> Option<&Value> {
    let queue = store.records.get(store.jobs[job].detail.text("jobQueue"))?;
    let order = queue.list("computeEnvironmentOrder").iter();
    let first = order.min_by_key(|entry| entry.int("order"))?;
    store.records.get(first.text("computeEnvironment"))
}

pub(super) fn start(store: &mut Store, job: usize) {
    let task = arn::uuid(&mut store.id_rng).replace('-', "");
    let cluster = environment_of(store, job)
        .map_or("AWSBatch", |it| arn::last_segment(it.text("ecsClusterArn")));
    let environment =
        environment_of(store, job).map(|it| it.text("computeEnvironmentArn").to_owned());
    let task_arn = store.service_arn("ecs", format_args!("task/{cluster}/{task}"));
    let training_arn = store.service_arn("sagemaker", format_args!("training-job/AWSBatch{task}"));
    store.jobs[job].environment = environment;
    let Job { detail, kind, .. } = &mut store.jobs[job];
    detail["startedAt"] = json!(store.now);
    if *kind == Kind::ServiceJob {
        detail["latestAttempt"] =
            json!({"serviceResourceId": {"name": "TrainingJobArn", "value": training_arn}});
        return;
    }
    let definition = arn::last_segment(detail.text("jobDefinition"));
    let definition = definition.split(':').next().unwrap_or_default().to_owned();
    if let Some(container) = detail.get_mut("container") {
        container.remove("exitCode");
        container.remove("reason");
        container["taskArn"] = json!(task_arn);
        container["logStreamName"] = json!(format!("{definition}/default/{task}"));
    }
    if let Some(ecs_task) = detail.pointer_mut("/ecsProperties/taskProperties/0") {
        ecs_task["taskArn"] = json!(task_arn);
        for container in ecs_task.each("containers") {
            container.remove("exitCode");
            container.remove("reason");
            container["logStreamName"] =
                json!(format!("{definition}/{}/{task}", container.text("name")));
        }
    }
    if let Some(pod) = detail.pointer_mut("/eksProperties/podProperties") {
        pod["podName"] = json!(format!("aws-batch.{task}"));
        pod["nodeName"] = json!("node-1");
        for container in pod.each("containers") {
            container.remove("exitCode");
            container.remove("reason");
        }
    }
}

pub(super) fn end(store: &mut Store, job: usize, exit_code: i32, reason: &str) {
    // A multi-node job has no container of its own; its attempts show the main node's.
    let mut nodes = store.jobs[job]
        .members
        .iter()
        .map(|&node| &store.jobs[node].detail);
    let main_node = nodes.find(|node| node["nodeDetails"]["isMainNode"] == true);
    let main_attempt = main_node.and_then(|node| node.list("attempts").last());
    let mut attempt = main_attempt.map_or_else(
        || json!({}),
        |attempt| attempt.pick(&["container", "taskProperties"]),
    );

    let eks = &environment_of(store, job).unwrap_or(&Value::Null)["eksConfiguration"];
    let placement =
        json!({"podNamespace": eks["kubernetesNamespace"], "eksClusterArn": eks["eksClusterArn"]});
    let own_reason = store.jobs[job].container_reason.take();
    let detail = &mut store.jobs[job].detail;
    attempt.overlay(
        &json!({"startedAt": detail["startedAt"], "stoppedAt": store.now, "statusReason": reason}),
    );
    attempt.overlay(detail.get("latestAttempt").unwrap_or(&Value::Null));
    let exit = |container: &mut Value| {
        container["exitCode"] = json!(exit_code);
        if let Some(reason) = &own_reason {
            container["reason"] = json!(reason);
        }
        container.pick(&["name", "exitCode", "reason", "logStreamName", "taskArn"])
    };
    if let Some(container) = detail.get_mut("container") {
        attempt["container"] = exit(container);
    }
    if let Some(task) = detail.pointer_mut("/ecsProperties/taskProperties/0") {
        let containers: Vec<_> = task.each("containers").map(exit).collect();
        attempt["taskProperties"] = json!([{"taskArn": task["taskArn"], "containers": containers}]);
    }
    if let Some(pod) = detail.pointer_mut("/eksProperties/podProperties") {
        attempt["containers"] = pod.each("containers").map(exit).collect();
        attempt.overlay(&pod.pick(&["podName", "nodeName"]));
        attempt.overlay(&placement);
        detail.push("eksAttempts", attempt);
    } else {
        detail.push("attempts", attempt);
    }
}

pub(super) fn exit_reason(job: &Job, exit_code: i32) -> &'static str {
    match (job.kind, exit_code) {
        (Kind::ServiceJob, 0) => "Training job completed",
        (Kind::ServiceJob, _) => "Training job failed",
        _ => "Essential container in task exited",
    }
}

/// Whether the retry strategy gives a job whose attempt has just failed another one.
pub(super) fn may_retry(job: &Job, exit_code: i32, reason: &str) -> bool {
    let strategy = &job.detail["retryStrategy"];
    let made = job.detail.list("attempts").len() + job.detail.list("eksAttempts").len();
    let allowed = strategy
        .int("attempts")
        .and_then(|attempts| usize::try_from(attempts).ok());
    let exit_code = exit_code.to_string();
    let facts = [
        ("onExitCode", exit_code.as_str()),
        ("onStatusReason", reason),
        ("onReason", ""),
    ];
    let verdict = strategy.list("evaluateOnExit").iter().find(|rule| {
        facts
            .iter()
            .all(|(key, fact)| !rule.has(key) || paging::matches(rule.text(key), fact))
    });
    !job.is_node()
        && made < allowed.unwrap_or(1)
        && verdict.is_none_or(|rule| rule.text("action").eq_ignore_ascii_case("retry"))
}
