//! The operations on everything but jobs. A handler checks all it must before it changes anything.

pub(crate) mod consumables;
mod definition_rules;
pub(crate) mod definitions;
pub(crate) mod environment_updates;
pub(crate) mod environments;
pub(crate) mod policies;
pub(crate) mod queues;
pub(crate) mod quota_shares;
pub(crate) mod service_environments;
pub(crate) mod tags;

pub(crate) use definition_rules::{check_limits, node_range};
