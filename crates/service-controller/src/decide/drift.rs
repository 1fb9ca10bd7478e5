//! The differences between a spec and AWS, and the step that they call for.

use ack_batch_api::annotations::{IGNORE_FIELD_DRIFT, Settings};
use ack_batch_api::conditions::{Note, Reason, list};
use ack_batch_api::{Kind, StringMap, names};
use ack_batch_aws::diff::{Change, FieldOwnership, compare};
use ack_batch_aws::{Effect, Observed, Phase, Update, resource, tags};
use serde_json::Value;

use super::{Facts, Step, revisions};
use crate::{Health, Verdict};

/// In a record of a write, stands for all of a new revision.
pub(crate) const WHOLE_SPEC: &str = "spec";

#[derive(Clone, Debug, Default)]
pub struct Drift {
    pub update: Update,
    pub tags: Vec<Change>,
    /// Differences that were written to AWS, and are still there.
    pub stuck: Vec<Change>,
}

/// Writes to make.
#[derive(Debug)]
pub struct Work {
    pub update: Option<Update>,
    pub tags: Vec<Change>,
    /// The object's own revisions beyond those that it keeps.
    pub surplus: Vec<i32>,
}

/// Checks what the schema cannot, and returns the spec without nulls.
pub fn check_spec(kind: Kind, spec: &Value, settings: &Settings) -> Result<Value, Note> {
    let spec = kind
        .check_spec(spec)
        .map_err(|error| Reason::InvalidSpec.because(format!("{error}.")))?;
    if let Some(key) = [tags::OWNER, tags::UID]
        .into_iter()
        .find(|key| spec["tags"].get(key).is_some())
    {
        return Err(Reason::InvalidSpec.because(format!(
            "The controller sets the tag {key}; remove it from spec.tags."
        )));
    }
    match settings.ignored.iter().find(|path| !kind.has_field(path)) {
        Some(path) => Err(Reason::InvalidAnnotation.because(format!(
            "The annotation {IGNORE_FIELD_DRIFT} names spec.{path}, which a {kind} does not have."
        ))),
        None => Ok(spec),
    }
}

/// A change as the record of a write holds it.
pub(crate) fn fingerprint(change: &Change) -> (String, String) {
    let value = change.to.as_ref().map(Value::to_string).unwrap_or_default();
    (change.path.to_string(), names::digest(&value))
}

pub(crate) fn spec_digest(spec: &Value) -> String {
    let mut fields = spec.as_object().cloned().unwrap_or_default();
    fields.retain(|field, _| field != "tags" && field != "name");
    names::digest(&Value::from(fields).to_string())
}

impl Drift {
    pub fn between(facts: &Facts, current: &Observed) -> Self {
        let resource = resource(facts.kind);
        let ignored = facts
            .settings
            .ignored
            .iter()
            .chain(facts.unresolved)
            .map(String::as_str);
        let ignored = ignored.chain(resource.never_drifts(current).iter().copied());
        let unedited = resource
            .written_on_edit(&current.spec)
            .iter()
            .filter(|field| {
                // With no record, an edit cannot be told from what AWS has done.
                let applied = facts.status.applied_values.get(**field);
                let stated = facts.spec[**field].to_string();
                applied.is_none_or(|applied| *applied == stated)
            });
        let ownership =
            FieldOwnership::new(&facts.status.owned_fields, ignored.chain(unedited.copied()));

        // Once an object has its job, little of the job is the spec's to change.
        let has_job = facts.status.job_id().is_some()
            || facts.settings.job_id.is_some()
            || facts.is_adopted();
        let settled = facts.kind.runs_once() && (has_job || facts.is_ours(current));
        let editable = settled.then(|| {
            let mut fields = facts.spec.as_object().cloned().unwrap_or_default();
            fields.retain(|field, _| {
                facts
                    .kind
                    .editable_once_submitted()
                    .contains(&field.as_str())
            });
            Value::from(fields)
        });
        let mut diff = compare(
            &current.spec,
            editable.as_ref().unwrap_or(facts.spec),
            &ownership,
        );
        let mut tags = tags::changes(current, facts.spec, &ownership);

        let nothing = StringMap::new();
        let written = facts
            .status
            .unconfirmed_write
            .as_ref()
            .map_or(&nothing, |write| &write.fields);
        let was_written = |change: &mut Change| {
            let (path, digest) = fingerprint(change);
            written.get(&path) == Some(&digest)
        };
        let never_arrived =
            facts.status.registering_since.is_some() && revisions::recovered(facts).is_none();
        let registered = !never_arrived
            && written
                .get(WHOLE_SPEC)
                .is_some_and(|digest| *digest == spec_digest(facts.spec));
        let mut stuck: Vec<_> = diff
            .changes
            .extract_if(.., |change| registered || was_written(change))
            .collect();
        stuck.extend(tags.extract_if(.., was_written));
        Self {
            update: resource.plan(current, facts.spec, diff),
            tags,
            stuck,
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Change> {
        self.update
            .differences()
            .chain(&self.tags)
            .chain(&self.stuck)
    }

    pub(super) fn step(
        &self,
        facts: &Facts,
        current: &Observed,
        advisories: &mut Vec<Note>,
    ) -> Step {
        if facts.settings.read_only || !facts.settings.allowed.update {
            advisories.extend(self.all().next().map(|_| {
                Reason::Drifted.because(format!(
                    "AWS differs from the spec in {}, and this object may not update it.",
                    list(self.all().map(|change| &change.path))
                ))
            }));
            return Step::Report(health(facts.kind, current));
        }
        advisories.extend(self.uncleared());
        if matches!(
            current.phase,
            Phase::Creating | Phase::Updating | Phase::Deleting
        ) {
            return Step::Report(health(facts.kind, current));
        }
        if let Some(refusal) = self.refusal(current) {
            return Step::Report(Health::Terminal.with(refusal));
        }
        let work = Work {
            update: (!self.update.changes.is_empty()).then(|| self.update.clone()),
            tags: self.tags.clone(),
            surplus: revisions::surplus(facts, current),
        };
        if work.update.is_some() || !work.tags.is_empty() || !work.surplus.is_empty() {
            Step::Change(work)
        } else if self.stuck.is_empty() || current.phase == Phase::Invalid {
            Step::Report(health(facts.kind, current))
        } else if facts.has_just_written() {
            Step::Report(
                Health::Settling.because(Reason::Updating, "Waiting for AWS to show the change."),
            )
        } else {
            Step::Report(Health::Terminal.because(
                Reason::UpdateIgnored,
                format!(
                    "AWS accepted a write, but still differs in {}, so the write is not repeated. \
                     Change the spec, or name the field in {IGNORE_FIELD_DRIFT}.",
                    list(self.stuck.iter().map(|change| &change.path))
                ),
            ))
        }
    }

    /// Why no update may be sent, if none may. A part of an edit could be worse than none.
    pub fn refusal(&self, current: &Observed) -> Option<Note> {
        let update = &self.update;
        if !update.refused.is_empty() {
            let fields = update
                .refused
                .iter()
                .map(|(change, why)| format!("{} ({why})", change.path));
            return Some(Reason::ImmutableField.because(format!(
                "Nothing is written, because this cannot change in place: {}. Undo the edit, name the field in \
                 {IGNORE_FIELD_DRIFT}, or make a new object with another name, move to it and delete this one.",
                list(fields)
            )));
        }
        let registers = update.effect == Effect::NewRevision && !update.changes.is_empty();
        (registers && !current.unsupported.is_empty()).then(|| {
            Reason::UnsupportedFields.because(format!(
                "No revision is registered, because it would lose {}, which this version of ack-batch cannot send. \
                 Undo the edit to {}, or upgrade ack-batch.",
                list(&current.unsupported),
                list(update.changes.iter().map(|change| &change.path))
            ))
        })
    }

    fn uncleared(&self) -> Option<Note> {
        let paths = self.update.uncleared.iter().map(|change| &change.path);
        (!self.update.uncleared.is_empty()).then(|| {
            Reason::FieldNotCleared.because(format!(
                "AWS cannot clear {}, and keeps its value. Put it back in the spec, or name it in {IGNORE_FIELD_DRIFT}.",
                list(paths)
            ))
        })
    }
}

/// The verdict on a resource that needs no write.
fn health(kind: Kind, current: &Observed) -> Verdict {
    match current.phase {
        Phase::Creating => {
            Health::Settling.because(Reason::Creating, "AWS is creating the resource.")
        }
        Phase::Updating => {
            Health::Settling.because(Reason::Updating, "AWS is updating the resource.")
        }
        Phase::Deleting => {
            Health::Settling.because(Reason::Deleting, "AWS is deleting the resource.")
        }
        Phase::Invalid => Health::Terminal.because(
            Reason::ResourceInvalid,
            format!(
                "AWS reports INVALID: {}. Correct the cause, or delete the object.",
                current
                    .detail("statusReason")
                    .unwrap_or("it gives no reason")
                    .trim_end_matches('.')
            ),
        ),
        Phase::Available if kind.runs_once() => {
            let status = current.detail("status").unwrap_or("unfinished");
            Health::Synced.because(Reason::InProgress, format!("The job is {status}."))
        }
        Phase::Available | Phase::Finished => {
            Health::Synced.because(Reason::Synced, "The status follows AWS.")
        }
    }
}
