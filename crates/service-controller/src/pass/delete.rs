//! The pass over an object that is being deleted.

use ack_batch_api::annotations::{self, DELETION_POLICY, DeletionPolicy, READ_ONLY, Settings};
use ack_batch_api::conditions::Reason;
use ack_batch_aws::{Error, Observed, Phase, Removal, resource, tags};
use ack_batch_runtime::EventType::{Normal, Warning};
use ack_batch_runtime::Requeue;
use serde_json::json;

use super::{Outcome, Pass, Stop, Subject};
use crate::decide::{Facts, jobs, revisions};
use crate::{Health, Verdict, verdict};

/// In the record of a write, stands for a step towards deletion.
const DELETION: &str = "deletion";

fn waiting(message: &str) -> Verdict {
    Health::Settling.because(Reason::Deleting, message)
}

impl Pass<'_> {
    pub(super) async fn delete(&mut self) -> Outcome {
        let object = self.object();
        let job_ended = verdict::job_outcome(self.kind, &self.status).is_some();
        if job_ended || annotations::is_set(&object.annotations, READ_ONLY) {
            return self.remove_finalizer().await;
        }
        let stated = annotations::read(&object.annotations, DELETION_POLICY, str::parse)?;
        let settings = match Settings::parse(&object.annotations) {
            Err(_) if stated == Some(DeletionPolicy::Retain) => {
                return self.remove_finalizer().await;
            }
            settings => settings?,
        };
        let policy = match stated {
            _ if !settings.allowed.delete => DeletionPolicy::Retain,
            Some(policy) => policy,
            None if settings.adopted || self.status.adopted => DeletionPolicy::Retain,
            None => self
                .cluster
                .tenancy
                .deletion_policy(object.key.namespace())?,
        };
        // An invalid spec must not block deletion; it only helps to find the current revision.
        let subject = self.subject(
            settings,
            self.kind.check_spec(&object.spec()).unwrap_or(json!({})),
        );
        match (policy, subject) {
            (DeletionPolicy::Delete, subject) => self.destroy(subject?).await,
            (DeletionPolicy::Retain, Ok(subject)) => self.retain(&subject).await,
            (DeletionPolicy::Retain, Err(stop)) => {
                if let (Stop::Problem(Verdict { note, .. }), Some(_)) = (stop, self.status.arn()) {
                    let message = format!(
                        "The tag {} may be left on the resource: {note}",
                        tags::OWNER
                    );
                    self.writer.event(Warning, note.reason.word(), &message);
                }
                self.remove_finalizer().await
            }
        }
    }

    async fn remove_finalizer(&mut self) -> Outcome {
        let mut finalizers = self.object().finalizers.clone();
        finalizers.retain(|finalizer| *finalizer != self.kind.finalizer());
        self.patch(json!({"metadata": {"finalizers": finalizers}}))
            .await?;
        Err(Stop::Quiet(Requeue::Never))
    }

    /// Leaves the resource in AWS, free for another owner.
    async fn retain(&mut self, subject: &Subject) -> Outcome {
        if self.kind.runs_once() {
            return self.remove_finalizer().await;
        }
        self.begin_aws_write().await?;
        if let Err(error) = self.remove_owner_tags(subject).await {
            if error.is_transient() && self.spell("untagging") < self.options.patience() {
                return Ok(Health::Settling.with(error.note()));
            }
            let message = format!(
                "The tag {} may be left on the resource: {error}",
                tags::OWNER
            );
            self.writer
                .event(Warning, error.note().reason.word(), &message);
        }
        self.remove_finalizer().await
    }

    async fn remove_owner_tags(&self, subject: &Subject) -> Result<(), Error> {
        let key = subject.claim.identity.key.as_deref().unwrap_or_default();
        for found in subject.aws.read(self.kind, key).await? {
            if found.owner() == Some(&subject.owner) {
                subject
                    .aws
                    .untag(&found.arn, &[tags::OWNER, tags::UID].map(str::to_owned))
                    .await?;
                self.writer.event(
                    Normal,
                    "Released",
                    &format!("Removed the owner tag from {}.", found.arn),
                );
            }
        }
        Ok(())
    }

    async fn destroy(&mut self, mut subject: Subject) -> Outcome {
        let found = match subject
            .intent()
            .filter(|_| subject.claim.identity.key.is_none())
        {
            Some(intent) => match self.search(&subject, &intent).await {
                Err(error) if error.says_missing() => Vec::new(),
                result => result?.into_iter().collect(),
            },
            None => self.read(&mut subject).await?,
        };
        let facts = subject.facts(self.kind, &found);
        let step_taken = self
            .status
            .unconfirmed_write
            .as_ref()
            .and_then(|write| write.fields.get(DELETION))
            .cloned();
        if step_taken.is_none() && revisions::is_awaited(&facts) {
            return Ok(waiting(
                "Waiting for AWS to show the newest revision, to deregister it too.",
            ));
        }
        let Some(current) = revisions::current(&facts) else {
            let may_be_new = if self.kind.runs_once() {
                let submitted = subject.intent().is_some() || facts.status.job_id().is_some();
                let unseen = submitted
                    && facts.status.detail("status").is_none()
                    && !jobs::was_given_up(&facts);
                unseen && self.spell("absent") < self.options.settle
            } else {
                step_taken.is_none() && (facts.has_just_written() || self.may_be_creating(&facts))
            };
            return if may_be_new {
                Ok(waiting(
                    "Waiting for AWS to show the resource, if it was created.",
                ))
            } else {
                self.remove_finalizer().await
            };
        };
        let made = current.was_made_by(facts.uid);
        let asked = facts.settings.deletion_policy == Some(DeletionPolicy::Delete);
        let owned = if self.kind.has_revisions() {
            revisions::owned(&facts, current)
        } else {
            Vec::new()
        };
        let is_its_own = made || (asked && (facts.is_adopted() || facts.is_ours(current)));
        if current.phase == Phase::Finished || !is_its_own || facts.other_owner(current).is_some() {
            return self.retain(&subject).await;
        }
        if self.kind.has_revisions() {
            return self.deregister_all(&subject, &found, owned).await;
        }
        self.observe(&subject, current);
        let repeats = |step: &str| step_taken.as_deref() == Some(step) && facts.has_just_written();
        match resource(self.kind)
            .removal(
                &subject.aws,
                current,
                facts.settings.terminate_jobs_on_delete,
            )
            .await?
        {
            Removal::Wait {
                note,
                remaining_jobs,
            } => {
                self.status
                    .details
                    .extend(remaining_jobs.map(|count| ("remainingJobs".to_owned(), count.into())));
                return Ok(Health::Settling.with(note));
            }
            Removal::Disable if !repeats("disable") => self.disable(&subject, current).await?,
            Removal::Delete if !repeats("delete") => self.remove(&subject, current).await?,
            Removal::Disable | Removal::Delete => {}
        }
        if current.phase == Phase::Invalid && step_taken.as_deref() == Some("delete") {
            let why = current
                .detail("statusReason")
                .unwrap_or("it gives no reason")
                .trim_end_matches('.');
            return Ok(Health::Recoverable.because(
                Reason::ResourceInvalid,
                format!(
                    "AWS has not deleted the resource, and reports INVALID: {why}. Deletion is retried; \
                     correct the cause, or set {DELETION_POLICY} to retain."
                ),
            ));
        }
        Ok(waiting("Waiting for AWS to confirm."))
    }

    /// Whether a create call that went unrecorded may yet take effect. A revision is recorded first.
    fn may_be_creating(&self, facts: &Facts) -> bool {
        let until = *self.reconciler.unrecorded_until.lock() + self.options.patience();
        self.began < until && !facts.is_adopted() && !self.kind.has_revisions()
    }

    async fn disable(&mut self, subject: &Subject, current: &Observed) -> Outcome<()> {
        self.begin_aws_write().await?;
        // The tag stops another cluster from enabling it again, but is no reason to keep it.
        drop(self.take_ownership(subject, current).await);
        resource(self.kind)
            .update(&subject.aws, current, &json!({"state": "DISABLED"}))
            .await?;
        self.note_write([(DELETION.to_owned(), "disable".to_owned())]);
        self.writer.event(
            Normal,
            "Disabled",
            &format!("Disabled {}, in order to delete it.", current.arn),
        );
        Ok(())
    }

    async fn remove(&mut self, subject: &Subject, current: &Observed) -> Outcome<()> {
        self.begin_aws_write().await?;
        resource(self.kind).delete(&subject.aws, current).await?;
        self.note_write([(DELETION.to_owned(), "delete".to_owned())]);
        let verb = if self.kind.runs_once() {
            "Terminated"
        } else {
            "Deleted"
        };
        self.writer
            .event(Normal, verb, &format!("{verb} {}.", current.arn));
        Ok(())
    }

    async fn deregister_all(
        &mut self,
        subject: &Subject,
        found: &[Observed],
        owned: Vec<i32>,
    ) -> Outcome {
        if owned.is_empty() {
            return self.retain(subject).await;
        }
        self.begin_aws_write().await?;
        // On record first: once these are gone, somebody else's revision could pass for the current one.
        let own: Vec<_> = found
            .iter()
            .filter(|found| found.revision.is_some_and(|number| owned.contains(&number)))
            .collect();
        if let Some(newest) = own.iter().max_by_key(|found| found.revision) {
            self.observe(subject, newest);
        }
        self.status.owned_revisions = owned;
        self.status.end_registering();
        self.note_write([(DELETION.to_owned(), "delete".to_owned())]);
        self.writer.set_status_strictly(&json!(self.status)).await?;
        for revision in own {
            self.deregister(subject, revision).await?;
        }
        Ok(waiting("Waiting for AWS to confirm."))
    }
}
