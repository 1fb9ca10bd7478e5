//! What only the old manifest tells of an edit, because the comparison with AWS cannot.

use ack_batch_api::conditions::{Reason, list};
use ack_batch_api::references::Link;
use ack_batch_aws::diff::{Change, FieldOwnership, Path, owned_fields};
use ack_batch_aws::{Effect, named_resources};
use ack_batch_service_controller::{PlannedAction, Preview, Write, is_bare};
use serde_json::Value;

use crate::base::Earlier;
use crate::index::Index;
use crate::subject::Subject;
use crate::{Manifest, Outcome};

impl Outcome<'_> {
    /// A Job of the base has had its run, though AWS may have forgotten that. Says if this is one.
    pub(crate) fn recall_submission(
        &mut self,
        subject: &Subject,
        earlier: &Earlier,
        index: &Index,
    ) -> bool {
        let is_waiting = matches!(&self.preview.action, PlannedAction::Refused(it) if it.reason == Reason::ReferenceNotReady);
        if !earlier.applied.would_submit
            || !(is_waiting || self.preview.action == PlannedAction::Submit)
        {
            return false;
        }
        let needs = self
            .preview
            .write
            .as_ref()
            .and_then(Write::request)
            .map(named_resources);
        let is_made_ready = |(kind, id): &(_, String)| {
            let key = id.split(':').next().unwrap_or_default();
            index
                .writer_of((*kind, &subject.aws.region, key))
                .is_some_and(becomes_ready)
        };
        let may_have_waited = earlier.settings().is_some_and(|it| it.paused)
            || index.missing_targets(subject).len() < earlier.missing_targets
            || needs.iter().flatten().any(is_made_ready);
        if may_have_waited || !self.manifest.has_spec_of(earlier.entry.manifest) {
            self.note("AWS shows no job of this object's. If it has run and been forgotten, it is not submitted again, and only its tags and TTL may be edited.");
            return false;
        }
        (self.preview.action, self.preview.write) = (PlannedAction::Nothing, None);
        self.note("AWS shows no job of this object's. If it has run and been forgotten, it is not submitted again.");
        true
    }

    /// An edit to a field that cannot be compared, for want of a reference's target, is taken to be written.
    pub(crate) fn compare_unresolved(
        &mut self,
        subject: &Subject,
        earlier: &Earlier,
        missing: &[(Link, String)],
    ) {
        let (facts, old) = (
            &subject.facts,
            earlier.entry.admitted().map(|it| &it.facts.spec),
        );
        let (Ok(settings), Ok(new), Some(Ok(old))) = (&facts.settings, &facts.spec, old) else {
            return;
        };
        let is_written = !settings.paused && settings.may_update();
        let is_edited = |link: &&Link| {
            [link.top_level_field(), link.field.reference]
                .iter()
                .any(|it| old[it] != new[it])
        };
        let edited = missing.iter().map(|it| &it.0).filter(is_edited);
        let mut edited: Vec<_> = edited.map(Link::top_level_field).collect();
        edited.dedup();
        if edited.is_empty()
            || !is_written
            || facts.kind.runs_once()
            || self.preview.current.is_none()
        {
            return;
        }
        if matches!(
            self.preview.action,
            PlannedAction::Nothing | PlannedAction::TagsOnly
        ) {
            let effect = if facts.kind.has_revisions() {
                Effect::NewRevision
            } else {
                Effect::InPlace
            };
            self.preview.action = PlannedAction::Update(effect);
        }
        self.doubt(format!(
            "{} is edited, and refers to an object outside the input. Add that manifest to see the change.",
            list(edited)
        ));
    }
}

/// Whether an object creates or enables its resource.
fn becomes_ready(writer: &Subject) -> bool {
    let is_disabled = |spec: &Value| {
        spec["state"]
            .as_str()
            .is_some_and(|it| it.eq_ignore_ascii_case("DISABLED"))
    };
    let is_enabled = writer.facts.spec.as_ref().is_ok_and(|it| !is_disabled(it));
    is_enabled && writer.found().last().is_none_or(|it| is_disabled(&it.spec))
}

/// The fields that an edit may take out of an adopted spec, though no manifest had them. Applying
/// a manifest merges it into what was filled in from AWS, but a null or a list replaces that.
pub(crate) fn overwritten(manifest: &Manifest, earlier: &Earlier) -> Vec<String> {
    let is_adopted = earlier.applied.record.adopted && !manifest.kind.runs_once();
    let current = earlier.applied.current.as_ref().filter(|_| is_adopted);
    let (Some(current), Ok(old), Ok(new)) =
        (current, earlier.entry.manifest.spec(), manifest.spec())
    else {
        return Vec::new();
    };
    let (mut due, mut paths) = (vec![(Path::default(), &old, &new)], Vec::new());
    while let Some((holder, old, new)) = due.pop() {
        for (field, value) in new.as_object().into_iter().flatten() {
            if value.is_object() {
                due.push((holder.field(field), &old[field], value));
            } else if old.get(field).is_none() && (value.is_null() || value.is_array()) {
                paths.push(holder.field(field).to_string());
            }
        }
    }
    let (mut fields, replaced) = (
        owned_fields(&current.full_spec()),
        FieldOwnership::new(&paths, []),
    );
    fields.retain(|field| replaced.overlaps(field));
    fields
}

/// The refusal of an edit that never reaches the controller.
pub(crate) fn frozen(manifest: &Manifest, earlier: &Earlier) -> Option<Preview> {
    let Manifest { kind, name, .. } = manifest;
    let parse = |it: &Manifest| kind.check_spec(&it.spec().ok()?).ok();
    let (mut old, mut new) = (parse(earlier.entry.manifest)?, parse(manifest)?);
    let current = earlier.applied.current.as_ref();
    // Such a spec was filled in from AWS, and a field that the manifest lacks stays as it is.
    if let Some(job) = current.filter(|_| is_bare(&old) && kind.runs_once()) {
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
