//! Finds jobs that still run on a compute environment after their queue has moved elsewhere.

use std::sync::Arc;
use std::time::Instant;

use aws_sdk_batch::types::{JobDetail, JobStatus, JobSummary, NodeProperties};
use jiff::Timestamp;

use super::queue_listing;
use crate::client::{call, pages};
use crate::{Error, Observed, Session, short_name};

/// A job that is STARTING or RUNNING. AWS does not say on which environment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    pub job_id: String,
    pub is_pod: bool,
    pub created_at: Option<Timestamp>,
    /// The cluster in its ECS task's ARN. A pod on EKS has none, nor has a task that is yet to be made.
    pub cluster: Option<String>,
}

impl Placement {
    /// Whether the job is on the environment, if that can be told.
    pub fn is_on(&self, environment: &Observed) -> Option<bool> {
        if self.is_pod != environment.spec.get("eksConfiguration").is_some() {
            return Some(false);
        }
        let theirs = environment.detail("ecsClusterARN").map(short_name);
        Some(self.cluster.as_deref()? == theirs?)
    }
}

/// What one search through the queues found.
pub(crate) struct Placements {
    began: Instant,
    jobs: Arc<[Placement]>,
    /// Whether it went through every queue.
    complete: bool,
}

impl Session {
    /// The jobs on all environments of the account and region.
    pub async fn placements(&self) -> Result<Arc<[Placement]>, Error> {
        search_until(self, |_| false).await
    }
}

/// The ID of a job that is known to be on the environment.
pub(super) async fn one_running_on(
    aws: &Session,
    environment: &Observed,
) -> Result<Option<String>, Error> {
    if environment.detail("ecsClusterARN").is_none() {
        return Ok(None);
    }
    let is_on_it = |job: &Placement| job.is_on(environment) == Some(true);
    let jobs = search_until(aws, is_on_it).await?;
    let job = jobs.iter().find(|job| is_on_it(job));
    Ok(job.map(|job| job.job_id.clone()))
}

/// A search takes several calls for each queue, so concurrent callers share one.
async fn search_until(
    aws: &Session,
    is_enough: impl Fn(&Placement) -> bool,
) -> Result<Arc<[Placement]>, Error> {
    let asked = Instant::now();
    let mut latest = aws.placements.lock().await;
    if let Some(found) = &*latest
        && found.began > asked
        && (found.complete || found.jobs.iter().any(&is_enough))
    {
        return Ok(found.jobs.clone());
    }
    let (began, mut jobs, mut complete) = (Instant::now(), Vec::new(), true);
    let on_machines = |queue: &serde_json::Value| queue.get("computeEnvironmentOrder").is_some();
    'search: for queue in queue_listing::names_where(aws, on_machines).await? {
        let ids = match placed_jobs(aws, &queue).await {
            Err(error) if error.says_missing() => continue,
            ids => ids?,
        };
        for batch in ids.chunks(100) {
            let request = aws.batch.describe_jobs().set_jobs(Some(batch.to_vec()));
            let (reply, known) = (call!(aws, "DescribeJobs", request)?, jobs.len());
            jobs.extend(reply.jobs().iter().filter_map(placement));
            if jobs[known..].iter().any(&is_enough) {
                complete = false;
                break 'search;
            }
        }
    }
    let jobs = jobs.into();
    let found = latest.insert(Placements {
        began,
        jobs,
        complete,
    });
    Ok(found.jobs.clone())
}

/// Nothing for a multi-node job that runs, since its nodes stand for it.
fn placement(job: &JobDetail) -> Option<Placement> {
    let nodes = job
        .node_properties()
        .filter(|_| job.node_details().is_none());
    if nodes.is_some() && job.status() == Some(&JobStatus::Running) {
        return None;
    }
    let mut ranges = job
        .node_properties()
        .into_iter()
        .flat_map(NodeProperties::node_range_properties);
    let created_at = job.created_at().map(Timestamp::from_millisecond);
    Some(Placement {
        job_id: job.job_id().unwrap_or_default().to_owned(),
        is_pod: job.eks_properties().is_some() || ranges.any(|it| it.eks_properties().is_some()),
        created_at: created_at.and_then(Result::ok),
        cluster: clusters(job).next().map(str::to_owned),
    })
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
