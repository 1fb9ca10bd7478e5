//! The manifests as they were: what their objects remember, and what removing one does.

use std::collections::{HashMap, HashSet};

use ack_batch_api::Kind;
use ack_batch_api::annotations::{
    self, DELETION_POLICY, PAUSED, Settings, TERMINATE_JOBS_ON_DELETE,
};
use ack_batch_api::conditions::Reason;
use ack_batch_api::status::Status;
use ack_batch_aws::{Error, Observed, Removal as Step, resource, tags};
use ack_batch_service_controller::{Applied, Facts, PlannedAction, applied, preview_deletion};
use anyhow::Context;
use futures::future::try_join_all;

use crate::index::Index;
use crate::subject::{self, Entry, Site, Subject};
use crate::{Manifest, Outcome};

/// An object of the base.
pub(crate) struct Earlier<'a> {
    pub entry: Entry<'a>,
    pub applied: Applied,
    /// How many of its references lead out of the base.
    pub missing_targets: usize,
}

pub(crate) struct Before<'a> {
    all: Vec<Earlier<'a>>,
    places: HashMap<String, usize>,
}

pub(crate) struct Removal<'a> {
    pub outcome: Outcome<'a>,
    subject: Option<Subject>,
}

impl<'a> Before<'a> {
    pub async fn load(site: &Site<'_>, manifests: &'a [Manifest]) -> anyhow::Result<Self> {
        // Each `kubectl create` of a generated name is an object of its own.
        let manifests = manifests.iter().filter(|it| !it.generated);
        let mut entries: Vec<_> = manifests.map(|it| site.entry(it, None)).collect();
        for subject in entries.iter_mut().filter_map(Entry::admitted_mut) {
            // A pause only puts off what happens.
            subject.facts.annotations.remove(PAUSED);
        }
        subject::read(&mut entries).await?;
        let index = Index::of(&entries, &[]);
        let all = entries.iter().map(async |entry| {
            let Some(subject) = entry.admitted() else {
                return Ok(None);
            };
            let mut facts = index.facts(subject);
            let applied = subject.ask(&mut facts, applied).await;
            let applied =
                applied.with_context(|| format!("cannot compare {} with AWS", entry.manifest))?;
            anyhow::Ok(Some((facts, applied, index.missing_targets(subject).len())))
        });
        let all = try_join_all(all).await?;
        let all: Vec<_> = entries.into_iter().zip(all).map(Earlier::new).collect();
        let places = all
            .iter()
            .map(|it| it.entry.manifest.to_string())
            .zip(0..)
            .collect();
        Ok(Self { all, places })
    }

    pub fn of(&self, manifest: &Manifest) -> Option<&Earlier<'a>> {
        self.all.get(*self.places.get(&manifest.to_string())?)
    }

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
    fn new((mut entry, known): (Entry<'a>, Option<(Facts, Applied, usize)>)) -> Self {
        let (Some(subject), Some((mut facts, applied, missing_targets))) =
            (entry.admitted_mut(), known)
        else {
            return Self {
                entry,
                applied: Applied::default(),
                missing_targets: 0,
            };
        };
        // From here on, a job that was found by its name goes by its ID.
        if let (Some(job), None, Ok(location)) =
            (&applied.current, &subject.key, &mut facts.location)
        {
            subject.key = Some(job.key.clone());
            location.identity.key.clone_from(&subject.key);
            facts.seen.found = Some(Ok(vec![job.clone()]));
        }
        subject.facts = facts;
        Self {
            entry,
            applied,
            missing_targets,
        }
    }

    pub fn settings(&self) -> Option<&Settings> {
        self.entry.admitted()?.facts.settings.as_ref().ok()
    }

    pub fn status(&self) -> Status {
        self.applied.record.clone().into_status()
    }

    /// What was read for this object, if that will do for its new manifest.
    pub fn found_for(&self, manifest: &Manifest, subject: &Subject) -> Option<Vec<Observed>> {
        let old = self.entry.admitted()?;
        // An edited spec may equal a revision that was not kept.
        let may_miss = manifest.kind.has_revisions() && !manifest.is_like(self.entry.manifest);
        (old.resource()? == subject.resource()? && !may_miss).then(|| old.found().to_vec())
    }

    async fn removal(&self) -> Result<Outcome<'a>, Error> {
        let manifest = self.entry.manifest;
        let subject = match &self.entry.subject {
            Ok(subject) => subject,
            Err(problem) => {
                return Ok(Outcome::new(
                    manifest,
                    PlannedAction::Refused(problem.clone()).into(),
                ));
            }
        };
        let mut facts = subject.facts.clone();
        let preview = subject.ask(&mut facts, |facts| preview_deletion(facts, &self.applied));
        let mut outcome = Outcome::new(manifest, preview.await?);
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
