//! What the controller would do with an edit or a removal, given the manifest as it was.
//!
//! The old manifest and AWS's tags stand in for the object's record. Each `Err` asks for a fact.

use std::collections::BTreeSet;

use ack_batch_api::annotations::{AdoptionPolicy, DeletionPolicy, Settings};
use ack_batch_aws::diff::owned_fields;
use ack_batch_aws::{Observed, tags};
use serde_json::json;

use super::action::{Action, Query, Write};
use super::deletion;
use super::facts::Facts;
use super::next::by_lifecycle;
use super::preview::{PlannedAction, Preview, at_rest, finding, manage, paused};
use super::subject::Subject;
use crate::{Health, Record};

/// What a cluster has of a manifest that was applied, once the controller is at rest.
#[derive(Clone, Debug, Default)]
pub struct Applied {
    pub record: Record,
    /// The object's UID, if its resource shows that the object made it.
    pub uid: String,
    /// The resource that the manifest names, even if that is not the object's to manage.
    pub current: Option<Observed>,
    /// It would submit a job, so it has probably done that, and AWS has forgotten the job.
    pub would_submit: bool,
    pub deletes_on_removal: bool,
}

/// Where an object may or may not be bound, this takes it to be, since only then can it do harm.
pub fn applied(facts: &Facts) -> Result<Applied, Query> {
    let mut facts = at_rest(facts);
    let first = unbound(&facts)?;
    let Ok(mut subject) = Subject::admit(&facts, &first) else {
        return Ok(Applied::default());
    };
    let finding = finding(facts.kind, subject.settings);
    subject.settings = &finding;
    let writes = matches!(manage(&mut subject)?, Action::Write(_));
    let Some(current) = subject.current.cloned() else {
        return Ok(Applied {
            would_submit: writes && facts.kind.runs_once(),
            deletes_on_removal: deletes_on_removal(&facts, &first),
            ..Applied::default()
        });
    };
    let own = subject
        .found
        .iter()
        .filter(|it| it.owner() == Some(&facts.owner));
    let own: Vec<_> = own.collect();
    // An adopted revision has the owner tag alone, and those that follow it have both.
    let uids: Option<Vec<_>> = own.iter().map(|it| it.tags.get(tags::UID)).collect();
    let uid = uids.and_then(|it| it.last().copied().cloned());
    let adopts = finding.adoption_policy == Some(AdoptionPolicy::Adopt);
    let settings = Settings {
        // An object whose tag is there has been a writer.
        read_only: finding.read_only && own.is_empty(),
        adopted: finding.adopted || (adopts && uid.is_none() && !finding.read_only),
        ..finding.clone()
    };
    let revisions = own
        .iter()
        .copied()
        .chain([&current])
        .filter_map(|it| it.revision);
    let revisions: BTreeSet<_> = revisions.collect();
    facts.uid = uid.unwrap_or_default();

    let mut record = bound(&facts, &first, &settings)?;
    if record.arn().is_some() && (record.adopted || !settings.read_only) {
        record.owned_revisions = revisions.into_iter().collect();
    }
    Ok(Applied {
        deletes_on_removal: deletes_on_removal(&facts, &record),
        record,
        uid: facts.uid,
        current: Some(current),
        would_submit: false,
    })
}

/// The record with which an object first looks for its resource.
fn unbound(facts: &Facts) -> Result<Record, Query> {
    let blank = Record::default();
    if facts.kind.is_in_queue()
        && let Ok(mut subject) = Subject::admit(facts, &blank)
        && matches!(manage(&mut subject)?, Action::Store)
    {
        return Ok(subject.decision.record);
    }
    Ok(blank)
}

/// The record of an object under these settings, if AWS has taken all of its spec.
fn bound(facts: &Facts, first: &Record, settings: &Settings) -> Result<Record, Query> {
    let Ok(mut subject) = Subject::admit(facts, first) else {
        return Ok(Record::default());
    };
    subject.settings = settings;
    manage(&mut subject)?;
    let mut record = subject.decision.record;
    if record.arn().is_none() {
        return Ok(Record::default());
    }
    (record.unconfirmed, record.registering, record.rollout) = (None, None, None);
    if record.adopted || !settings.read_only {
        let of_job = json!({"tags": subject.spec["tags"]});
        record.owned_fields = owned_fields(if facts.kind.runs_once() {
            &of_job
        } else {
            &subject.spec
        });
    }
    Ok(record)
}

fn deletes_on_removal(facts: &Facts, record: &Record) -> bool {
    matches!(deletion::policy(facts, record), Ok(DeletionPolicy::Delete))
}

/// What the controller does with an object that has this record, as if AWS were at rest.
pub fn preview_edit(facts: &Facts, record: &Record) -> Result<Preview, Query> {
    if let Some(paused) = paused(facts) {
        let deletes_on_removal = deletes_on_removal(facts, record);
        return Ok(Preview {
            deletes_on_removal,
            ..paused
        });
    }
    let (facts, mut preview) = (at_rest(facts), Preview::default());
    let mut subject = match Subject::admit(&facts, record) {
        Ok(subject) => subject,
        Err(problem) => return Ok(PlannedAction::Refused(problem).into()),
    };
    preview.take(manage(&mut subject)?, facts.kind.runs_once());
    preview.foresee(&subject);
    preview.deletes_on_removal = deletes_on_removal(&facts, &subject.decision.record);
    if let Some(current) = subject.current {
        preview.compare(&mut subject, current);
    }
    Ok(preview)
}

/// What the controller does once such an object is deleted.
pub fn preview_deletion(facts: &Facts, applied: &Applied) -> Result<Preview, Query> {
    let facts = Facts {
        deleting: true,
        uid: applied.uid.clone(),
        ..at_rest(facts)
    };
    let mut preview = Preview {
        current: applied.current.clone(),
        ..Preview::default()
    };
    let found = facts.seen.found.iter().flatten().next();
    let tagged = found.and_then(|found| tags::tagged(found));
    let rival = tagged.filter(|it| it.owner() != Some(&facts.owner));
    // The controller would leave it alone, but the tag may only look foreign for want of a flag.
    if let Some(rival) = rival.filter(|_| applied.deletes_on_removal) {
        preview.action = PlannedAction::Refused(tags::conflict(rival, &facts.owner));
        return Ok(preview);
    }
    let action = by_lifecycle(&facts, &applied.record).map_or_else(|early| early, |it| it.action);
    preview.action = match action {
        Action::Observe(query) => return Err(query),
        Action::Write(write) => match preview.write.insert(*write) {
            Write::Release(_) => PlannedAction::Releases,
            _ => PlannedAction::Deletes,
        },
        Action::Report(verdict) if verdict.health == Health::Settling => PlannedAction::Deletes,
        Action::Report(verdict) => PlannedAction::Refused(verdict.note),
        _ if preview.current.is_some() => PlannedAction::Releases,
        _ => PlannedAction::Nothing,
    };
    Ok(preview)
}
