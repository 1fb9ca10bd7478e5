//! The end of a reconcile: the front's status, and when to requeue.

use std::time::Duration;

use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::crossplane::{Report, Status};
use ack_batch_runtime::EventType::{Normal, Warning};
use ack_batch_runtime::Requeue;

use super::{Outcome, Reconcile, Stop};
use crate::conditions;
use crate::native::Native;

const LONGEST_BACKOFF: Duration = Duration::from_mins(1);

impl Reconcile<'_> {
    /// Passes on the native Job's problem. Until it has seen the spec there is nothing to say.
    pub(super) fn propagate_error(&self, native: &Native) -> Outcome {
        if !native.is_current() && self.front().has_status() {
            return Err(Stop::Quiet(Requeue::Every(self.fronts.resync)));
        }
        conditions::error_of(native, &self.report).map_or(Ok(()), |note| Err(note.into()))
    }

    pub(super) async fn conclude(&mut self, problem: Option<&Note>) -> Requeue {
        use Reason::{AWSUnavailable, AccessDenied, KubernetesError, RoleUnavailable, Throttled};
        self.context.failed |= problem.is_some_and(|note| {
            matches!(
                note.reason,
                AWSUnavailable | AccessDenied | KubernetesError | RoleUnavailable | Throttled
            )
        });
        if let Some(note) = problem {
            self.context.set_problem(note.reason);
        }
        match self.write_status(problem).await {
            Err(requeue) => requeue,
            Ok(()) if problem.is_some() => {
                Requeue::Backoff(LONGEST_BACKOFF.min(self.fronts.resync))
            }
            // All else that matters is watched, but Secrets are not.
            Ok(())
                if self.spec.write_connection_secret_to_ref.is_some()
                    || self.spec.publish_connection_details_to.is_some() =>
            {
                Requeue::Every(self.fronts.resync)
            }
            Ok(()) => Requeue::Never,
        }
    }

    pub(super) async fn write_status(&mut self, problem: Option<&Note>) -> Result<(), Requeue> {
        let front = self.front();
        let before: Status = front.status_as().unwrap_or_default();
        let old = before.conditions.as_deref().unwrap_or_default();
        let ready = conditions::ready(&self.report, self.native.as_ref(), front.deleting);
        let [ready, synced] =
            [ready, conditions::synced(problem)].map(|finding| finding.dated(old, self.generation));
        let is_new = old.iter().all(|old| old.message != synced.message);
        let status = Status {
            at_provider: Some(self.report.clone()),
            conditions: Some(vec![ready, synced]),
            observed_generation: Some(self.generation),
        };
        let mut events = Vec::new();
        if let Some(note) = problem.filter(|_| is_new) {
            let is_pause = note.reason == Reason::Paused;
            events.push((if is_pause { Normal } else { Warning }, note.clone()));
        }
        let has_failed = |report: &Report| report.status.as_deref() == Some("FAILED");
        if has_failed(&self.report) && !before.at_provider.as_ref().is_some_and(has_failed) {
            events.push((Warning, Reason::Failed.because("The job failed.")));
        }
        self.writer
            .finish(self.context, &before, status, &events)
            .await
    }
}
