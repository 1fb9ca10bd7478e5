use super::job::TTL;
use crate::StringMap;
use crate::arn::segment_after;
use crate::crd::{Column, Definition, Nature, Rule, schema};
use crate::references::Reference;
use crate::shapes::shapes;
use crate::spec::reread;

pub(crate) const DEFINITION: Definition = Definition {
    name: "ServiceJob",
    plural: "servicejobs",
    short_names: &[],
    description: "A job that AWS Batch queues for another service, such as SageMaker; it runs once.",
    nature: Nature::Submitted {
        editable: &["tags", "schedulingPriority", TTL],
        last_columns: &[Column::DURATION, Column::STARTED],
    },
    wave: 100,
    key_in_arn: |path| segment_after("service-job", path),
    columns: &[
        Column::text("Queue", ".status.jobQueue"),
        Column::text("Share", ".status.quotaShareName"),
        Column::text("Status", ".status.status"),
        Column::text("ID", ".status.jobID").wide(),
    ],
    rules: |fields| fields.iter().copied().map(rule).collect(),
    spec: schema::<ServiceJobSpec>,
    status: schema::<ServiceJobStatus>,
    reread: reread::<ServiceJobSpec>,
};

fn rule(field: &str) -> Rule {
    match field {
        "name" => Rule::submitted_name(),
        "jobQueue" | "quotaShareName" => Rule::submitted_target(field),
        _ => Rule::submitted(field),
    }
}

shapes! {
    /// What to submit; only tags, schedulingPriority and ttlSecondsAfterFinished can change afterwards.
    ServiceJobSpec {
        /// The name in AWS, if it is not the object's; it need not be unique.
        name: String,
        /// The queue, by name or ARN.
        #[schemars(length(max = 512))]
        job_queue: String,
        /// A JobQueue object, in place of jobQueue.
        job_queue_ref: Reference,
        /// The service that runs the job, such as SAGEMAKER_TRAINING.
        service_job_type: String,
        /// The request for that service, as JSON text.
        service_request_payload: String,
        /// Within a share, the highest number goes first; from 0 to 9999.
        scheduling_priority: i32,
        /// The share that the job counts against, on a fair-share queue.
        share_identifier: String,
        /// The quota share that the job counts against, on a queue that has those.
        #[schemars(length(max = 512))]
        quota_share_name: String,
        /// A QuotaShare object, in place of quotaShareName.
        quota_share_ref: Reference,
        /// What happens when another job displaces this one.
        preemption_configuration: ServiceJobPreemptionConfiguration,
        /// When the job is tried again after a failure.
        retry_strategy: ServiceJobRetryStrategy,
        /// How long the job may run.
        timeout_config: ServiceJobTimeout,
        /// Tags on the job.
        tags: StringMap,
        /// The seconds after the job's end at which this object is removed; never if unset.
        #[schemars(range(min = 0))]
        ttl_seconds_after_finished: i32,
    }

    ServiceJobPreemptionConfiguration {
        /// How often the job goes back to the queue before it fails.
        preemption_retries_before_termination: i32,
    }

    ServiceJobRetryStrategy {
        /// The most attempts, from 1 to 10.
        attempts: i32,
        /// Rules on whether to try again; the first that matches decides.
        evaluate_on_exit: Vec<ServiceJobEvaluateOnExit>,
    }

    ServiceJobEvaluateOnExit {
        /// A pattern for the job's status reason.
        on_status_reason: String,
        /// RETRY or EXIT.
        action: String,
    }

    ServiceJobTimeout {
        /// The seconds after which an attempt is ended.
        attempt_duration_seconds: i32,
    }

    ServiceJobStatus {
        /// The ID that AWS gave the job.
        #[serde(rename = "jobID")]
        job_id: String,
        /// SUBMITTED, PENDING, RUNNABLE, SCHEDULED, STARTING, RUNNING, SUCCEEDED or FAILED.
        status: String,
        /// AWS's explanation of the status.
        status_reason: String,
        /// The name of the job's queue.
        job_queue: String,
        /// The name of the job's quota share.
        quota_share_name: String,
        /// When the job was submitted.
        created_at: String,
        /// When the job was handed to the service.
        scheduled_at: String,
        /// When the job began to run.
        started_at: String,
        /// When the job ended.
        stopped_at: String,
        /// The time from the start to the end.
        duration: String,
        /// Since when the job has been RUNNABLE.
        runnable_since: String,
        /// What AWS last said blocks the job, until the job starts.
        blocked_reason: String,
        /// When the controller saw that the job had ended, if AWS gives no stoppedAt.
        end_seen_at: String,
        /// What the service calls the latest attempt, such as the ARN of a training job.
        #[serde(rename = "serviceResourceID")]
        service_resource_id: String,
        /// How the names of the latest attempt's CloudWatch log streams begin.
        log_stream_prefix: String,
        /// The log group of those streams.
        log_group_name: String,
        /// The region of that log group.
        log_region: String,
        /// The attempts so far.
        attempts: Vec<ServiceJobAttempt>,
        /// How often another job has displaced this one.
        preempted_attempt_count: i32,
        /// Whether somebody terminated the job.
        is_terminated: bool,
        /// A copy of the submit-intent annotation, until the job is known to run this spec.
        submit_intent: String,
        /// A copy of the ID in the annotations, until AWS shows that job.
        #[serde(rename = "unconfirmedJobID")]
        unconfirmed_job_id: String,
        /// Whether the controller has stopped waiting for AWS to show the job.
        expired: bool,
    }

    ServiceJobAttempt {
        /// What the service calls the attempt.
        #[serde(rename = "serviceResourceID")]
        service_resource_id: String,
        /// When the attempt began.
        started_at: String,
        /// When the attempt ended.
        stopped_at: String,
        /// AWS's explanation of how it ended.
        status_reason: String,
    }
}
