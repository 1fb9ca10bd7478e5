//! The commands for one job: run, wait, logs, why, cancel and rerun.

mod flags;
mod run;

use std::io::IsTerminal;
use std::process::ExitCode;
use std::time::Duration;

use ack_batch_api::annotations::cancel_reason;
use ack_batch_jobs::{Choice, Console, JobObject, LogRequest, Namespace, Watch};
use clap::{Args, Subcommand, value_parser};
use jiff::Timestamp;
use tokio::signal::unix::{SignalKind, signal};

pub use self::flags::ClusterFlags;
use self::flags::{AccountFlags, Target};
use crate::flag_values;
use crate::output::{self, Progress};

/// As in `timeout` and `docker run`, these stay clear of the codes that programs commonly use.
const TIMED_OUT: u8 = 124;
const ERROR: u8 = 125;
const EXIT_STATUS: &str = "Exit status: 0, or after a wait the container's code, which is 1 if it has none; \
    124 for a timeout, 125 for an error.";

#[derive(Subcommand)]
pub enum Command {
    /// Run a job, once however often this is repeated
    Run(Box<run::RunFlags>),
    /// Wait until a job has ended, and exit with its code
    #[command(after_help = EXIT_STATUS)]
    Wait {
        /// Stop waiting after this long, such as 2h; the job goes on
        #[arg(long, value_name = "DURATION", value_parser = flag_values::duration)]
        timeout: Option<Duration>,

        #[command(flatten)]
        target: Target,
    },
    /// Print a job's log from CloudWatch, with your own AWS credentials
    Logs(Box<LogsFlags>),
    /// Explain why a job waits, or has failed
    Why {
        #[command(flatten)]
        target: Target,

        #[command(flatten)]
        account: Box<AccountFlags>,
    },
    /// Stop a job, and keep its object
    Cancel {
        /// The reason, which AWS and the object then show
        #[arg(long, value_name = "TEXT", default_value = "Cancelled with ack-batch cancel", value_parser = reason)]
        reason: String,

        #[command(flatten)]
        target: Target,
    },
    /// Run a job that has ended again, as a new object, and print its name
    Rerun(Box<run::RerunFlags>),
}

fn reason(text: &str) -> Result<String, String> {
    cancel_reason(text)?.ok_or_else(|| "give a reason to stop the job".to_owned())
}

#[derive(Args)]
pub struct LogsFlags {
    /// Wait for the job to start, and print new lines until it has ended
    #[arg(long, short)]
    follow: bool,

    /// Begin with the last N lines; -1 is all of them
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = value_parser!(i64).range(-1..))]
    tail: Option<i64>,

    /// Leave out the lines that are older than this, such as 10m
    #[arg(long, value_name = "DURATION", value_parser = flag_values::duration)]
    since: Option<Duration>,

    /// The child of an array [default: the first that failed, or 0]
    #[arg(long, value_name = "N", value_parser = value_parser!(i32).range(0..))]
    index: Option<i32>,

    /// The node of a multi-node job, or the instance of a training job, from 0 [default: the main one]
    #[arg(long, value_name = "N", value_parser = value_parser!(i32).range(0..))]
    node: Option<i32>,

    /// The container of a job that has several [default: one that failed, or an essential one]
    #[arg(long, short, value_name = "NAME")]
    container: Option<String>,

    /// The attempt, from 1 [default: the latest that has a log]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    attempt: Option<u16>,

    #[command(flatten)]
    target: Target,

    #[command(flatten)]
    account: AccountFlags,
}

impl Command {
    /// The exit status for an error.
    pub fn failure(&self) -> ExitCode {
        match self {
            Self::Run(_) | Self::Wait { .. } | Self::Rerun(_) => ERROR.into(),
            _ => ExitCode::FAILURE,
        }
    }

    /// The first process of a container gets no signal that it has no handler for.
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let mut terminated = signal(SignalKind::terminate())?;
        tokio::select! {
            result = Box::pin(self.carry_out()) => result,
            _ = terminated.recv() => Ok(ExitCode::from(143)),
        }
    }

    async fn carry_out(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Run(flags) => return run::run(*flags).await,
            Self::Rerun(flags) => return run::rerun(*flags).await,
            Self::Wait { target, timeout } => {
                let (namespace, job) = target.get().await?;
                return wait_for(&namespace, job, None, timeout).await;
            }
            Self::Logs(flags) => Box::pin(logs(*flags)).await?,
            Self::Why { target, account } => {
                let (namespace, job) = target.get().await?;
                let account = account.connect(&job).await;
                for line in ack_batch_jobs::why(&namespace, &job, account.as_ref()).await {
                    output::print(&format!("{}\n", as_text(&line)))?;
                }
            }
            Self::Cancel { target, reason } => {
                let (namespace, job) = target.get().await?;
                let line = ack_batch_jobs::cancel(&namespace, &job, &reason).await?;
                output::print(&format!("{line}\n"))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

async fn logs(flags: LogsFlags) -> anyhow::Result<()> {
    let (namespace, job) = flags.target.get().await?;
    let request = LogRequest {
        choice: Choice {
            index: flags.index,
            node: flags.node,
            container: flags.container,
            attempt: flags.attempt.map(usize::from),
        },
        tail: flags.tail.and_then(|count| count.try_into().ok()),
        since: flags
            .since
            .and_then(|ago| Timestamp::now().checked_sub(ago).ok()),
    };
    let console = Terminal::new();
    if flags.follow {
        let mut watch = Watch::start(&namespace, job);
        return follow(&mut watch, &flags.account, request, &console).await;
    }
    let account = flags.account.connect(&job).await;
    ack_batch_jobs::logs(&job, None, account.as_ref(), request, &console).await
}

async fn follow(
    watch: &mut Watch,
    account: &AccountFlags,
    request: LogRequest,
    console: &Terminal,
) -> anyhow::Result<()> {
    watch.until_submitted(console).await?;
    let job = watch.job.clone();
    let account = account.connect(&job).await;
    ack_batch_jobs::logs(&job, Some(watch), account.as_ref(), request, console).await
}

/// A log that cannot be read is no reason to fail a pipeline whose job succeeds.
async fn wait_for(
    namespace: &Namespace,
    job: JobObject,
    logs: Option<&AccountFlags>,
    timeout: Option<Duration>,
) -> anyhow::Result<ExitCode> {
    let (mut watch, console) = (Watch::start(namespace, job), Terminal::new());
    let waiting = async {
        if let Some(account) = logs
            && let Err(error) = follow(&mut watch, account, LogRequest::default(), &console).await
            && watch.job.region().is_some()
        {
            console.note(&format!("warning: no log: {error:#}"));
        }
        watch.until_ended(&console).await
    };
    let timeout = timeout.unwrap_or(Duration::MAX);
    let Ok(code) = tokio::time::timeout(timeout, Box::pin(waiting)).await else {
        console.note(&format!(
            "error: timed out; {} is left as it is. {}",
            watch.job,
            watch.job.message()
        ));
        return Ok(TIMED_OUT.into());
    };
    Ok(code?.into())
}

/// A log's tabs and line breaks stay, and nothing else may steer the terminal.
fn as_text(line: &str) -> String {
    let pieces = line.split_inclusive(['\t', '\n']).map(|piece| {
        let text = piece.strip_suffix(['\t', '\n']).unwrap_or(piece);
        output::plain(text.strip_suffix('\r').unwrap_or(text)) + &piece[text.len()..]
    });
    pieces.collect()
}

struct Terminal {
    progress: Progress,
    /// Anywhere else a log is data, and stays as it is.
    shows_log: bool,
}

impl Terminal {
    fn new() -> Self {
        Self {
            progress: Progress::start(),
            shows_log: std::io::stdout().is_terminal(),
        }
    }
}

impl Console for Terminal {
    fn log(&self, line: &str) -> anyhow::Result<bool> {
        let line = line.strip_suffix('\n').unwrap_or(line);
        let shown = self.shows_log.then(|| as_text(line));
        output::print_if_read(&format!("{}\n", shown.as_deref().unwrap_or(line)))
    }

    fn note(&self, text: &str) {
        self.progress.show("");
        output::report(text);
    }

    fn progress(&self, text: &str) {
        self.progress.show(&output::plain(text));
    }
}
