use ack_batch_api::conditions::Reason;
use ack_batch_api::kinds::job::{ArrayProperties, JobSpec};
use ack_batch_api::selection::Filter;
use async_trait::async_trait;
use aws_sdk_batch::types::{self as sdk, JobDetail};
use serde_json::Value;

use super::job_listing::{self, JobLister, JobQuery, JobSummary};
use super::{job_report, job_status, queue_listing};
use crate::client::{call, json_pages};
use crate::convert::{ToSdk, members, non_empty, ours, typed};
use crate::diff::Diff;
use crate::update::Rule;
use crate::{Created, Error, Observed, Phase, Removal, Resource, Session, Update};

pub(super) struct Jobs;

#[async_trait]
impl Resource for Jobs {
    async fn read(&self, aws: &Session, keys: &[String]) -> Result<Vec<Observed>, Error> {
        let request = aws.batch.describe_jobs().set_jobs(Some(keys.to_vec()));
        let found = call!(aws, "DescribeJobs", request)?
            .jobs
            .into_iter()
            .flatten();
        Ok(found.filter_map(|job| observe(aws, job)).collect())
    }

    async fn keys(&self, aws: &Session, filter: &Filter) -> Result<Vec<String>, Error> {
        job_listing::ids(aws, self, filter).await
    }

    async fn create(&self, aws: &Session, spec: &Value) -> Result<Created, Error> {
        let JobSpec {
            name,
            job_queue,
            job_queue_ref: _,
            job_definition,
            job_definition_ref: _,
            share_identifier,
            scheduling_priority_override,
            array_properties,
            depends_on,
            parameters,
            container_overrides,
            node_overrides,
            ecs_properties_override,
            eks_properties_override,
            consumable_resource_properties_override,
            retry_strategy,
            propagate_tags,
            timeout,
            tags,
            ttl_seconds_after_finished: _,
        } = typed(spec)?;
        let request = aws
            .batch
            .submit_job()
            .set_job_name(name)
            .set_job_queue(job_queue)
            .set_job_definition(job_definition)
            .set_share_identifier(share_identifier)
            .set_scheduling_priority_override(scheduling_priority_override)
            .set_array_properties(array_properties.to_sdk())
            .set_depends_on(depends_on.to_sdk())
            .set_parameters(parameters.to_sdk())
            .set_container_overrides(container_overrides.to_sdk())
            .set_node_overrides(node_overrides.to_sdk())
            .set_ecs_properties_override(ecs_properties_override.to_sdk())
            .set_eks_properties_override(eks_properties_override.to_sdk())
            .set_consumable_resource_properties_override(
                consumable_resource_properties_override.to_sdk(),
            )
            .set_retry_strategy(retry_strategy.to_sdk())
            .set_propagate_tags(propagate_tags)
            .set_timeout(timeout.to_sdk())
            .set_tags(non_empty(tags));
        let reply = call!(aws, "SubmitJob", request)?;
        Ok(submitted(aws, "job", reply.job_id, reply.job_arn))
    }

    /// AWS merges the overrides into the job, and does not return them.
    fn never_drifts(&self, _observed: &Observed) -> &'static [&'static str] {
        &[
            "schedulingPriorityOverride",
            "containerOverrides",
            "nodeOverrides",
            "ecsPropertiesOverride",
            "eksPropertiesOverride",
            "consumableResourcePropertiesOverride",
        ]
    }

    fn plan(&self, _observed: &Observed, _spec: &Value, diff: Diff) -> Update {
        Update::of_members(diff, &[], |_, _| {
            Rule::Never("a job cannot change once it is submitted")
        })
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

    /// CancelJob would succeed and do nothing if the job had just started.
    async fn terminate(&self, aws: &Session, job: &Observed, reason: &str) -> Result<(), Error> {
        let request = aws.batch.terminate_job().job_id(&job.key);
        call!(aws, "TerminateJob", request.reason(reason)).map(drop)
    }

    fn lister(&self) -> Option<&dyn JobLister> {
        Some(self)
    }
}

#[async_trait]
impl JobLister for Jobs {
    fn statuses(&self) -> &'static [&'static str] {
        sdk::JobStatus::values()
    }

    fn runs_in(&self, queue: &Value) -> bool {
        !queue_listing::is_for_services(queue)
    }

    async fn jobs(
        &self,
        aws: &Session,
        queue: &str,
        query: JobQuery<'_>,
    ) -> Result<Vec<JobSummary>, Error> {
        let request = aws.batch.list_jobs().job_queue(queue);
        let request = request
            .set_job_status(query.status())
            .set_filters(query.filters());
        let summary = |job: &Value| JobSummary::of(job, query);
        Ok(json_pages!(
            aws,
            "ListJobs",
            request,
            "jobSummaryList",
            summary
        ))
    }
}

pub(super) const TERMINATION_REASON: &str = "Its Kubernetes object was deleted.";

pub(super) fn submitted(
    aws: &Session,
    prefix: &str,
    id: Option<String>,
    arn: Option<String>,
) -> Created {
    let job_id = id.filter(|id| !id.is_empty());
    Created {
        arn: arn.unwrap_or_else(|| {
            aws.arn(&format!(
                "{prefix}/{}",
                job_id.as_deref().unwrap_or_default()
            ))
        }),
        revision: None,
        job_id,
    }
}

pub(super) fn termination(job: &Observed) -> Removal {
    if job.details.contains_key("isTerminated") {
        Reason::Deleting
            .because("AWS is terminating the job.")
            .into()
    } else {
        Removal::Delete
    }
}

pub(super) fn phase(status: Option<&str>) -> Phase {
    match status {
        Some("SUCCEEDED" | "FAILED") => Phase::Finished,
        _ => Phase::Available,
    }
}

pub(super) fn observe(aws: &Session, job: JobDetail) -> Option<Observed> {
    let status = job_status::of(&job, &aws.region);
    let report = Some(Box::new(job_report::of(&job, &status)));
    let id = job.job_id?;
    let size = job
        .array_properties
        .filter(|array| array.index.is_none())
        .and_then(|array| array.size);
    let spec = JobSpec {
        name: job.job_name.clone(),
        job_queue: job.job_queue,
        job_definition: job.job_definition,
        share_identifier: job.share_identifier,
        array_properties: size.map(|size| ArrayProperties { size: Some(size) }),
        depends_on: ours(job.depends_on),
        parameters: ours(job.parameters),
        retry_strategy: ours(job.retry_strategy),
        propagate_tags: job.propagate_tags,
        timeout: ours(job.timeout),
        ..JobSpec::default()
    };
    Some(Observed {
        arn: job.job_arn.unwrap_or_else(|| aws.arn(&format!("job/{id}"))),
        key: id,
        name: job.job_name?,
        phase: phase(status.status.as_deref()),
        spec: members(spec).into(),
        tags: ours(job.tags).unwrap_or_default(),
        details: members(status),
        report,
        ..Observed::default()
    })
}
