//! What a set knows of one queue's jobs, kept up to date with few calls.
//!
//! Unfinished jobs are listed at every scan. Finished ones can be a week's worth, so between full
//! listings only those are read that are new, or that were unfinished the last time. All of this is
//! only a cache: a restart begins with a full listing.

use std::collections::BTreeMap;

use ack_batch_api::Kind;
use ack_batch_api::selection::{Filter, is_finished, object_name};
use ack_batch_aws::{Error, JobLister, JobQuery, JobSummary, Listing, Observed, Session};
use jiff::{SignedDuration, Timestamp};

use super::rules::{Candidate, Horizon};

/// How far AWS's clock may be behind ours, or its listings behind its jobs.
const SLACK: SignedDuration = SignedDuration::from_mins(1);
const BETWEEN_FULL_LISTINGS: SignedDuration = SignedDuration::from_hours(1);
/// Bounds the memory that descriptions take.
const DESCRIBED_AT_ONCE: usize = 400;

#[derive(Default)]
pub(super) struct QueueView {
    jobs: BTreeMap<String, Job>,
    /// When the last listing began, and the last full one.
    listed: Option<(Timestamp, Timestamp)>,
}

struct Job {
    name: String,
    /// Empty once it has left the listings of unfinished jobs, until it is described.
    status: String,
    ended: Option<Timestamp>,
    tags: Tags,
    /// Whether the current scan has come across it.
    is_listed: bool,
}

#[derive(Clone, PartialEq)]
enum Tags {
    Unread,
    /// AWS's description cannot be read. It is tried again at each scan.
    Unreadable(Box<Error>),
    Differ,
    Match {
        owner: Option<String>,
    },
}

/// When a job ended, from its status and times. One that never ran may lack the time of its stop.
pub(super) fn ended<'a>(detail: impl Fn(&str) -> Option<&'a str>) -> Option<Timestamp> {
    detail("status").filter(|status| is_finished(status))?;
    detail("stoppedAt").or(detail("createdAt"))?.parse().ok()
}

impl QueueView {
    pub async fn refresh(
        &mut self,
        aws: &Session,
        (kind, lister): (Kind, &dyn JobLister),
        queue: &str,
        filter: &Filter,
        horizon: Horizon,
    ) -> Result<(), Error> {
        let now = Timestamp::now();
        let wants_finished = filter.statuses.iter().any(|status| is_finished(status));
        let last = self.listed.filter(|(_, full)| {
            wants_finished && now.duration_since(*full) < BETWEEN_FULL_LISTINGS
        });

        let mut statuses = lister.life_cycle();
        statuses.retain(|status| {
            if is_finished(status) {
                last.is_none() && filter.takes_status(status)
            } else {
                wants_finished || filter.takes_status(status)
            }
        });
        let since = last.and_then(|(last, _)| last.checked_sub(SLACK).ok());
        let queries = statuses
            .into_iter()
            .map(JobQuery::InStatus)
            .chain(since.map(JobQuery::CreatedSince));
        self.jobs.values_mut().for_each(|job| job.is_listed = false);
        for query in queries.collect::<Vec<_>>() {
            for job in lister.jobs(aws, queue, query).await? {
                if filter.takes_name(&job.name) {
                    self.update(job);
                }
            }
        }
        self.jobs.retain(|_, job| job.is_listed || last.is_some());
        self.jobs.values_mut().for_each(Job::leave_listings);
        self.listed = Some((now, last.map_or(now, |(_, full)| full)));

        self.forget(filter, horizon);
        self.describe(aws, kind, filter).await?;
        self.forget(filter, horizon);
        Ok(())
    }

    fn update(&mut self, job: JobSummary) {
        let status = job.status.unwrap_or_default();
        // A job may get its tags after it was submitted.
        let known = self
            .jobs
            .get(&job.id)
            .filter(|known| known.tags != Tags::Differ || is_finished(&known.status));
        // A listing has no time of the stop for an array, and only its description does.
        let ended = job.stopped_at.or(known.and_then(|known| known.ended));
        let known = known.filter(|_| ended.is_some() || !is_finished(&status));
        let entry = Job {
            name: job.name,
            ended: ended.filter(|_| is_finished(&status)),
            status,
            tags: known.map_or(Tags::Unread, |known| known.tags.clone()),
            is_listed: true,
        };
        self.jobs.insert(job.id, entry);
    }

    fn forget(&mut self, filter: &Filter, horizon: Horizon) {
        self.jobs.retain(|_, job| {
            !is_finished(&job.status)
                || (filter.takes_status(&job.status) && !horizon.has_passed(job.ended))
        });
    }

    async fn describe(&mut self, aws: &Session, kind: Kind, filter: &Filter) -> Result<(), Error> {
        let unknown = self.jobs.iter().filter(|(_, job)| {
            let is_unread = matches!(job.tags, Tags::Unread | Tags::Unreadable(_));
            job.status.is_empty() || (is_unread && filter.takes_status(&job.status))
        });
        let ids: Vec<_> = unknown.map(|(id, _)| id.clone()).collect();
        for batch in ids.chunks(DESCRIBED_AT_ONCE) {
            let Listing { found, unreadable } = aws.read_readable(kind, batch).await?;
            for (id, error) in unreadable {
                self.jobs
                    .entry(id)
                    .and_modify(|job| job.tags = Tags::Unreadable(error.into()));
            }
            for found in found {
                self.jobs
                    .insert(found.key.clone(), Job::new(&found, filter));
            }
        }
        // AWS neither lists nor describes these any more.
        self.jobs.retain(|_, job| !job.status.is_empty());
        Ok(())
    }

    pub fn matches(&self, kind: Kind, filter: &Filter) -> impl Iterator<Item = Candidate> {
        self.jobs.iter().filter_map(move |(id, job)| {
            let owner = match &job.tags {
                _ if !filter.takes_status(&job.status) => return None,
                Tags::Match { owner } => Ok(owner.clone()),
                Tags::Unreadable(error) => Err(error.note()),
                Tags::Unread | Tags::Differ => return None,
            };
            Some(Candidate {
                key: id.clone(),
                object_name: object_name(kind, id, &job.name),
                owner,
            })
        })
    }
}

impl Job {
    fn new(found: &Observed, filter: &Filter) -> Self {
        Self {
            name: found.name.clone(),
            status: found.detail("status").unwrap_or_default().to_owned(),
            ended: ended(|field| found.detail(field)),
            tags: if filter.takes_tags(&found.tags) {
                Tags::Match {
                    owner: found.owner().map(str::to_owned),
                }
            } else {
                Tags::Differ
            },
            is_listed: true,
        }
    }

    fn leave_listings(&mut self) {
        if !self.is_listed && !is_finished(&self.status) {
            self.status.clear();
        }
    }
}
