//! How a job moves between statuses, and what follows for the jobs around it.

use serde_json::json;

use super::{Status, attempts};
use crate::arn::Kind;
use crate::json::Json;
use crate::store::Store;

impl Store {
    pub fn set_job_status(&mut self, job: usize, status: Status) {
        assert!(
            status != Status::Scheduled || self.jobs[job].kind == Kind::ServiceJob,
            "only a service job can be SCHEDULED"
        );
        for job in self.runners(job) {
            match status {
                Status::Succeeded => self.end_attempt(job, 0, false),
                Status::Failed => self.end_attempt(job, 1, false),
                _ => self.move_job(job, status),
            }
        }
    }

    pub fn finish_job(&mut self, job: usize, exit_code: i32) {
        for job in self.runners(job) {
            self.end_attempt(job, exit_code, true);
        }
    }

    /// The jobs that do this job's work: an array's children, or else itself.
    pub(super) fn runners(&self, job: usize) -> Vec<usize> {
        if self.jobs[job].is_array() {
            self.jobs[job].members.clone()
        } else {
            vec![job]
        }
    }

    /// Makes `job` wait for `other`.
    pub(super) fn depend(&mut self, job: usize, other: usize) {
        match self.jobs[other].status {
            Status::Succeeded => {}
            Status::Failed => self.jobs[job].dependency_failed = true,
            _ => {
                self.jobs[job].awaited += 1;
                self.jobs[other].dependants.push(job);
            }
        }
    }

    /// Takes a new job out of SUBMITTED, once its members and dependencies are in place.
    pub(super) fn admit(&mut self, job: usize) {
        if self.jobs[job].is_array() {
            self.mark(job, Status::Pending);
        }
        let runners = self.runners(job);
        let script = self.jobs.script_for_new.clone();
        for &runner in &runners {
            self.jobs[runner].script.clone_from(&script);
            self.move_job(runner, Status::Pending);
        }
        for runner in runners {
            if let Some(reason) = self.release(runner) {
                self.conclude(runner, Status::Failed, &reason);
            }
        }
    }

    /// Makes a PENDING job RUNNABLE if it waits for nothing, or says why it must fail instead.
    fn release(&mut self, job: usize) -> Option<String> {
        let waiting = &self.jobs[job];
        if waiting.status != Status::Pending || waiting.awaited > 0 {
            return None;
        }
        let failure = waiting
            .dependency_failed
            .then(|| "Dependent Job failed".to_owned());
        let failure = waiting.stop_reason.clone().or(failure);
        if failure.is_none() {
            self.move_job(job, Status::Runnable);
            self.schedule_step(job, 0);
        }
        failure
    }

    /// Moves an unfinished job and its nodes to a status that is not final.
    pub(super) fn move_job(&mut self, job: usize, status: Status) {
        for job in self.jobs[job].members.clone().into_iter().chain([job]) {
            let before = self.jobs[job].status;
            if before.is_final() {
                continue;
            }
            if status == Status::Running && before != Status::Running {
                attempts::start(self, job);
            }
            self.mark(job, status);
        }
    }

    pub(super) fn end_attempt(&mut self, job: usize, exit_code: i32, may_retry: bool) {
        if self.jobs[job].status.is_final() {
            return;
        }
        // The main node's fate is the whole job's.
        let is_main = self.jobs[job].detail["nodeDetails"]["isMainNode"] == true;
        let job = self.jobs[job].parent.filter(|_| is_main).unwrap_or(job);
        self.move_job(job, Status::Running);
        let reason = attempts::exit_reason(&self.jobs[job], exit_code);
        self.close_attempts(job, exit_code, reason);
        if exit_code == 0 {
            self.conclude(job, Status::Succeeded, reason);
        } else if may_retry && attempts::may_retry(&self.jobs[job], exit_code, reason) {
            self.move_job(job, Status::Runnable);
            self.schedule_step(job, 0);
        } else {
            self.conclude(job, Status::Failed, reason);
        }
    }

    /// Records the end of the attempt of a job, and of its nodes, if it is running.
    pub(super) fn close_attempts(&mut self, job: usize, exit_code: i32, reason: &str) {
        for job in self.jobs[job].members.clone().into_iter().chain([job]) {
            if self.jobs[job].status == Status::Running {
                attempts::end(self, job, exit_code, reason);
            }
        }
    }

    /// Gives a job its final status, and lets its nodes, dependants and array parent follow.
    pub(super) fn conclude(&mut self, job: usize, status: Status, reason: &str) {
        // A list rather than recursion: a SEQUENTIAL array is a chain of up to 10,000.
        let mut ending = vec![(job, status, reason.to_owned())];
        while let Some((job, status, reason)) = ending.pop() {
            if self.jobs[job].status.is_final() {
                continue;
            }
            self.mark(job, status);
            let ended = &mut self.jobs[job];
            ended.detail["stoppedAt"] = json!(self.now);
            if !reason.is_empty() {
                ended.detail["statusReason"] = json!(reason);
            }
            ending.extend(
                ended
                    .members
                    .iter()
                    .rev()
                    .map(|&member| (member, status, reason.clone())),
            );
            for dependant in std::mem::take(&mut ended.dependants) {
                self.jobs[dependant].awaited -= 1;
                self.jobs[dependant].dependency_failed |= status == Status::Failed;
                ending.extend(
                    self.release(dependant)
                        .map(|reason| (dependant, Status::Failed, reason)),
                );
            }
            ending.extend(
                self.jobs[job]
                    .parent
                    .and_then(|parent| self.array_outcome(parent)),
            );
        }
    }

    /// How an array parent ends, once all its children have.
    fn array_outcome(&self, parent: usize) -> Option<(usize, Status, String)> {
        let array = &self.jobs[parent];
        let properties = &array.detail["arrayProperties"];
        let count = |status| properties["statusSummary"].int(status).unwrap_or(0);
        if count("SUCCEEDED") + count("FAILED") < properties.int("size")? {
            return None;
        }
        Some(match (&array.stop_reason, count("FAILED")) {
            (_, 0) => (parent, Status::Succeeded, String::new()),
            (Some(reason), _) => (parent, Status::Failed, reason.clone()),
            (None, _) => (parent, Status::Failed, "Array Child Job failed".to_owned()),
        })
    }

    /// Sets the status alone, and keeps an array parent's summary in step.
    fn mark(&mut self, job: usize, status: Status) {
        let before = std::mem::replace(&mut self.jobs[job].status, status);
        self.jobs[job].detail["status"] = json!(status.name());
        let Some(parent) = self.jobs[job].parent else {
            return;
        };
        if let Some(array) = self.jobs[parent].detail.get_mut("arrayProperties") {
            array["statusSummaryLastUpdatedAt"] = json!(self.now);
            let summary = &mut array["statusSummary"];
            for (name, change) in [(before.name(), -1), (status.name(), 1)] {
                summary[name] = json!(summary.int(name).unwrap_or(0) + change);
            }
        }
    }
}
