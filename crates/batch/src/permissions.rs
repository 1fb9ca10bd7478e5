//! Tries every read that the controller makes, to learn which of them IAM denies.

use futures::FutureExt;
use futures::future::join_all;

use crate::client::call;
use crate::{Error, Failure, Session};

/// IAM answers before Batch looks for anything, so what a call names need not exist.
const NAME: &str = "ack-batch-check";
const JOB_ID: &str = "00000000-0000-0000-0000-000000000000";

impl Session {
    /// Makes each call of the read-only policy once, and gives its error unless Batch itself has answered.
    pub async fn try_reads(&self) -> Vec<Option<Error>> {
        macro_rules! each {
            ($($operation:literal => $request:expr,)*) => {
                [$(async { call!(self, $operation, $request).err() }.boxed(),)*]
            };
        }
        let batch = &self.batch;
        let share = self.arn(&format!("job-queue/{NAME}/quota-share/{NAME}"));
        let policy = self.arn(&format!("scheduling-policy/{NAME}"));
        let reads = each! {
            "DescribeComputeEnvironments" => batch.describe_compute_environments().compute_environments(NAME),
            "DescribeConsumableResource" => batch.describe_consumable_resource().consumable_resource(NAME),
            "DescribeJobDefinitions" => batch.describe_job_definitions().job_definition_name(NAME),
            "DescribeJobQueues" => batch.describe_job_queues().job_queues(NAME),
            "DescribeJobs" => batch.describe_jobs().jobs(JOB_ID),
            "DescribeQuotaShare" => batch.describe_quota_share().quota_share_arn(&share),
            "DescribeSchedulingPolicies" => batch.describe_scheduling_policies().arns(&policy),
            "DescribeServiceEnvironments" => batch.describe_service_environments().service_environments(NAME),
            "DescribeServiceJob" => batch.describe_service_job().job_id(JOB_ID),
            "ListConsumableResources" => batch.list_consumable_resources().max_results(1),
            "ListJobs" => batch.list_jobs().job_queue(NAME),
            "ListJobsByConsumableResource" => batch.list_jobs_by_consumable_resource().consumable_resource(NAME),
            "ListQuotaShares" => batch.list_quota_shares().job_queue(NAME),
            "ListSchedulingPolicies" => batch.list_scheduling_policies().max_results(1),
            "ListServiceJobs" => batch.list_service_jobs().job_queue(NAME),
        };
        let is_unanswered = |it: &Error| !it.is_refusal() && it.failure != Failure::Unreadable;
        let errors = join_all(reads).await.into_iter();
        errors.map(|error| error.filter(is_unanswered)).collect()
    }
}
