//! `ack-batch plan`: what the controller would do with some manifests.

mod compare;
mod errors;
mod files;
mod manifest;
mod node;
mod report;
mod yaml;

use std::path::PathBuf;
use std::process::ExitCode;

use ack_batch_service_controller::PlannedAction;
use clap::{Args, ValueEnum, ValueHint};

use self::errors::Errors;
use self::manifest::Manifests;
use crate::aws_flags::AwsFlags;
use crate::flag_values;
use crate::output::{self, Progress};

/// As with `kubectl diff`, 1 means that there are changes.
pub const ERROR: u8 = 2;

#[derive(Args)]
#[command(
    after_help = "Exit status: 0 if nothing would change, 1 for changes or refusals, 2 for an error."
)]
pub struct Flags {
    /// A file, a folder of .yaml, .yml and .json files, or - for standard input; may be repeated
    #[arg(long, short, value_name = "FILE|DIR|-", required = true, value_hint = ValueHint::AnyPath)]
    filename: Vec<PathBuf>,

    /// The namespace of the objects that name none
    #[arg(long, short, value_name = "NAME", default_value = "default", value_parser = flag_values::namespace_name)]
    namespace: String,

    /// The controller's --cluster-name, which is part of the owner tag
    #[arg(long, value_name = "NAME", default_value = "default", value_parser = flag_values::cluster_name)]
    cluster_name: String,

    /// How to print the plan
    #[arg(long, short, value_name = "FORMAT", value_enum, default_value_t = Format::Text)]
    output: Format,

    #[command(flatten)]
    aws: AwsFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub async fn run(flags: Flags) -> anyhow::Result<ExitCode> {
    let mut errors = Errors::default();
    let texts = files::read(&flags.filename, &mut errors);
    let manifests = Manifests::read(texts, &flags.namespace, &mut errors);
    if !errors.is_empty() {
        errors.report();
        return Ok(ERROR.into());
    }
    let outcomes = {
        let progress = Progress::start();
        progress.show(&format!(
            "Comparing {} objects with AWS...",
            manifests.objects.len()
        ));
        compare::with_aws(&flags, &manifests.objects).await?
    };
    output::print(&match flags.output {
        Format::Text => report::text(&outcomes, manifests.skipped, output::takes_colour()),
        Format::Json => format!("{:#}\n", report::json(&outcomes, manifests.skipped)),
    })?;
    let changes = outcomes
        .iter()
        .any(|outcome| outcome.preview.action != PlannedAction::Nothing);
    Ok(ExitCode::from(u8::from(changes)))
}
