//! A Job or ServiceJob as a command sees it.

use std::fmt;

use ack_batch_api::annotations::Settings;
use ack_batch_api::conditions::{ADVISORY, Note, READY, Reason, TERMINAL};
use ack_batch_api::kinds::job::JobStatus;
use ack_batch_api::status::Status;
use ack_batch_api::{GROUP, Kind};
use anyhow::Context;
use kube::api::{DynamicObject, ObjectMeta};
use serde::Deserialize;
use serde_json::Value;

#[derive(Clone)]
pub struct JobObject {
    pub kind: Kind,
    pub(crate) metadata: ObjectMeta,
    pub(crate) spec: Value,
    pub(crate) status: Status,
    /// The part of the status that comes from AWS.
    pub(crate) job: JobStatus,
}

/// Why there is nothing more to wait for.
#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    /// With 0 for success, and otherwise the container's exit code, or 1.
    Exit(u8),
    /// The job cannot be submitted or followed until somebody acts.
    Stalled,
}

impl JobObject {
    pub(crate) fn new(kind: Kind, mut object: DynamicObject) -> anyhow::Result<Self> {
        let status = Option::<Status>::deserialize(&object.data["status"]);
        let status = status.context("the object's status cannot be read")?;
        let annotations = object.metadata.annotations.get_or_insert_default();
        let status = status.unwrap_or_default().migrated(kind, annotations);
        Ok(Self {
            kind,
            spec: object.data["spec"].clone(),
            metadata: object.metadata,
            job: JobStatus::of(&status.details),
            status,
        })
    }

    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    /// The region that has the job, once AWS has it.
    pub fn region(&self) -> Option<&str> {
        let place = self.status.ack_resource_metadata.as_ref();
        Some(&place.filter(|_| self.job.job_id.is_some())?.region)
    }

    pub(crate) fn settings(&self) -> Result<Settings, Note> {
        Settings::parse(&self.metadata.annotations.clone().unwrap_or_default())
    }

    pub fn ending(&self) -> Option<Ending> {
        let (job, status) = (&self.job, &self.status);
        if job.is("SUCCEEDED") {
            return Some(Ending::Exit(0));
        }
        if job.has_ended() {
            let of_child = || {
                job.failed_children
                    .as_ref()?
                    .iter()
                    .find_map(|it| it.exit_code)
            };
            let code = job.exit_code.or_else(of_child);
            let code = code.and_then(|code| u8::try_from(code).ok());
            return Some(Ending::Exit(code.unwrap_or(1).max(1)));
        }
        // The controller follows a job through a refused tag, which is Terminal too, but not for an
        // invalid object. An annotation changes no generation, so it may be corrected by now.
        let is_stuck = status.condition(TERMINAL).is_some_and(|terminal| {
            if terminal.is_because(Reason::InvalidAnnotation) && job.job_id.is_some() {
                self.settings().is_err()
            } else {
                job.job_id.is_none() || terminal.is_because(Reason::InvalidSpec)
            }
        });
        let is_stalled = status.expired || status.excluded || is_stuck;
        (is_stalled && status.observed_generation == self.metadata.generation)
            .then_some(Ending::Stalled)
    }

    /// What the controller says of the job.
    pub fn message(&self) -> String {
        match self.status.condition(READY) {
            _ if self.job.has_ended() => self.job.summary(),
            Some(ready) => ready.message.clone(),
            None => "Waiting for the controller to look at this object.".to_owned(),
        }
    }

    pub(crate) fn advisory(&self) -> Option<&str> {
        Some(&self.status.condition(ADVISORY)?.message)
    }
}

/// As kubectl names it.
impl fmt::Display for JobObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.kind.name().to_lowercase();
        write!(f, "{kind}.{GROUP}/{}", self.name())
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use serde_json::json;

    use super::*;

    pub fn object(mut metadata: Value, spec: &Value, mut status: Value) -> JobObject {
        (metadata["name"], metadata["generation"]) = (json!("it"), json!(2));
        status["syncState"] = json!("Pending");
        let object = json!({"metadata": metadata, "spec": spec, "status": status});
        JobObject::new(Kind::Job, serde_json::from_value(object).unwrap()).unwrap()
    }

    #[test]
    fn a_wait_ends_with_the_job_or_when_there_will_be_none() {
        let terminal = json!([{"type": TERMINAL, "status": "True"}]);
        let because = |reason| json!([{"type": TERMINAL, "status": "True", "reason": reason}]);
        let exit = |code| Some(Ending::Exit(code));
        #[rustfmt::skip]
        let table = [
            (json!({}), None),
            (json!({"status": "SUCCEEDED", "exitCode": 3}), exit(0)),
            (json!({"status": "FAILED", "exitCode": 137}), exit(137)),
            (json!({"status": "FAILED", "exitCode": 0}), exit(1)),
            (json!({"status": "FAILED", "exitCode": 256}), exit(1)),
            (json!({"status": "FAILED", "exitCode": -1}), exit(1)),
            (json!({"status": "FAILED"}), exit(1)),
            (json!({"status": "FAILED", "failedChildren": [{}, {"exitCode": 4}]}), exit(4)),
            (json!({"observedGeneration": 2, "conditions": terminal}), Some(Ending::Stalled)),
            (json!({"observedGeneration": 1, "conditions": terminal}), None),
            (json!({"observedGeneration": 2, "conditions": terminal, "jobID": "id"}), None),
            (json!({"observedGeneration": 2, "conditions": because("InvalidSpec"), "jobID": "id"}), Some(Ending::Stalled)),
            (json!({"observedGeneration": 2, "conditions": because("InvalidAnnotation"), "jobID": "id"}), None),
            (json!({"observedGeneration": 2, "jobID": "id", "expired": true}), Some(Ending::Stalled)),
        ];
        for (status, expected) in table {
            let found = object(json!({}), &json!({}), status.clone()).ending();
            assert_eq!(found, expected, "{status}");
        }
    }
}
