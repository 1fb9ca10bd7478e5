//! The real binary, with the chart's arguments and RBAC, against a real API server.

#![allow(
    clippy::unwrap_used,
    clippy::panic,
    reason = "a test fails by panicking"
)]
#![allow(clippy::wildcard_imports, reason = "every test uses much of `world`")]

mod account;
mod accounts;
mod adoption;
mod adoption_refusals;
mod adoption_sets;
mod crossplane;
mod definitions;
mod estate;
mod every_field;
mod export;
mod failover;
mod jobs;
mod late_creates;
mod load;
mod moto;
mod newer_kinds;
mod operations;
mod ownership;
mod plan;
mod plan_input;
mod soak;
mod specs;
mod updates;
mod world;
