use crate::StringMap;
use crate::arn::segment_after;
use crate::crd::{Column, Definition, Nature, name_rules, schema};
use crate::references::Reference;
use crate::shapes::shapes;
use crate::spec::reread;

pub(crate) const DEFINITION: Definition = Definition {
    name: "QuotaShare",
    plural: "quotashares",
    short_names: &[],
    description: "One team's part of the capacity of an AWS Batch queue for service jobs.",
    nature: Nature::InQueue,
    wave: 3,
    key_in_arn: |path| {
        let (queue, name) = path.split_once("/quota-share/")?;
        Some(format!("{}/{name}", segment_after("job-queue", queue)?))
    },
    columns: &[
        Column::text("Queue", ".status.jobQueue"),
        Column::text("State", ".status.state"),
        Column::text("Status", ".status.status"),
    ],
    rules: name_rules,
    spec: schema::<QuotaShareSpec>,
    status: schema::<QuotaShareStatus>,
    reread: reread::<QuotaShareSpec>,
};

shapes! {
    /// What the quota share should be.
    QuotaShareSpec {
        /// The name within the queue, if it is not the object's.
        name: String,
        /// The queue, by name or ARN; it cannot change.
        job_queue: String,
        /// A JobQueue object, in place of jobQueue.
        job_queue_ref: Reference,
        /// ENABLED to accept new jobs, or DISABLED.
        state: String,
        /// The capacity that is the share's own.
        capacity_limits: Vec<QuotaShareCapacityLimit>,
        /// Whether the share lends idle capacity, and borrows that of others.
        resource_sharing_configuration: QuotaShareResourceSharingConfiguration,
        /// Whether the share's jobs may displace each other.
        preemption_configuration: QuotaSharePreemptionConfiguration,
        /// Tags on the share.
        tags: StringMap,
    }

    QuotaShareStatus {
        /// CREATING, UPDATING, VALID, INVALID or DELETING.
        status: String,
        /// ENABLED or DISABLED.
        state: String,
        /// The name of the share's queue.
        job_queue: String,
        /// The name of the queue that jobQueueRef led to, until the share is bound.
        referenced_queue: String,
        /// The unfinished jobs that deletion is waiting for.
        remaining_jobs: i64,
    }

    QuotaShareCapacityLimit {
        /// The number of instances.
        max_capacity: i32,
        /// Their type, such as ml.m5.large.
        capacity_unit: String,
    }

    QuotaShareResourceSharingConfiguration {
        /// RESERVE, LEND or LEND_AND_BORROW.
        strategy: String,
        /// The most to borrow, as a percentage of the share's own capacity; -1 for no limit.
        borrow_limit: i32,
    }

    QuotaSharePreemptionConfiguration {
        /// ENABLED lets a job displace one of lower priority in the same share, and DISABLED does not.
        in_share_preemption: String,
    }
}
