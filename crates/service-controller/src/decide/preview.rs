//! What the controller would do with an object, for somebody who has no cluster to ask.

use ack_batch_api::annotations::{AdoptionPolicy, PAUSED, READ_ONLY, Settings};
use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::status::Status;
use ack_batch_aws::diff::{Change, owned_fields};
use ack_batch_aws::{Effect, Observed, Phase, resource};

use super::{Drift, Facts, Step, creation, decide, jobs, revisions};
use crate::{Health, Verdict};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Action {
    #[default]
    Nothing,
    Create,
    TagsOnly,
    Update(Effect),
    Submit,
    Refused(Note),
}

#[derive(Debug, Default)]
pub struct Preview {
    pub action: Action,
    pub current: Option<Observed>,
    pub changes: Vec<Change>,
    /// What would be removed too, if the object's spec once set it.
    pub only_in_aws: Vec<Change>,
    pub notes: Vec<String>,
}

impl From<Action> for Preview {
    fn from(action: Action) -> Self {
        Self {
            action,
            ..Self::default()
        }
    }
}

/// Decides as if AWS were at rest, and an object that adopts or only reads were bound and managed.
pub fn preview(facts: &Facts) -> Preview {
    let mut preview = Preview::default();
    if facts.settings.paused {
        preview.notes.push(format!(
            "Nothing is compared or done until the annotation {PAUSED} is removed."
        ));
        return preview;
    }
    let found = at_rest(facts.found);
    let given = Facts {
        found: &found,
        ..*facts
    };
    let Some(current) = revisions::current(&given) else {
        preview.take(absent(&given), facts.kind.runs_once());
        return preview;
    };
    if current.owner().is_none()
        && facts.identity.revision.is_none()
        && found.iter().any(|other| other.revision > current.revision)
    {
        preview.notes.push(
            "The spec is compared with an older revision. An object that already stands for a newer one registers a new revision."
                .to_owned(),
        );
    }
    let has_job = facts.kind.runs_once() && facts.settings.job_id.is_some();
    let settings = Settings {
        read_only: false,
        adopted: facts.never_creates() || has_job,
        ..facts.settings.clone()
    };
    let managed = Facts {
        settings: &settings,
        ..given
    };
    let decision = decide(&managed);
    let current = decision.current.unwrap_or(current);
    let mut drift = Drift::between(&managed, current);
    preview.take(decision.step, facts.kind.runs_once());
    preview
        .notes
        .extend(decision.advisories.into_iter().map(|note| note.message));

    if facts.kind.runs_once() {
        // The controller never sees an edit to a job, because the API server refuses it.
        drift.update = as_stranger(&managed, current).update;
        if let Some(refusal) = drift.refusal(current) {
            preview.action = Action::Refused(refusal);
        }
    } else if *facts.spec != current.full_spec() && !super::needs_filling(&managed, current) {
        preview.only_in_aws = only_in_aws(&managed, current, &drift);
    }
    for field in resource(facts.kind).written_on_edit(&current.spec) {
        let theirs = &current.spec[field];
        if let Some(ours) = facts.spec.get(field).filter(|ours| *ours != theirs) {
            preview.notes.push(format!(
                "AWS moves {field} by itself, and has {theirs}. It is set to {ours} only if that is an edit to the object."
            ));
        }
    }
    preview.changes = drift.all().cloned().collect();
    preview.current = Some(current.clone());
    preview.explain(facts);
    preview
}

fn at_rest(found: &[Observed]) -> Vec<Observed> {
    let mut found = found.to_vec();
    found.retain(|found| found.phase != Phase::Deleting);
    for found in &mut found {
        if matches!(found.phase, Phase::Creating | Phase::Updating) {
            found.phase = Phase::Available;
        }
    }
    found
}

fn absent(facts: &Facts) -> Step {
    if !facts.kind.runs_once() {
        decide(facts).step
    } else if facts.identity.key.is_some() || facts.never_creates() {
        Step::Report(jobs::absent(facts, true))
    } else {
        creation(facts)
    }
}

fn as_stranger(facts: &Facts, current: &Observed) -> Drift {
    let settings = Settings {
        ignored: facts.settings.ignored.clone(),
        ..Settings::default()
    };
    Drift::between(
        &Facts {
            settings: &settings,
            owner: "",
            ..*facts
        },
        current,
    )
}

fn only_in_aws(facts: &Facts, current: &Observed, known: &Drift) -> Vec<Change> {
    let status = Status {
        owned_fields: owned_fields(&current.full_spec()),
        ..Status::default()
    };
    let removed = Drift::between(
        &Facts {
            status: &status,
            ..*facts
        },
        current,
    );
    let is_new =
        |change: &&Change| change.to.is_none() && !known.all().any(|known| known == *change);
    removed.all().filter(is_new).cloned().collect()
}

impl Preview {
    fn take(&mut self, step: Step, is_job: bool) {
        self.action = match step {
            Step::Create if is_job => Action::Submit,
            Step::Create => Action::Create,
            Step::Change(work) => work
                .update
                .map_or(Action::TagsOnly, |update| Action::Update(update.effect)),
            Step::Fill => {
                self.notes
                    .push("The spec is filled in from AWS.".to_owned());
                Action::Nothing
            }
            Step::Report(Verdict { health, note }) => match (health, note.reason) {
                (_, Reason::Synced | Reason::InProgress) => Action::Nothing,
                // These two describe AWS, and refuse nothing that the object asks for.
                (_, Reason::ResourceInvalid | Reason::OutcomeUnknown)
                | (Health::Synced | Health::Settling | Health::Blocked, _) => {
                    self.notes.push(note.message);
                    Action::Nothing
                }
                (Health::Recoverable | Health::Terminal, _) => Action::Refused(note),
            },
        };
    }

    fn explain(&mut self, facts: &Facts) {
        let settings = facts.settings;
        if settings.read_only && self.action != Action::Nothing {
            self.notes.push(format!(
                "This is what happens once the annotation {READ_ONLY} is removed."
            ));
        }
        if let (Action::Update(Effect::NewRevision), Some(keep)) =
            (&self.action, settings.keep_revisions)
        {
            self.notes.push(format!(
                "The object's own revisions beyond the newest {keep} are deregistered."
            ));
        }
        let would_find_it = facts.identity.key.is_some()
            || facts.never_creates()
            || settings.adoption_policy == Some(AdoptionPolicy::AdoptOrCreate);
        if !would_find_it {
            self.notes.push(
                "An object of this name has submitted the job. A cluster that lacks that object submits it again.".to_owned(),
            );
        }
    }
}
