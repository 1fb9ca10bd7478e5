//! Controller plumbing: caches, work queues, writes to Kubernetes, tenancy, the lease and metrics.
//!
//! Objects are held as compact JSON rather than as typed values. So one that is malformed cannot
//! stall a watch, and ten thousand of them are small.

mod cache;
mod claims;
mod cluster;
mod editor;
mod events;
mod freshness;
pub mod lease;
mod locks;
mod metrics;
mod object;
mod queue;
pub mod server;
mod summary;
mod tenancy;
mod turn;
mod watch;
mod wire;
mod worker;

pub use cache::Cache;
pub use claims::Claim;
pub use cluster::{Cluster, Scope, StartError};
pub use editor::{Editor, WriteError};
pub use metrics::Metrics;
pub use object::{Key, Object};
pub use queue::{Next, Queue};
pub use tenancy::{Place, Tenancy, TenancyOptions};
pub use turn::{ShuttingDown, Turn};
pub use worker::{Reconciler, Workers};

/// The name under which this controller owns fields and reports events.
pub const MANAGER: &str = "ack-batch";
