//! What to do about a job that AWS does not show.

use ack_batch_api::annotations::{AdoptionPolicy, JOB_ID, SubmitIntent};
use ack_batch_api::conditions::{READY, Reason};
use jiff::SignedDuration;

use super::{Facts, Step, creation};
use crate::{Health, Verdict};

/// AWS remembers a finished job for at least this long, so until then an empty search is proof.
const SHORTEST_MEMORY: SignedDuration = SignedDuration::from_hours(24);

/// Whether an earlier pass has already stopped waiting for the job.
pub(crate) fn was_given_up(facts: &Facts) -> bool {
    let ready = facts.status.condition(READY);
    ready.is_some_and(|ready| {
        ready.is_because(Reason::Expired) || ready.is_because(Reason::OutcomeUnknown)
    })
}

/// For a job that has an ID, or that is only to be adopted. It is never submitted.
/// `settled` says that AWS has lacked it for the whole settle time.
pub(crate) fn absent(facts: &Facts, settled: bool) -> Verdict {
    let place = facts.place;
    let job = facts
        .identity
        .key
        .as_ref()
        .map_or("the job".to_owned(), |id| format!("the job {id}"));
    let from_elsewhere = facts.is_adopted()
        || facts.settings.adoption_policy == Some(AdoptionPolicy::Adopt)
        || (facts.settings.job_id.is_none() && facts.status.job_id().is_none());
    if !settled && !was_given_up(facts) {
        let reason = if from_elsewhere {
            Reason::NotFound
        } else {
            Reason::Submitted
        };
        Health::Settling.because(reason, format!("Waiting for AWS to show {job} in {place}."))
    } else if from_elsewhere && facts.status.detail("status").is_none() {
        Health::Synced.because(
            Reason::Expired,
            format!("AWS has no record of {job} in {place}. It is not submitted again."),
        )
    } else {
        Health::Terminal.because(
            Reason::OutcomeUnknown,
            format!(
                "AWS no longer has {job} in {place}, and its end was not seen. It is not submitted again: \
                 check its logs, and make a new object if it has to run."
            ),
        )
    }
}

/// For a job that may have been submitted, and that a search has just not found.
pub(crate) fn not_found_after(
    intent: &SubmitIntent,
    facts: &Facts,
    settled: bool,
    is_proof: bool,
) -> Step {
    if !settled && !was_given_up(facts) {
        return Step::Report(Health::Settling.because(
            Reason::Submitting,
            "It is not known whether AWS took the job. It is submitted again only if searches keep finding nothing.",
        ));
    }
    if is_proof
        && facts.now.duration_since(intent.since()) < SHORTEST_MEMORY
        && !facts.never_creates()
        && !was_given_up(facts)
    {
        return creation(facts);
    }
    Step::Report(Health::Terminal.because(
        Reason::OutcomeUnknown,
        format!(
            "The job may have been submitted, and AWS may have forgotten it since, so it is not submitted again. \
             If you know its ID, put that in the annotation {JOB_ID}; to run it, make a new object."
        ),
    ))
}
