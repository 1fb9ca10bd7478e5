//! A write that AWS has refused for want of something is not repeated until that is ready.
//!
//! Describing is batched and writes nothing, so it can be done far more often than a retry.

use ack_batch_api::conditions::Reason;
use ack_batch_api::status::SyncState;

use super::action::{Action, Query, Write};
use super::facts::Facts;
use super::subject::Decision;
use crate::{Health, Record};

/// Replaces a write that would only be refused again. An edit always gets its own try.
pub(super) fn hold_back(facts: &Facts, record: &Record, decision: &mut Decision) {
    let is_waiting = record.sync_state == SyncState::Waiting
        && record.observed_generation == Some(facts.generation);
    let request = match &decision.action {
        Action::Write(write) if is_waiting && can_wait(write) => write.request(),
        _ => None,
    };
    match (request, &facts.seen.unmet) {
        (Some(request), None) => decision.action = Query::Prerequisites(request.clone()).into(),
        (Some(_), Some(Some(cause))) => {
            // No attempt is made, so none goes on record.
            if let Some(undo) = decision.undo.take() {
                decision.record = *undo;
                decision.record.intent.clone_from(&record.intent);
            }
            decision.records_first = false;
            wait_for(decision, cause, true);
        }
        _ => {}
    }
}

/// Tags go in a call of their own, which needs nothing and is retried with backoff.
pub(super) fn can_wait(write: &Write) -> bool {
    !matches!(write, Write::Update { tags, .. } if !tags.is_empty())
}

pub(super) fn wait_for(decision: &mut Decision, cause: &str, is_held: bool) {
    let message = format!(
        "AWS refuses the call, and {cause}. The call is made again as soon as that changes; \
         if it is not meant to, correct the spec."
    );
    let verdict = Health::Recoverable.because(Reason::DependencyNotReady, message);
    (decision.action, decision.awaits_prerequisite) = (verdict.into(), is_held);
}
