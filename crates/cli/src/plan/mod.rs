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

use ack_batch_aws::Aws;
use ack_batch_service_controller::{PlannedAction, Preview};
use clap::{Args, ValueHint};

use self::errors::Errors;
use self::files::Text;
use self::manifest::Manifests;
pub use self::report::action_name;
use crate::aws_flags::AwsFlags;
use crate::flag_values;
use crate::output::{self, Format, Progress};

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

/// Plans documents of one object each, whoever owns their resources. One that is refused as input
/// gives `None`.
pub async fn each(
    aws: &Aws,
    documents: impl Iterator<Item = anyhow::Result<String>>,
) -> anyhow::Result<Vec<Option<Preview>>> {
    let (mut objects, mut were_read) = (Vec::new(), Vec::new());
    for document in documents {
        let (file, content, mut errors) = (String::new(), document?, Errors::default());
        let mut read = Manifests::read(vec![Text { file, content }], "default", &mut errors);
        let object = read.objects.pop().filter(|_| errors.is_empty());
        were_read.push(object.is_some());
        objects.extend(object);
    }
    let outcomes = compare::with_account(aws, None, &objects).await?;
    let mut previews = outcomes.into_iter().map(|outcome| outcome.preview);
    let preview = |was_read: bool| was_read.then(|| previews.next()).flatten();
    Ok(were_read.into_iter().map(preview).collect())
}
