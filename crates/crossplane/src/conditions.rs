//! `Ready` and `Synced`, with Crossplane's reasons.

use ack_batch_api::conditions::{Note, Reason, SYNCED, shorten, whole_seconds};
use ack_batch_api::crossplane::{Condition, EXTERNAL_NAME, Report};
use jiff::Timestamp;

use crate::native::Native;

const LONGEST_MESSAGE: usize = 4096;

/// A condition that is not dated yet.
pub(crate) struct Finding {
    r#type: &'static str,
    holds: bool,
    reason: &'static str,
    message: Option<String>,
}

impl Finding {
    pub fn dated(self, before: &[Condition], generation: i64) -> Condition {
        let status = if self.holds { "True" } else { "False" };
        let same = before
            .iter()
            .find(|old| old.r#type == self.r#type && old.status == status);
        Condition {
            r#type: self.r#type.to_owned(),
            status: status.to_owned(),
            reason: self.reason.to_owned(),
            message: self.message.map(|text| shorten(&text, LONGEST_MESSAGE)),
            last_transition_time: same.map_or_else(
                || whole_seconds(Timestamp::now()),
                |old| old.last_transition_time,
            ),
            observed_generation: Some(generation),
        }
    }
}

pub(crate) fn synced(problem: Option<&Note>) -> Finding {
    Finding {
        r#type: "Synced",
        holds: problem.is_none(),
        reason: match problem {
            None => "ReconcileSuccess",
            Some(note) if note.reason == Reason::Paused => "ReconcilePaused",
            Some(_) => "ReconcileError",
        },
        message: problem.map(|note| note.message.clone()),
    }
}

pub(crate) fn ready(report: &Report, native: Option<&Native>, deleting: bool) -> Finding {
    let why = report
        .status_reason
        .as_deref()
        .unwrap_or("AWS gives no reason");
    let lost = !report.has_ended() && native.is_some_and(|native| native.status.expired);
    let sought = report.job_id.is_none() && native.and_then(Native::sought_id).is_some();
    let (reason, message) = match report.status.as_deref() {
        _ if deleting => ("Deleting", None),
        Some("FAILED") => (
            "Unavailable",
            Some(format!(
                "The job FAILED: {}. A job runs once; make a new object to run it again.",
                why.trim_end_matches('.')
            )),
        ),
        _ if lost || sought => (
            "Unavailable",
            Some("AWS does not report the job.".to_owned()),
        ),
        Some(status) => ("Available", Some(format!("The job is {status}."))),
        None => ("Creating", None),
    };
    Finding {
        r#type: "Ready",
        holds: reason == "Available",
        reason,
        message,
    }
}

/// What is wrong with the native Job, if anything is.
pub(crate) fn error_of(native: &Native, report: &Report) -> Option<Note> {
    use Reason::{Deleting, NotAllowed, NotFound, Paused, Submitted, Submitting, Updating};
    let synced = native.status.condition(SYNCED)?;
    let reason = Reason::ALL
        .iter()
        .find(|reason| synced.is_because(**reason));
    let reason = reason.copied().unwrap_or(Reason::KubernetesError);
    let message = match reason {
        Submitting | Submitted | Updating | Deleting | Paused | NotAllowed => return None,
        // The front holds the result that AWS has forgotten.
        NotFound | Reason::Expired | Reason::OutcomeUnknown if report.has_ended() => return None,
        NotFound | Reason::Expired if report.job_id.is_none() => format!(
            "{} A Job that has had the annotation {EXTERNAL_NAME} only imports: correct the ID or the region, \
             or make a new object without the annotation to run the job.",
            synced.message
        ),
        Reason::Expired => format!("{} Its end was not seen; check its logs.", synced.message),
        Reason::OutcomeUnknown if report.job_id.is_none() => format!(
            "The job may have been submitted, and AWS may have forgotten it since, so it is not submitted again. \
             If you know its ID, put that in the annotation {EXTERNAL_NAME}; to run it, make a new object."
        ),
        _ if synced.is_true() => return None,
        _ => format!(
            "The native Job {} reports: {}",
            native.object.key, synced.message
        ),
    };
    Some(reason.because(message))
}
