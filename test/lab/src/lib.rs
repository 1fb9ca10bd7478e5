//! A real Kubernetes API server, moto and the real controller, as processes on loopback.
//!
//! Nothing here can reach a developer's cluster or AWS account: every process starts with an empty
//! environment, dummy credentials and explicit endpoints. Processes and temporary folders go away
//! with the program that started them, however it ends.
//!
//! ```no_run
//! # async fn example(binary: &str) {
//! use lab::{Cluster, Controller, Moto};
//!
//! let cluster = Cluster::shared();
//! let aws = Moto::start().await;
//! let team = cluster.namespace("team").await;
//! let controller = Controller::builder(cluster, binary, aws.url())
//!     .watch(&[&team])
//!     .start()
//!     .await;
//! team.wait_for("JobQueue", "nightly", "a name", |queue| queue["status"]["name"].is_string())
//!     .await;
//! assert!(controller.proxy().writes().len() < 10);
//! # }
//! ```

// This is test support: it reports a failure by panicking with a clear message.
#![allow(
    clippy::expect_used,
    clippy::missing_panics_doc,
    clippy::panic,
    clippy::return_self_not_must_use
)]

mod chart;
mod cli;
mod cluster;
mod control_plane;
mod controller;
mod job_samples;
mod kinds;
mod kube_proxy;
mod loopback;
mod moto;
mod namespace;
mod network;
mod peers;
mod pod;
mod pod_identity;
mod process;
mod tools;
mod wait;

pub use chart::{Release, chart_dir, parse_manifests, render_chart, try_render_chart};
pub use cli::{Cli, Running, documented_commands};
pub use cluster::Cluster;
pub use controller::{Controller, ControllerBuilder};
pub use job_samples::seed_for_job_samples;
pub use kube_proxy::{KubeProxy, KubeRequest};
pub use moto::{AwsCall, Moto, MotoAccount};
pub use namespace::Namespace;
pub use network::{HttpProxy, TlsFront};
pub use peers::{ArgoCd, Container, GitRepo, Image, Terraform};
pub use pod_identity::pod_identity_agent;
pub use tools::{Output, repository_root, run_tool, tool_path};
pub use wait::{PATIENCE, eventually, eventually_within};

/// The region that the controller and moto use unless told otherwise.
pub const REGION: &str = "us-west-2";
