//! What job definitions and jobs are made of.

mod container;
mod ecs;
mod eks;
mod nodes;

pub use container::*;
pub use ecs::*;
pub use eks::*;
pub use nodes::*;

use crate::references::Reference;
use crate::shapes::shapes;

shapes! {
    RetryStrategy {
        /// The most attempts, from 1 to 10.
        attempts: i32,
        /// Rules on whether to try again; the first that matches decides.
        evaluate_on_exit: Vec<EvaluateOnExit>,
    }

    EvaluateOnExit {
        /// A pattern for the job's status reason.
        on_status_reason: String,
        /// A pattern for the container's reason.
        on_reason: String,
        /// A pattern for the exit code.
        on_exit_code: String,
        /// RETRY or EXIT.
        action: String,
    }

    JobTimeout {
        /// The seconds after which an attempt is ended.
        attempt_duration_seconds: i32,
    }

    ConsumableResourceProperties {
        /// The resources and their amounts.
        #[schemars(length(max = 100))]
        consumable_resource_list: Vec<ConsumableResourceRequirement>,
    }

    ConsumableResourceRequirement {
        /// The resource, by name or ARN.
        consumable_resource: String,
        /// A ConsumableResource object, in place of consumableResource.
        consumable_resource_ref: Reference,
        /// The amount that a job takes.
        quantity: i64,
    }
}
