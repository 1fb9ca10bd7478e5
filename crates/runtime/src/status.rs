//! The end of every controller's reconcile: the status, and the Events for what is new in it.

use std::time::Duration;

use ack_batch_api::adopted_resource::AdoptedResourceStatus;
use ack_batch_api::adoption_set::AdoptionSetStatus;
use ack_batch_api::conditions::{self, ADVISORY, Condition, Note, RECOVERABLE, Reason, TERMINAL};
use ack_batch_api::crossplane;
use ack_batch_api::status::Status;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use crate::{EventType, ObjectWriter, ReconcileContext, Requeue, WriteError};

/// The status of a kind that this process reconciles.
pub trait ObjectStatus: Serialize + PartialEq {
    /// Its conditions, if they are ACK's. Any others come dated, and with their Events.
    fn conditions(&self) -> &[Condition] {
        &[]
    }

    fn conditions_mut(&mut self) -> &mut [Condition] {
        &mut []
    }
}

macro_rules! with_conditions {
    ($($status:ty),*) => {$(
        impl ObjectStatus for $status {
            fn conditions(&self) -> &[Condition] {
                &self.conditions
            }

            fn conditions_mut(&mut self) -> &mut [Condition] {
                &mut self.conditions
            }
        }
    )*};
}

with_conditions!(Status, AdoptedResourceStatus, AdoptionSetStatus);
impl ObjectStatus for crossplane::Status {}

impl ObjectWriter<'_> {
    /// Writes `status` unless it is as `before`. Then a problem that is new in it becomes a Warning,
    /// and `events` are sent. If the write fails, says when to try again.
    pub async fn finish<S: ObjectStatus>(
        &mut self,
        context: &mut ReconcileContext,
        before: &S,
        mut status: S,
        events: &[(EventType, Note)],
    ) -> Result<(), Requeue> {
        conditions::stamp(
            status.conditions_mut(),
            before.conditions(),
            Timestamp::now(),
        );
        if status == *before {
            return Ok(());
        }
        self.write_status(context, &json!(status)).await?;
        for new in status.conditions() {
            let is_same = |old: &Condition| old.r#type == new.r#type && old.message == new.message;
            if [TERMINAL, RECOVERABLE, ADVISORY].contains(&new.r#type.as_str())
                && !before.conditions().iter().any(is_same)
            {
                self.event(EventType::Warning, &new.reason, &new.message);
            }
        }
        for (r#type, note) in events {
            self.event(*r#type, note.reason.word(), &note.message);
        }
        Ok(())
    }

    pub(crate) async fn write_status(
        &mut self,
        context: &mut ReconcileContext,
        status: &serde_json::Value,
    ) -> Result<(), Requeue> {
        context.begin_writing().await.map_err(|_| Requeue::Never)?;
        let written = self.set_status(status).await;
        context.seen = self.seen();
        written.map_err(|error| {
            if !matches!(error, WriteError::Stale) {
                tracing::warn!(%error, "could not write the status");
                context.failed = true;
            }
            if let WriteError::Refused { message, .. } = error {
                self.warn_of_status(&format!(
                    "Kubernetes refuses to update the status, so the one shown is out of date: {}. \
                     Check RBAC and admission policies; the write is retried.",
                    message.trim_end_matches('.')
                ));
            }
            Requeue::Backoff(Duration::from_secs(10))
        })
    }

    /// The status, or a Warning if it cannot be read. Writing over it could lose a job's record.
    pub fn read_status<S: serde::de::DeserializeOwned>(&self) -> Option<S> {
        let status = self.object().status_as().inspect_err(|error| {
            self.warn_of_status(&format!(
                "The status cannot be read, so nothing is done ({error}). Correct or remove it."
            ));
        });
        status.ok()
    }

    /// No status can remember that this was said, so the process does.
    fn warn_of_status(&self, message: &str) {
        if self.cluster.events.is_due(&self.object().uid) {
            self.event(EventType::Warning, Reason::KubernetesError.word(), message);
        }
    }
}
