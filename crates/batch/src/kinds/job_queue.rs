use ack_batch_api::conditions::{Reason, list};
use ack_batch_api::kinds::job_queue::JobQueueSpec;
use ack_batch_api::selection::Filter;
use async_trait::async_trait;
use aws_sdk_batch::types::JqState;
use serde_json::{Value, json};

use super::queue_listing::{describe, is_for_services, may_have_shares, share_names};
use super::{JobLister, Jobs, ServiceJobs, before_deletion, job_listing, matching, text};
use crate::client::{call, json_pages};
use crate::convert::{ToSdk, non_empty, typed};
use crate::diff::Diff;
use crate::update::{FIXED, Rule};
use crate::{Created, Error, Observed, Removal, Resource, Session, Update};

pub(super) struct JobQueues;

#[async_trait]
impl Resource for JobQueues {
    async fn read(&self, aws: &Session, keys: &[String]) -> Result<Vec<Observed>, Error> {
        describe(aws, Some(keys.to_vec())).await
    }

    async fn keys(&self, aws: &Session, filter: &Filter) -> Result<Vec<String>, Error> {
        let request = aws.batch.describe_job_queues();
        let name = text("jobQueueName");
        let names = json_pages!(aws, "DescribeJobQueues", request, "jobQueues", name);
        Ok(matching(names, filter))
    }

    async fn list(&self, aws: &Session, _filter: &Filter) -> Result<Vec<Observed>, Error> {
        describe(aws, None).await
    }

    async fn create(&self, aws: &Session, spec: &Value) -> Result<Created, Error> {
        let JobQueueSpec {
            name,
            state,
            priority,
            scheduling_policy_arn,
            scheduling_policy_ref: _,
            compute_environment_order,
            service_environment_order,
            job_queue_type,
            job_state_time_limit_actions,
            tags,
        } = typed(spec)?;
        let request = aws
            .batch
            .create_job_queue()
            .set_job_queue_name(name)
            .state(state.map_or(JqState::Enabled, ToSdk::to_sdk))
            .set_priority(priority)
            .set_scheduling_policy_arn(scheduling_policy_arn.filter(|arn| !arn.is_empty()))
            .set_compute_environment_order(compute_environment_order.to_sdk())
            .set_service_environment_order(service_environment_order.to_sdk())
            .set_job_queue_type(job_queue_type.to_sdk())
            .set_job_state_time_limit_actions(job_state_time_limit_actions.to_sdk())
            .set_tags(non_empty(tags));
        Ok(call!(aws, "CreateJobQueue", request)?.job_queue_arn.into())
    }

    fn plan(&self, _observed: &Observed, _spec: &Value, diff: Diff) -> Update {
        Update::of_members(diff, &[], |member, change| match member {
            ["state"] => Rule::cleared_by(json!("ENABLED")),
            ["jobStateTimeLimitActions"] => Rule::cleared_by(json!([])),
            ["schedulingPolicyARN"] if change.from.is_none() => {
                Rule::Never("AWS does not give a policy to a first-in, first-out queue")
            }
            [
                "schedulingPolicyARN"
                | "priority"
                | "computeEnvironmentOrder"
                | "serviceEnvironmentOrder",
            ] => Rule::IN_PLACE,
            _ => FIXED,
        })
    }

    async fn update(
        &self,
        aws: &Session,
        observed: &Observed,
        request: &Value,
    ) -> Result<(), Error> {
        let JobQueueSpec {
            name: _,
            job_queue_type: _,
            scheduling_policy_ref: _,
            tags: _,
            state,
            priority,
            scheduling_policy_arn,
            mut compute_environment_order,
            service_environment_order,
            job_state_time_limit_actions,
        } = typed(request)?;
        // An ARN is the one form that every implementation of Batch takes here.
        for entry in compute_environment_order.iter_mut().flatten() {
            if let Some(name) = entry
                .compute_environment
                .take_if(|name| !name.starts_with("arn:"))
            {
                entry.compute_environment = Some(aws.arn(&format!("compute-environment/{name}")));
            }
        }
        let request = aws
            .batch
            .update_job_queue()
            .job_queue(&observed.name)
            .set_state(state.to_sdk())
            .set_priority(priority)
            .set_scheduling_policy_arn(scheduling_policy_arn)
            .set_compute_environment_order(compute_environment_order.to_sdk())
            .set_service_environment_order(service_environment_order.to_sdk())
            .set_job_state_time_limit_actions(job_state_time_limit_actions.to_sdk());
        call!(aws, "UpdateJobQueue", request).map(drop)
    }

    async fn removal(
        &self,
        aws: &Session,
        observed: &Observed,
        end_jobs: bool,
    ) -> Result<Removal, Error> {
        if may_have_shares(&observed.spec) {
            let shares = share_names(aws, &observed.arn).await?;
            if !shares.is_empty() {
                let message = format!(
                    "The queue still has the quota share {}, so it is left as it is. Delete that share.",
                    list(&shares)
                );
                return Ok(Reason::InUse.because(message).into());
            }
        }
        if let Some(step) = before_deletion(observed) {
            return Ok(step);
        }
        if end_jobs {
            return Ok(Removal::Delete);
        }
        job_listing::drain(aws, lister(observed), &observed.arn, "queue", |_| true).await
    }

    async fn jobs_at_risk(&self, aws: &Session, observed: &Observed) -> Result<u64, Error> {
        let jobs = job_listing::unfinished(aws, lister(observed), &observed.arn, |_| true);
        Ok(jobs.await? as u64)
    }

    async fn delete(&self, aws: &Session, observed: &Observed) -> Result<(), Error> {
        call!(
            aws,
            "DeleteJobQueue",
            aws.batch.delete_job_queue().job_queue(&observed.arn)
        )
        .map(drop)
    }
}

fn lister(queue: &Observed) -> &'static dyn JobLister {
    if is_for_services(&queue.spec) {
        &ServiceJobs
    } else {
        &Jobs
    }
}
