//! The end of a reconcile: the front's status, and when to requeue.

use std::time::Duration;

use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::crossplane::Status;
use ack_batch_runtime::EventType::{Normal, Warning};
use ack_batch_runtime::Requeue;
use serde_json::json;

use super::{Outcome, Reconcile, SOON, Stop};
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
            Err(Stop::Quiet(next)) => next,
            Err(Stop::Problem(error)) => {
                tracing::warn!(%error, "could not write the status");
                self.context.failed = true;
                SOON
            }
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

    pub(super) async fn write_status(&mut self, problem: Option<&Note>) -> Outcome {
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
        if status == before {
            return Ok(());
        }
        self.context.begin_writing().await?;
        self.writer.set_status(&json!(status)).await?;
        if let Some(note) = problem.filter(|_| is_new) {
            let r#type = if note.reason == Reason::Paused {
                Normal
            } else {
                Warning
            };
            self.writer.event(r#type, note.reason.word(), &note.message);
        }
        let had_failed = before
            .at_provider
            .is_some_and(|report| report.status == self.report.status);
        if self.report.status.as_deref() == Some("FAILED") && !had_failed {
            self.writer
                .event(Warning, Reason::Failed.word(), "The job failed.");
        }
        Ok(())
    }
}
