//! What removing a manifest does.

use std::collections::{HashMap, HashSet};

use ack_batch_api::Kind;
use ack_batch_api::annotations::{self, DELETION_POLICY, PAUSED, TERMINATE_JOBS_ON_DELETE};
use ack_batch_api::conditions::Reason;
use ack_batch_aws::{Error, Observed, Removal as Step, resource, tags};
use ack_batch_service_controller::{PlannedAction, preview_deletion};
use anyhow::Context;
use futures::future::try_join_all;

use crate::base::{Before, Earlier};
use crate::subject::Subject;
use crate::{Manifest, Outcome};

pub(crate) struct Removal<'a> {
    pub outcome: Outcome<'a>,
    subject: Option<Subject>,
}

impl<'a> Before<'a> {
    /// What becomes of the objects that `kept` lacks.
    pub async fn removals(&self, kept: &[Manifest]) -> anyhow::Result<Vec<Removal<'a>>> {
        let kept: HashSet<_> = kept.iter().map(Manifest::to_string).collect();
        let removed = self
            .all
            .iter()
            .filter(|it| !kept.contains(&it.entry.manifest.to_string()));
        try_join_all(removed.map(async |earlier| {
            let manifest = earlier.entry.manifest;
            let outcome = earlier.removal().await;
            let mut outcome =
                outcome.with_context(|| format!("cannot compare {manifest} with AWS"))?;
            (outcome.is_edited, outcome.is_removed) = (true, true);
            let subject = earlier.entry.admitted().cloned();
            Ok(Removal { outcome, subject })
        }))
        .await
    }
}

impl<'a> Earlier<'a> {
    async fn removal(&self) -> Result<Outcome<'a>, Error> {
        let manifest = self.entry.manifest;
        let subject = match &self.entry.subject {
            Ok(subject) => subject,
            Err(problem) => {
                let refusal = PlannedAction::Refused(problem.clone());
                let mut outcome = Outcome::new(manifest, refusal.into());
                outcome.doubt("If an earlier manifest bound the object, its resource may be deleted all the same.");
                return Ok(outcome);
            }
        };
        let mut facts = subject.facts.clone();
        let mut applied = self.applied.clone();
        if self.may_have_adopted() {
            (applied.record.adopted, facts.seen.rivals) = (true, Some(Vec::new()));
        }
        let preview = subject.ask(&mut facts, |facts| preview_deletion(facts, &applied));
        let mut outcome = Outcome::new(manifest, preview.await?);
        if self.may_have_adopted() && outcome.preview.action == PlannedAction::Deletes {
            outcome.note("That is if the object has adopted the resource, which neither the base nor AWS shows.");
        }
        let is_unfound = outcome.preview.action == PlannedAction::Nothing;
        if is_unfound
            && manifest.kind.runs_once()
            && facts.seen.named.is_none()
            && subject.key.is_none()
        {
            outcome.note("Its job cannot be looked for, because the base does not name the queue.");
            if self.applied.deletes_on_removal {
                outcome.preview.action = PlannedAction::Deletes;
            }
        } else if is_unfound && manifest.kind.runs_once() {
            outcome.note("AWS shows no job of this object's, where the base says to look.");
        } else if is_unfound {
            outcome.note("AWS does not have the resource.");
        }
        outcome.suggest_flags(&facts, true);
        outcome.warn_of_revisions();
        if outcome.preview.action == PlannedAction::Deletes {
            outcome
                .explain_deletion(subject, facts.seen.removal.transpose()?)
                .await?;
        }
        if annotations::is_set(&manifest.annotations, PAUSED) {
            outcome.note("The object is paused, and stays until that ends.");
        }
        Ok(outcome)
    }
}

impl Outcome<'_> {
    async fn explain_deletion(
        &mut self,
        subject: &Subject,
        step: Option<Step>,
    ) -> Result<(), Error> {
        let Manifest {
            kind, annotations, ..
        } = self.manifest;
        if !annotations.contains_key(DELETION_POLICY) && self.manifest.default_policy.is_none() {
            self.note("The manifest has no deletion-policy, so this goes by --deletion-policy. The Namespace may overrule that.");
        }
        let (Some(current), Some(step)) = (&self.preview.current, step) else {
            return Ok(());
        };
        if kind.runs_once() {
            self.jobs_in_the_way = Some(1);
            self.warnings
                .push("The job has not ended, and is terminated.".to_owned());
            return Ok(());
        }
        let jobs = match &step {
            Step::Wait {
                remaining_jobs: Some(jobs),
                ..
            } => *jobs as u64,
            _ => resource(*kind).jobs_at_risk(&subject.aws, current).await?,
        };
        self.jobs_in_the_way = Some(jobs);
        let ends_jobs = annotations::is_set(annotations, TERMINATE_JOBS_ON_DELETE)
            && *kind != Kind::ConsumableResource;
        match step {
            Step::Wait { note, .. } if note.reason == Reason::InUse => {
                self.note(format!("As AWS is now: {note}"));
            }
            // These run on an environment that has left its queues.
            Step::Wait { note, .. } if jobs == 0 => self.note(format!("On the way: {note}")),
            _ => {}
        }
        match (jobs, ends_jobs) {
            (0, _) => {}
            (_, true) => self.warnings.push(format!(
                "Its jobs are ended, because of {TERMINATE_JOBS_ON_DELETE}."
            )),
            (_, false) => self.note("Deletion waits for these jobs to end."),
        }
        Ok(())
    }
}

impl Removal<'_> {
    /// The resource, if it is deleted.
    pub fn deleted(&self) -> Option<(Kind, &str, &str)> {
        let deletes = self.outcome.preview.action == PlannedAction::Deletes;
        self.subject.as_ref().filter(|_| deletes)?.resource()
    }
}

/// Shows the objects that stay what AWS will have after the removals, as when one is renamed.
pub(crate) fn take_effect(removals: &[Removal], subjects: &mut [&mut Subject]) {
    let is_done = |it: &&Removal| {
        let action = &it.outcome.preview.action;
        matches!(action, PlannedAction::Deletes | PlannedAction::Releases)
            && !it.outcome.manifest.kind.runs_once()
    };
    let by_resource = removals.iter().filter(is_done).filter_map(|removal| {
        let subject = removal.subject.as_ref()?;
        Some((subject.resource()?, (removal, &subject.facts.owner)))
    });
    let by_resource: HashMap<_, _> = by_resource.collect();
    for subject in subjects {
        let Some(&(removal, owner)) = subject.resource().and_then(|it| by_resource.get(&it)) else {
            continue;
        };
        let gone = removal.outcome.deregistered();
        let is_deleted = |it: &Observed| it.revision.is_none_or(|it| gone.contains(&it));
        for found in subject.facts.seen.found.iter_mut().flatten() {
            found.retain(|it| !(removal.deleted().is_some() && is_deleted(it)));
            for found in found.iter_mut().filter(|it| it.owner() == Some(owner)) {
                found
                    .tags
                    .retain(|key, _| key != tags::OWNER && key != tags::UID);
            }
        }
    }
}
