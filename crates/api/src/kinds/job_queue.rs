use crate::StringMap;
use crate::arn::segment_after;
use crate::crd::{Column, Definition, Nature, name_rules, schema};
use crate::references::Reference;
use crate::shapes::shapes;
use crate::spec::reread;

pub(crate) const DEFINITION: Definition = Definition {
    name: "JobQueue",
    plural: "jobqueues",
    short_names: &[],
    description: "A queue in which AWS Batch jobs wait for capacity.",
    nature: Nature::Named,
    wave: 2,
    key_in_arn: |path| segment_after("job-queue", path),
    columns: &[
        Column::number("Priority", ".spec.priority"),
        Column::text("State", ".status.state"),
        Column::text("Status", ".status.status"),
    ],
    rules: name_rules,
    spec: schema::<JobQueueSpec>,
    status: schema::<JobQueueStatus>,
    reread: reread::<JobQueueSpec>,
};

shapes! {
    /// What the job queue should be.
    JobQueueSpec {
        /// The name in AWS, if it is not the object's.
        name: String,
        /// ENABLED to accept new jobs, or DISABLED.
        state: String,
        /// Among queues that share an environment, the highest number goes first.
        priority: i32,
        /// The policy that schedules the queue; without one it is first in, first out.
        #[serde(rename = "schedulingPolicyARN")]
        scheduling_policy_arn: String,
        /// A SchedulingPolicy object, in place of schedulingPolicyARN.
        scheduling_policy_ref: Reference,
        /// The compute environments that run the queue's jobs.
        compute_environment_order: Vec<ComputeEnvironmentOrder>,
        /// The service environments that run the queue's service jobs.
        service_environment_order: Vec<ServiceEnvironmentOrder>,
        /// ECS, ECS_FARGATE, ECS_MANAGED_INSTANCES, EKS or SAGEMAKER_TRAINING.
        job_queue_type: String,
        /// What to do with jobs that are stuck at the head of the queue.
        job_state_time_limit_actions: Vec<JobStateTimeLimitAction>,
        /// Tags on the queue.
        tags: StringMap,
    }

    JobQueueStatus {
        /// CREATING, UPDATING, VALID, INVALID or DELETING.
        status: String,
        /// AWS's explanation of the status.
        status_reason: String,
        /// ENABLED or DISABLED.
        state: String,
        /// The unfinished jobs that deletion is waiting for.
        remaining_jobs: i64,
    }

    ComputeEnvironmentOrder {
        /// The lowest number is tried first.
        order: i32,
        /// The environment, by name or ARN.
        compute_environment: String,
        /// A ComputeEnvironment object, in place of computeEnvironment.
        compute_environment_ref: Reference,
    }

    ServiceEnvironmentOrder {
        /// The lowest number is tried first.
        order: i32,
        /// The environment, by name or ARN.
        service_environment: String,
        /// A ServiceEnvironment object, in place of serviceEnvironment.
        service_environment_ref: Reference,
    }

    JobStateTimeLimitAction {
        /// The cause of the wait that this rule is for.
        reason: String,
        /// The job state to watch, such as RUNNABLE.
        state: String,
        /// The seconds that a job may stay stuck.
        max_time_seconds: i32,
        /// CANCEL or TERMINATE.
        action: String,
    }
}
