//! `ack-batch plan`: what the controller would do with some manifests.

mod actions;
mod json;
mod markdown;
mod text;

use std::path::PathBuf;
use std::process::ExitCode;

use ack_batch_api::annotations::DeletionPolicy;
use ack_batch_plan::{Base, Controller, Input, Namespaces, Outcome};
use clap::{ArgAction, Args, ValueEnum, ValueHint};

pub use self::actions::Action;
use self::actions::Failure;
use crate::aws_flags::AwsFlags;
use crate::flag_values;
use crate::output::{self, Progress};

/// As with `kubectl diff`, 1 means that there are changes.
pub const ERROR: u8 = 2;

#[derive(Args)]
#[command(
    after_help = "Exit status: 0 if nothing would change, 1 for changes or refusals (with --fail-on, only for those), 2 for an error."
)]
pub struct Flags {
    /// A file, a folder of .yaml, .yml and .json files, or - for standard input; may be repeated
    #[arg(long, short, value_name = "FILE|DIR|-", required = true, value_hint = ValueHint::AnyPath)]
    filename: Vec<PathBuf>,

    /// The manifests as they were, to see removed fields and objects; may be repeated
    #[arg(long, value_name = "FILE|DIR|-", value_hint = ValueHint::AnyPath)]
    base: Vec<PathBuf>,

    /// The same, from the paths of --filename in this Git commit
    #[arg(long, value_name = "REF", conflicts_with = "base", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    base_ref: Option<String>,

    /// The namespace of the objects that name none
    #[arg(long, short, value_name = "NAME", default_value = "default", value_parser = flag_values::namespace_name)]
    namespace: String,

    /// The controller's --cluster-name, which is part of the owner tag
    #[arg(long, value_name = "NAME", default_value = "default", value_parser = flag_values::cluster_name)]
    cluster_name: String,

    /// The controller's --crossplane-namespace [default: --namespace]
    #[arg(long, value_name = "NAME", value_parser = flag_values::namespace_name)]
    crossplane_namespace: Option<String>,

    /// The deletion policy of created objects that state none: the Namespace's, or else the controller's
    #[arg(long, value_name = "POLICY", default_value = "delete")]
    deletion_policy: DeletionPolicy,

    /// The controller's --enable-cross-namespace
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1, default_value_t = false, default_missing_value = "true")]
    enable_cross_namespace: bool,

    /// Exit with 1 only for these actions, with commas; uncertain is for what plan says it cannot see
    #[arg(long, value_name = "ACTIONS", value_enum, value_delimiter = ',')]
    fail_on: Vec<Failure>,

    /// Leave out the objects that do not change
    #[arg(long, short)]
    quiet: bool,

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
    Markdown,
}

/// All that is printed.
struct Report<'a> {
    input: &'a Input,
    outcomes: Vec<Outcome<'a>>,
    quiet: bool,
}

impl<'a> Report<'a> {
    fn shown(&self) -> impl Iterator<Item = &Outcome<'a>> {
        self.outcomes
            .iter()
            .filter(|it| !(self.quiet && it.is_unchanged()))
    }

    fn is_uncertain(&self) -> bool {
        !self.input.warnings.doubts.is_empty() || self.outcomes.iter().any(|it| it.is_uncertain)
    }

    fn has(&self, failure: Failure) -> bool {
        match failure {
            Failure::Action(Action::ReplacesInstances) => {
                self.outcomes.iter().any(|it| it.jobs_at_risk.is_some())
            }
            Failure::Action(action) => self.count(action) > 0,
            Failure::Uncertain => self.is_uncertain(),
        }
    }

    fn count(&self, action: Action) -> usize {
        self.outcomes
            .iter()
            .filter(|it| Action::of(&it.preview.action) == action)
            .count()
    }
}

pub async fn run(flags: Flags) -> anyhow::Result<ExitCode> {
    let namespaces = Namespaces {
        crossplane: flags
            .crossplane_namespace
            .unwrap_or(flags.namespace.clone()),
        default: flags.namespace,
    };
    let paths = (!flags.base.is_empty()).then_some(Base::Paths(&flags.base));
    let base = paths.or(flags.base_ref.as_deref().map(Base::Git));
    let input = match Input::read(&flags.filename, base, &namespaces) {
        Ok(input) => input,
        Err(errors) => {
            output::report_errors(errors);
            return Ok(ERROR.into());
        }
    };
    let mut report = Report {
        input: &input,
        outcomes: Vec::new(),
        quiet: flags.quiet,
    };
    if input.all().next().is_some() {
        let progress = Progress::start();
        progress.show(&format!(
            "Comparing {} objects with AWS...",
            input.objects.len()
        ));
        let aws = flags.aws.connect_to_read(input.region().as_deref()).await?;
        let controller = Controller {
            cluster_name: Some(flags.cluster_name),
            deletion_policy: flags.deletion_policy,
            cross_namespace: flags.enable_cross_namespace,
        };
        report.outcomes = ack_batch_plan::plan(&aws, &controller, &input).await?;
    }
    output::print(&match flags.output {
        Format::Text => text::render(&report, output::takes_colour()),
        Format::Json => format!("{:#}\n", json::render(&report)),
        Format::Markdown => markdown::render(&report),
    })?;
    let fails = if flags.fail_on.is_empty() {
        let has_changes = report.count(Action::Nothing) < report.outcomes.len();
        has_changes || (input.base.is_some() && report.is_uncertain())
    } else {
        flags.fail_on.iter().any(|it| report.has(*it))
    };
    Ok(ExitCode::from(u8::from(fails)))
}
