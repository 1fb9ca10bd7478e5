//! Jobs: finding the one that an object stands for, or submitting it exactly once.

use std::time::Duration;

use ack_batch_api::annotations::{AdoptionPolicy, JOB_ID, SUBMIT_INTENT, SubmitIntent};
use ack_batch_api::conditions::{ADVISORY, Reason, list, whole_seconds};
use ack_batch_api::names;
use ack_batch_aws::diff::owned_fields;
use ack_batch_aws::{Error, Observed, resource, tags};
use ack_batch_runtime::EventType::Normal;
use ack_batch_runtime::Requeue;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{Outcome, Pass, Stop, Subject};
use crate::decide::{self, Step, jobs};
use crate::{Health, verdict};

/// `kubectl apply` sends objects one by one, and a job may come before an edit to its definition.
const HOLD_FOR_DEFINITION: Duration = Duration::from_secs(2);
/// How far AWS's clock may be behind ours.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_hours(1);

impl Subject {
    /// The status keeps a copy, for when `kubectl replace` has removed the annotation.
    pub(super) fn intent(&self) -> Option<SubmitIntent> {
        let copy = || serde_json::from_str(self.claim.status.submit_intent.as_deref()?).ok();
        self.claim.settings.submit_intent.clone().or_else(copy)
    }

    fn job_name(&self) -> &str {
        let fields = self.claim.settings.adoption_fields.name.as_deref();
        self.spec["name"]
            .as_str()
            .or(fields)
            .unwrap_or(self.claim.object.key.name())
    }
}

impl Pass<'_> {
    pub(super) async fn manage_job(&mut self, mut subject: Subject) -> Outcome {
        let ended = verdict::job_outcome(self.kind, &self.status).is_some();
        let kept = Health::Synced.because(Reason::Synced, "The status holds the job's result.");
        if ended
            && self.is_at_rest()
            && !self.status.holds(ADVISORY)
            && self.finalizer_patch().is_null()
        {
            return Ok(kept);
        }
        if subject.claim.identity.key.is_none() {
            return Box::pin(self.find_or_submit(subject)).await;
        }
        // A submitted job needs no references, so those that are not resolved are not compared.
        let links = ack_batch_api::references::links(&subject.spec);
        subject.unresolved = links
            .iter()
            .map(|link| link.top_level_field().to_owned())
            .collect();
        if let Some(job) = self.just_adopted(&subject) {
            return self.take(subject, job).await;
        }
        let found = self.read(&mut subject).await?;
        if !found.is_empty() {
            self.act(&mut subject, &found, None).await
        } else if ended {
            Ok(kept)
        } else {
            let settled = self.spell("absent") >= self.options.settle;
            Ok(jobs::absent(&subject.facts(self.kind, &[]), settled))
        }
    }

    /// The job as adoption saw it, if the object is still exactly what was made of that.
    fn just_adopted(&self, subject: &Subject) -> Option<Observed> {
        let arn = subject.claim.settings.adoption_fields.arn.as_deref();
        let job = subject
            .aws
            .recall(arn.filter(|_| !self.object().has_status())?)?;
        (job.full_spec() == subject.spec).then_some(job)
    }

    /// The job that an intent led to, if AWS has it.
    pub(super) async fn search(
        &self,
        subject: &Subject,
        intent: &SubmitIntent,
    ) -> Result<Option<Observed>, Error> {
        let since = intent.since().checked_sub(CLOCK_SLACK).ok();
        let named = subject
            .aws
            .jobs_named(self.kind, &intent.queue, &intent.name, since)
            .await?;
        Ok(named.into_iter().find(|job| job.was_made_by(&intent.uid)))
    }

    async fn named(&self, subject: &Subject, queue: &str, name: &str) -> Outcome<Vec<Observed>> {
        match subject.aws.jobs_named(self.kind, queue, name, None).await {
            // A queue that does not exist has no jobs, and takes none.
            Err(error) if error.says_missing() => Ok(Vec::new()),
            result => Ok(result?),
        }
    }

    async fn find_or_submit(&mut self, mut subject: Subject) -> Outcome {
        if let Some(intent) = subject.intent() {
            self.status.submit_intent = Some(json!(intent).to_string());
            let is_proof = match self.search(&subject, &intent).await {
                Ok(Some(job)) => return self.take(subject, job).await,
                Ok(None) => true,
                // The job may have run on the queue before that was deleted.
                Err(error) if error.says_missing() => false,
                Err(error) => return Err(error.into()),
            };
            let settled = self.spell("searching") >= self.options.settle;
            return match jobs::not_found_after(
                &intent,
                &subject.facts(self.kind, &[]),
                settled,
                is_proof,
            ) {
                Step::Report(verdict) => Ok(verdict),
                _ => self.submit(&subject).await,
            };
        }
        let follows_edits = subject.spec.get("jobDefinitionRef").is_some()
            || self.named_definition(&subject).is_some();
        let held = if follows_edits {
            HOLD_FOR_DEFINITION.saturating_sub(self.spell("new"))
        } else {
            Duration::ZERO
        };
        let only_adopts = subject.facts(self.kind, &[]).never_creates();
        let blocked = self.resolve(&mut subject, only_adopts).await;
        // Finding a job takes only its queue. What it depended on may have expired long ago.
        let has_queue = !subject.unresolved.iter().any(|field| field == "jobQueue");
        if only_adopts && has_queue {
            self.references = None;
            return self.adopt_by_name(subject).await;
        }
        if has_queue
            && subject.claim.settings.adoption_policy == Some(AdoptionPolicy::AdoptOrCreate)
        {
            let named = self
                .named(&subject, queue(&subject.spec)?, subject.job_name())
                .await?;
            let ours = named
                .into_iter()
                .filter(|job| job.owner() == Some(&subject.owner));
            if let Some(job) = ours.max_by(|a, b| a.detail("createdAt").cmp(&b.detail("createdAt")))
            {
                return self.take(subject, job).await;
            }
        }
        if let Some(blocked) = blocked {
            return Ok(blocked);
        }
        match decide::creation(&subject.facts(self.kind, &[])) {
            Step::Report(verdict) => Ok(verdict),
            _ if !held.is_zero() => Err(Stop::Quiet(Requeue::After(held))),
            _ => self.submit(&subject).await,
        }
    }

    async fn adopt_by_name(&mut self, subject: Subject) -> Outcome {
        let Some(queue) = subject.spec["jobQueue"].as_str() else {
            let message = "To adopt a job, put its jobID or arn in the annotation adoption-fields, or set spec.jobQueue.";
            return Err(Reason::InvalidIdentifier.because(message).into());
        };
        let mut named = self.named(&subject, queue, subject.job_name()).await?;
        if named.len() > 1 {
            named.sort_by(|a, b| a.key.cmp(&b.key));
            return Err(Reason::AmbiguousName.because(format!(
                "Several jobs have this name: {}. Put the jobID of one in the annotation adoption-fields.",
                list(named.iter().map(|job| &job.key))
            )).into());
        }
        if let Some(job) = named.pop() {
            return self.take(subject, job).await;
        }
        let settled = self.spell("absent") >= self.options.settle;
        Ok(jobs::absent(&subject.facts(self.kind, &[]), settled))
    }

    /// Goes on with a job that was found without reading it by its ID.
    async fn take(&mut self, mut subject: Subject, job: Observed) -> Outcome {
        if subject.intent().is_some() {
            subject.claim.settings.job_id = Some(job.key.clone());
        }
        subject.rival = self.rival(&subject.claim, &job.key);
        self.act(&mut subject, &[job], None).await
    }

    async fn submit(&mut self, subject: &Subject) -> Outcome {
        let name = subject.job_name();
        if !names::is_batch_name(name) {
            let problem = names::not_a_batch_name(name);
            return Err(Reason::InvalidSpec
                .because(format!("{problem}. Set spec.name."))
                .into());
        }
        self.context.begin_writing().await?;
        if let Some(request) = self
            .cluster
            .pending_request(self.kind, &subject.claim.object.key)
        {
            return Ok(Health::Settling.because(
                Reason::ReferenceNotReady,
                format!("The AdoptedResource {} names this object, so it waits for that job. Delete that request to submit a new one.", request.key),
            ));
        }
        self.cluster
            .confirm_place(self.kind, &subject.claim)
            .await?;
        self.await_named_definition(subject).await?;
        let spec = self.resolve_live(subject).await?;
        let first = subject.intent().map(|earlier| earlier.since());
        let intent = json!(SubmitIntent {
            name: name.to_owned(),
            queue: queue(&spec)?.to_owned(),
            uid: self.object().uid.clone(),
            account: subject.aws.account.clone(),
            region: subject.aws.region.clone(),
            at: whole_seconds(Timestamp::now()),
            first,
        });
        // Conditional on the version, so of all who might submit this job, one does.
        let mut patch = self.finalizer_patch();
        patch["metadata"]["annotations"][SUBMIT_INTENT] = intent.to_string().into();
        self.patch(patch).await?;
        // Whatever happens now, earlier searches prove nothing about this attempt.
        self.reconciler
            .spells
            .lock()
            .retain(|key, spell| *key != subject.claim.object.key || spell.of != "searching");
        self.status.submit_intent = Some(intent.to_string());

        let request = self.request(subject, &spec, name, tags::in_spec(&spec));
        let (arn, id) = match resource(self.kind).create(&subject.aws, &request).await {
            Ok(created) => (created.arn, created.job_id),
            // A refusal says nothing of an earlier attempt, so that stays on record.
            Err(error) if error.had_no_effect() && first.is_none() => {
                self.writer.record(SUBMIT_INTENT, None).await?;
                self.status.submit_intent = None;
                return Err(error.into());
            }
            Err(error) => return Err(error.into()),
        };
        let Some(id) = id else {
            return Ok(Health::Settling.because(
                Reason::Submitting,
                "AWS's reply holds no job ID, so the job is searched for.",
            ));
        };
        self.writer
            .event(Normal, "Submitted", &format!("Submitted the job {id}."));
        self.status.submit_intent = None;
        self.status.ack_resource_metadata = Some(subject.metadata(Some(&arn)));
        self.status.name = Some(name.to_owned());
        self.status
            .details
            .insert("jobID".to_owned(), id.as_str().into());
        self.status.owned_fields = owned_fields(&json!({"tags": spec["tags"]}));
        self.writer.record(JOB_ID, Some(&id)).await?;
        self.in_spell = false;
        Ok(Health::Settling.because(
            Reason::Submitted,
            format!("Waiting for AWS to show the job {id} in {}.", subject.place),
        ))
    }
}

fn queue(spec: &Value) -> Outcome<&str> {
    let queue = spec["jobQueue"].as_str().filter(|queue| !queue.is_empty());
    Ok(queue.ok_or_else(|| {
        Reason::InvalidSpec.because("A job needs spec.jobQueue or spec.jobQueueRef.")
    })?)
}
