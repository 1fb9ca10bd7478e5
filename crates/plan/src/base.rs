//! The manifests as they were, and what their objects remember.

use std::collections::HashMap;

use ack_batch_api::annotations::{PAUSED, Settings};
use ack_batch_api::status::Status;
use ack_batch_aws::{Error, Observed, tags};
use ack_batch_service_controller::{Applied, Facts, PlannedAction, applied, is_bare, preview_edit};
use anyhow::Context;
use futures::future::try_join_all;

use crate::Manifest;
use crate::index::{Index, lenient};
use crate::subject::{self, Entry, Site, Subject};

/// An object of the base.
pub(crate) struct Earlier<'a> {
    pub entry: Entry<'a>,
    pub applied: Applied,
    /// How many of its references lead out of the base.
    pub missing_targets: usize,
    /// What the controller has still to do for the manifest, or refuses to. Nothing if it is in force.
    pub outstanding: PlannedAction,
}

/// What is learnt of an object of the base, beyond its manifest.
struct Known {
    facts: Facts,
    applied: Applied,
    missing_targets: usize,
    outstanding: PlannedAction,
}

impl Known {
    async fn of(subject: &Subject, index: &Index<'_>) -> Result<Self, Error> {
        let is_job = subject.facts.kind.runs_once();
        let mut strict = index.facts(subject);
        let mut facts = if is_job {
            strict.clone()
        } else {
            lenient(strict.clone())
        };
        let applied = subject.ask(&mut facts, applied).await?;
        let mut outstanding = PlannedAction::Nothing;
        if !is_job && applied.current.is_some() {
            strict.uid.clone_from(&applied.uid);
            let preview = subject.ask(&mut strict, |it| preview_edit(it, &applied.record));
            outstanding = preview.await?.action;
        }
        Ok(Self {
            facts,
            applied,
            missing_targets: index.missing_targets(subject).len(),
            outstanding,
        })
    }
}

pub(crate) struct Before<'a> {
    pub all: Vec<Earlier<'a>>,
    places: HashMap<String, usize>,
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
            let known = Known::of(subject, &index).await.map(Some);
            known.with_context(|| format!("cannot compare {} with AWS", entry.manifest))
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
}

impl<'a> Earlier<'a> {
    fn new((mut entry, known): (Entry<'a>, Option<Known>)) -> Self {
        let (Some(subject), Some(known)) = (entry.admitted_mut(), known) else {
            return Self {
                entry,
                applied: Applied::default(),
                missing_targets: 0,
                outstanding: PlannedAction::Nothing,
            };
        };
        let Known {
            mut facts,
            applied,
            missing_targets,
            outstanding,
        } = known;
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
            outstanding,
        }
    }

    /// Whether the manifest gives no right to its resource, which has no owner tag. The object may
    /// have adopted it under an earlier one.
    pub fn may_have_adopted(&self) -> bool {
        let found = self
            .entry
            .admitted()
            .map(Subject::found)
            .unwrap_or_default();
        self.applied.current.is_some()
            && self.applied.record.arn().is_none()
            && !self.entry.manifest.kind.runs_once()
            && tags::tagged(found).is_none()
    }

    pub fn settings(&self) -> Option<&Settings> {
        self.entry.admitted()?.facts.settings.as_ref().ok()
    }

    /// Whether the manifest only names a resource, whose fields the controller has put in the spec.
    pub fn is_filled_in(&self) -> bool {
        let spec = self
            .entry
            .admitted()
            .and_then(|it| it.facts.spec.as_ref().ok());
        let fills = |it: &Settings| it.fills_spec(self.applied.record.adopted);
        self.applied.current.is_some()
            && spec.is_some_and(is_bare)
            && self.settings().is_some_and(fills)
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
}
