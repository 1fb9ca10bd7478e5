//! Everything that knows AWS Batch: clients, batched reads, conversion and comparison.
//!
//! A spec crosses this crate's border as JSON with the CRD's field names, so that adoption, the
//! reconciler and the command line treat every kind alike.

mod client;
mod compat;
mod convert;
pub mod diff;
mod kinds;
pub mod lineage;
pub mod logs;
mod permissions;
mod prerequisites;
mod resource;
pub mod secrets;
mod select;
mod sieve;
pub mod tags;
mod update;
pub mod validation;

use ack_batch_api::arn::short_name;

pub use client::{Aws, ConnectError, Error, Failure, Options, Session, WriteGate};
pub use convert::missing_fields;
pub use kinds::{
    Fingerprint, Inspection, JobList, JobLister, JobQuery, JobSummary, MOST_FAILED_CHILDREN,
    Placement, QueueSnapshot, has_images, needs_successor, resource,
};
pub use prerequisites::named_resources;
pub use resource::{Created, Observed, Phase, Removal, Resource, Sink};
pub use select::Listing;
pub use sieve::Sieve;
pub use update::{Effect, Update};
