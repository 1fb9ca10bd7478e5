//! Finds jobs that still run on a compute environment after their queue has moved elsewhere.

use std::collections::HashMap;
use std::time::Instant;

use aws_sdk_batch::types::{JobDetail, JobSummary};

use super::queue_listing;
use crate::client::{call, pages};
use crate::{Error, Observed, Session, short_name};

/// What one search through the queues found.
pub(crate) struct Placements {
    began: Instant,
    /// A job for each ECS cluster that has any.
    jobs: HashMap<String, String>,
    /// Whether it went through every queue.
    complete: bool,
}

/// The ID of a job that is placed on the environment. AWS does not say which environment has a
/// job, but its ECS task names the environment's cluster. A pod on EKS has no such trace.
///
/// A search takes several calls for each queue, so concurrent callers share one.
pub(super) async fn one_running_on(
    aws: &Session,
    environment: &Observed,
) -> Result<Option<String>, Error> {
    let Some(cluster) = environment.detail("ecsClusterARN").map(short_name) else {
        return Ok(None);
    };
    let asked = Instant::now();
    let mut latest = aws.placements.lock().await;
    let answers = |found: &Placements| {
        found.began > asked && (found.complete || found.jobs.contains_key(cluster))
    };
    let found = match &*latest {
        Some(found) if answers(found) => found,
        _ => latest.insert(search(aws, cluster).await?),
    };
    Ok(found.jobs.get(cluster).cloned())
}

/// Goes through the queues until it meets a job in `cluster`.
async fn search(aws: &Session, cluster: &str) -> Result<Placements, Error> {
    let mut found = Placements {
        began: Instant::now(),
        jobs: HashMap::new(),
        complete: false,
    };
    let on_machines = |queue: &serde_json::Value| queue.get("computeEnvironmentOrder").is_some();
    for queue in queue_listing::names_where(aws, on_machines).await? {
        let ids = match placed_jobs(aws, &queue).await {
            Err(error) if error.says_missing() => continue,
            ids => ids?,
        };
        for batch in ids.chunks(100) {
            let request = aws.batch.describe_jobs().set_jobs(Some(batch.to_vec()));
            for job in call!(aws, "DescribeJobs", request)?.jobs() {
                for home in clusters(job) {
                    let id = || job.job_id().unwrap_or_default().to_owned();
                    found.jobs.entry(home.to_owned()).or_insert_with(id);
                }
            }
            if found.jobs.contains_key(cluster) {
                return Ok(found);
            }
        }
    }
    found.complete = true;
    Ok(found)
}

/// A queue lists neither the children of an array, whose parent stays PENDING, nor a job's nodes.
async fn placed_jobs(aws: &Session, queue: &str) -> Result<Vec<String>, Error> {
    let list = || aws.batch.list_jobs();
    let pending = list().job_queue(queue).job_status("PENDING".into());
    let pending: Vec<JobSummary> = pages!(aws, "ListJobs", pending, job_summary_list);
    let arrays = pending.into_iter().filter(|job| {
        job.array_properties()
            .is_some_and(|array| array.size.is_some())
    });
    let mut sources: Vec<_> = arrays
        .map(|parent| list().set_array_job_id(parent.job_id))
        .collect();
    sources.push(list().job_queue(queue));

    let mut ids = Vec::new();
    while let Some(source) = sources.pop() {
        for status in ["STARTING", "RUNNING"] {
            let jobs: Vec<JobSummary> = pages!(
                aws,
                "ListJobs",
                source.clone().job_status(status.into()),
                job_summary_list
            );
            for job in jobs {
                if source.get_job_queue().is_some()
                    && job
                        .node_properties()
                        .is_some_and(|nodes| nodes.num_nodes.is_some())
                {
                    sources.push(list().set_multi_node_job_id(job.job_id.clone()));
                }
                ids.extend(job.job_id);
            }
        }
    }
    Ok(ids)
}

fn clusters(job: &JobDetail) -> impl Iterator<Item = &str> {
    let single = job.container().and_then(|container| container.task_arn());
    let tasks = job
        .ecs_properties()
        .and_then(|ecs| ecs.task_properties.as_ref());
    let arns = tasks
        .into_iter()
        .flatten()
        .filter_map(|task| task.task_arn())
        .chain(single);
    arns.filter_map(|arn| arn.split('/').nth(1))
}
