use ack_batch_api::kinds::service_job::{ServiceJobAttempt, ServiceJobSpec, ServiceJobStatus};
use ack_batch_api::names;
use ack_batch_api::selection::Filter;
use async_trait::async_trait;
use aws_sdk_batch::operation::describe_service_job::DescribeServiceJobOutput;
use aws_sdk_batch::types::{self as sdk, ServiceResourceId};
use serde_json::Value;

use super::job::{TERMINATION_REASON, phase, submitted, termination};
use super::job_listing::{self, JobLister, JobQuery, JobSummary};
use super::job_status::duration;
use super::{queue_listing, unless_missing};
use crate::client::{call, json_pages};
use crate::convert::{ToSdk, members, non_empty, ours, time, typed};
use crate::diff::Diff;
use crate::logs::{TRAINING_GROUP, training_streams};
use crate::update::Rule;
use crate::{
    Created, Error, Failure, Observed, Phase, Removal, Resource, Session, Update, short_name, tags,
};

pub(super) struct ServiceJobs;

#[async_trait]
impl Resource for ServiceJobs {
    fn batch_size(&self) -> usize {
        1
    }

    async fn read(&self, aws: &Session, keys: &[String]) -> Result<Vec<Observed>, Error> {
        let mut found = Vec::new();
        for id in keys {
            let request = aws.batch.describe_service_job().job_id(id);
            let reply = unless_missing(call!(aws, "DescribeServiceJob", request))?;
            found.extend(reply.and_then(|job| observe(aws, job)));
        }
        Ok(found)
    }

    async fn keys(&self, aws: &Session, filter: &Filter) -> Result<Vec<String>, Error> {
        job_listing::ids(aws, self, filter).await
    }

    async fn create(&self, aws: &Session, spec: &Value) -> Result<Created, Error> {
        let ServiceJobSpec {
            name,
            job_queue,
            job_queue_ref: _,
            service_job_type,
            service_request_payload,
            scheduling_priority,
            share_identifier,
            quota_share_name,
            quota_share_ref: _,
            preemption_configuration,
            retry_strategy,
            timeout_config,
            tags,
            ttl_seconds_after_finished: _,
        } = typed(spec)?;
        let request = aws
            .batch
            .submit_service_job()
            .client_token(client_token(spec))
            .set_job_name(name)
            .set_job_queue(job_queue)
            .set_service_job_type(service_job_type.to_sdk())
            .set_service_request_payload(service_request_payload)
            .set_scheduling_priority(scheduling_priority)
            .set_share_identifier(share_identifier)
            .set_quota_share_name(quota_share_name)
            .set_preemption_configuration(preemption_configuration.to_sdk())
            .set_retry_strategy(retry_strategy.to_sdk())
            .set_timeout_config(timeout_config.to_sdk())
            .set_tags(non_empty(tags));
        let reply = call!(aws, "SubmitServiceJob", request).map_err(repeated)?;
        Ok(submitted(aws, "service-job", reply.job_id, reply.job_arn))
    }

    /// AWS refuses to change the priority of a finished job.
    fn never_drifts(&self, observed: &Observed) -> &'static [&'static str] {
        match observed.phase {
            Phase::Finished => &["schedulingPriority"],
            _ => &[],
        }
    }

    fn plan(&self, _observed: &Observed, _spec: &Value, diff: Diff) -> Update {
        Update::of_members(diff, &[], |member, _| match member {
            ["schedulingPriority"] => Rule::IN_PLACE,
            _ => Rule::Never("only a service job's priority can change once it is submitted"),
        })
    }

    async fn update(
        &self,
        aws: &Session,
        observed: &Observed,
        request: &Value,
    ) -> Result<(), Error> {
        let priority = typed::<ServiceJobSpec>(request)?.scheduling_priority;
        let request = aws.batch.update_service_job().job_id(&observed.key);
        call!(
            aws,
            "UpdateServiceJob",
            request.set_scheduling_priority(priority)
        )
        .map(drop)
    }

    async fn removal(
        &self,
        _aws: &Session,
        observed: &Observed,
        _end_jobs: bool,
    ) -> Result<Removal, Error> {
        Ok(termination(observed))
    }

    async fn delete(&self, aws: &Session, observed: &Observed) -> Result<(), Error> {
        self.terminate(aws, observed, TERMINATION_REASON).await
    }

    async fn terminate(&self, aws: &Session, job: &Observed, reason: &str) -> Result<(), Error> {
        let request = aws.batch.terminate_service_job().job_id(&job.key);
        call!(aws, "TerminateServiceJob", request.reason(reason)).map(drop)
    }

    fn lister(&self) -> Option<&dyn JobLister> {
        Some(self)
    }
}

#[async_trait]
impl JobLister for ServiceJobs {
    fn statuses(&self) -> &'static [&'static str] {
        sdk::ServiceJobStatus::values()
    }

    fn runs_in(&self, queue: &Value) -> bool {
        queue_listing::is_for_services(queue)
    }

    async fn jobs(
        &self,
        aws: &Session,
        queue: &str,
        query: JobQuery<'_>,
    ) -> Result<Vec<JobSummary>, Error> {
        let request = aws.batch.list_service_jobs().job_queue(queue);
        let request = request
            .set_job_status(query.status())
            .set_filters(query.filters());
        let summary = |job: &Value| JobSummary::of(job, query);
        Ok(json_pages!(
            aws,
            "ListServiceJobs",
            request,
            "jobSummaryList",
            summary
        ))
    }
}

/// An idempotency token from the object's UID and the request, so that AWS runs no duplicate. Other
/// tags are left out, because `--resource-tags` can change with a restart.
fn client_token(spec: &Value) -> String {
    let uid = spec["tags"][tags::UID].as_str().unwrap_or_default();
    let mut request = spec.clone();
    request["tags"].take();
    format!("{uid}-{}", names::digest(&request.to_string()))
}

/// A refused client token means that an earlier attempt reached AWS, so the job may exist.
fn repeated(mut error: Error) -> Error {
    let text = error.message.to_lowercase().replace(' ', "");
    if error.is_refusal() && (text.contains("clienttoken") || text.contains("idempoten")) {
        error.failure = Failure::Unclear;
    }
    error
}

fn status(job: &DescribeServiceJobOutput, region: &str) -> ServiceJobStatus {
    let value = |id: Option<&ServiceResourceId>| id?.value.clone();
    let attempts = job.attempts().iter().map(|attempt| ServiceJobAttempt {
        service_resource_id: value(attempt.service_resource_id()),
        started_at: time(attempt.started_at),
        stopped_at: time(attempt.stopped_at),
        status_reason: attempt.status_reason.clone(),
    });
    let latest = job.latest_attempt();
    let latest = latest.and_then(|latest| value(latest.service_resource_id()));
    let prefix = latest.as_deref().and_then(training_streams);
    ServiceJobStatus {
        job_id: job.job_id.clone(),
        status: ours(job.status.clone()),
        status_reason: job.status_reason.clone(),
        job_queue: job.job_queue().map(|arn| short_name(arn).to_owned()),
        quota_share_name: job.quota_share_name.clone(),
        created_at: time(job.created_at),
        scheduled_at: time(job.scheduled_at),
        started_at: time(job.started_at),
        stopped_at: time(job.stopped_at),
        duration: duration(job.started_at, job.stopped_at),
        service_resource_id: latest,
        log_group_name: prefix.as_ref().map(|_| TRAINING_GROUP.to_owned()),
        log_region: prefix.as_ref().map(|_| region.to_owned()),
        log_stream_prefix: prefix,
        attempts: (!job.attempts().is_empty()).then(|| attempts.collect()),
        preempted_attempt_count: job
            .preemption_summary()
            .and_then(|summary| summary.preempted_attempt_count),
        is_terminated: job.is_terminated.filter(|flag| *flag),
        ..ServiceJobStatus::default()
    }
}

fn observe(aws: &Session, job: DescribeServiceJobOutput) -> Option<Observed> {
    let status = status(&job, &aws.region);
    let id = job.job_id?;
    let spec = ServiceJobSpec {
        name: job.job_name.clone(),
        job_queue: job.job_queue,
        job_queue_ref: None,
        service_job_type: ours(job.service_job_type),
        service_request_payload: job.service_request_payload,
        scheduling_priority: job.scheduling_priority,
        share_identifier: job.share_identifier,
        quota_share_name: job.quota_share_name,
        quota_share_ref: None,
        preemption_configuration: ours(job.preemption_configuration),
        retry_strategy: ours(job.retry_strategy),
        timeout_config: ours(job.timeout_config),
        tags: None,
        ttl_seconds_after_finished: None,
    };
    Some(Observed {
        arn: job
            .job_arn
            .unwrap_or_else(|| aws.arn(&format!("service-job/{id}"))),
        key: id,
        name: job.job_name?,
        phase: phase(status.status.as_deref()),
        spec: members(spec).into(),
        tags: ours(job.tags).unwrap_or_default(),
        details: members(status),
        ..Observed::default()
    })
}
