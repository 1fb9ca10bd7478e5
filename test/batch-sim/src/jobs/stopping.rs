use serde_json::{Value, json};

use super::Status;
use crate::arn::Kind;
use crate::error::{Result, require};
use crate::json::{Json, empty_map};
use crate::store::Store;

/// The exit code of a container that was killed.
const KILLED: i32 = 137;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stop {
    /// Stops only a job that has not started.
    Cancel,
    Terminate,
    /// Does not wait for dependencies either, since the job's queue is going away.
    Evict,
}

pub(crate) fn cancel(store: &mut Store, request: &Value) -> Result {
    stop_one(store, request, Kind::Job, Stop::Cancel)
}

pub(crate) fn cancel_many(store: &mut Store, request: &Value) -> Result {
    stop_many(store, request, Kind::Job, Stop::Cancel)
}

pub(crate) fn terminate(store: &mut Store, request: &Value) -> Result {
    stop_one(store, request, Kind::Job, Stop::Terminate)
}

pub(crate) fn terminate_many(store: &mut Store, request: &Value) -> Result {
    stop_many(store, request, Kind::Job, Stop::Terminate)
}

pub(crate) fn terminate_service_job(store: &mut Store, request: &Value) -> Result {
    stop_one(store, request, Kind::ServiceJob, Stop::Terminate)
}

pub(crate) fn terminate_service_jobs(store: &mut Store, request: &Value) -> Result {
    stop_many(store, request, Kind::ServiceJob, Stop::Terminate)
}

fn stop_one(store: &mut Store, request: &Value, kind: Kind, how: Stop) -> Result {
    let reason = reason(request)?;
    let id = request.text("jobId");
    require(!id.is_empty(), "jobId must not be empty")?;
    match store.existing_job(kind, id) {
        Some(job) => store.stop(job, how, reason),
        None if store.options.quirks.stopping_missing_job_fails && how == Stop::Cancel => {
            return Err(store.missing(kind, id));
        }
        None => {}
    }
    Ok(empty_map())
}

fn stop_many(store: &mut Store, request: &Value, kind: Kind, how: Stop) -> Result {
    let reason = reason(request)?;
    require(
        (1..=50).contains(&request.list("jobs").len()),
        "jobs must have 1 to 50 elements",
    )?;
    let (successful, malformed): (Vec<_>, Vec<_>) =
        request.texts("jobs").partition(|id| !id.is_empty());
    for id in &successful {
        if let Some(job) = store.existing_job(kind, id) {
            store.stop(job, how, reason);
        }
    }
    let error = |id| json!({"job": id, "code": "ValidationException", "message": "The job ID is not valid"});
    Ok(
        json!({"successful": successful, "errors": malformed.into_iter().map(error).collect::<Vec<_>>()}),
    )
}

fn reason(request: &Value) -> Result<&str> {
    let reason = request.text("reason");
    require(
        (1..=1024).contains(&reason.chars().count()),
        "reason must have 1 to 1024 characters",
    )?;
    Ok(reason)
}

impl Store {
    /// Terminates the jobs of a queue, or those in one of its quota shares.
    pub fn terminate_queued(&mut self, queue: &str, quota_share: Option<&str>, reason: &str) {
        let mut jobs = self.jobs.in_queue(queue).to_vec();
        jobs.retain(|&job| {
            quota_share.is_none_or(|name| self.jobs[job].detail["quotaShareName"] == name)
        });
        // Newest first, so that a dependant gets this reason before its dependency fails it.
        for job in jobs.into_iter().rev() {
            self.stop(job, Stop::Evict, reason);
        }
    }

    /// Fails the jobs that run on an environment, as the end of its instances does.
    pub fn terminate_instances(&mut self, environment: &str) {
        for job in 0..self.jobs.all.len() {
            let running = &self.jobs[job];
            if running.status == Status::Running
                && running.environment.as_deref() == Some(environment)
            {
                self.end_attempt(job, KILLED, true);
            }
        }
    }

    fn stop(&mut self, job: usize, how: Stop, reason: &str) {
        let stopped = &mut self.jobs[job];
        let started = matches!(stopped.status, Status::Starting | Status::Running);
        if stopped.status.is_final() || how == Stop::Cancel && started {
            return;
        }
        stopped.detail[if how == Stop::Cancel {
            "isCancelled"
        } else {
            "isTerminated"
        }] = json!(true);
        stopped.stop_reason = Some(reason.to_owned());
        if stopped.is_array() {
            for child in self.runners(job).into_iter().rev() {
                self.stop(child, how, reason);
            }
        } else if how == Stop::Evict || stopped.status != Status::Pending || stopped.awaited == 0 {
            self.close_attempts(job, KILLED, reason);
            self.conclude(job, Status::Failed, reason);
        }
    }
}
