//! What the controller would do with an object, for somebody who has no cluster to ask.

use std::collections::HashSet;

use ack_batch_api::Kind;
use ack_batch_api::annotations::{AdoptionPolicy, CANCEL, PAUSED, READ_ONLY, Settings};
use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::references::links;
use ack_batch_api::tenant_policy::Access;
use ack_batch_aws::diff::{Change, owned_fields};
use ack_batch_aws::{Effect, Observed, Phase, resource};

use super::action::{Action, Query, Write};
use super::facts::Facts;
use super::next::lifecycle;
use super::subject::Subject;
use crate::{Health, Record, Verdict};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum PlannedAction {
    #[default]
    Nothing,
    Create,
    TagsOnly,
    Update(Effect),
    /// Another environment takes over the queues.
    BlueGreen,
    Submit,
    /// The job is terminated, and its object stays.
    Cancel,
    Refused(Note),
    /// The object is removed, and its resource with it.
    Deletes,
    /// The object is removed, and its resource stays.
    Releases,
}

#[derive(Debug, Default)]
pub struct Preview {
    pub action: PlannedAction,
    pub current: Option<Observed>,
    pub changes: Vec<Change>,
    /// What would be removed too, if the object's spec once set it.
    pub only_in_aws: Vec<Change>,
    /// What removing those would take, as far as AWS can remove them.
    pub if_once_set: PlannedAction,
    pub notes: Vec<String>,
    /// The first write, if there is one.
    pub write: Option<Write>,
    /// Whether removing the object afterwards would delete the resource. Only a record can tell.
    pub deletes_on_removal: bool,
}

impl From<PlannedAction> for Preview {
    fn from(action: PlannedAction) -> Self {
        Self {
            action,
            ..Self::default()
        }
    }
}

/// Decides as if AWS were at rest, and an object that adopts or only reads were bound and managed.
/// `Err` asks for a fact, as the controller's decision would.
pub fn preview(facts: &Facts, record: &Record) -> Result<Preview, Query> {
    if let Some(paused) = paused(facts) {
        return Ok(paused);
    }
    let mut preview = Preview::default();
    let (kind, stated) = (facts.kind, at_rest(facts));
    let mut subject = match Subject::admit(&stated, record) {
        Ok(subject) => subject,
        Err(problem) => return Ok(PlannedAction::Refused(problem).into()),
    };
    let settings = subject.settings;
    let finding = finding(kind, settings);
    subject.settings = &finding;
    let action = manage(&mut subject)?;
    preview.foresee(&subject);
    let Some(first) = subject.current else {
        preview.take(action, kind.runs_once());
        return Ok(preview);
    };
    if first.owner().is_none()
        && subject.location.identity.revision.is_none()
        && subject
            .found
            .iter()
            .any(|other| other.revision > first.revision)
    {
        preview.notes.push(
            "The spec is compared with an older revision. An object that already stands for a newer one registers a new revision."
                .to_owned(),
        );
    }
    let managed = Settings {
        read_only: false,
        adopted: subject.never_creates() || subject.has_job(),
        ..finding.clone()
    };
    let Ok(mut subject) = Subject::admit(&stated, record) else {
        return Ok(preview);
    };
    subject.settings = &managed;
    preview.take(manage(&mut subject)?, kind.runs_once());
    let (current, has_key) = (subject.current.unwrap_or(first), subject.key().is_some());
    preview.compare(&mut subject, current);
    preview.guess_at_edits(subject, current);
    let name = preview.current.as_ref().map_or("", |it| &it.name);
    let may_manage = kind.runs_once() || facts.permissions.allows(Access::Manage(kind), name);
    preview.explain(settings, has_key, may_manage);
    Ok(preview)
}

pub(super) fn paused(facts: &Facts) -> Option<Preview> {
    let is_paused = facts.settings.as_ref().is_ok_and(|it| it.paused);
    is_paused.then(|| Preview {
        notes: vec![format!(
            "Nothing is compared or done until the annotation {PAUSED} is removed."
        )],
        ..Preview::default()
    })
}

/// A job that an object of this name has submitted is found as adopt-or-create would find it.
pub(super) fn finding(kind: Kind, settings: &Settings) -> Settings {
    let implied = kind.runs_once().then_some(AdoptionPolicy::AdoptOrCreate);
    Settings {
        adoption_policy: settings.adoption_policy.or(implied),
        ..settings.clone()
    }
}

pub(super) fn manage(subject: &mut Subject) -> Result<Action, Query> {
    let flow = lifecycle(subject.facts.kind).manage(subject);
    match subject.enforce_policy(flow) {
        Action::Observe(query) => Err(query),
        action => Ok(action),
    }
}

pub(super) fn at_rest(facts: &Facts) -> Facts {
    let mut facts = facts.clone();
    // These are only for the status.
    facts.seen.failed_children = Some(Ok(Vec::new()));
    if let Some(Ok(found)) = &mut facts.seen.found {
        found.retain(|found| found.phase != Phase::Deleting);
        for found in found {
            if matches!(found.phase, Phase::Creating | Phase::Updating) {
                found.phase = Phase::Available;
            }
        }
    }
    facts
}

impl Preview {
    pub(super) fn take(&mut self, action: Action, is_job: bool) {
        self.action = match action {
            Action::Write(write) => match self.write.insert(*write) {
                Write::Create { .. } if is_job => PlannedAction::Submit,
                Write::Create { .. } => PlannedAction::Create,
                Write::Succeed { .. } | Write::Shift(..) => PlannedAction::BlueGreen,
                Write::Cancel { .. } => PlannedAction::Cancel,
                Write::Revise { update, .. }
                | Write::Update {
                    update: Some(update),
                    ..
                } => PlannedAction::Update(update.effect),
                Write::Update { surplus, .. } if !surplus.is_empty() => {
                    PlannedAction::Update(Effect::InPlace)
                }
                _ => PlannedAction::TagsOnly,
            },
            Action::Fill(_) => {
                self.notes
                    .push("The spec is filled in from AWS.".to_owned());
                PlannedAction::Nothing
            }
            Action::Report(Verdict { health, note }) => match (health, note.reason) {
                (_, Reason::Synced | Reason::InProgress) => PlannedAction::Nothing,
                (_, Reason::RollingOut) => PlannedAction::BlueGreen,
                (Health::Blocked, Reason::ReferenceNotReady) => PlannedAction::Refused(note),
                // These two describe AWS, and refuse nothing that the object asks for.
                (_, Reason::ResourceInvalid | Reason::OutcomeUnknown)
                | (Health::Synced | Health::Settling | Health::Blocked, _) => {
                    self.notes.push(note.message);
                    PlannedAction::Nothing
                }
                (Health::Recoverable | Health::Terminal, _) => PlannedAction::Refused(note),
            },
            _ => PlannedAction::Nothing,
        };
    }

    /// What becomes of a job's object, which no write to AWS shows.
    pub(super) fn foresee(&mut self, subject: &Subject) {
        if subject.decision.record.withdrawal().is_some() {
            let note = format!("The job is never submitted, because of the annotation {CANCEL}.");
            self.notes.push(note);
        }
        if let Some(ttl) = subject.facts.ttl {
            self.notes.push(format!(
                "The object is removed {} s after its job has ended, unless Argo CD, Flux or Helm tracks it. \
                 Applying the manifest after that runs the job again.",
                ttl.as_secs()
            ));
        }
    }

    pub(super) fn compare(&mut self, subject: &mut Subject, current: &Observed) {
        let kind = subject.facts.kind;
        let drift = lifecycle(kind).drift(subject, current);
        let advisories = std::mem::take(&mut subject.decision.advisories);
        self.notes
            .extend(advisories.into_iter().map(|note| note.message));
        if let (PlannedAction::Update(Effect::NewRevision), Some(keep)) =
            (&self.action, subject.settings.keep_revisions)
        {
            self.notes.push(format!(
                "The object's own revisions beyond the newest {keep} are deregistered."
            ));
        }
        if !kind.runs_once()
            && *subject.spec != current.full_spec()
            && !subject.needs_filling(current)
        {
            let record = Record {
                owned_fields: owned_fields(&current.full_spec()),
                ..Record::default()
            };
            let owning_all = Subject {
                record: &record,
                ..subject.clone()
            };
            let removed = owning_all.drift(current, &owning_all.spec);
            let known: HashSet<_> = drift.all().map(|it| it.path.to_string()).collect();
            let is_new =
                |change: &&Change| change.to.is_none() && !known.contains(&change.path.to_string());
            self.only_in_aws = removed.all().filter(is_new).cloned().collect();
            if removed.update.changes.iter().any(|it| is_new(&it)) {
                self.if_once_set = PlannedAction::Update(removed.update.effect);
            } else if removed.tags.iter().any(|it| is_new(&it)) {
                self.if_once_set = PlannedAction::TagsOnly;
            }
        }
        self.changes = drift.all().cloned().collect();
        self.current = Some(current.clone());
    }

    /// Without the spec as it was, only AWS hints at an edit that the comparison leaves out.
    fn guess_at_edits(&mut self, mut subject: Subject, current: &Observed) {
        let kind = subject.facts.kind;
        for field in resource(kind).written_on_edit(&current.spec) {
            let theirs = &current.spec[field];
            if let Some(ours) = subject.spec.get(field).filter(|ours| *ours != theirs) {
                self.notes.push(format!(
                    "AWS moves {field} by itself, and has {theirs}. It is set to {ours} only if that is an edit to the object."
                ));
            }
        }
        if kind.runs_once() {
            let mut drift = lifecycle(kind).drift(&subject, current);
            for link in links(&subject.spec) {
                link.resolve(subject.spec.to_mut(), "");
            }
            // The controller never sees an edit to a job, because the API server refuses it.
            drift.update = subject.drift(current, &subject.spec).update;
            if let Some(refusal) = drift.refusal(current) {
                (self.action, self.write) = (PlannedAction::Refused(refusal), None);
            }
            self.changes = drift.all().cloned().collect();
        }
    }

    fn explain(&mut self, settings: &Settings, has_key: bool, may_manage: bool) {
        if settings.read_only && self.action != PlannedAction::Nothing {
            let policy = if may_manage {
                ""
            } else {
                ", and a TenantPolicy lets the namespace manage the resource"
            };
            self.notes.push(format!(
                "This is what happens once the annotation {READ_ONLY} is removed{policy}."
            ));
        }
        if !(has_key || settings.never_creates() || settings.adoption_policy.is_some()) {
            self.notes.push(
                "An object of this name has submitted the job. A cluster that lacks that object submits it again.".to_owned(),
            );
        }
    }
}
