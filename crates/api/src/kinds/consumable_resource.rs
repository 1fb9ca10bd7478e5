use crate::StringMap;
use crate::arn::segment_after;
use crate::crd::{Column, Definition, Nature, name_rules, schema};
use crate::shapes::shapes;
use crate::spec::reread;

pub(crate) const DEFINITION: Definition = Definition {
    name: "ConsumableResource",
    plural: "consumableresources",
    short_names: &[],
    description: "A counted resource, such as licences, that AWS Batch jobs wait for.",
    nature: Nature::FreelyNamed,
    wave: 1,
    key_in_arn: |path| segment_after("consumable-resource", path),
    columns: &[
        Column::text("Type", ".status.resourceType"),
        Column::number("Total", ".status.totalQuantity"),
        Column::number("Available", ".status.availableQuantity"),
    ],
    rules: name_rules,
    spec: schema::<ConsumableResourceSpec>,
    status: schema::<ConsumableResourceStatus>,
    reread: reread::<ConsumableResourceSpec>,
};

shapes! {
    /// What the consumable resource should be.
    ConsumableResourceSpec {
        /// The name in AWS, if it is not the object's.
        name: String,
        /// REPLENISHABLE if a job gives back what it took, or NON_REPLENISHABLE.
        resource_type: String,
        /// How much there is; a NON_REPLENISHABLE amount is written only when it is edited.
        total_quantity: i64,
        /// Tags on the resource.
        tags: StringMap,
    }

    ConsumableResourceStatus {
        /// When the resource that this object is bound to was made, which tells it from a namesake.
        #[serde(rename = "resourceID")]
        resource_id: String,
        /// REPLENISHABLE or NON_REPLENISHABLE.
        resource_type: String,
        /// The total that AWS reports.
        total_quantity: i64,
        /// How much jobs hold.
        in_use_quantity: i64,
        /// How much is left for other jobs.
        available_quantity: i64,
        /// The unfinished jobs that deletion is waiting for.
        remaining_jobs: i64,
        /// The spec's last values for the fields that are written only when they are edited.
        applied_values: StringMap,
    }
}
