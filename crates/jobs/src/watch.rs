//! Follows one object until its job ends.

use std::time::{Duration, Instant};

use ack_batch_api::Kind;
use anyhow::{Context, anyhow};
use futures::TryStreamExt;
use jiff::SignedDuration;
use kube::Api;
use kube::api::{DynamicObject, ListParams, WatchEvent, WatchParams};
use tokio::sync::mpsc;

use crate::namespace::{code_of, in_time, plain};
use crate::{Console, Ending, JobObject, Namespace};

pub(crate) const TICK: Duration = Duration::from_secs(1);
/// A connection that has died says nothing, so none is trusted for longer.
const WATCH_SECONDS: u32 = 60;

enum Change {
    Object(Box<JobObject>),
    /// The API server cannot be reached, and is tried again.
    Outage(anyhow::Error),
    End(anyhow::Error),
}

pub struct Watch {
    pub job: JobObject,
    changes: mpsc::UnboundedReceiver<Change>,
    /// The last notes on the job and on the cluster, which are not repeated.
    said: String,
    outage: String,
}

pub(crate) fn say(console: &dyn Console, last: &mut String, text: String) {
    if text != *last {
        console.note(&text);
        *last = text;
    }
}

impl Watch {
    pub fn start(namespace: &Namespace, job: JobObject) -> Self {
        let (sender, changes) = mpsc::unbounded_channel();
        let watcher = Watcher {
            api: namespace.api(job.kind),
            kind: job.kind,
            fields: format!("metadata.name={}", job.name()),
            uid: job.metadata.uid.clone(),
            version: job.metadata.resource_version.clone(),
            sender,
        };
        tokio::spawn(watcher.run());
        Self {
            job,
            changes,
            said: String::new(),
            outage: String::new(),
        }
    }

    /// Lets a tick pass, and takes in what has changed meanwhile. An object that goes after its job
    /// has ended, as with a TTL, is no error.
    pub(crate) async fn tick(&mut self, console: &dyn Console) -> anyhow::Result<()> {
        let until = tokio::time::Instant::now() + TICK;
        let had_ended = self.job.ending().is_some();
        while let Ok(Some(change)) = tokio::time::timeout_at(until, self.changes.recv()).await {
            match change {
                Change::Object(job) => self.job = *job,
                _ if had_ended => {}
                Change::Outage(error) => {
                    say(console, &mut self.outage, format!("Still trying: {error}"));
                }
                Change::End(error) => return Err(error),
            }
            if !had_ended && self.job.ending().is_some() {
                return Ok(());
            }
        }
        tokio::time::sleep_until(until).await;
        Ok(())
    }

    /// Says how the job stands, if that is new.
    pub(crate) fn announce(&mut self, console: &dyn Console) {
        say(console, &mut self.said, self.job.message());
    }

    /// Waits until AWS has the job, or never will.
    pub async fn until_submitted(&mut self, console: &dyn Console) -> anyhow::Result<()> {
        while self.job.job.status.is_none() && self.job.ending().is_none() {
            self.announce(console);
            self.tick(console).await?;
        }
        Ok(())
    }

    /// Gives the job's exit code. It fails if there will be none.
    pub async fn until_ended(&mut self, console: &dyn Console) -> anyhow::Result<u8> {
        let start = Instant::now();
        loop {
            match self.job.ending() {
                Some(Ending::Stalled) => return Err(anyhow!("{}", self.job.message())),
                Some(Ending::Exit(code)) => {
                    self.announce(console);
                    return Ok(code);
                }
                None => self.announce(console),
            }
            let job = &self.job.job;
            let status = job.status.as_deref().unwrap_or("Not submitted");
            let waited = SignedDuration::from_secs(start.elapsed().as_secs().cast_signed());
            console.progress(&match &job.progress {
                Some(progress) => format!("{progress} succeeded, waited {waited:#}"),
                None => format!("{status}, waited {waited:#}"),
            });
            self.tick(console).await?;
        }
    }
}

/// kube's watcher begins with a list, and so would miss a job that ends and is removed just before.
/// This one begins at the version that is known.
struct Watcher {
    api: Api<DynamicObject>,
    kind: Kind,
    fields: String,
    uid: Option<String>,
    /// Nothing when the object has to be listed afresh.
    version: Option<String>,
    sender: mpsc::UnboundedSender<Change>,
}

impl Watcher {
    async fn run(mut self) {
        let limit = Duration::from_secs(u64::from(WATCH_SECONDS) + 30);
        let end = loop {
            match tokio::time::timeout(limit, Box::pin(self.watch())).await {
                Ok(Ok(false)) => break anyhow!("the object was deleted before its job ended"),
                Ok(Err(error)) if matches!(code_of(&error), Some(401 | 403)) => break plain(error),
                Ok(Err(error)) if code_of(&error) == Some(410) => self.version = None,
                Ok(Err(error)) => drop(self.sender.send(Change::Outage(plain(error)))),
                Ok(Ok(true)) | Err(_) => {}
            }
            if self.sender.is_closed() {
                return;
            }
            tokio::time::sleep(TICK).await;
        };
        drop(self.sender.send(Change::End(end)));
    }

    /// Returns when the API server ends the watch, and says whether the object is still there.
    async fn watch(&mut self) -> kube::Result<bool> {
        if self.version.is_none() {
            let list = in_time(self.api.list(&ListParams::default().fields(&self.fields))).await?;
            self.version.clone_from(&list.metadata.resource_version);
            if !list.into_iter().any(|object| self.send(object)) {
                return Ok(false);
            }
        }
        let params = WatchParams::default().fields(&self.fields);
        let version = self.version.clone().unwrap_or_default();
        let params = params.timeout(WATCH_SECONDS);
        let mut events = Box::pin(self.api.watch(&params, &version).await?);
        while let Some(event) = events.try_next().await? {
            match event {
                WatchEvent::Added(object) | WatchEvent::Modified(object) => {
                    self.version.clone_from(&object.metadata.resource_version);
                    if !self.send(object) {
                        return Ok(false);
                    }
                }
                WatchEvent::Deleted(object) => {
                    self.send(object);
                    return Ok(false);
                }
                WatchEvent::Bookmark(mark) => self.version = Some(mark.metadata.resource_version),
                WatchEvent::Error(status) => return Err(kube::Error::Api(status)),
            }
        }
        Ok(true)
    }

    /// Says whether this is the same object, and not a later one of its name.
    fn send(&self, object: DynamicObject) -> bool {
        let is_same = object.metadata.uid == self.uid;
        if is_same {
            let job = JobObject::new(self.kind, object).context("cannot follow the job");
            let change = job.map_or_else(Change::End, |job| Change::Object(job.into()));
            drop(self.sender.send(change));
        }
        is_same
    }
}
