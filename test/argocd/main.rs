//! Migrations with real Argo CD. `make test-argocd` installs it, and runs these.

#![allow(
    clippy::unwrap_used,
    clippy::panic,
    reason = "a test fails by panicking"
)]

#[allow(dead_code, reason = "shared with other test programs")]
#[path = "../e2e/account.rs"]
mod account;
#[allow(dead_code, reason = "shared with other test programs")]
#[path = "../e2e/world.rs"]
mod world;

mod application;
mod capacity;
mod health;
mod jobs;
mod migration;
mod replace;
mod tenants;
