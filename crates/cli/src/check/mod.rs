//! `ack-batch check`: what would stand in the way, in an account and in a cluster.
//!
//! The report is meant for bug reports. So it names things, fields and reasons, and holds no value
//! of a spec, and no message that could quote one.

mod account;
mod cluster;
mod crds;
mod report;
mod trouble;

use std::process::ExitCode;

use clap::Args;

use self::report::Report;
use crate::aws_flags::AwsFlags;
use crate::kube_flags::KubeFlags;
use crate::output::{self, Format, Progress};
use crate::plan;

#[derive(Args)]
#[command(
    after_help = "Exit status: 0 if all is well, 1 for a finding, 2 for an error.",
    mut_arg("kubeconfig", |flag| flag.requires("cluster")),
    mut_arg("context", |flag| flag.requires("cluster"))
)]
pub struct Flags {
    /// Also export and plan every job that AWS still lists
    #[arg(long)]
    jobs: bool,

    /// Also look at the CRDs, the controller and the objects in a cluster
    #[arg(long)]
    cluster: bool,

    /// How to print the report
    #[arg(long, short, value_name = "FORMAT", value_enum, default_value_t = Format::Text)]
    output: Format,

    #[command(flatten)]
    kube: KubeFlags,

    #[command(flatten)]
    aws: AwsFlags,
}

pub async fn run(flags: Flags) -> anyhow::Result<ExitCode> {
    let (mut report, progress) = (Report::default(), Progress::start());
    progress.show("Reading the account...");
    if let Err(error) = account::check(&flags.aws, flags.jobs, &mut report).await {
        report.failed(&error);
    }
    if flags.cluster {
        progress.show("Reading the cluster...");
        if let Err(error) = cluster::check(&flags.kube, &mut report).await {
            report.failed(&error);
        }
    }
    drop(progress);

    output::print(&match flags.output {
        Format::Text => report.text(),
        Format::Json => format!("{:#}\n", serde_json::to_value(&report)?),
    })?;
    for error in &report.errors {
        output::report(&format!("error: {error}"));
    }
    Ok(ExitCode::from(if report.errors.is_empty() {
        u8::from(!report.findings.is_empty())
    } else {
        plan::ERROR
    }))
}
