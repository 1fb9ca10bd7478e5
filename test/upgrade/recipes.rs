//! How to make and edit each kind.

use batch_sim::fixtures;
use serde_json::{Value, json};

use crate::world::*;

/// A pointer into a spec, and a value for it.
pub type Field = (&'static str, Value);

pub struct Recipe {
    pub kind: &'static str,
    /// The call that makes one in AWS.
    pub create: &'static str,
    request: fn(&str) -> Value,
    /// A field that AWS can clear.
    pub optional: Field,
    /// A field that AWS can change.
    pub edit: Field,
}

pub fn recipes() -> [Recipe; 9] {
    let disabled = || ("/state", json!("DISABLED"));
    let tag = |pointer| (pointer, json!("yes"));
    let capacity = |unit| {
        let limits = json!([{"capacityUnit": unit, "maxCapacity": 7}]);
        ("/capacityLimits", limits)
    };
    [
        Recipe {
            kind: "ComputeEnvironment",
            create: "CreateComputeEnvironment",
            request: fixtures::ec2_environment,
            optional: ("/computeResources/ec2KeyPair", json!("key")),
            edit: ("/computeResources/maxvCPUs", json!(7)),
        },
        Recipe {
            kind: "SchedulingPolicy",
            create: "CreateSchedulingPolicy",
            request: fixtures::fair_share_policy,
            optional: ("/fairsharePolicy/computeReservation", json!(10)),
            edit: ("/fairsharePolicy/shareDecaySeconds", json!(7)),
        },
        Recipe {
            kind: "JobQueue",
            create: "CreateJobQueue",
            request: |name| fixtures::queue(name, "env"),
            optional: disabled(),
            edit: ("/priority", json!(7)),
        },
        Recipe {
            kind: "JobDefinition",
            create: "RegisterJobDefinition",
            request: fixtures::container_definition,
            optional: ("/timeout", json!({"attemptDurationSeconds": 600})),
            edit: ("/containerProperties/image", json!("edited")),
        },
        Recipe {
            kind: "ConsumableResource",
            create: "CreateConsumableResource",
            request: fixtures::consumable_resource,
            optional: tag("/tags/optional"),
            edit: ("/totalQuantity", json!(7)),
        },
        Recipe {
            kind: "ServiceEnvironment",
            create: "CreateServiceEnvironment",
            request: fixtures::service_environment,
            optional: disabled(),
            edit: capacity("NUM_INSTANCES"),
        },
        Recipe {
            kind: "QuotaShare",
            create: "CreateQuotaShare",
            request: |name| fixtures::quota_share(name, "shared"),
            optional: disabled(),
            edit: capacity("ml.m5.large"),
        },
        Recipe {
            kind: "Job",
            create: "SubmitJob",
            request: |name| fixtures::job(name, "queue", "def"),
            optional: tag("/tags/optional"),
            edit: tag("/tags/edited"),
        },
        Recipe {
            kind: "ServiceJob",
            create: "SubmitServiceJob",
            // One payload for all, so that their specs differ only in the name.
            request: |name| {
                let mut request = fixtures::service_job("model", "training");
                request["jobName"] = json!(name);
                request
            },
            optional: tag("/tags/optional"),
            edit: tag("/tags/edited"),
        },
    ]
}

/// Puts in AWS what the recipes refer to.
pub fn seed_dependencies(world: &World) {
    let aws = &world.aws;
    world.seed();
    let environment = fixtures::service_environment("sagemaker");
    aws.create("CreateServiceEnvironment", environment);
    let training = fixtures::service_queue("training", "sagemaker");
    aws.create("CreateJobQueue", training);
    let policy = fixtures::quota_share_policy("quotas");
    let mut shared = fixtures::service_queue("shared", "sagemaker");
    shared["schedulingPolicyArn"] = aws.create("CreateSchedulingPolicy", policy).into();
    aws.create("CreateJobQueue", shared);
}

/// The tag that every resource starts with.
pub const FIRST_TAG: &str = "/tags/first";

impl Recipe {
    pub fn is_job(&self) -> bool {
        self.create.starts_with("Submit")
    }

    /// The name, in Kubernetes and in AWS, of this kind's object in some state.
    pub fn name(&self, state: &str) -> String {
        format!("{}-{state}", self.kind.to_lowercase())
    }

    /// Makes one in AWS as somebody else, and gives its ARN.
    pub fn create_outside(&self, world: &World, state: &str) -> String {
        let mut request = (self.request)(&self.name(state));
        request["tags"] = json!({"first": "yes"});
        world.aws.create(self.create, request)
    }

    /// A manifest with the spec that adoption gave the object `requested`.
    pub async fn manifest(&self, world: &World, state: &str) -> Value {
        let requested = world.ns.get(self.kind, &self.name("requested")).await;
        let mut spec = requested.unwrap()["spec"].take();
        spec["name"] = json!(self.name(state));
        object(self.kind, &self.name(state), spec)
    }

    /// Waits until the object is synced, and gives its resource's ARN.
    pub async fn arn(&self, world: &World, state: &str) -> String {
        let object = world.ns.synced(self.kind, &self.name(state)).await;
        text_of(&object["status"]["ackResourceMetadata"]["arn"]).to_owned()
    }

    /// Waits until the object is synced, and gives AWS's value for a field of its spec.
    pub async fn in_aws(&self, world: &World, state: &str, pointer: &str) -> Value {
        let record = world.aws.describe(&self.arn(world, state).await).unwrap();
        let value = record.pointer(&pointer.replace("CPU", "Cpu"));
        value.cloned().unwrap_or_default()
    }

    /// Sets a field of the spec, or removes it with null.
    pub async fn set(&self, world: &World, state: &str, pointer: &str, value: &Value) {
        let keys = pointer.rsplit('/').filter(|key| !key.is_empty());
        let spec = keys.fold(value.clone(), |value, key| json!({key: value}));
        let (name, patch) = (self.name(state), json!({"spec": spec}));
        world.ns.patch(self.kind, &name, patch).await;
    }
}
