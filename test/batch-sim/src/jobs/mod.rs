//! Jobs and service jobs. They are never removed, so a position in the table names one for good.

mod attempts;
mod lifecycle;
pub(crate) mod listing;
mod overrides;
mod scripts;
pub(crate) mod service;
pub(crate) mod stopping;
pub(crate) mod submit;

use std::collections::{BTreeSet, HashMap};
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use serde_json::{Value, json};

pub(crate) use self::scripts::Script;
use crate::arn::{self, Kind};
use crate::clock::millis;
use crate::json::Json;
use crate::store::Store;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Submitted,
    Pending,
    Runnable,
    Scheduled,
    Starting,
    Running,
    Succeeded,
    Failed,
}

impl Status {
    const NAMES: [(Self, &str); 8] = [
        (Self::Submitted, "SUBMITTED"),
        (Self::Pending, "PENDING"),
        (Self::Runnable, "RUNNABLE"),
        (Self::Scheduled, "SCHEDULED"),
        (Self::Starting, "STARTING"),
        (Self::Running, "RUNNING"),
        (Self::Succeeded, "SUCCEEDED"),
        (Self::Failed, "FAILED"),
    ];

    fn parse(name: &str) -> Option<Self> {
        Self::NAMES
            .iter()
            .find(|(_, known)| *known == name)
            .map(|(status, _)| *status)
    }

    pub fn named(name: &str) -> Self {
        Self::parse(name).unwrap_or_else(|| panic!("{name} is not a job status"))
    }

    fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    pub fn is_final(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed)
    }
}

pub(crate) struct Job {
    /// What Describe returns.
    pub detail: Value,
    /// A copy of the detail's status, which keeps scans cheap.
    pub status: Status,
    pub parent: Option<usize>,
    kind: Kind,
    /// Array children or nodes.
    members: Vec<usize>,
    dependants: Vec<usize>,
    /// How many jobs it still waits for, and whether one of them has failed.
    awaited: usize,
    dependency_failed: bool,
    /// Why it was cancelled or terminated.
    stop_reason: Option<String>,
    /// What its container says when the current attempt ends.
    pub container_reason: Option<String>,
    /// The ARN of the environment on which it last started.
    environment: Option<String>,
    script: Option<Arc<Script>>,
    /// When its script's next step is due, and which one that is.
    next_step: Option<(i64, usize)>,
    expired: bool,
}

impl Job {
    pub fn edit(&mut self, change: impl FnOnce(&mut Value)) {
        change(&mut self.detail);
        self.status = Status::parse(self.detail.text("status")).unwrap_or(self.status);
    }

    fn is_array(&self) -> bool {
        !self.members.is_empty() && self.detail.has("arrayProperties")
    }

    fn is_node(&self) -> bool {
        self.detail.has("nodeDetails")
    }
}

#[derive(Default)]
pub(crate) struct Jobs {
    all: Vec<Job>,
    /// Positions by ID and by ARN.
    positions: HashMap<String, usize>,
    /// The jobs submitted to each queue, oldest first.
    queued: HashMap<String, Vec<usize>>,
    /// The jobs that ask for each consumable resource, and how much of it.
    pub consumers: HashMap<String, Vec<(usize, i64)>>,
    pub script_for_new: Option<Arc<Script>>,
    /// Scripted steps, by time and job.
    agenda: BTreeSet<(i64, usize)>,
    hidden_from: Option<usize>,
    /// Jobs before this position are past any listing lag.
    listed_before: usize,
}

impl Jobs {
    pub fn position(&self, id: &str) -> Option<usize> {
        self.positions.get(id).copied()
    }

    pub fn submitted(&self) -> impl Iterator<Item = &Job> {
        self.all.iter().filter(|job| job.parent.is_none())
    }

    pub fn consumers_of(&self, resource: &str) -> impl Iterator<Item = (usize, i64)> + use<'_> {
        self.consumers.get(resource).into_iter().flatten().copied()
    }

    pub fn hide_new(&mut self, hide: bool) {
        self.hidden_from = hide.then(|| self.hidden_from.unwrap_or(self.all.len()));
    }

    pub fn end_listing_lag(&mut self) {
        self.listed_before = self.all.len();
    }

    pub fn expire(&mut self, job: usize) {
        for member in self[job].members.clone().into_iter().chain([job]) {
            self[member].expired = true;
        }
    }

    fn in_queue(&self, queue: &str) -> &[usize] {
        self.queued.get(queue).map_or(&[], Vec::as_slice)
    }
}

impl Index<usize> for Jobs {
    type Output = Job;

    fn index(&self, job: usize) -> &Job {
        &self.all[job]
    }
}

impl IndexMut<usize> for Jobs {
    fn index_mut(&mut self, job: usize) -> &mut Job {
        &mut self.all[job]
    }
}

impl Store {
    /// The job of this kind with this ID or ARN, if AWS would admit to it.
    pub fn visible_job(&self, kind: Kind, id: &str) -> Option<usize> {
        self.jobs
            .position(id)
            .filter(|&job| self.jobs[job].kind == kind && self.is_visible(job))
    }

    pub fn view_job(&self, job: usize) -> Option<Value> {
        let mut detail = self
            .is_visible(job)
            .then(|| self.jobs[job].detail.clone())?;
        if self.options.quirks.jobs_carry_arn_tag && self.jobs[job].kind == Kind::Job {
            detail["tags"]["resourceArn"] = detail["jobArn"].clone();
        }
        Some(detail)
    }

    /// A hidden job exists all the same: it can be stopped and depended on.
    fn existing_job(&self, kind: Kind, id: &str) -> Option<usize> {
        self.jobs
            .position(id)
            .filter(|&job| self.jobs[job].kind == kind && !self.has_expired(job))
    }

    fn is_visible(&self, job: usize) -> bool {
        self.jobs.hidden_from.is_none_or(|first| job < first) && !self.has_expired(job)
    }

    fn has_expired(&self, job: usize) -> bool {
        const DAY: i64 = 24 * 60 * 60 * 1000;
        let job = &self.jobs[job];
        let mut retention = millis(self.options.job_retention);
        if job.kind == Kind::ServiceJob && self.options.quirks.service_jobs_expire_early {
            retention = retention.min(DAY);
        }
        let outlived = || {
            job.detail
                .int("stoppedAt")
                .is_some_and(|stopped| self.now - stopped > retention)
        };
        job.expired || job.status.is_final() && outlived()
    }

    /// Adds a SUBMITTED job, or a member of one with its ID's suffix.
    fn add_job(
        &mut self,
        kind: Kind,
        mut detail: Value,
        member_of: Option<(usize, String)>,
    ) -> usize {
        let position = self.jobs.all.len();
        let parent = member_of.as_ref().map(|(parent, _)| *parent);
        let id = if let Some((parent, suffix)) = member_of {
            self.jobs[parent].members.push(position);
            format!("{}{suffix}", self.jobs[parent].detail.text("jobId"))
        } else {
            self.jobs
                .queued
                .entry(detail.text("jobQueue").to_owned())
                .or_default()
                .push(position);
            arn::uuid(&mut self.id_rng)
        };
        let arn = self.arn(kind, &id);
        detail.overlay(&json!({"jobId": id, "jobArn": arn, "createdAt": self.now, "status": "SUBMITTED", "attempts": []}));
        self.jobs
            .positions
            .extend([(id, position), (arn, position)]);
        self.jobs.all.push(Job {
            detail,
            status: Status::Submitted,
            parent,
            kind,
            members: Vec::new(),
            dependants: Vec::new(),
            awaited: 0,
            dependency_failed: false,
            stop_reason: None,
            container_reason: None,
            environment: None,
            script: None,
            next_step: None,
            expired: false,
        });
        position
    }
}
