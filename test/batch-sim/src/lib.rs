//! A strict simulator of AWS Batch over HTTP, for tests, with what they need of STS and CloudWatch Logs.
//!
//! It implements all 48 Batch operations on plain JSON. Like AWS, it changes status
//! asynchronously, refuses what AWS refuses, and returns something other than what it was sent:
//! defaults are added, names become ARNs, and lists come back in a new order on every read.
//!
//! - [`Simulator`] is the server, with its clock, request log and [`Fault`]s.
//! - [`Scope`] is one account and region, where a test acts as someone else and moves jobs along.
//!   A `Simulator` dereferences to the scope of [`ACCOUNT`] and [`REGION`].
//! - [`Options`] sets timing, paging and strictness.
//! - [`fixtures`] has valid requests to start from.
//!
//! The rules come from AWS's documentation and from public reports, not from the live service.
//! Where neither says what AWS does, [`Quirks`] has a switch, so that a test can run both ways.
//! Each refusal's text is marked with its [`Wording`]: AWS's own, or unverified.
//!
//! ```
//! use batch_sim::{Simulator, fixtures};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let sim = Simulator::start().await?; // Point an SDK at `sim.url()`.
//! sim.create("CreateComputeEnvironment", fixtures::ec2_environment("pool"));
//! sim.create("CreateJobQueue", fixtures::queue("main", "pool"));
//! sim.create("RegisterJobDefinition", fixtures::container_definition("hello"));
//! let job = sim.create("SubmitJob", fixtures::job("first", "main", "hello"));
//!
//! sim.finish_job(&job, 0);
//! assert_eq!(sim.describe(&job).ok_or("no such job")?["status"], "SUCCEEDED");
//! # Ok(())
//! # }
//! ```

// A control that a test misuses should fail that test on the spot.
#![allow(clippy::panic, clippy::missing_panics_doc)]

mod arn;
mod clock;
mod cloudwatch;
mod error;
mod faults;
pub mod fixtures;
mod jobs;
mod json;
mod log;
mod operations;
mod options;
mod paging;
mod reshape;
mod resources;
mod scope;
mod server;
mod shapes;
mod simulator;
mod store;
mod sts;
mod throttle;
mod wire;
mod wording;

pub use error::{ApiError, Wording};
pub use faults::{Effect, Fault, FaultHandle};
pub use log::{Request, iam_actions};
pub use options::{DefinitionOrder, Options, Quirks};
pub use scope::Scope;
pub use shapes::{request_members, required_members};
pub use simulator::Simulator;
pub use sts::access_key_for;

/// The account of every access key that the simulator did not issue.
pub const ACCOUNT: &str = "111122223333";
/// The region that a [`Simulator`]'s own calls and controls act in.
pub const REGION: &str = "us-west-2";
