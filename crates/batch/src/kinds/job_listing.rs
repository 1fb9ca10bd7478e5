//! Finds jobs. AWS lists them only by queue, and by one status or one filter at a time.

use std::collections::BTreeSet;

use ack_batch_api::Kind;
use ack_batch_api::annotations::TERMINATE_JOBS_ON_DELETE;
use ack_batch_api::conditions::Reason;
use ack_batch_api::selection::{Filter, JOB_STATUSES, is_finished};
use async_trait::async_trait;
use aws_sdk_batch::types::KeyValuesPair;
use jiff::Timestamp;
use serde_json::Value;

use super::text;
use crate::{Error, Observed, Removal, Session, short_name};

/// What a listing says of a job. It has no tags.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JobSummary {
    pub id: String,
    pub name: String,
    pub status: Option<String>,
    pub created_at: Option<Timestamp>,
    pub stopped_at: Option<Timestamp>,
    pub quota_share: Option<String>,
}

impl JobSummary {
    pub(super) fn of(job: &Value, query: JobQuery) -> Option<Self> {
        let text = |member| text(member)(job);
        // AWS gives zero for a time that has not come.
        let time = |member| {
            let milliseconds = job.get(member)?.as_i64().filter(|time| *time > 0)?;
            Timestamp::from_millisecond(milliseconds).ok()
        };
        Some(Self {
            id: text("jobId")?,
            name: text("jobName")?,
            status: text("status").or(query.status()),
            created_at: time("createdAt"),
            stopped_at: time("stoppedAt"),
            quota_share: text("quotaShareName"),
        })
    }
}

#[derive(Clone, Copy)]
pub enum JobQuery<'a> {
    InStatus(&'a str),
    Named(&'a str),
    CreatedSince(Timestamp),
}

/// The listing of one kind of job.
#[async_trait]
pub trait JobLister: Sync {
    fn statuses(&self) -> &'static [&'static str];

    /// Whether a queue with this spec takes such jobs.
    fn runs_in(&self, queue: &Value) -> bool;

    async fn jobs(
        &self,
        aws: &Session,
        queue: &str,
        query: JobQuery<'_>,
    ) -> Result<Vec<JobSummary>, Error>;

    /// The statuses in lifecycle order. A job that advances between two listings shows in the later.
    fn life_cycle(&self) -> Vec<&'static str> {
        let known = JOB_STATUSES
            .into_iter()
            .filter(|status| self.statuses().contains(status));
        known.collect()
    }

    /// The queues for such jobs among the named ones, or among all. It fails if a named one is missing.
    async fn queues(&self, aws: &Session, named: &[String]) -> Result<Vec<String>, Error> {
        let (queues, missing) = self.queues_and_missing(aws, named).await?;
        missing.first().map_or(Ok(queues), |queue| {
            let message = format!("the job queue {queue} does not exist");
            Err(Error::refused("Listing jobs", message))
        })
    }

    /// Those queues, and the named ones that are missing. ListJobs cannot tell which those are,
    /// because it answers an unknown queue with an empty list.
    async fn queues_and_missing(
        &self,
        aws: &Session,
        named: &[String],
    ) -> Result<(Vec<String>, Vec<String>), Error> {
        let everything = Filter::default();
        let all = aws.select_readable(Kind::JobQueue, &everything).await?;
        let find = |id: &String| all.found.iter().find(|it| it.name == *id || it.arn == *id);
        // The jobs of a queue that cannot be described can be listed all the same.
        let unreadable = all.unreadable.keys();
        let ids: Vec<_> = match named {
            [] => all
                .found
                .iter()
                .map(|it| &it.name)
                .chain(unreadable)
                .collect(),
            _ => named.iter().collect(),
        };
        let (mut queues, mut missing) = (Vec::new(), Vec::new());
        for id in ids {
            match find(id) {
                Some(queue) if !self.runs_in(&queue.spec) => {}
                None if !all.unreadable.contains_key(short_name(id)) => missing.push(id.clone()),
                _ => queues.push(id.clone()),
            }
        }
        Ok((queues, missing))
    }
}

impl<'a> JobQuery<'a> {
    pub(super) fn status<T: From<&'a str>>(self) -> Option<T> {
        match self {
            Self::InStatus(status) => Some(status.into()),
            _ => None,
        }
    }

    pub(super) fn filters(self) -> Option<Vec<KeyValuesPair>> {
        Some(vec![match self {
            Self::InStatus(_) => return None,
            Self::Named(name) => filter_by("JOB_NAME", name),
            Self::CreatedSince(time) => {
                filter_by("AFTER_CREATED_AT", &(time.as_millisecond() - 1).to_string())
            }
        }])
    }
}

pub(super) fn filter_by(name: &str, value: &str) -> KeyValuesPair {
    KeyValuesPair::builder().name(name).values(value).build()
}

pub(super) fn unfinished_statuses(lister: &dyn JobLister) -> Vec<&'static str> {
    let mut statuses = lister.life_cycle();
    statuses.retain(|status| !is_finished(status));
    statuses
}

/// The IDs of the jobs that may pass a filter.
pub(super) async fn ids(
    aws: &Session,
    lister: &dyn JobLister,
    filter: &Filter,
) -> Result<Vec<String>, Error> {
    let mut statuses = lister.life_cycle();
    statuses.retain(|status| filter.takes_status(status));
    let queries: Vec<_> = match filter.since {
        Some(since) => vec![JobQuery::CreatedSince(since)],
        None => statuses.into_iter().map(JobQuery::InStatus).collect(),
    };
    let mut ids = BTreeSet::new();
    for queue in lister.queues(aws, &filter.queues).await? {
        for query in &queries {
            let mut jobs = lister.jobs(aws, &queue, *query).await?;
            jobs.retain(|job| {
                filter.takes_name(&job.name)
                    && job
                        .status
                        .as_ref()
                        .is_none_or(|status| filter.takes_status(status))
            });
            ids.extend(jobs.into_iter().map(|job| job.id));
        }
    }
    Ok(ids.into_iter().collect())
}

/// How many of a queue's jobs that `holds` picks have not ended.
pub(super) async fn unfinished(
    aws: &Session,
    lister: &dyn JobLister,
    queue: &str,
    holds: impl Fn(&JobSummary) -> bool,
) -> Result<usize, Error> {
    let mut ids = BTreeSet::new();
    for status in unfinished_statuses(lister) {
        let jobs = lister.jobs(aws, queue, JobQuery::InStatus(status)).await?;
        ids.extend(jobs.into_iter().filter(&holds).map(|job| job.id));
    }
    Ok(ids.len())
}

/// The next step for a disabled `holder` whose deletion would end the jobs that `holds` picks.
pub(super) async fn drain(
    aws: &Session,
    lister: &dyn JobLister,
    queue: &str,
    holder: &str,
    holds: impl Fn(&JobSummary) -> bool + Sync,
) -> Result<Removal, Error> {
    // List twice: a retried job goes back to a status that was already listed, and is missed once.
    for _ in 0..2 {
        if let remaining @ 1.. = unfinished(aws, lister, queue, &holds).await? {
            return Ok(Removal::Wait {
                note: Reason::Draining.because(format!(
                    "The {holder} is disabled, and is deleted when its unfinished jobs ({remaining}) have ended. \
                     To end them now, set the annotation {TERMINATE_JOBS_ON_DELETE} to \"true\"."
                )),
                remaining_jobs: Some(remaining),
            });
        }
    }
    Ok(Removal::Delete)
}

/// How many jobs of these queues are on an instance, each child of an array counting as one.
pub(super) async fn running(aws: &Session, queues: Vec<String>) -> Result<u64, Error> {
    const PLACED: [&str; 2] = ["STARTING", "RUNNING"];
    if queues.is_empty() {
        return Ok(0);
    }
    // An array stays PENDING while its children run.
    let statuses = PLACED.into_iter().chain(["PENDING"]);
    let filter = Filter {
        queues,
        statuses: statuses.map(str::to_owned).collect(),
        ..Filter::default()
    };
    let count = |job: &Observed| match job.details.get("arrayProperties") {
        Some(array) => PLACED
            .iter()
            .filter_map(|status| array["statusSummary"][status].as_u64())
            .sum(),
        None => u64::from(job.detail("status") != Some("PENDING")),
    };
    Ok(aws
        .select(Kind::Job, &filter)
        .await?
        .iter()
        .map(count)
        .sum())
}
