use std::path::PathBuf;

use ack_batch_api::annotations::AdoptionFields;
use ack_batch_api::arn::Arn;
use ack_batch_api::selection::{Filter, JOB_STATUSES};
use ack_batch_api::{Identity, Kind, names};
use ack_batch_export::Style;
use anyhow::{bail, ensure};
use clap::{ArgGroup, Args, ValueEnum, ValueHint};

use crate::aws_flags::AwsFlags;
use crate::flag_values;

const FILTERS: &str = "Filters";

#[derive(Args)]
#[command(group(ArgGroup::new("files").args(["output_dir", "removed_blocks"]).multiple(true)))]
pub struct Flags {
    /// The namespace to put in each manifest [default: none]
    #[arg(long, short, value_name = "NAME", value_parser = flag_values::namespace_name)]
    namespace: Option<String>,

    /// Text to put before the name of each object, such as eu-
    #[arg(long, value_name = "PREFIX", value_parser = name_prefix)]
    name_prefix: Option<String>,

    /// Leave out the read-only annotation, so that edits are written to AWS
    #[arg(long)]
    manage: bool,

    /// What to print for each resource
    #[arg(long = "as", value_name = "FORM", value_enum, default_value_t = Form::Manifests)]
    form: Form,

    /// Write a kustomize folder, with a file for each object
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub(super) output_dir: Option<PathBuf>,

    /// Add to the folder and to the removed blocks, and keep all that they have
    #[arg(long, requires = "files")]
    pub(super) merge: bool,

    /// Overwrite files
    #[arg(long, requires = "files")]
    pub(super) force: bool,

    /// Write the blocks that make Terraform forget what is exported, without destroying it
    #[arg(long, value_name = "FILE", requires = "from_terraform", value_parser = terraform_file, value_hint = ValueHint::FilePath)]
    pub(super) removed_blocks: Option<PathBuf>,

    /// Take only what is in this state file, or output of `terraform show -json`
    #[arg(long, value_name = "FILE|-", conflicts_with_all = ["job_queue", "job_status"], value_hint = ValueHint::FilePath, help_heading = FILTERS)]
    pub(super) from_terraform: Option<PathBuf>,

    /// Kinds to take, with commas, or all [default: every kind but jobs]
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = kinds, help_heading = FILTERS)]
    kind: Vec<flag_values::List<Kind>>,

    /// A pattern with * and ? for the name in AWS; repeat it to take more
    #[arg(long, value_name = "GLOB", value_parser = pattern, help_heading = FILTERS)]
    name: Vec<String>,

    /// Such a pattern for names to leave out; may be repeated
    #[arg(long, value_name = "GLOB", value_parser = pattern, help_heading = FILTERS)]
    exclude: Vec<String>,

    /// A tag that a resource must have; repeat it to ask for more
    #[arg(long, value_name = "KEY[=VALUE]", value_parser = tag, help_heading = FILTERS)]
    tag: Vec<(String, Option<String>)>,

    /// Take the jobs of these queues, by name or ARN [default: every queue]
    #[arg(long, value_name = "QUEUES", value_delimiter = ',', value_parser = queue, help_heading = FILTERS)]
    job_queue: Vec<String>,

    /// Take the jobs in these statuses [default: every status]
    #[arg(long, value_name = "STATUSES", value_delimiter = ',', value_parser = JOB_STATUSES, ignore_case = true, help_heading = FILTERS)]
    job_status: Vec<String>,

    /// Take this one resource, in the ARN's region
    #[arg(long, value_parser = arn, conflicts_with_all = ["from_terraform", "kind", "name", "exclude", "tag", "job_queue", "job_status"], help_heading = FILTERS)]
    pub(super) arn: Option<(Kind, Identity)>,

    #[command(flatten)]
    pub(super) aws: AwsFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Form {
    /// The object itself, with its full spec
    Manifests,
    /// An AdoptedResource, from which the controller makes the object
    AdoptedResources,
}

impl Flags {
    pub(super) fn style(&self) -> Style {
        Style {
            namespace: self.namespace.clone(),
            name_prefix: self.name_prefix.clone().unwrap_or_default(),
            manage: self.manage,
            as_requests: self.form == Form::AdoptedResources,
        }
    }

    /// The kinds to read, and the filter for them all.
    pub(super) fn selection(&self) -> anyhow::Result<(Vec<Kind>, Filter)> {
        let about_jobs = !self.job_queue.is_empty() || !self.job_status.is_empty();
        let mut kinds = Kind::ALL.to_vec();
        if self.kind.is_empty() {
            kinds.retain(|kind| kind.runs_once() == about_jobs);
        } else {
            kinds.retain(|kind| self.kind.iter().any(|named| named.0.contains(kind)));
        }
        ensure!(
            !about_jobs || kinds.iter().any(|kind| kind.runs_once()),
            "--job-queue and --job-status choose jobs, and --kind takes none: add Job to it"
        );
        let mut filter = Filter {
            names: self.name.clone(),
            excluded: self.exclude.clone(),
            queues: self.job_queue.clone(),
            statuses: self
                .job_status
                .iter()
                .map(|status| status.to_uppercase())
                .collect(),
            ..Filter::default()
        };
        for (key, value) in &self.tag {
            if filter.tags.insert(key.clone(), value.clone()).is_some() {
                bail!(
                    "--tag names {key:?} twice, and a resource must have every tag that is named"
                );
            }
        }
        Ok((kinds, filter))
    }
}

fn kinds(text: &str) -> Result<flag_values::List<Kind>, String> {
    Ok(flag_values::List(match text.trim() {
        "all" => Kind::ALL.to_vec(),
        one => vec![flag_values::kind(one)?],
    }))
}

fn pattern(text: &str) -> Result<String, String> {
    if text.is_empty() || text.contains(['[', '{', ',', ':', '/']) {
        Err(
            "use a name, with * for any text and ? for one character; repeat the flag for several"
                .to_owned(),
        )
    } else {
        Ok(text.to_owned())
    }
}

/// With this limit, the longest name still fits in an object's and in a file's.
fn name_prefix(text: &str) -> Result<String, String> {
    let is_legal = text.len() <= 63 && names::is_object_name(&format!("{text}x"));
    let advice = "use up to 63 lower-case letters, digits, hyphens and dots, and start with a letter or digit";
    is_legal
        .then(|| text.to_owned())
        .ok_or_else(|| advice.to_owned())
}

/// No other name would be read by Terraform, and this one cannot be a state's or a manifest's.
fn terraform_file(text: &str) -> Result<PathBuf, String> {
    let path = PathBuf::from(text);
    let is_legal = path
        .extension()
        .is_some_and(|it| it == "tf" || it == "tofu");
    is_legal
        .then_some(path)
        .ok_or_else(|| "use a name that ends in .tf or .tofu".to_owned())
}

fn tag(text: &str) -> Result<(String, Option<String>), String> {
    let (key, value) = text
        .split_once('=')
        .map_or((text, None), |(key, value)| (key, Some(value)));
    if key.is_empty() {
        return Err("use KEY or KEY=VALUE".to_owned());
    }
    Ok((key.to_owned(), value.map(str::to_owned)))
}

fn queue(text: &str) -> Result<String, String> {
    let text = text.trim();
    let identity = Identity::default().and(Kind::JobQueue, text);
    identity
        .map(|_| text.to_owned())
        .map_err(|note| note.message)
}

fn arn(text: &str) -> Result<(Kind, Identity), String> {
    let kind = text.trim().parse::<Arn>()?.kind;
    let fields = AdoptionFields {
        arn: Some(text.to_owned()),
        ..AdoptionFields::default()
    };
    let identity = Identity::new(kind, &fields).map_err(|note| note.message)?;
    Ok((kind, identity))
}
