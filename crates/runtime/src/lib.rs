//! Controller plumbing: caches, work queues, writes to Kubernetes, tenancy, the lease and metrics.
//!
//! Objects are held as compact JSON rather than as typed values. So one that is malformed cannot
//! stall a watch, and a hundred thousand of them fit in memory.

mod cache;
mod claims;
mod cluster;
mod compat;
mod context;
mod dependents;
mod events;
mod external;
pub mod lease;
mod live_checks;
mod locks;
mod metrics;
mod object;
mod packed;
mod policies;
mod pruning;
mod queue;
mod raw_object;
mod registry;
mod selector;
pub mod server;
mod shrink;
mod spec_budget;
mod status;
mod summary;
mod tenancy;
mod watch;
mod worker;
mod writer;

pub use cache::Cache;
pub use claims::Claim;
pub use cluster::{Cluster, Scope, StartError};
#[expect(deprecated, reason = "these are the released names")]
pub use compat::{Editor, Next, Turn};
pub use context::{ReconcileContext, ShuttingDown};
pub use dependents::{Dependency, Dependents};
pub use kube::runtime::events::EventType;
pub use metrics::Metrics;
pub use object::{Key, Object};
pub use pruning::MissingFields;
pub use queue::{Queue, Requeue};
pub use shrink::remove_and_shrink;
pub use status::ObjectStatus;
pub use tenancy::{Place, Tenancy, TenancyOptions, check_allow_from};
pub use worker::{Reconciler, Workers};
pub use writer::{ObjectWriter, WriteError};

/// The name under which this controller owns fields and reports events.
pub const MANAGER: &str = "ack-batch";
