use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use crate::arn::{Arn, Kind};
use crate::jobs::{Script, Status};
use crate::json::Json;
use crate::simulator::Cloud;
use crate::store::Store;
use crate::{ApiError, operations};

/// The resources of one account in one region, as a test sees and steers them.
///
/// A method that takes an ARN acts in that ARN's account and region. A job is named by its ID or
/// its ARN. Controls panic when what they name does not exist.
#[derive(Clone)]
pub struct Scope {
    cloud: Arc<Cloud>,
    account: String,
    region: String,
}

impl Scope {
    pub(crate) fn new(cloud: Arc<Cloud>, account: &str, region: &str) -> Self {
        Self {
            cloud,
            account: account.to_owned(),
            region: region.to_owned(),
        }
    }

    /// Makes a Batch call as someone else: the same rules hold, but there is no log entry, fault
    /// or rate limit. Tag operations take `resourceArn`, `tags` and `tagKeys` in the body.
    pub fn call(&self, operation: &str, body: Value) -> Result<Value, ApiError> {
        operations::assert_known(operation);
        self.here(|store| operations::run(store, operation, body))
    }

    /// Makes a create, register or submit call that must succeed, settles this scope, and returns
    /// the new ARN.
    pub fn create(&self, operation: &str, body: Value) -> String {
        let reply = self
            .call(operation, body)
            .unwrap_or_else(|error| panic!("{operation} was refused: {error}"));
        self.here(Store::settle);
        let arn = reply
            .members()
            .find(|(key, _)| *key == "arn" || key.ends_with("Arn"));
        match arn {
            Some((key, _)) => reply.text(key).to_owned(),
            None => panic!("{operation} returns no ARN"),
        }
    }

    /// A resource or job as its Describe call would answer, but with lists in their stored order,
    /// so that two answers can be compared.
    pub fn describe(&self, arn: &str) -> Option<Value> {
        self.owner_of(arn, |store| store.view(arn))
    }

    /// Changes the stored record of a resource or job, with no check and no transition.
    /// `change` must not call the simulator.
    pub fn edit(&self, arn: &str, change: impl FnOnce(&mut Value)) {
        self.owner_of(arn, |store| match store.records.get_mut(arn) {
            Some(record) => change(record),
            None => match store.jobs.position(arn) {
                Some(job) => store.jobs[job].edit(change),
                None => panic!("there is nothing to edit at {arn}"),
            },
        });
    }

    /// Makes an environment, queue or quota share INVALID until its next update. It can still be
    /// deleted; an update that only disables it succeeds and leaves it INVALID.
    pub fn invalidate(&self, arn: &str, reason: &str) {
        self.owner_of(arn, |store| {
            let has_status = Kind::of(arn).is_some_and(Kind::has_status);
            assert!(
                has_status && store.is_live(arn),
                "{arn} is nothing that can be INVALID"
            );
            store.invalidate(arn, reason);
        });
    }

    /// From now on, an environment that is created in this subnet becomes INVALID.
    pub fn delete_subnet(&self, id: &str) {
        self.here(|store| store.missing_subnet = Some(id.to_owned()));
    }

    /// Has AWS publish a newer image than an environment uses, until an update takes the latest.
    pub fn publish_image(&self, environment: &str) {
        self.edit(environment, |record| {
            for image in record["computeResources"].each("ec2Configuration") {
                image["batchImageStatus"] = "UPDATE_AVAILABLE".into();
            }
        });
    }

    /// While true, an environment that a queue no longer names still counts as attached to it.
    pub fn hold_environment_links(&self, hold: bool) {
        self.here(|store| store.hold_links = hold);
    }

    /// The ARNs, sorted, of all that is not deleted or deregistered, jobs aside.
    pub fn live_resources(&self) -> Vec<String> {
        self.here(|store| {
            store
                .records
                .keys()
                .filter(|arn| store.is_live(arn))
                .cloned()
                .collect()
        })
    }

    /// Every job and service job ever submitted, oldest first, expired and hidden ones included.
    /// Array children and nodes are left out.
    pub fn jobs(&self) -> Vec<Value> {
        self.here(|store| {
            store
                .jobs
                .submitted()
                .map(|job| job.detail.clone())
                .collect()
        })
    }

    /// Moves an unfinished job to a status. For an array parent, it moves the unfinished children.
    /// SUCCEEDED and FAILED end the job with exit code 0 and 1, without a retry.
    pub fn set_job_status(&self, id: &str, status: &str) {
        let status = Status::named(status);
        self.unfinished_job(id, |store, job| store.set_job_status(job, status));
    }

    /// Ends a job's current attempt, starting it first if need be. If its retry strategy allows
    /// another, it is RUNNABLE again; otherwise its dependants and its parent follow. For an array
    /// parent, this ends an attempt of each unfinished child.
    pub fn finish_job(&self, id: &str, exit_code: i32) {
        self.unfinished_job(id, |store, job| store.finish_job(job, exit_code));
    }

    /// The same, where the container has a reason of its own, as one that ran out of memory has.
    pub fn fail_job(&self, id: &str, exit_code: i32, reason: &str) {
        self.unfinished_job(id, |store, job| {
            store.jobs[job].container_reason = Some(reason.to_owned());
            store.finish_job(job, exit_code);
        });
    }

    /// Adds lines to a log stream, which is made if need be.
    pub fn write_log(&self, group: &str, stream: &str, lines: &[&str]) {
        self.here(|store| {
            let (now, group) = (store.now, store.logs.entry(group.to_owned()).or_default());
            let stream = group.entry(stream.to_owned()).or_default();
            stream.extend(lines.iter().map(|line| (now, (*line).to_owned())));
        });
    }

    /// Lets a job move by itself on the clock. Each step's delay counts from the step before, and
    /// the first from when the job is RUNNABLE. A step to SUCCEEDED or FAILED acts as
    /// [`finish_job`](Self::finish_job) with `exit_code`, and a retry plays the script again.
    pub fn script_job(&self, id: &str, steps: &[(Duration, &str)], exit_code: i32) {
        let script = Script::new(steps, exit_code);
        self.unfinished_job(id, |store, job| store.script_job(job, &script));
    }

    /// Gives every job submitted from now on a [script](Self::script_job). No steps turns it off.
    pub fn script_new_jobs(&self, steps: &[(Duration, &str)], exit_code: i32) {
        let script = (!steps.is_empty()).then(|| Script::new(steps, exit_code));
        self.here(|store| store.jobs.script_for_new = script);
    }

    /// Makes AWS forget a job and its children, finished or not.
    pub fn expire_job(&self, id: &str) {
        self.job(id, |store, job| store.jobs.expire(job));
    }

    /// Jobs submitted while this is true are invisible to every read until it is set to false.
    pub fn hide_new_jobs(&self, hide: bool) {
        self.here(|store| store.jobs.hide_new(hide));
    }

    fn here<T>(&self, act: impl FnOnce(&mut Store) -> T) -> T {
        self.cloud.with_store(&self.account, &self.region, act)
    }

    fn owner_of<T>(&self, id: &str, act: impl FnOnce(&mut Store) -> T) -> T {
        match Arn::parse(id) {
            Some(arn) => self.cloud.with_store(arn.account, arn.region, act),
            None => self.here(act),
        }
    }

    fn job(&self, id: &str, act: impl FnOnce(&mut Store, usize)) {
        self.owner_of(id, |store| match store.jobs.position(id) {
            Some(job) => act(store, job),
            None => panic!(
                "no job {id} was submitted in {} {}",
                store.account, store.region
            ),
        });
    }

    fn unfinished_job(&self, id: &str, act: impl FnOnce(&mut Store, usize)) {
        self.job(id, |store, job| {
            assert!(
                !store.jobs[job].status.is_final(),
                "job {id} has already finished"
            );
            act(store, job);
        });
    }
}
