//! Which revision of a job definition is an object's current one, and which are its own.

use ack_batch_api::annotations::AdoptionPolicy;
use ack_batch_api::conditions::{Note, Reason, list};
use ack_batch_aws::Observed;

use super::{Drift, Facts};

fn newest<'a>(facts: &Facts<'a>, test: impl Fn(&Observed) -> bool) -> Option<&'a Observed> {
    let mut found: Vec<_> = facts.found.iter().collect();
    found.sort_by_key(|found| found.revision);
    found.into_iter().rfind(|found| test(found))
}

/// The result of a registration whose reply never came.
pub(crate) fn recovered<'a>(facts: &Facts<'a>) -> Option<&'a Observed> {
    facts.status.registering_since?;
    newest(facts, |found| {
        found.was_made_by(facts.uid) && found.revision > facts.status.registering_after
    })
}

/// Whether a revision may have been registered that AWS does not list yet.
pub(crate) fn is_awaited(facts: &Facts) -> bool {
    if let Some(since) = facts.status.registering_since {
        return recovered(facts).is_none() && facts.is_recent(since);
    }
    let unlisted = |revision| {
        facts
            .found
            .iter()
            .all(|found| found.revision != Some(revision))
    };
    facts.status.revision().is_some_and(unlisted) && facts.has_just_written()
}

/// The resource that the spec is compared with.
pub(crate) fn current<'a>(facts: &Facts<'a>) -> Option<&'a Observed> {
    if !facts.kind.has_revisions() {
        return facts.found.first();
    }
    let numbered = |revision: Option<i32>| {
        newest(facts, |found| {
            revision.is_some() && found.revision == revision
        })
    };
    // An object that has only watched so far goes by its spec, which a new export may have moved on.
    let only_watched = facts.settings.adoption_policy == Some(AdoptionPolicy::Adopt)
        && !facts.is_adopted()
        && facts.status.owned_revisions.is_empty();
    let recorded = facts.status.revision().filter(|_| !only_watched);
    if let Some(known) = recovered(facts).or_else(|| numbered(recorded)) {
        return Some(known);
    }
    let is_ours = |found: &Observed| found.owner() == Some(facts.owner);
    if let Some(pinned) = facts.identity.revision {
        // The object may have registered others since it was adopted, and lost its status.
        let later = newest(facts, |found| {
            is_ours(found) && found.revision > Some(pinned)
        });
        let chosen = later.or_else(|| numbered(Some(pinned)));
        if chosen.is_some()
            || (facts.never_creates() && !facts.is_adopted() && facts.status.arn().is_none())
        {
            return chosen;
        }
    }
    let equals_spec = |found: &Observed| {
        let drift = Drift::between(facts, found);
        drift.update.changes.is_empty() && drift.stuck.is_empty()
    };
    newest(facts, |found| is_ours(found) || equals_spec(found)).or_else(|| newest(facts, |_| true))
}

/// The ACTIVE revisions that the object registered or adopted.
pub(crate) fn owned(facts: &Facts, current: &Observed) -> Vec<i32> {
    let status = facts.status;
    // A read-only object has adopted nothing yet, so it takes its revision when it becomes a writer.
    let binds_now =
        status.arn().is_none() || (!status.adopted && status.owned_revisions.is_empty());
    let is_owned = |found: &&Observed| {
        found
            .revision
            .is_some_and(|revision| status.owned_revisions.contains(&revision))
            || (found.revision == current.revision && (binds_now || recovered(facts).is_some()))
            || (status.arn().is_none() && found.was_made_by(facts.uid))
    };
    let mut owned: Vec<_> = facts
        .found
        .iter()
        .filter(is_owned)
        .filter_map(|found| found.revision)
        .collect();
    owned.sort_unstable();
    owned
}

pub(super) fn surplus(facts: &Facts, current: &Observed) -> Vec<i32> {
    let Some(keep) = facts
        .settings
        .keep_revisions
        .filter(|_| facts.settings.allowed.delete)
    else {
        return Vec::new();
    };
    let mut owned = owned(facts, current);
    owned.truncate(owned.len().saturating_sub(keep.get()));
    owned.retain(|revision| Some(*revision) != current.revision);
    owned
}

pub(super) fn advisories(facts: &Facts, current: &Observed) -> impl Iterator<Item = Note> {
    let unsupported = (!current.unsupported.is_empty()).then(|| {
        Reason::UnsupportedFields.because(format!(
            "AWS has {}, which this version of ack-batch cannot carry, so it registers no new revision.",
            list(&current.unsupported)
        ))
    });
    let highest = facts.found.iter().filter_map(|found| found.revision).max();
    let newer = highest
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
