//! `spec.forProvider`, and how it maps to the spec of a native Job.

use serde_json::{Map, Value, json};

use super::{Reference, Selector};
use crate::StringMap;
use crate::shapes::shapes;

shapes! {
    #[schemars(extend("required" = ["region"]))]
    Parameters {
        /// The AWS region.
        region: String,
        /// The queue, by name or ARN.
        job_queue: String,
        /// A native JobQueue, whose name goes into jobQueue.
        job_queue_ref: Reference,
        /// Chooses the native JobQueue.
        job_queue_selector: Selector,
        /// The definition, as a name, name:revision or ARN.
        job_definition: String,
        /// A native JobDefinition, whose name goes into jobDefinition.
        job_definition_ref: Reference,
        /// Chooses the native JobDefinition.
        job_definition_selector: Selector,
        /// Makes this an array job.
        array_properties: ArraySize,
        /// The jobs that must succeed first.
        depends_on: Vec<Dependency>,
        /// Changes to the definition's container.
        container_overrides: Overrides,
        /// Changes to the definition's nodes.
        node_overrides: Nodes,
        /// Values for the Ref:: placeholders in commands.
        parameters: StringMap,
        /// Copy the job's and its definition's tags to its ECS task.
        propagate_tags: bool,
        /// When the job is tried again after a failure.
        retry_strategy: Retries,
        /// How long the job may run.
        timeout: Timeout,
        /// Tags on the job.
        tags: StringMap,
    }

    ArraySize {
        /// The number of children.
        size: i64,
    }

    Dependency {
        /// The job to wait for.
        job_id: String,
        /// Another Job of this group, whose ID goes into jobId.
        job_id_ref: Reference,
        /// Chooses the other Job.
        job_id_selector: Selector,
        /// How the children of an array wait.
        #[schemars(extend("enum" = ["N_TO_N", "SEQUENTIAL"]))]
        r#type: String,
    }

    Overrides {
        /// The command to run instead.
        command: Vec<String>,
        /// Environment variables to add or replace.
        environment: Vec<Variable>,
        /// The instance type of a multi-node job.
        instance_type: String,
        /// The vCPUs, memory and GPUs to reserve instead.
        resource_requirements: Vec<Requirement>,
    }

    Variable {
        /// The variable's name.
        name: String,
        /// The variable's value.
        value: String,
    }

    #[schemars(extend("required" = ["resourceType", "value"]))]
    Requirement {
        /// What to reserve.
        #[schemars(extend("enum" = ["GPU", "MEMORY", "VCPU"]))]
        resource_type: String,
        /// How much of it; memory is in MiB.
        value: String,
    }

    Nodes {
        /// The number of nodes to run instead.
        num_nodes: i64,
        /// Changes for ranges of nodes.
        node_property_overrides: Vec<NodeRange>,
    }

    #[schemars(extend("required" = ["targetNodes"]))]
    NodeRange {
        /// The nodes' indexes, such as 0:3, or 4: for the rest.
        target_nodes: String,
        /// Changes to their container.
        container_overrides: Overrides,
    }

    Retries {
        /// The most attempts, from 1 to 10.
        attempts: i64,
        /// Rules on whether to try again; the first that matches decides.
        evaluate_on_exit: Vec<ExitRule>,
    }

    #[schemars(extend("required" = ["action"]))]
    ExitRule {
        /// What to do if the patterns match.
        #[schemars(extend("enum" = ["retry", "exit"]))]
        action: String,
        /// A pattern for the exit code.
        on_exit_code: String,
        /// A pattern for the container's reason.
        on_reason: String,
        /// A pattern for the job's status reason.
        on_status_reason: String,
    }

    Timeout {
        /// The seconds after which an attempt is ended.
        attempt_duration_seconds: i64,
    }
}

/// The fields that a native Job has too, and that cannot change once the job is submitted.
pub const FIXED_FIELDS: [&str; 10] = [
    "jobQueue",
    "jobDefinition",
    "arrayProperties",
    "dependsOn",
    "containerOverrides",
    "nodeOverrides",
    "parameters",
    "propagateTags",
    "retryStrategy",
    "timeout",
];

impl Parameters {
    /// The [`FIXED_FIELDS`] that are set, as a native Job has them.
    pub fn to_native(&self) -> Map<String, Value> {
        let mut all = json!(self);
        let dependencies = self.depends_on.iter().flatten();
        all["dependsOn"] = dependencies.filter_map(Dependency::to_native).collect();
        rename_resource_types(all.get_mut("containerOverrides"));
        for range in items(&mut all, "/nodeOverrides/nodePropertyOverrides") {
            rename_resource_types(range.get_mut("containerOverrides"));
        }
        recase_actions(&mut all, str::to_ascii_uppercase);
        let is_set = |value: &Value| !value.is_null() && *value != "" && *value != json!([]);
        let fields = FIXED_FIELDS.map(|field| (field.to_owned(), all[field].take()));
        fields
            .into_iter()
            .filter(|(_, value)| is_set(value))
            .collect()
    }

    /// From the native spec of a job as AWS reports it, which has no overrides.
    pub fn from_reported(spec: &Value, region: &str) -> serde_json::Result<Self> {
        let mut all = spec.clone();
        all["region"] = region.into();
        for dependency in items(&mut all, "/dependsOn") {
            dependency["jobId"] = dependency["jobID"].take();
        }
        recase_actions(&mut all, str::to_ascii_lowercase);
        serde_json::from_value(all)
    }
}

impl Dependency {
    /// Whether it has a reference or a selector, and no ID from it.
    pub fn is_unresolved(&self) -> bool {
        self.id().is_none() && (self.job_id_ref.is_some() || self.job_id_selector.is_some())
    }

    fn id(&self) -> Option<&str> {
        self.job_id.as_deref().filter(|id| !id.is_empty())
    }

    /// An optional reference that found nothing is no dependency.
    fn to_native(&self) -> Option<Value> {
        let native = crate::kinds::job::JobDependency {
            job_id: self.id().map(str::to_owned),
            job_ref: None,
            r#type: self.r#type.clone(),
        };
        (!self.is_unresolved()).then(|| json!(native))
    }
}

fn items<'a>(value: &'a mut Value, pointer: &str) -> impl Iterator<Item = &'a mut Value> {
    let list = value.pointer_mut(pointer).and_then(Value::as_array_mut);
    list.into_iter().flatten()
}

fn rename_resource_types(overrides: Option<&mut Value>) {
    let Some(overrides) = overrides else { return };
    for requirement in items(overrides, "/resourceRequirements") {
        *requirement = json!({"type": requirement["resourceType"], "value": requirement["value"]});
    }
}

fn recase_actions(spec: &mut Value, recase: fn(&str) -> String) {
    for rule in items(spec, "/retryStrategy/evaluateOnExit") {
        rule["action"] = json!(rule["action"].as_str().map(recase));
    }
}
