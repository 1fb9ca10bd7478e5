//! The `ack-batch` binary.

mod aws_flags;
mod check;
mod controller;
mod controller_flags;
mod export;
mod flag_values;
mod jobs;
mod kube_flags;
mod logging;
mod output;
mod plan;
mod plugin;

use std::process::ExitCode;

use ack_batch_api::crd;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

/// Brings AWS Batch under Kubernetes
#[derive(Parser)]
#[command(name = "ack-batch", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the controller
    Controller(Box<controller_flags::Flags>),
    /// Print the resources in AWS as manifests that adopt them
    Export(Box<export::Flags>),
    /// Show what the controller would do with manifests; needs no cluster, and writes nothing
    Plan(Box<plan::Flags>),
    /// Look for what would stand in the way, in an account and a cluster; writes nothing
    Check(Box<check::Flags>),
    #[command(flatten)]
    Job(jobs::Command),
    /// Print a script that completes commands and flags in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the CustomResourceDefinitions
    Crds {
        /// Add the CRD of Crossplane's Job
        #[arg(long)]
        crossplane: bool,
    },
}

fn main() -> ExitCode {
    let mut parser = Cli::command();
    if plugin::is_called(plugin::COMPLETER) {
        return block_on(plugin::complete(parser)).unwrap_or(ExitCode::FAILURE);
    }
    if plugin::is_called(plugin::PLUGIN) {
        parser = parser.bin_name("kubectl ack-batch");
    }
    let parsed = Cli::from_arg_matches(&parser.get_matches());
    let command = parsed.unwrap_or_else(|error| error.exit()).command;
    let failure = match &command {
        Command::Job(command) => command.failure(),
        Command::Plan(_) | Command::Check(_) => plan::ERROR.into(),
        _ => ExitCode::FAILURE,
    };
    let result = match command {
        Command::Export(flags) => block_on(export::run(*flags)),
        Command::Plan(flags) => block_on(plan::run(*flags)),
        Command::Check(flags) => block_on(check::run(*flags)),
        Command::Job(command) => block_on(command.run()),
        Command::Completions { shell } => print_completions(shell),
        Command::Controller(flags) => block_on(controller::run(*flags)),
        Command::Crds { crossplane } => print_crds(crossplane),
    };
    result.unwrap_or_else(|error| {
        eprintln!("error: {}", output::plain(&format!("{error:#}")));
        failure
    })
}

fn block_on(task: impl Future<Output = anyhow::Result<ExitCode>>) -> anyhow::Result<ExitCode> {
    // The work is mostly waiting, and each further thread costs memory.
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4));
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(threads)
        .enable_all()
        .build()?;
    let result = runtime.block_on(Box::pin(task));
    runtime.shutdown_background();
    result
}

fn print_crds(crossplane: bool) -> anyhow::Result<ExitCode> {
    let mut all = [crd::own(), crd::shared()].concat();
    all.extend(crossplane.then(ack_batch_api::crossplane::crd));
    output::print(&ack_batch_export::yaml::documents(&all)?)?;
    Ok(ExitCode::SUCCESS)
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "ack-batch", &mut script);
    // For bash, clap_complete takes the hyphen in our name for a subcommand, and then completes no flag.
    let script = String::from_utf8(script)?.replace("ack__subcmd__batch", "ack__batch");
    output::print(&script)?;
    Ok(ExitCode::SUCCESS)
}
