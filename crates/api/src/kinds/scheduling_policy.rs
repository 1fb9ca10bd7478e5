use crate::StringMap;
use crate::arn::segment_after;
use crate::crd::{Column, Definition, Nature, name_rules, schema};
use crate::shapes::shapes;
use crate::spec::reread;

pub(crate) const DEFINITION: Definition = Definition {
    name: "SchedulingPolicy",
    plural: "schedulingpolicies",
    short_names: &[],
    description: "How an AWS Batch queue divides its capacity.",
    nature: Nature::Named,
    wave: 1,
    key_in_arn: |path| segment_after("scheduling-policy", path),
    columns: &[Column::text("Type", ".status.policyType")],
    rules: name_rules,
    spec: schema::<SchedulingPolicySpec>,
    status: schema::<SchedulingPolicyStatus>,
    reread: reread::<SchedulingPolicySpec>,
};

shapes! {
    /// What the scheduling policy should be.
    SchedulingPolicySpec {
        /// The name in AWS, if it is not the object's.
        name: String,
        /// Divides capacity among share identifiers.
        fairshare_policy: FairsharePolicy,
        /// Divides capacity among quota shares.
        quota_share_policy: QuotaSharePolicy,
        /// Tags on the policy.
        tags: StringMap,
    }

    SchedulingPolicyStatus {
        /// FAIR_SHARE or QUOTA_SHARE.
        policy_type: String,
    }

    FairsharePolicy {
        /// The seconds for which past use counts against a share.
        share_decay_seconds: i32,
        /// Holds capacity back for shares that have no jobs yet, from 0 to 99.
        compute_reservation: i32,
        /// The weight of each share.
        share_distribution: Vec<ShareAttributes>,
    }

    ShareAttributes {
        /// A share identifier, or a prefix that ends in *.
        share_identifier: String,
        /// A lower number gets more capacity; the default is 1.
        weight_factor: f64,
    }

    QuotaSharePolicy {
        /// Who gets idle capacity, such as FIFO.
        idle_resource_assignment_strategy: String,
    }
}
