use crate::StringMap;
use crate::arn::segment_after;
use crate::crd::{Column, Definition, Nature, name_rules, schema};
use crate::shapes::shapes;
use crate::spec::reread;
use crate::workload::{
    ConsumableResourceProperties, ContainerProperties, EcsProperties, EksProperties, JobTimeout,
    NodeProperties, RetryStrategy,
};

pub(crate) const DEFINITION: Definition = Definition {
    name: "JobDefinition",
    plural: "jobdefinitions",
    short_names: &[],
    description: "A template for AWS Batch jobs; each change is a new revision.",
    nature: Nature::Revised,
    wave: 3,
    key_in_arn: |path| segment_after("job-definition", path),
    columns: &[
        Column::text("Type", ".spec.type"),
        Column::number("Revision", ".status.revision"),
        Column::text("Status", ".status.status"),
    ],
    rules: name_rules,
    spec: schema::<JobDefinitionSpec>,
    status: schema::<JobDefinitionStatus>,
    reread: reread::<JobDefinitionSpec>,
};

shapes! {
    /// What the current revision should be.
    JobDefinitionSpec {
        /// The name in AWS, if it is not the object's.
        name: String,
        /// container or multinode.
        r#type: String,
        /// Default values for the Ref:: placeholders in commands.
        parameters: StringMap,
        /// Within a share of a fair-share queue, the highest number goes first.
        scheduling_priority: i32,
        /// A job that is one container on ECS.
        container_properties: ContainerProperties,
        /// A job that is several containers on ECS.
        ecs_properties: EcsProperties,
        /// A job that is a pod on EKS.
        eks_properties: EksProperties,
        /// A job that runs on several nodes at once.
        node_properties: NodeProperties,
        /// When a failed job is tried again.
        retry_strategy: RetryStrategy,
        /// Copy a job's and the definition's tags to its ECS task.
        propagate_tags: bool,
        /// How long a job may run.
        timeout: JobTimeout,
        /// EC2, FARGATE or MANAGED_INSTANCES.
        platform_capabilities: Vec<String>,
        /// What a job must get before it starts, such as licences.
        consumable_resource_properties: ConsumableResourceProperties,
        /// Tags on the current revision.
        tags: StringMap,
    }

    JobDefinitionStatus {
        /// ACTIVE while the revision can be used.
        status: String,
        /// The revision that the spec describes.
        revision: i32,
        /// ECS or EKS.
        container_orchestration_type: String,
        /// The ACTIVE revisions that this object registered or adopted.
        owned_revisions: Vec<i32>,
        /// When a registration began whose result is not known yet.
        registering_since: String,
        /// The highest revision that there was then.
        registering_after: i32,
    }
}
