//! What to do about an object: `(Facts, Record) -> Action`, and `(Record, Outcome) -> Record`.
//!
//! Nothing here does any I/O or reads a clock. A decision that lacks a fact asks for it, and is
//! made again from the start when the answer is in the facts.

pub(crate) mod action;
mod admission;
pub(crate) mod binding;
mod cancellation;
mod correction;
pub(crate) mod definition;
mod deletion;
mod drift;
mod environment;
mod external;
pub(crate) mod facts;
pub(crate) mod forecast;
mod job;
mod job_history;
mod lifecycle;
mod named;
pub(crate) mod next;
pub(crate) mod outcome;
mod ownership;
mod policy;
mod prerequisites;
pub(crate) mod preview;
pub(crate) mod references;
mod refresh;
pub(crate) mod retirement;
mod rollout;
pub(crate) mod subject;
#[cfg(test)]
mod tests;
mod ttl;

pub use self::admission::check_spec;
pub use self::drift::Drift;
pub use self::preview::Preview;
#[expect(deprecated, reason = "these are the released names")]
pub use crate::compat::{Action, Decision, Facts, Rival, Step, Work, decide, preview};
