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
mod adoption_set_limits;
mod adoption_sets;
mod capacity;
mod check;
mod claims;
mod crossplane;
mod definitions;
mod drift;
mod estate;
mod every_field;
mod export;
mod export_teams;
mod export_validity;
mod failover;
mod field_release;
mod foreign_replies;
mod guide;
mod job_commands;
mod job_work;
mod jobs;
mod late_creates;
mod live_checks;
mod load;
mod manual;
mod moto;
mod network;
mod newer_kinds;
mod operations;
mod ownership;
mod passing_refusals;
mod pasted_specs;
mod plan;
mod plan_agreement;
mod plan_base;
mod plan_doubts;
mod plan_gate;
mod plan_input;
mod platform;
mod polling;
mod pruned_fields;
mod readiness;
mod refused_edits;
mod refused_status;
mod replacing;
mod resource_tags;
mod restored_deletion;
mod revisions;
mod roles_only;
mod runtime;
mod scaling;
mod soak;
mod specs;
mod strangers;
mod unclear_jobs;
mod updates;
mod world;
