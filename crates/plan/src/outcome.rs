//! What happens to one object, and what to say about it.

use ack_batch_api::conditions::{Note, list};
use ack_batch_aws::diff::{Change, Path, leaves};
use ack_batch_aws::{Effect, Error, resource};
use ack_batch_service_controller::{PlannedAction, Preview, Write, preview, preview_edit};
use anyhow::Context;
use serde_json::Value;

use crate::Manifest;
use crate::base::Earlier;
use crate::edits::frozen;
use crate::index::Index;
use crate::subject::{Entry, Subject};

pub struct Outcome<'a> {
    pub manifest: &'a Manifest,
    pub preview: Preview,
    /// Only if instances are replaced or may be, as before a later call is refused.
    pub jobs_at_risk: Option<u64>,
    /// Only for a deletion: the jobs that it waits for, or ends.
    pub jobs_in_the_way: Option<u64>,
    /// What a reviewer must not miss, whatever the action is.
    pub warnings: Vec<String>,
    /// Whether the action may be graver than it says, for a reason that is among the warnings.
    pub is_uncertain: bool,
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
            is_uncertain: false,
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

    pub(crate) fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }

    pub(crate) fn doubt(&mut self, warning: impl Into<String>) {
        self.is_uncertain = true;
        self.warn(warning);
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
        let is_forgotten = earlier.is_some_and(|it| self.recall_submission(subject, it, index));
        // A submitted job needs no references.
        if !(kind.runs_once() && (is_forgotten || self.preview.current.is_some())) {
            self.preview
                .notes
                .extend(missing.iter().map(|it| it.1.clone()));
        }
        if let Some(earlier) = earlier {
            self.compare_unresolved(subject, earlier, &missing);
        }
        self.compare_external(subject, earlier, &facts).await?;
        let settings = facts.settings.as_ref().ok().filter(|_| has_base);
        let may_clear = settings
            .is_some_and(|it| self.call_out_switches(it, earlier, missing.len()) && !it.blue_green);
        let replaces = PlannedAction::Update(Effect::ReplacesInstances);
        if let Some(current) = &self.preview.current
            && (self.preview.action == replaces
                || (may_clear && self.preview.if_once_set == replaces))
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
        self.warn_of_revisions();
        match earlier.and_then(|it| it.entry.admitted()) {
            Some(old) if facts.seen.named.is_none() && kind.runs_once() => {
                self.suggest_flags(&old.facts, true);
            }
            old => self.suggest_flags(&facts, old.is_some()),
        }
        self.explain_rollout(subject, earlier, index).await?;
        self.vet(subject, index).await?;
        // A large input would otherwise be in memory several times.
        self.preview.write = None;
        Ok(())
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
}
