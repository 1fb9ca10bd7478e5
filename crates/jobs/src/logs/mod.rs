//! Prints a job's log, and follows it from one attempt to the next.

mod source;

use std::time::{Duration, Instant};

use ack_batch_api::kinds::job::JobStatus;
use ack_batch_aws::Error;
use ack_batch_aws::logs::{LogReader, Read, Window};
use anyhow::{Context, anyhow, ensure};
use jiff::{SignedDuration, Timestamp};

pub use self::source::Choice;
use self::source::{Details, Source};
use crate::watch::say;
use crate::{Account, Console, JobObject, Watch};

/// Lines reach CloudWatch up to this long after they are written, and so after the job's end.
const LATE_LINES: Duration = Duration::from_secs(5);
/// An end that is older has no lines to come, even if the clocks differ.
const LONG_AGO: SignedDuration = SignedDuration::from_mins(1);

#[derive(Default)]
pub struct LogRequest {
    pub choice: Choice,
    pub tail: Option<usize>,
    pub since: Option<Timestamp>,
}

/// Prints what there is. With a watch of the object, it goes on until the job has ended.
pub async fn logs(
    job: &JobObject,
    watch: Option<&mut Watch>,
    account: Result<&Account, &anyhow::Error>,
    request: LogRequest,
    console: &dyn Console,
) -> anyhow::Result<()> {
    ensure!(
        job.job.job_id.is_some(),
        "{job} has no log. {}",
        job.message()
    );
    let mut printer = Printer {
        account,
        console,
        choice: request.choice,
        window: Window {
            tail: request.tail,
            since: request.since,
            until: None,
        },
        reader: None,
        last_line: Instant::now(),
    };
    // Just after a submission, the status does not say yet what sort of job this is.
    let whole = match job.job.status {
        Some(_) => job.job.clone(),
        None => JobStatus::of(&printer.describe(job, &Choice::default()).await?),
    };
    if let Some(chosen) = printer.choice.settle_member(job.kind, &whole)? {
        console.note(&chosen);
    }
    match watch {
        Some(watch) => printer.follow(watch).await,
        None => printer.print(job).await,
    }
}

struct Printer<'a> {
    account: Result<&'a Account, &'a anyhow::Error>,
    console: &'a dyn Console,
    choice: Choice,
    window: Window,
    reader: Option<LogReader>,
    last_line: Instant,
}

/// How far a stream could be printed.
#[derive(PartialEq)]
enum Printed {
    All,
    Missing,
    /// Nobody reads any more.
    Unwanted,
}

impl Printer<'_> {
    fn account(&self) -> anyhow::Result<&Account> {
        self.account.map_err(|error| anyhow!("{error:#}"))
    }

    /// AWS knows better, and the object for longer.
    async fn describe(&self, job: &JobObject, choice: &Choice) -> anyhow::Result<Details> {
        let id = choice.member(job.kind, job.job.job_id.as_deref().unwrap_or_default());
        let live = async {
            let found = self.account()?.batch.inspect(job.kind, &id).await?;
            let lack = || {
                format!(
                    "AWS no longer has the job {id}, and {job} did not keep the name of that log"
                )
            };
            Ok(found.with_context(lack)?.observed.details)
        };
        let live = live.await;
        live.or_else(|error| {
            choice
                .remembered(job.kind, &job.status.details)
                .ok_or(error)
        })
    }

    async fn print(&mut self, job: &JobObject) -> anyhow::Result<()> {
        let details = self.describe(job, &self.choice).await?;
        let (member, source) = (
            JobStatus::of(&details),
            self.choice.source(job.kind, &details)?,
        );
        let attempt = self.first_attempt(&source);
        if !member.has_ended() {
            self.window.until = Timestamp::now().checked_add(LATE_LINES).ok();
        }
        match self.drain(&source, attempt).await? {
            Printed::Missing => Err(self.lack(&source, attempt, &member)),
            Printed::All | Printed::Unwanted => Ok(()),
        }
    }

    async fn follow(&mut self, watch: &mut Watch) -> anyhow::Result<()> {
        let (mut attempt, mut ended, mut trouble) = (None, None, String::new());
        let mut has_printed = false;
        loop {
            let round = self.round(&watch.job, &mut attempt).await;
            match round {
                Ok((Printed::Unwanted, ..)) => return Ok(()),
                Ok((printed, source, member)) => {
                    has_printed |= printed == Printed::All;
                    if !has_printed {
                        // Every line of a stream that is yet to come is new.
                        (self.reader, self.window.tail) = (None, None);
                    }
                    let current = attempt.unwrap_or_default();
                    if source.streams.len() > current + 1 {
                        if self.choice.attempt.is_some() {
                            ensure!(has_printed, self.lack(&source, current, &member));
                            return Ok(());
                        }
                        (attempt, self.reader, self.window.tail) = (Some(current + 1), None, None);
                        self.console
                            .note(&format!("Attempt {} begins.", current + 2));
                        continue;
                    }
                    if member.has_ended() || watch.job.ending().is_some() {
                        let ended: Instant = *ended.get_or_insert_with(Instant::now);
                        let stopped = member.stopped_at.as_ref().and_then(|it| it.parse().ok());
                        let is_old = stopped
                            .is_some_and(|at| Timestamp::now().duration_since(at) > LONG_AGO);
                        let has_stream = source.streams.iter().any(Option::is_some);
                        if is_old
                            || !has_stream
                            || ended.max(self.last_line).elapsed() >= LATE_LINES
                        {
                            ensure!(has_printed, self.lack(&source, current, &member));
                            return Ok(());
                        }
                    } else if !has_printed {
                        watch.announce(self.console);
                    }
                }
                Err(error) if is_transient(&error) && watch.job.ending().is_none() => {
                    say(self.console, &mut trouble, format!("Still trying: {error}"));
                }
                Err(error) => return Err(error),
            }
            watch.tick(self.console).await?;
        }
    }

    /// The job is described first, so that every line from before its end is then printed.
    async fn round(
        &mut self,
        job: &JobObject,
        attempt: &mut Option<usize>,
    ) -> anyhow::Result<(Printed, Source, JobStatus)> {
        let details = self.describe(job, &self.choice).await?;
        let source = self.choice.source(job.kind, &details)?;
        let attempt = *attempt.get_or_insert(self.first_attempt(&source));
        let printed = self.drain(&source, attempt).await?;
        Ok((printed, source, JobStatus::of(&details)))
    }

    /// The one that is asked for, or else the last that has a log.
    fn first_attempt(&self, source: &Source) -> usize {
        let asked = self.choice.attempt.map(|number| number.saturating_sub(1));
        let last = source.streams.iter().rposition(Option::is_some);
        asked.or(last).unwrap_or(0)
    }

    async fn drain(&mut self, source: &Source, attempt: usize) -> anyhow::Result<Printed> {
        if let (None, Some(Some(stream))) = (&self.reader, source.streams.get(attempt)) {
            let group = self
                .account()?
                .log_group(source.region.as_deref(), &source.group)?;
            let name = if source.are_prefixes {
                group.stream_with_prefix(stream).await?
            } else {
                Some(stream.clone())
            };
            self.reader = name.map(|name| group.reader(&name, self.window));
        }
        while let Some(reader) = &mut self.reader {
            match reader.read().await? {
                Read::Missing => break,
                Read::End => return Ok(Printed::All),
                Read::Lines(lines) => {
                    for line in lines {
                        self.last_line = Instant::now();
                        if !self.console.log(&line)? {
                            return Ok(Printed::Unwanted);
                        }
                    }
                }
            }
        }
        Ok(Printed::Missing)
    }

    fn lack(&self, source: &Source, attempt: usize, job: &JobStatus) -> anyhow::Error {
        match source.streams.get(attempt) {
            Some(Some(stream)) => anyhow!(
                "CloudWatch has no stream {stream} in the group {}: the container has not written to it, or it has expired. {}",
                source.group,
                job.in_words()
            ),
            None if self.choice.attempt.is_some() && !source.streams.is_empty() => {
                anyhow!(
                    "--attempt goes from 1 to {} for this job",
                    source.streams.len()
                )
            }
            _ => anyhow!(
                "there is no log, because no container has started. {}",
                job.in_words()
            ),
        }
    }
}

fn is_transient(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(Error::is_transient)
}
