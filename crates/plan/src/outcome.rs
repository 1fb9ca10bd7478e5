//! What happens to one object, and what to say about it.

use ack_batch_api::conditions::{Note, Reason, list};
use ack_batch_aws::diff::{Change, Path, leaves};
use ack_batch_aws::{Effect, Error, Observed, resource, tags};
use ack_batch_service_controller::{Facts, PlannedAction, Preview, Write, preview, preview_edit};
use anyhow::Context;
use serde_json::Value;

use crate::Manifest;
use crate::base::Earlier;
use crate::index::Index;
use crate::subject::{Entry, Subject};

pub struct Outcome<'a> {
    pub manifest: &'a Manifest,
    pub preview: Preview,
    /// Only if instances are replaced, which may happen before a later call is refused.
    pub jobs_at_risk: Option<u64>,
    /// Only for a deletion: the jobs that it waits for, or ends.
    pub jobs_in_the_way: Option<u64>,
    /// What a reviewer must not miss, whatever the action is.
    pub warnings: Vec<String>,
    /// Whether there is a base, and the manifest is not as it was there.
    pub is_edited: bool,
    /// Whether only the base has the manifest.
    pub is_removed: bool,
}

impl<'a> Outcome<'a> {
    pub(crate) fn new(manifest: &'a Manifest, preview: Preview) -> Self {
        Self {
            manifest,
            preview,
            jobs_at_risk: None,
            jobs_in_the_way: None,
            warnings: Vec::new(),
            is_edited: false,
            is_removed: false,
        }
    }

    pub(crate) async fn of(
        entry: &Entry<'a>,
        earlier: Option<&Earlier<'_>>,
        has_base: bool,
        index: &Index<'_>,
    ) -> anyhow::Result<Self> {
        let manifest = entry.manifest;
        let mut outcome = Self::new(manifest, Preview::default());
        outcome.is_edited =
            has_base && earlier.is_none_or(|it| !manifest.is_like(it.entry.manifest));
        match (earlier.and_then(|it| frozen(manifest, it)), &entry.subject) {
            (Some(refusal), _) => outcome.preview = refusal,
            (None, Err(problem)) => outcome.refuse(problem.clone()),
            (None, Ok(subject)) => outcome
                .compare(subject, earlier, has_base, index)
                .await
                .with_context(|| format!("cannot compare {manifest} with AWS"))?,
        }
        Ok(outcome)
    }

    /// Whether there is nothing to review.
    pub fn is_unchanged(&self) -> bool {
        let Preview {
            action, changes, ..
        } = &self.preview;
        *action == PlannedAction::Nothing
            && changes.is_empty()
            && self.warnings.is_empty()
            && !self.is_edited
    }

    pub(crate) fn note(&mut self, note: impl Into<String>) {
        self.preview.notes.push(note.into());
    }

    pub(crate) fn refuse(&mut self, problem: Note) {
        self.preview.action = PlannedAction::Refused(problem);
    }

    async fn compare(
        &mut self,
        subject: &Subject,
        earlier: Option<&Earlier<'_>>,
        has_base: bool,
        index: &Index<'_>,
    ) -> Result<(), Error> {
        let (kind, mut facts) = (subject.facts.kind, index.facts(subject));
        // An old manifest that makes no sense says nothing of what its object remembers.
        let knows_record = has_base && earlier.is_none_or(|it| it.entry.subject.is_ok());
        let decide = if knows_record { preview_edit } else { preview };
        self.preview = subject
            .ask(&mut facts, |facts| decide(facts, &subject.record))
            .await?;
        let missing = index.missing_targets(subject);
        let is_forgotten =
            earlier.is_some_and(|earlier| self.recall_submission(earlier, missing.len()));
        // A submitted job needs no references.
        if !(kind.runs_once() && (is_forgotten || self.preview.current.is_some())) {
            self.preview.notes.extend(missing);
        }
        if let (PlannedAction::Update(Effect::ReplacesInstances), Some(current)) =
            (&self.preview.action, &self.preview.current)
        {
            self.jobs_at_risk = Some(resource(kind).jobs_at_risk(&subject.aws, current).await?);
        }
        if let (Some(Write::Create { .. }), Ok(spec)) = (&self.preview.write, &facts.spec) {
            let added = |(path, value): (Path, &Value)| Change {
                path,
                from: None,
                to: Some(value.clone()),
            };
            let name = spec
                .get("name")
                .map(|name| (Path::default().field("name"), name));
            self.preview.changes = name.into_iter().chain(leaves(spec)).map(added).collect();
        }
        if has_base {
            self.call_out_switches(subject, earlier);
        }
        self.warn_of_revisions();
        match earlier.and_then(|it| it.entry.admitted()) {
            Some(old) if facts.seen.named.is_none() && kind.runs_once() => {
                self.suggest_flags(&old.facts, true);
            }
            old => self.suggest_flags(&facts, old.is_some()),
        }
        self.vet(subject, index).await?;
        // A large input would otherwise be in memory several times.
        self.preview.write = None;
        Ok(())
    }

    /// A Job of the base has had its run, though AWS may have forgotten that. Says if this is one.
    fn recall_submission(&mut self, earlier: &Earlier, missing_targets: usize) -> bool {
        let is_as_it_was = self.manifest.has_spec_of(earlier.entry.manifest)
            && missing_targets >= earlier.missing_targets;
        let is_waiting = matches!(&self.preview.action, PlannedAction::Refused(it) if it.reason == Reason::ReferenceNotReady);
        if !earlier.applied.would_submit
            || !(is_waiting || self.preview.action == PlannedAction::Submit)
        {
            return false;
        }
        if is_as_it_was {
            (self.preview.action, self.preview.write) = (PlannedAction::Nothing, None);
            self.note("AWS shows no job of this object's. If it has run and been forgotten, it is not submitted again.");
        } else {
            self.note("AWS shows no job of this object's. If it has run and been forgotten, it is not submitted again, and only its tags may be edited.");
        }
        is_as_it_was
    }

    pub(crate) fn deregistered(&self) -> Vec<i32> {
        match &self.preview.write {
            Some(Write::Deregister(all) | Write::Update { surplus: all, .. }) => {
                all.iter().filter_map(|it| it.revision).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(crate) fn warn_of_revisions(&mut self) {
        let revisions = self.deregistered();
        if !revisions.is_empty() {
            self.warnings.push(format!(
                "These revisions are deregistered: {}.",
                list(revisions)
            ));
        }
    }

    /// An owner tag that is the object's own but for a flag of this command is no reason to retag.
    /// A job that bears one is not even seen, which stops the plan only if the job `was_applied`.
    pub(crate) fn suggest_flags(&mut self, facts: &Facts, was_applied: bool) {
        let seen = [&facts.seen.found, &facts.seen.named]
            .into_iter()
            .flatten()
            .flatten();
        let mut seen: Vec<_> = seen.flatten().collect();
        seen.sort_by_key(|it| it.revision);
        let advice = seen.iter().rev().find_map(|it| self.advice(it, facts));
        match (advice, &self.preview.action) {
            (Some(advice), PlannedAction::Refused(note)) if note.reason == Reason::AlreadyOwned => {
                self.refuse(advice);
            }
            (Some(advice), _) if facts.kind.runs_once() && self.preview.current.is_none() => {
                if was_applied {
                    self.refuse(advice);
                } else {
                    self.warnings.push(advice.message);
                }
            }
            _ => {}
        }
    }

    fn advice(&self, found: &Observed, facts: &Facts) -> Option<Note> {
        let (manifest, owner) = (self.manifest, found.owner()?);
        let (cluster, rest) = owner.split_once('/')?;
        let (namespace, _) = rest.split_once('/')?;
        let mut flags = Vec::new();
        if facts.owner.split('/').next() != Some(cluster) {
            flags.push(format!("--cluster-name {cluster}"));
        }
        if namespace != manifest.namespace {
            flags.push(format!("{} {namespace}", manifest.namespace_flag?));
        }
        (!flags.is_empty() && tags::owner(cluster, namespace, &manifest.name) == owner).then(|| {
            Reason::AlreadyOwned.because(format!(
                "{} is owned by {owner:?} (cluster/namespace/name), and this plan is for {:?}. \
                 If that is this object, run plan with {}.",
                found.arn,
                facts.owner,
                flags.join(" ")
            ))
        })
    }
}

/// The refusal of an edit that never reaches the controller.
fn frozen(manifest: &Manifest, earlier: &Earlier) -> Option<Preview> {
    let Manifest { kind, name, .. } = manifest;
    let parse = |it: &Manifest| kind.check_spec(&it.spec().ok()?).ok();
    let (mut old, mut new) = (parse(earlier.entry.manifest)?, parse(manifest)?);
    let current = earlier.applied.current.as_ref();
    // Such a spec was filled in from AWS, and a field that the manifest lacks stays as it is.
    let is_bare = old.as_object()?.keys().all(|field| field == "name");
    if let Some(job) = current.filter(|_| is_bare && kind.runs_once()) {
        old = job.full_spec();
        for (field, value) in old.as_object()? {
            new.as_object_mut()?
                .entry(field)
                .or_insert_with(|| value.clone());
        }
    }
    let fields = kind.frozen_edits(name, &old, &new, &earlier.status());
    let rule = if kind.runs_once() {
        "once the job is submitted"
    } else {
        "at all, because AWS cannot rename"
    };
    let problem = Reason::ImmutableField.because(format!(
        "The edit is refused, because {} cannot change {rule}. Undo it, or make a new object.",
        list(&fields)
    ));
    let change = |field: &String| Change {
        path: Path::default().field(field),
        from: old.get(field).cloned(),
        to: new.get(field).cloned(),
    };
    (!fields.is_empty()).then(|| Preview {
        current: current.cloned(),
        changes: fields.iter().map(change).collect(),
        ..PlannedAction::Refused(problem).into()
    })
}
