//! The annotation `cancel`, which stops a job and keeps its object.

use ack_batch_api::annotations::CANCEL;
use ack_batch_api::conditions::{Reason, whole_seconds};
use ack_batch_aws::{Observed, Phase};

use super::action::{Action, Write};
use super::subject::{Flow, Subject};
use crate::Health;
use crate::record::DeletionStep;

pub(super) fn cancelling() -> Action {
    let message = "Waiting for AWS to end the job.";
    Health::Settling.because(Reason::Cancelling, message).into()
}

impl Subject<'_> {
    /// For a job that the object is bound to.
    pub(super) fn stop_if_cancelled(&mut self, job: &Observed) -> Flow<()> {
        let is_stopping = job.phase == Phase::Finished || job.details.contains_key("isTerminated");
        let stated = self.facts.annotations.get(CANCEL).filter(|_| !is_stopping);
        let Some(reason) = stated.and(self.settings.cancel.clone()) else {
            if stated.is_some_and(|it| it.trim().is_empty()) {
                self.refuse_to_cancel("the annotation gives no reason");
            }
            return Ok(());
        };
        if let Some(obstacle) = self.settings.why_not_cancel() {
            self.refuse_to_cancel(&format!("this object may not stop it: {obstacle}"));
            return Ok(());
        }
        if self.record.deletion_step() == Some(DeletionStep::Delete) && self.has_just_written() {
            return Err(cancelling());
        }
        let job = job.clone();
        Err(Write::Cancel { job, reason }.into())
    }

    /// The first advisory gives the condition its reason, and this one answers a request.
    fn refuse_to_cancel(&mut self, cause: &str) {
        let note = Reason::CancelRefused.because(format!(
            "The job goes on, because {cause}. Change that to stop the job, or remove the annotation {CANCEL}."
        ));
        self.decision.advisories.insert(0, note);
    }

    /// For an object that is known to have no job. It ends as AWS would end a job that it cancels.
    pub(super) fn end_if_cancelled(&mut self) -> Flow<()> {
        let Some(reason) = &self.settings.cancel else {
            return Ok(());
        };
        let now = whole_seconds(self.facts.now).to_string();
        let details = [
            ("status", "FAILED"),
            ("statusReason", reason),
            ("stoppedAt", &now),
        ];
        let details = details.map(|(field, value)| (field.to_owned(), value.into()));
        let record = &mut self.decision.record;
        record.details = details.into_iter().collect();
        (record.intent, record.expired) = (None, false);
        self.decision.references = None;
        Err(super::job::kept())
    }
}
