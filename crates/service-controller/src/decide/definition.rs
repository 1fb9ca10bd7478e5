//! The lifecycle of a job definition, where each change is a new revision.

use std::collections::HashSet;

use ack_batch_api::annotations::{ADOPTION_FIELDS, AdoptionPolicy, DELETION_POLICY};
use ack_batch_api::conditions::{Note, Reason, list};
use ack_batch_api::names;
use ack_batch_aws::{Effect, Observed, Sieve, Update, tags};
use serde_json::Value;

use super::action::{Action, Write};
use super::deletion::waiting;
use super::drift::Drift;
use super::facts::Facts;
use super::lifecycle::Lifecycle;
use super::subject::{Flow, Subject};
use crate::record::{DeletionStep, Registering};
use crate::{Health, Record};

/// Well above the 24 KiB that AWS takes in a definition.
const LARGEST: usize = 32 << 10;

pub(super) struct Definition;

impl Lifecycle for Definition {
    fn manage(&self, subject: &mut Subject) -> Flow {
        let blocked = subject.resolve_for_resource()?;
        subject.read()?;
        if is_awaited(subject) {
            let message = "Waiting for AWS to show the new revision.";
            return Err(Health::Settling.because(Reason::Updating, message).into());
        }
        let Some(current) = current(subject) else {
            let create = subject.missing(blocked)?;
            record_registration(subject);
            return Ok(create);
        };
        let drift = self.drift(subject, current);
        subject.bind(current, &drift)?;
        let owned = owned(subject, current);
        let surplus = surplus(subject, current, &owned);
        if subject.decision.record.adopted || !subject.settings.read_only {
            subject.decision.record.owned_revisions = numbers(&owned);
        }
        subject.decision.record.registering = None;
        subject.record_drift(current, &subject.spec.clone(), &drift);
        let write = subject.converge(current, drift, surplus, blocked);
        subject
            .decision
            .advisories
            .extend(advisories(subject.found, current));
        Ok(match write? {
            Write::Update {
                current,
                spec,
                update: Some(update),
                tags,
                ..
            } if update.effect == Effect::NewRevision => {
                record_registration(subject);
                Write::Revise {
                    current,
                    spec,
                    update,
                    tags,
                }
            }
            in_place => in_place,
        }
        .into())
    }

    fn delete(&self, subject: &mut Subject) -> Flow {
        subject.read()?;
        if subject.record.deletion_step().is_none() && is_awaited(subject) {
            return Err(waiting(
                "Waiting for AWS to show the newest revision, to deregister it too.",
            ));
        }
        let current = match subject.record.arn() {
            Some(_) => current(subject),
            None => identified(subject)?,
        };
        let Some(current) = current else {
            return self.retain(subject);
        };
        let owned = owned(subject, current);
        let may_destroy = subject.may_destroy(current)?;
        let Some(newest) = owned.last().filter(|_| may_destroy) else {
            return self.retain(subject);
        };
        // Once these are gone, somebody else's revision could pass for the current one.
        subject.record_sight(newest);
        let record = &mut subject.decision.record;
        (record.owned_revisions, record.registering) = (numbers(&owned), None);
        record.note_write(subject.facts.now).deletion = Some(DeletionStep::Delete);
        subject.record_first();
        Ok(Action::from(Write::Deregister(
            owned.into_iter().cloned().collect(),
        )))
    }

    fn drift(&self, subject: &Subject, current: &Observed) -> Drift {
        let mut drift = subject.drift(current, &subject.spec);
        let record = subject.record;
        let never_arrived = record.registering.is_some() && recovered(subject).is_none();
        let registered = record
            .unconfirmed
            .as_ref()
            .and_then(|write| write.revision.as_ref());
        if !never_arrived && registered.is_some_and(|digest| *digest == spec_digest(&subject.spec))
        {
            let Update { changes, .. } = std::mem::take(&mut drift.update);
            drift.stuck.splice(..0, changes);
        }
        drift
    }
}

/// AWS would register a repeated call twice, so the attempt stays on record until its result is known.
fn record_registration(subject: &mut Subject) {
    let (since, digest) = (subject.facts.now, spec_digest(&subject.spec));
    let after = highest(subject.found);
    if subject.decision.undo.is_none() {
        subject.record_first();
    }
    let record = &mut subject.decision.record;
    record.registering = Some(Registering { since, after });
    record.note_write(since).revision = Some(digest);
}

fn spec_digest(spec: &Value) -> String {
    let mut fields = spec.as_object().cloned().unwrap_or_default();
    fields.retain(|field, _| field != "tags" && field != "name");
    names::digest(&Value::from(fields).to_string())
}

fn numbers(revisions: &[&Observed]) -> Vec<i32> {
    revisions.iter().filter_map(|it| it.revision).collect()
}

fn highest(found: &[Observed]) -> Option<i32> {
    found.iter().filter_map(|found| found.revision).max()
}

fn newest<'a>(subject: &Subject<'a>, test: impl Fn(&Observed) -> bool) -> Option<&'a Observed> {
    let mut found: Vec<_> = subject.found.iter().collect();
    found.sort_by_key(|found| found.revision);
    found.into_iter().rfind(|found| test(found))
}

/// The result of a registration whose reply never came.
fn recovered<'a>(subject: &Subject<'a>) -> Option<&'a Observed> {
    let registering = subject.record.registering?;
    newest(subject, |found| {
        found.was_made_by(&subject.facts.uid) && found.revision > registering.after
    })
}

/// Whether a revision may have been registered that AWS does not list yet.
fn is_awaited(subject: &Subject) -> bool {
    if let Some(registering) = subject.record.registering {
        return recovered(subject).is_none() && subject.is_recent(registering.since);
    }
    let unlisted = |revision| subject.found.iter().all(|it| it.revision != Some(revision));
    subject.record.revision().is_some_and(unlisted) && subject.has_just_written()
}

/// An object that has only watched so far goes by its spec, which a new export may have moved on.
fn recorded(subject: &Subject) -> Option<i32> {
    let only_watched = subject.settings.adoption_policy == Some(AdoptionPolicy::Adopt)
        && !subject.is_adopted()
        && subject.record.owned_revisions.is_empty();
    subject.record.revision().filter(|_| !only_watched)
}

/// The revision that the spec is compared with.
fn current<'a>(subject: &Subject<'a>) -> Option<&'a Observed> {
    let record = subject.record;
    let numbered = |revision: Option<i32>| {
        newest(subject, |found| {
            revision.is_some() && found.revision == revision
        })
    };
    if let Some(known) = recovered(subject).or_else(|| numbered(recorded(subject))) {
        return Some(known);
    }
    let is_ours = |found: &Observed| found.owner() == Some(&subject.facts.owner);
    if let Some(pinned) = subject.location.identity.revision {
        // The object may have registered others since it was adopted, and lost its status.
        let later = newest(subject, |found| {
            is_ours(found) && found.revision > Some(pinned)
        });
        let chosen = later.or_else(|| numbered(Some(pinned)));
        if chosen.is_some()
            || (subject.never_creates() && !subject.is_adopted() && record.arn().is_none())
        {
            return chosen;
        }
    }
    newest(subject, |found| {
        is_ours(found) || equals_spec(subject, found)
    })
    .or_else(|| newest(subject, |_| true))
}

/// The revision to deregister if none is on record, as after a restore. That cannot be undone, so
/// being the newest is not enough, and the tags count for more than a matching spec.
fn identified<'a>(subject: &mut Subject<'a>) -> Flow<Option<&'a Observed>> {
    let (facts, pinned) = (subject.facts, subject.location.identity.revision);
    let named = newest(subject, |it| {
        it.owner() == Some(&facts.owner) || it.was_made_by(&facts.uid) || it.revision == pinned
    });
    if named.is_some() || pinned.is_some() {
        return Ok(named);
    }
    let equal = match equal_revisions(subject, 2)[..] {
        [only] if facts.spec.is_ok() => Some(only),
        _ => None,
    };
    match newest(subject, |_| true) {
        Some(any) if equal.is_none() && subject.may_destroy(any)? => {
            Err(Reason::AmbiguousName.because(format!(
                "The object has no record of the revision that it adopted, so none is deregistered. Add the number to \
                 {ADOPTION_FIELDS}, as in {{\"revision\": \"3\"}}, or set {DELETION_POLICY} to retain."
            )).into())
        }
        _ => Ok(equal),
    }
}

/// The last revisions found that match the spec, whatever they have in fields that it omits or ignores.
fn equal_revisions<'a>(subject: &Subject<'a>, most: usize) -> Vec<&'a Observed> {
    let found = subject.found.iter().rev();
    let equal = found.filter(|it| equals_spec(subject, it));
    equal.take(most).collect()
}

fn equals_spec(subject: &Subject, found: &Observed) -> bool {
    let drift = || Definition.drift(subject, found);
    let is_same = |drift: Drift| drift.update.changes.is_empty() && drift.stuck.is_empty();
    !found.spec.is_null() && is_same(drift())
}

/// Keeps the revisions that a decision can choose, and of the object's others only what it takes to
/// deregister or release them. `facts` must have the targets.
pub fn sieve(facts: &Facts, record: &Record) -> Sieve {
    let (facts, record) = (facts.clone(), record.clone());
    let listed: HashSet<_> = record.owned_revisions.iter().copied().collect();
    // Each comparison costs the spec's size, which must not be multiplied by a long history.
    let size = |value: &Value| value.to_string().len();
    let may_be_equal =
        (facts.spec.as_ref()).map_or(true, |it| size(it) < LARGEST + size(&it["tags"]));
    Sieve::new(move |found| {
        let Ok(mut subject) = Subject::admit(&facts, &record) else {
            return;
        };
        if !facts.deleting {
            drop(subject.resolve_for_resource());
        }
        subject.found = found;
        let has_recorded = found.iter().any(|it| it.revision == recorded(&subject));
        let is_ours = |it: &Observed| it.owner() == Some(&facts.owner);
        let is_made = |it: &Observed| it.was_made_by(&facts.uid);
        let is_listed = |it: &Observed| it.revision.is_some_and(|it| listed.contains(&it));
        let tests: [&dyn Fn(&Observed) -> bool; 5] = [
            &|_| true,
            &|it| it.owner().is_some(),
            &is_ours,
            &is_made,
            &is_listed,
        ];
        let mut whole = Vec::from(tests.map(|test| newest(&subject, test)?.revision));
        whole.extend([record.revision(), subject.location.identity.revision]);
        // A deletion with no record has to see whether the match is the only one.
        let most = if facts.deleting && record.arn().is_none() {
            2
        } else {
            usize::from(!has_recorded)
        };
        if may_be_equal {
            whole.extend(equal_revisions(&subject, most).iter().map(|it| it.revision));
        }
        found.retain_mut(|it| {
            if whole.contains(&it.revision) {
                return true;
            }
            (it.spec, it.details) = Default::default();
            it.tags
                .retain(|key, _| [tags::OWNER, tags::UID].contains(&key.as_str()));
            is_listed(it)
                || (is_made(it) && record.arn().is_none())
                // A plan has neither a UID nor a record, and goes by the owner tag.
                || (is_ours(it) && (facts.deleting || facts.uid.is_empty()))
        });
    })
}

/// The ACTIVE revisions that the object registered or adopted, oldest first.
fn owned<'a>(subject: &Subject<'a>, current: &Observed) -> Vec<&'a Observed> {
    let record = subject.record;
    // A read-only object has adopted nothing yet, so it takes its revision when it becomes a writer.
    let binds_now =
        record.arn().is_none() || (!record.adopted && record.owned_revisions.is_empty());
    let takes_current = binds_now || recovered(subject).is_some();
    let listed: HashSet<_> = record.owned_revisions.iter().collect();
    let is_owned = |found: &&Observed| {
        found.revision.is_some_and(|it| listed.contains(&it))
            || (found.revision == current.revision && takes_current)
            || (record.arn().is_none() && found.was_made_by(&subject.facts.uid))
    };
    let mut owned: Vec<_> = subject.found.iter().filter(is_owned).collect();
    owned.sort_by_key(|found| found.revision);
    owned
}

/// The object's own revisions beyond those that it keeps.
fn surplus(subject: &Subject, current: &Observed, owned: &[&Observed]) -> Vec<Observed> {
    let settings = subject.settings;
    let keep = settings.keep_revisions.filter(|_| settings.allowed.delete);
    let older = &owned[..keep.map_or(0, |keep| owned.len().saturating_sub(keep.get()))];
    let others = older.iter().filter(|it| it.revision != current.revision);
    others.map(|revision| (*revision).clone()).collect()
}

fn advisories(found: &[Observed], current: &Observed) -> impl Iterator<Item = Note> {
    let unsupported = (!current.unsupported.is_empty()).then(|| {
        Reason::UnsupportedFields.because(format!(
            "AWS has {}, which this version of ack-batch cannot carry, so it registers no new revision.",
            list(&current.unsupported)
        ))
    });
    let newer = highest(found)
        .zip(current.revision)
        .filter(|(highest, ours)| highest > ours);
    let newer = newer.map(|(highest, ours)| {
        Reason::NewerRevision.because(format!(
            "This object stands for revision {ours}, and somebody else has registered revision {highest}. \
             A job that names no revision runs that one."
        ))
    });
    unsupported.into_iter().chain(newer)
}
