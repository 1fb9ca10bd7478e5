//! The start of every decision: what comes before the lifecycle, and which lifecycle that is.

use ack_batch_api::Kind;
use ack_batch_api::annotations::{self, ADOPTED, DeletionPolicy, PAUSED, READ_ONLY};
use ack_batch_api::conditions::Reason;
use ack_batch_runtime::Requeue;

use super::action::{Action, Query};
use super::binding::is_bare;
use super::definition::Definition;
use super::environment::Environment;
use super::facts::Facts;
use super::job::Job;
use super::lifecycle::Lifecycle;
use super::named::Named;
use super::subject::{Decision, Flow, Subject};
use super::{deletion, prerequisites};
use crate::{Health, Record};

pub(crate) fn lifecycle(kind: Kind) -> &'static dyn Lifecycle {
    match (kind.runs_once(), kind.has_revisions()) {
        (true, _) => &Job,
        (_, true) => &Definition,
        _ if kind == Kind::ComputeEnvironment => &Environment,
        _ => &Named,
    }
}

/// The next action for an object.
pub fn decide(facts: &Facts, record: &Record) -> Decision {
    let mut decision = restore(facts, record)
        .map_or_else(|| by_lifecycle(facts, record), Ok)
        .unwrap_or_else(|early| Decision::new(record, early));
    if annotations::is_set(&facts.annotations, READ_ONLY) {
        decision.record.writer_of = None;
    }
    prerequisites::hold_back(facts, record, &mut decision);
    if let Action::Write(write) = &decision.action {
        let mut checks = write.checks(decision.records_first).iter();
        if let Some(check) = checks.find(|check| !facts.seen.confirmed.contains(check)) {
            decision.action = Query::Live(*check).into();
        }
    }
    decision
}

/// Puts back what `kubectl replace` has dropped, before anything else and even in a pause.
fn restore(facts: &Facts, record: &Record) -> Option<Decision> {
    if facts.deleting && !facts.has_finalizer {
        return Some(Decision::new(record, Action::Requeue(Requeue::Never)));
    }
    let is_whole = (facts.has_finalizer || !record.needs_finalizer())
        && record
            .annotation_changes(facts.kind, &facts.annotations)
            .is_empty();
    (!is_whole).then(|| {
        let mut decision = Decision::new(record, Action::Store);
        let is_replaced =
            !facts.has_finalizer || (record.adopted && !facts.annotations.contains_key(ADOPTED));
        // A file that never had the filled-in fields is back. Nobody has removed them.
        let fills = facts
            .settings
            .as_ref()
            .map_or(true, |settings| settings.fills_spec(record.adopted));
        let is_bare = fills && facts.spec.as_ref().map_or(true, is_bare);
        if is_replaced && (record.filled_in || is_bare) {
            decision.record.owned_fields.clear();
            // A bare spec is about to be filled in again.
            decision.record.filled_in = is_bare;
        }
        decision
    })
}

pub(super) fn by_lifecycle(facts: &Facts, record: &Record) -> Flow<Decision> {
    // Even in a pause, or a field that is removed from Git meanwhile would stay for good.
    if facts.borrows_fields {
        return Err(Action::ReleaseFields);
    }
    if annotations::is_set(&facts.annotations, PAUSED) {
        let message = format!(
            "Nothing is done, deletion included, until the annotation {PAUSED} is removed."
        );
        return Err(Health::Blocked.because(Reason::Paused, message).into());
    }
    let policy = facts
        .deleting
        .then(|| deletion::policy(facts, record))
        .transpose()?;
    let mut subject = Subject::admit(facts, record)?;
    let lifecycle = lifecycle(facts.kind);
    let flow = match policy {
        None => lifecycle.reconcile(&mut subject),
        Some(DeletionPolicy::Delete) => lifecycle.delete(&mut subject),
        Some(DeletionPolicy::Retain) => lifecycle.retain(&mut subject),
    };
    Ok(subject.conclude(flow))
}
