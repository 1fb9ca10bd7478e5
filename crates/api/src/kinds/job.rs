use std::collections::BTreeMap;

use crate::StringMap;
use crate::arn::segment_after;
use crate::crd::{Column, Definition, Nature, Rule, has, schema};
use crate::references::Reference;
use crate::shapes::shapes;
use crate::spec::reread;
use crate::workload::{
    ConsumableResourceProperties, ContainerOverrides, EcsPropertiesOverride, EksPropertiesOverride,
    JobTimeout, NodeOverrides, RetryStrategy,
};

/// The one field of a job's spec that is about the object, and never goes to AWS.
pub const TTL: &str = "ttlSecondsAfterFinished";
/// In `status.logDriver`, for a job whose log is its pod's.
pub const POD_LOG: &str = "eks";

pub(crate) const DEFINITION: Definition = Definition {
    name: "Job",
    plural: "jobs",
    short_names: &["batchjob", "batchjobs"],
    description: "An AWS Batch job, which runs once.",
    nature: Nature::Submitted {
        editable: &["tags", TTL],
        last_columns: &[
            Column::DURATION,
            Column::text("Progress", ".status.progress"),
            Column::STARTED,
        ],
    },
    wave: 100,
    key_in_arn: |path| segment_after("job", path),
    columns: &[
        Column::text("Queue", ".status.jobQueue"),
        Column::text("Definition", ".status.jobDefinition"),
        Column::text("Status", ".status.status"),
        Column::number("Exit", ".status.exitCode"),
        Column::text("ID", ".status.jobID").wide(),
    ],
    rules,
    spec: schema::<JobSpec>,
    status: schema::<JobStatus>,
    reread: reread::<JobSpec>,
};

fn rules(fields: &[&str]) -> Vec<Rule> {
    let refers = |object| {
        format!(
            "({} && {object}.spec.dependsOn.exists(d, has(d.jobRef)))",
            has(object, "spec.dependsOn")
        )
    };
    fields
        .iter()
        .map(|field| match *field {
            "name" => Rule::submitted_name(),
            "jobQueue" | "jobDefinition" => Rule::submitted_target(field),
            "dependsOn" => Rule::submitted(field)
                .or(&refers("self"))
                .or(&refers("oldSelf")),
            "consumableResourcePropertiesOverride" => Rule::submitted(field)
                .or(&consumes_by_reference("self"))
                .or(&consumes_by_reference("oldSelf")),
            _ => Rule::submitted(field),
        })
        .collect()
}

fn consumes_by_reference(object: &str) -> String {
    let path = "spec.consumableResourcePropertiesOverride";
    let list = format!("{object}.{path}.consumableResourceList");
    format!(
        "({} && has({list}) && {list}.exists(r, has(r.consumableResourceRef)))",
        has(object, path)
    )
}

shapes! {
    /// What to submit; only tags and ttlSecondsAfterFinished can change afterwards.
    JobSpec {
        /// The name in AWS, if it is not the object's; it need not be unique.
        name: String,
        /// The queue, by name or ARN.
        #[schemars(length(max = 512))]
        job_queue: String,
        /// A JobQueue object, in place of jobQueue.
        job_queue_ref: Reference,
        /// The definition, as a name, name:revision or ARN.
        #[schemars(length(max = 512))]
        job_definition: String,
        /// A JobDefinition object, in place of jobDefinition.
        job_definition_ref: Reference,
        /// The share that the job counts against, on a fair-share queue.
        share_identifier: String,
        /// Replaces the definition's schedulingPriority.
        scheduling_priority_override: i32,
        /// Makes this an array job.
        array_properties: ArrayProperties,
        /// The jobs that must succeed first.
        #[schemars(length(max = 100))]
        depends_on: Vec<JobDependency>,
        /// Values for the Ref:: placeholders in commands.
        parameters: StringMap,
        /// Changes to the definition's containerProperties.
        container_overrides: ContainerOverrides,
        /// Changes to the definition's nodeProperties.
        node_overrides: NodeOverrides,
        /// Changes to the definition's ecsProperties.
        ecs_properties_override: EcsPropertiesOverride,
        /// Changes to the definition's eksProperties.
        eks_properties_override: EksPropertiesOverride,
        /// Replaces the definition's consumableResourceProperties.
        consumable_resource_properties_override: ConsumableResourceProperties,
        /// When the job is tried again after a failure.
        retry_strategy: RetryStrategy,
        /// Copy the job's and its definition's tags to its ECS task.
        propagate_tags: bool,
        /// How long the job may run.
        timeout: JobTimeout,
        /// Tags on the job.
        tags: StringMap,
        /// The seconds after the job's end at which this object is removed; never if unset.
        #[schemars(range(min = 0))]
        ttl_seconds_after_finished: i32,
    }

    ArrayProperties {
        /// The number of children.
        size: i32,
    }

    JobDependency {
        /// The job to wait for.
        #[serde(rename = "jobID")]
        job_id: String,
        /// A Job object, in place of jobID.
        job_ref: Reference,
        /// N_TO_N or SEQUENTIAL, for the children of an array.
        r#type: String,
    }

    JobStatus {
        /// The ID that AWS gave the job.
        #[serde(rename = "jobID")]
        job_id: String,
        /// SUBMITTED, PENDING, RUNNABLE, STARTING, RUNNING, SUCCEEDED or FAILED.
        status: String,
        /// AWS's explanation of the status.
        status_reason: String,
        /// The name of the job's queue.
        job_queue: String,
        /// The name and revision of the job's definition.
        job_definition: String,
        /// When the job was submitted.
        created_at: String,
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
        /// The exit code of the main container, or of the first that failed.
        exit_code: i32,
        /// Why that container stopped.
        container_reason: String,
        /// The CloudWatch log stream of that container.
        log_stream_name: String,
        /// The log group of that stream.
        log_group_name: String,
        /// The region of that log group.
        log_region: String,
        /// Where the log goes, if not to CloudWatch: the container's log driver, or eks.
        log_driver: String,
        /// The log of each named container on ECS, beginning with that one.
        containers: Vec<ContainerLog>,
        /// On EKS, the pod of each attempt.
        pods: Vec<Pod>,
        /// That container's image, after overrides.
        image: String,
        /// That container's command, after overrides.
        command: Vec<String>,
        /// The attempts so far.
        attempts: Vec<Attempt>,
        /// The job's place in an array, or its children.
        array_properties: ArrayStatus,
        /// How many of an array's children have succeeded, and how many have failed.
        progress: String,
        /// The indexes of the first children that failed, up to ten.
        failed_indexes: Vec<i32>,
        /// How each of those children ended.
        failed_children: Vec<FailedChild>,
        /// The number of nodes of a multi-node job.
        num_nodes: i32,
        /// The index of its main node.
        main_node: i32,
        /// Whether somebody cancelled the job.
        is_cancelled: bool,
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

    Attempt {
        /// When the attempt began.
        started_at: String,
        /// When the attempt ended.
        stopped_at: String,
        /// AWS's explanation of how it ended.
        status_reason: String,
        /// The exit code of the main container, or of the first that failed.
        exit_code: i32,
        /// Why that container stopped.
        reason: String,
        /// The CloudWatch log stream of that container.
        log_stream_name: String,
    }

    ContainerLog {
        /// The container's name.
        name: String,
        /// Its CloudWatch log stream in each attempt; empty for an attempt that has none.
        log_stream_names: Vec<String>,
        /// The log group of those streams.
        log_group_name: String,
        /// The region of that log group.
        log_region: String,
        /// The container's log driver, if that does not write to CloudWatch.
        log_driver: String,
    }

    Pod {
        /// The pod's name.
        name: String,
        /// The pod's namespace.
        namespace: String,
        /// The EKS cluster that has the pod.
        #[serde(rename = "clusterARN")]
        cluster_arn: String,
    }

    FailedChild {
        /// The child's index.
        index: i32,
        /// AWS's explanation of how it ended.
        status_reason: String,
        /// The exit code of its main container, or of the first that failed.
        exit_code: i32,
        /// Why that container stopped.
        container_reason: String,
        /// The CloudWatch log stream of that container.
        log_stream_name: String,
        /// The log group of that stream.
        log_group_name: String,
        /// The region of that log group.
        log_region: String,
    }

    ArrayStatus {
        /// The number of children.
        size: i32,
        /// The index of this child.
        index: i32,
        /// The number of children in each status.
        status_summary: BTreeMap<String, i32>,
    }
}
