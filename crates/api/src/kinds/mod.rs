//! The spec and status of each Batch kind. Field names in Rust are the AWS SDK's.

pub mod compute_environment;
pub mod consumable_resource;
pub mod job;
pub mod job_definition;
pub mod job_queue;
pub mod quota_share;
pub mod scheduling_policy;
pub mod service_environment;
pub mod service_job;
