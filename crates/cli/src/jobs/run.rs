//! `ack-batch run` and `ack-batch rerun`, which make an object.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use ack_batch_api::kinds::job::TTL;
use ack_batch_api::{Kind, StringMap};
use ack_batch_jobs::{Namespace, NewJob, Started, is_adopted};
use anyhow::{Context, anyhow, ensure};
use clap::{Args, ValueHint};
use kube::api::ObjectMeta;
use serde_json::{Value, json};

use super::flags::{AccountFlags, ClusterFlags, Target, WaitFlags};
use super::{ERROR, EXIT_STATUS, Terminal, wait_for};
use crate::{flag_values, output};

#[derive(Args)]
#[command(after_help = EXIT_STATUS)]
pub struct RunFlags {
    /// The Job's name. If it exists with the same spec, no second job is run
    #[arg(required_unless_present = "filename", value_parser = flag_values::object_name)]
    name: Option<String>,

    /// The job queue, by its name in AWS or its ARN
    #[arg(long, required_unless_present = "filename", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    queue: Option<String>,

    /// The job definition, as its name in AWS, name:revision or an ARN
    #[arg(long, required_unless_present = "filename", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    definition: Option<String>,

    /// A value for a Ref:: placeholder in the command; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = flag_values::key_and_value)]
    parameter: Vec<(String, String)>,

    /// An environment variable; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = flag_values::key_and_value)]
    env: Vec<(String, String)>,

    /// Run an array of this many children
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i32).range(2..=10_000))]
    array: Option<i32>,

    /// The share that the job counts against, on a fair-share queue
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    share: Option<String>,

    /// Remove the object this long after the job has ended, such as 7d
    #[arg(long, value_name = "DURATION", value_parser = flag_values::duration)]
    ttl: Option<Duration>,

    /// A file with one Job or ServiceJob, or - for standard input; NAME replaces its name
    #[arg(long, short, value_name = "FILE", value_hint = ValueHint::FilePath)]
    #[arg(conflicts_with_all = ["queue", "definition", "parameter", "env", "array", "share", "command"])]
    filename: Option<PathBuf>,

    /// What to run, in place of the definition's command
    #[arg(last = true)]
    command: Vec<String>,

    #[command(flatten)]
    then: WaitFlags,

    #[command(flatten)]
    cluster: ClusterFlags,

    #[command(flatten)]
    account: AccountFlags,
}

#[derive(Args)]
#[command(after_help = EXIT_STATUS)]
pub struct RerunFlags {
    /// The new object's name [default: the old one's, with a random ending]
    #[arg(long = "as", value_name = "NAME", value_parser = flag_values::object_name)]
    new_name: Option<String>,

    /// Run the job even if some of what it had cannot be rebuilt, or without a dependency that failed
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    then: WaitFlags,

    #[command(flatten)]
    target: Target,

    #[command(flatten)]
    account: AccountFlags,
}

impl RunFlags {
    fn spec(&self) -> Value {
        let mut spec = json!({"jobQueue": self.queue, "jobDefinition": self.definition});
        for (key, value) in &self.parameter {
            spec["parameters"][key] = json!(value);
        }
        // As in a shell, the last value of a name counts.
        let variables: StringMap = self.env.iter().cloned().collect();
        if !variables.is_empty() {
            let variables = variables.iter();
            let variables = variables.map(|(name, value)| json!({"name": name, "value": value}));
            spec["containerOverrides"]["environment"] = variables.collect();
        }
        if !self.command.is_empty() {
            spec["containerOverrides"]["command"] = json!(self.command);
        }
        if let Some(size) = self.array {
            spec["arrayProperties"]["size"] = size.into();
        }
        if let Some(share) = &self.share {
            spec["shareIdentifier"] = json!(share);
        }
        spec
    }
}

pub async fn run(mut flags: RunFlags) -> anyhow::Result<ExitCode> {
    let (kind, mut metadata, mut spec) =
        match flags.filename.as_deref().map(ack_batch_plan::read_job) {
            None => (Kind::Job, ObjectMeta::default(), flags.spec()),
            Some(Ok(job)) => job,
            Some(Err(errors)) => {
                output::report_errors(errors);
                return Ok(ERROR.into());
            }
        };
    metadata.name = flags
        .name
        .take()
        .or(metadata.name)
        .filter(|it| !it.is_empty());
    ensure!(
        metadata.name.is_some(),
        "the manifest has only a generateName, so every retry would run the job again; give a NAME"
    );
    if let Some(ttl) = flags.ttl {
        let seconds = i32::try_from(ttl.as_secs()).ok();
        spec[TTL] = seconds.context("--ttl can be 68 years at most")?.into();
    }
    if let Some(stated) = metadata.namespace.take().filter(|it| !it.is_empty()) {
        let chosen = flags
            .cluster
            .namespace
            .get_or_insert_with(|| stated.clone());
        ensure!(
            *chosen == stated,
            "the manifest is for the namespace {stated}, and --namespace says {chosen}"
        );
    }
    let namespace = flags.cluster.connect().await?;
    let started = NewJob {
        kind,
        metadata,
        spec,
    }
    .start(&namespace)
    .await?;
    let verb = if started.is_new {
        "created"
    } else {
        "unchanged"
    };
    let line = format!("{} {verb}", started.job);
    carry_on(&namespace, started, &line, &flags.then, &flags.account).await
}

pub async fn rerun(flags: RerunFlags) -> anyhow::Result<ExitCode> {
    let (namespace, old) = flags.target.get().await?;
    let account = if is_adopted(&old) {
        flags.account.connect(&old).await
    } else {
        Err(anyhow!("AWS was not asked"))
    };
    let console = Terminal::new();
    let mut new = ack_batch_jobs::rerun(&old, account.as_ref(), flags.force, &console).await?;
    if let Some(name) = flags.new_name {
        ensure!(
            name != old.name(),
            "a job runs once, so --as needs another name"
        );
        (new.metadata.name, new.metadata.generate_name) = (Some(name), None);
    }
    let started = new.start(&namespace).await?;
    let name = started.job.name().to_owned();
    if !started.is_new {
        output::report(&format!("{} exists, so no new job is run", started.job));
    }
    carry_on(&namespace, started, &name, &flags.then, &flags.account).await
}

async fn carry_on(
    namespace: &Namespace,
    started: Started,
    line: &str,
    then: &WaitFlags,
    account: &AccountFlags,
) -> anyhow::Result<ExitCode> {
    // With --follow, standard output is the job's log.
    if then.follow {
        output::report(line);
    } else {
        output::print(&format!("{line}\n"))?;
    }
    if !then.wait && !then.follow {
        return Ok(ExitCode::SUCCESS);
    }
    let logs = then.follow.then_some(account);
    wait_for(namespace, started.job, logs, then.timeout).await
}
