//! The Kubernetes API of ack-batch: its kinds, annotations and conditions. No I/O, no AWS SDK.

pub mod adopted_resource;
pub mod adoption_set;
pub mod annotations;
pub mod arn;
mod compat;
pub mod conditions;
pub mod crd;
pub mod crossplane;
mod foreign_fields;
mod frozen;
pub mod iam_role_selector;
mod identity;
pub mod job_words;
mod kind;
pub mod kinds;
mod lane;
mod migration;
pub mod names;
pub mod references;
pub mod rollout;
pub mod selection;
mod shapes;
mod spec;
mod standing;
pub mod status;
pub mod tenant_policy;
pub mod tracking;
pub mod workload;

pub use identity::Identity;
pub use kind::Kind;
pub use lane::{Lane, PerLane};
pub use spec::{InvalidSpec, LARGEST_SPEC, check_size};
pub use standing::Standing;

/// The group of the Batch kinds.
pub const GROUP: &str = "batch.services.k8s.aws";
/// The group of the kinds that all ACK controllers share.
pub const SHARED_GROUP: &str = "services.k8s.aws";
pub const VERSION: &str = "v1alpha1";

/// Labels, annotations, tags and the like.
pub type StringMap = std::collections::BTreeMap<String, String>;
