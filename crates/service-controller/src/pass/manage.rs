//! The pass over an object that is not being deleted.

use std::time::Duration;

use ack_batch_api::annotations::{ADOPTED, JOB_ID, Settings};
use ack_batch_api::arn::short_name;
use ack_batch_api::conditions::{Reason, list};
use ack_batch_aws::diff::FieldOwnership;
use ack_batch_aws::{Observed, Phase, missing_fields};
use ack_batch_runtime::EventType::Warning;
use ack_batch_runtime::Requeue;
use serde_json::{Value, json};

use super::{Outcome, Pass, Stop, Subject};
use crate::Health;
use crate::decide::{self, Decision, Facts, Step, WHOLE_SPEC, decide, fingerprint, revisions};

impl Pass<'_> {
    pub(super) async fn manage(&mut self) -> Outcome {
        let object = self.object();
        let settings = Settings::parse(&object.annotations)?;
        let spec = decide::check_spec(self.kind, &object.spec(), &settings)?;
        if self.status.ack_resource_metadata.is_none() {
            self.cluster.confirm_no_selectors().await?;
        }
        let mut subject = self.subject(settings, spec)?;
        if self.kind.runs_once() {
            return Box::pin(self.manage_job(subject)).await;
        }
        let claim = &subject.claim;
        let bound =
            claim.status.arn().is_some() || claim.settings.adopted || claim.settings.read_only;
        let blocked = self.resolve(&mut subject, bound).await;
        if let Some(blocked) = blocked.clone().filter(|_| !bound) {
            return Ok(blocked);
        }
        self.note_queue(&subject).await?;
        if let Some(blocked) = blocked
            .clone()
            .filter(|_| subject.claim.identity.key.is_none())
        {
            return Ok(blocked);
        }
        let found = self.read(&mut subject).await?;
        self.act(&mut subject, &found, blocked).await
    }

    /// A queue that is part of the key goes on record before anything is done, and the pass starts
    /// again. So locks, rivals and deletion know the resource without following the reference.
    async fn note_queue(&mut self, subject: &Subject) -> Outcome<()> {
        let needed = self.kind.is_in_queue()
            && self.status.arn().is_none()
            && self.object().spec().get("jobQueueRef").is_some();
        let queue = subject.spec["jobQueue"].as_str().map(short_name);
        let queue = queue.filter(|queue| needed && !queue.is_empty());
        if queue.is_none() || queue == self.status.referenced_queue.as_deref() {
            return Ok(());
        }
        self.status.referenced_queue = queue.map(str::to_owned);
        self.context.begin_writing().await?;
        self.writer.set_status_strictly(&json!(self.status)).await?;
        Err(Stop::Quiet(Requeue::After(Duration::ZERO)))
    }

    /// Decides and acts. While a reference is `blocked` the status still follows AWS.
    pub(super) async fn act(
        &mut self,
        subject: &mut Subject,
        found: &[Observed],
        blocked: Option<crate::Verdict>,
    ) -> Outcome {
        let first = decide(&subject.facts(self.kind, found));
        if let (Step::Fill, Some(current)) = (&first.step, first.current) {
            let (current, adopted) = (current.clone(), first.adopted);
            subject.spec = self.fill(&current, adopted).await?;
            subject.claim.settings = Settings::parse(&self.object().annotations)?;
        }
        let facts = subject.facts(self.kind, found);
        let mut decision = decide(&facts);
        self.advisories.append(&mut decision.advisories);
        if let Some(current) = decision.current {
            self.bind(current, decision.adopted, None).await?;
            self.follow(subject, &facts, current, &decision);
        } else if found.is_empty() && !facts.has_just_written() {
            self.status.details.clear();
            self.status.owned_revisions.clear();
        }
        if let Some((rival, _)) = &subject.rival {
            self.wake_on(self.kind, rival);
        }
        match (decision.step, decision.current, blocked) {
            (Step::Report(verdict), _, blocked) => Ok(blocked
                .filter(|_| verdict.health == Health::Synced)
                .unwrap_or(verdict)),
            (_, _, Some(blocked)) => Ok(blocked),
            (Step::Change(work), Some(current), None) => {
                self.change(subject, found, current, work).await
            }
            (Step::Create, ..) => self.create(subject).await,
            // Only if the installed CRD keeps none of the fields.
            (Step::Fill | Step::Change(_), ..) => Ok(Health::Terminal.because(
                Reason::UnsupportedFields,
                "The spec cannot be filled in from AWS. Upgrade the CRDs.",
            )),
        }
    }

    /// Copies AWS's spec into the object, and returns what was stored.
    async fn fill(&mut self, current: &Observed, adopted: bool) -> Outcome<Value> {
        let spec = current.full_spec();
        self.bind(current, adopted, Some(&spec)).await?;
        self.generation = self.object().generation;
        let stored = self.object().spec();
        let pruned = missing_fields(&spec, &stored);
        self.writer.ignore_pruned(&pruned).await?;
        self.release_fields().await?;
        if !pruned.is_empty() {
            let message = format!(
                "The installed CRD lacks {}, so that is left to AWS. Upgrade the CRDs.",
                list(&pruned)
            );
            self.writer
                .event(Warning, Reason::UnsupportedFields.word(), &message);
        }
        Ok(stored)
    }

    /// Marks the object, in one write, with all that its status alone must not be trusted with.
    async fn bind(
        &mut self,
        current: &Observed,
        adopted: bool,
        spec: Option<&Value>,
    ) -> Outcome<()> {
        let object = self.object();
        let mut patch = self.finalizer_patch();
        let marks = [
            (ADOPTED, "true", adopted),
            (JOB_ID, &current.key, self.needs_job_id()),
        ];
        for (key, value, wanted) in marks {
            if wanted && !object.annotations.contains_key(key) {
                patch["metadata"]["annotations"][key] = value.into();
            }
        }
        if let Some(spec) = spec {
            patch["spec"] = spec.clone();
        }
        self.patch(patch).await
    }

    /// An adopted job's ID is in its `adoption-fields` already.
    fn needs_job_id(&self) -> bool {
        let fields = Settings::parse(&self.object().annotations)
            .unwrap_or_default()
            .adoption_fields;
        self.kind.runs_once() && fields.job_id.is_none() && fields.arn.is_none()
    }

    /// A patch that adds the finalizer, or null if the object has it.
    pub(super) fn finalizer_patch(&self) -> Value {
        let mut finalizers = self.object().finalizers.clone();
        if finalizers.contains(&self.kind.finalizer()) {
            return Value::Null;
        }
        finalizers.push(self.kind.finalizer());
        json!({"metadata": {"finalizers": finalizers}})
    }

    pub(super) async fn patch(&mut self, patch: Value) -> Outcome<()> {
        if !patch.is_null() {
            self.context.begin_writing().await?;
            self.writer.patch(patch).await?;
        }
        Ok(())
    }

    pub(super) fn observe(&mut self, subject: &Subject, current: &Observed) {
        self.status.ack_resource_metadata = Some(subject.metadata(Some(&current.arn)));
        self.status.name = Some(current.name.clone());
        self.status.details.clone_from(&current.details);
        self.status.submit_intent = None;
        self.status.referenced_queue = None;
    }

    /// Brings the status up to date with AWS, and with what has to be remembered.
    fn follow(
        &mut self,
        subject: &Subject,
        facts: &Facts,
        current: &Observed,
        decision: &Decision,
    ) {
        self.observe(subject, current);
        // An edit to a read-only object is not saved up, to undo weeks of consumption later.
        let outstanding = if facts.settings.read_only {
            &[][..]
        } else {
            &decision.drift.update.changes
        };
        self.note_applied(&current.spec, facts.spec, outstanding);
        let status = &mut self.status;
        status.adopted = decision.adopted;
        if decision.adopted || !facts.settings.read_only {
            status.owned_revisions = revisions::owned(facts, current);
            let own = if self.kind.runs_once() {
                &json!({"tags": facts.spec["tags"]})
            } else {
                facts.spec
            };
            // An edit that is refused has set nothing, so undoing it must clear nothing.
            if decision.drift.refusal(current).is_none() {
                status.owned_fields = FieldOwnership::new(&facts.status.owned_fields, [])
                    .next(own, decision.drift.all());
            }
        }
        status.end_registering();
        // An update that is under way may show its values, and still be rolled back.
        if let Some(write) = status
            .unconfirmed_write
            .as_mut()
            .filter(|_| current.phase != Phase::Updating)
        {
            let stuck: Vec<_> = decision
                .drift
                .stuck
                .iter()
                .map(|change| fingerprint(change).0)
                .collect();
            let revision_stuck = stuck.iter().any(|path| !path.starts_with("tags."));
            write
                .fields
                .retain(|path, _| stuck.contains(path) || (path == WHOLE_SPEC && revision_stuck));
            status
                .unconfirmed_write
                .take_if(|write| write.fields.is_empty());
        }
    }
}
