//! Reads job queues, for every kind that has to find the queues that concern it.

use ack_batch_api::kinds::job_queue::{JobQueueSpec, JobQueueStatus};
use aws_sdk_batch::types::JobQueueDetail;
use serde_json::Value;

use super::unless_missing;
use crate::client::{pages, steady};
use crate::convert::{members, ours};
use crate::{Error, Observed, Phase, Session, short_name};

pub(super) async fn describe(
    aws: &Session,
    names: Option<Vec<String>>,
) -> Result<Vec<Observed>, Error> {
    let request = aws.batch.describe_job_queues().set_job_queues(names);
    let found = pages!(aws, "DescribeJobQueues", request, job_queues);
    Ok(found.into_iter().filter_map(observe).collect())
}

/// The names of the queues whose spec passes a test.
pub(super) async fn names_where(
    aws: &Session,
    test: impl Fn(&Value) -> bool,
) -> Result<Vec<String>, Error> {
    let queues = describe(aws, None).await?.into_iter();
    Ok(queues
        .filter(|queue| test(&queue.spec))
        .map(|queue| queue.name)
        .collect())
}

pub(super) fn is_for_services(queue: &Value) -> bool {
    queue.get("serviceEnvironmentOrder").is_some()
}

pub(super) fn may_have_shares(queue: &Value) -> bool {
    is_for_services(queue) && queue.get("schedulingPolicyARN").is_some()
}

/// The names of a queue's shares, in order. A queue that has gone meanwhile has none.
pub(super) async fn share_names(aws: &Session, queue: &str) -> Result<Vec<String>, Error> {
    let request = aws.batch.list_quota_shares().job_queue(queue);
    let listed = async { Ok(pages!(aws, "ListQuotaShares", request, quota_shares)) };
    let shares = unless_missing(listed.await)?.into_iter().flatten();
    let mut names: Vec<_> = shares.filter_map(|share| share.quota_share_name).collect();
    names.sort();
    Ok(names)
}

fn observe(detail: JobQueueDetail) -> Option<Observed> {
    let arn = detail.job_queue_arn?;
    let name = short_name(&arn).to_owned();
    let mut spec = JobQueueSpec {
        name: Some(name.clone()),
        state: ours(detail.state),
        priority: detail.priority,
        scheduling_policy_arn: detail.scheduling_policy_arn,
        scheduling_policy_ref: None,
        compute_environment_order: ours(detail.compute_environment_order),
        service_environment_order: ours(detail.service_environment_order),
        job_queue_type: ours(detail.job_queue_type),
        job_state_time_limit_actions: ours(detail.job_state_time_limit_actions),
        tags: None,
    };
    if let Some(entries) = &mut spec.compute_environment_order {
        entries.sort_by_key(|entry| entry.order);
    }
    let status = JobQueueStatus {
        status: ours(detail.status),
        status_reason: detail.status_reason.as_deref().map(steady),
        state: spec.state.clone(),
        remaining_jobs: None,
    };
    Some(Observed {
        key: name.clone(),
        arn,
        name,
        phase: Phase::of(status.status.as_deref())?,
        spec: members(spec).into(),
        tags: ours(detail.tags).unwrap_or_default(),
        details: members(status),
        ..Observed::default()
    })
}
