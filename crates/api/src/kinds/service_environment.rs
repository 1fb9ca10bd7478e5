use crate::StringMap;
use crate::arn::segment_after;
use crate::crd::{Column, Definition, Nature, name_rules, schema};
use crate::shapes::shapes;
use crate::spec::reread;

pub(crate) const DEFINITION: Definition = Definition {
    name: "ServiceEnvironment",
    plural: "serviceenvironments",
    short_names: &[],
    description: "Capacity in another AWS service, such as SageMaker, for service jobs.",
    nature: Nature::Named,
    wave: 0,
    key_in_arn: |path| segment_after("service-environment", path),
    columns: &[
        Column::text("Type", ".spec.serviceEnvironmentType"),
        Column::text("State", ".status.state"),
        Column::text("Status", ".status.status"),
    ],
    rules: name_rules,
    spec: schema::<ServiceEnvironmentSpec>,
    status: schema::<ServiceEnvironmentStatus>,
    reread: reread::<ServiceEnvironmentSpec>,
};

shapes! {
    /// What the service environment should be.
    ServiceEnvironmentSpec {
        /// The name in AWS, if it is not the object's.
        name: String,
        /// The service that runs the jobs, such as SAGEMAKER_TRAINING.
        service_environment_type: String,
        /// ENABLED to start jobs, or DISABLED.
        state: String,
        /// The most that its jobs may use at once.
        capacity_limits: Vec<CapacityLimit>,
        /// Tags on the environment.
        tags: StringMap,
    }

    ServiceEnvironmentStatus {
        /// CREATING, UPDATING, VALID, INVALID or DELETING.
        status: String,
        /// ENABLED or DISABLED.
        state: String,
    }

    CapacityLimit {
        /// The number of units.
        max_capacity: i32,
        /// NUM_INSTANCES, or an instance type such as ml.m5.large.
        capacity_unit: String,
    }
}
