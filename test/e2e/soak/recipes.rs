//! How to make and edit each kind.

use batch_sim::{Scope, fixtures};
use lab::Namespace;
use serde_json::{Value, json};

use crate::estate::{definition, fargate, queue_on};
use crate::newer_kinds::{seed_sagemaker, service_job, share, training_request};
use crate::world::{Waits, object, reference, seed};

/// All that the run has to know of a kind.
pub struct Recipe {
    pub kind: &'static str,
    /// What comes before the name in an ARN; empty if the kind runs once, and goes by an ID.
    pub prefix: &'static str,
    pub spec: fn() -> Value,
    /// The call that makes one in AWS behind the controller's back.
    pub outside: fn(&str) -> (&'static str, Value),
    /// A change to the spec that carries a number, and a pointer to that in AWS's record.
    pub edit: fn(u32) -> (Value, &'static str),
    /// A change to the spec that AWS refuses.
    pub refused: fn() -> Value,
}

pub const RECIPES: &[Recipe] = &[
    Recipe {
        kind: "ComputeEnvironment",
        prefix: "compute-environment",
        spec: || with_insights(fargate(), "DISABLED"),
        outside: |name| {
            let request = with_insights(fixtures::fargate_environment(name), "DISABLED");
            ("CreateComputeEnvironment", request)
        },
        // A change of size and any other are two calls.
        edit: |n| {
            let size = json!({"computeResources": {"maxvCPUs": n}});
            (
                with_insights(size, if n % 2 == 0 { "ENABLED" } else { "ENHANCED" }),
                "/computeResources/maxvCpus",
            )
        },
        refused: overlong_tag,
    },
    Recipe {
        kind: "SchedulingPolicy",
        prefix: "scheduling-policy",
        spec: || json!({"fairsharePolicy": {"shareDecaySeconds": 60}}),
        outside: |name| ("CreateSchedulingPolicy", fixtures::fair_share_policy(name)),
        edit: |n| {
            (
                json!({"fairsharePolicy": {"shareDecaySeconds": n}}),
                "/fairsharePolicy/shareDecaySeconds",
            )
        },
        refused: || json!({"fairsharePolicy": {"shareDistribution": [{"shareIdentifier": "a", "weightFactor": 5000}]}}),
    },
    Recipe {
        kind: "JobQueue",
        prefix: "job-queue",
        spec: || queue_on("home"),
        outside: |name| ("CreateJobQueue", fixtures::queue(name, "env")),
        edit: |n| (json!({"priority": n % 1000}), "/priority"),
        refused: || {
            let limit = json!({"reason": "CAPACITY:INSUFFICIENT_INSTANCE_CAPACITY", "state": "RUNNABLE", "maxTimeSeconds": 600, "action": "TERMINATE"});
            json!({"jobStateTimeLimitActions": [limit]})
        },
    },
    Recipe {
        kind: "JobDefinition",
        prefix: "job-definition",
        spec: || definition("first"),
        outside: |name| {
            (
                "RegisterJobDefinition",
                fixtures::container_definition(name),
            )
        },
        edit: |n| {
            (
                json!({"containerProperties": {"image": format!("v{n}")}}),
                "/containerProperties/image",
            )
        },
        refused: || json!({"platformCapabilities": ["EC2", "FARGATE"]}),
    },
    Recipe {
        kind: "Job",
        prefix: "",
        spec: || json!({"jobQueueRef": reference("home"), "jobDefinition": "def"}),
        outside: |name| ("SubmitJob", fixtures::job(name, "queue", "def")),
        edit: edit_tag,
        refused: overlong_tag,
    },
    Recipe {
        kind: "ConsumableResource",
        prefix: "consumable-resource",
        spec: || json!({"totalQuantity": 3}),
        outside: |name| {
            (
                "CreateConsumableResource",
                fixtures::consumable_resource(name),
            )
        },
        edit: |n| (json!({"totalQuantity": n}), "/totalQuantity"),
        refused: overlong_tag,
    },
    Recipe {
        kind: "ServiceEnvironment",
        prefix: "service-environment",
        spec: || json!({"serviceEnvironmentType": "SAGEMAKER_TRAINING", "capacityLimits": capacity(1)}),
        outside: |name| {
            (
                "CreateServiceEnvironment",
                fixtures::service_environment(name),
            )
        },
        edit: edit_capacity,
        refused: overlong_tag,
    },
    Recipe {
        kind: "QuotaShare",
        prefix: "job-queue/training/quota-share",
        spec: || share("", reference("training"))["spec"].take(),
        outside: |name| ("CreateQuotaShare", fixtures::quota_share(name, "training")),
        edit: edit_capacity,
        refused: overlong_tag,
    },
    Recipe {
        kind: "ServiceJob",
        prefix: "",
        spec: || service_job("")["spec"].take(),
        outside: |name| ("SubmitServiceJob", training_request(name)),
        // A priority could not be changed in a job that has just ended.
        edit: edit_tag,
        refused: overlong_tag,
    },
];

/// Makes the resources and the queues' objects that the recipes name.
pub async fn prepare(aws: &Scope, ns: &Namespace) {
    seed(aws);
    seed_sagemaker(aws);
    ns.adopt("JobQueue", "training", json!({"nameOrID": "training"}))
        .await;
    ns.create(object("ComputeEnvironment", "home", fargate()))
        .await;
    ns.create(object("JobQueue", "home", queue_on("home")))
        .await;
    ns.synced("JobQueue", "home").await;
}

fn capacity(most: u32) -> Value {
    json!([{"capacityUnit": "ml.m5.large", "maxCapacity": most}])
}

fn with_insights(mut environment: Value, level: &str) -> Value {
    environment["ecsSettings"] = json!({"containerInsights": level});
    environment
}

fn edit_capacity(n: u32) -> (Value, &'static str) {
    (json!({"capacityLimits": capacity(n)}), "/capacityLimits")
}

fn edit_tag(n: u32) -> (Value, &'static str) {
    (json!({"tags": {"edit": n.to_string()}}), "/tags/edit")
}

fn overlong_tag() -> Value {
    json!({"tags": {"k".repeat(129): "refused"}})
}
