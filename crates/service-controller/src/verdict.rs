//! How a reconcile ended, and the one place where that becomes conditions.

use ack_batch_api::conditions::{
    ADVISORY, COMPLETE, Condition, FAILED, Note, READY, RECOVERABLE, REFERENCES_RESOLVED, Reason,
    SYNCED, TERMINAL, with_stalled,
};
use ack_batch_api::kinds::job::JobStatus;
use ack_batch_aws::{Error, Failure};

use crate::Record;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    Synced,
    /// AWS is at work, and is polled.
    Settling,
    /// Something in Kubernetes has to change first, which a watch will tell.
    Blocked,
    Recoverable,
    Terminal,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub health: Health,
    pub note: Note,
}

impl Health {
    pub fn because(self, reason: Reason, message: impl Into<String>) -> Verdict {
        self.with(reason.because(message))
    }

    pub fn with(self, note: Note) -> Verdict {
        Verdict { health: self, note }
    }
}

impl From<Error> for Verdict {
    fn from(error: Error) -> Self {
        match error.failure {
            Failure::Refused => Health::Terminal.with(error.note()),
            _ => Health::Recoverable.with(error.note()),
        }
    }
}

/// A problem with the object or its namespace.
impl From<Note> for Verdict {
    fn from(note: Note) -> Self {
        match note.reason {
            Reason::RoleUnavailable | Reason::ReferenceUnavailable | Reason::KubernetesError => {
                Health::Recoverable.with(note)
            }
            _ => Health::Terminal.with(note),
        }
    }
}

/// How a job ended, if its record says that it has.
pub(crate) fn job_outcome(record: &Record) -> Option<Note> {
    let job = record.has_ended().then(|| JobStatus::of(&record.details))?;
    Some(match record.detail("status") {
        Some("SUCCEEDED") => Reason::Succeeded.because(job.summary()),
        _ => Reason::Failed.because(format!(
            "{} A job runs once; make a new object to run it again.",
            job.summary()
        )),
    })
}

/// The conditions, in their fixed order and not yet dated.
pub(crate) fn conditions(
    verdict: &Verdict,
    outcome: Option<&Note>,
    references: Option<&Note>,
    advisories: &[Note],
) -> Vec<Condition> {
    let synced = verdict.health == Health::Synced;
    let failure = outcome.filter(|outcome| outcome.reason == Reason::Failed);
    let readiness = outcome.filter(|_| synced).unwrap_or(&verdict.note);
    let ready = synced
        && matches!(
            readiness.reason,
            Reason::Synced | Reason::Succeeded | Reason::Expired
        );

    let mut all = Vec::new();
    match (verdict.health, failure) {
        (Health::Terminal, _) => all.push(Condition::new(TERMINAL, true, &verdict.note)),
        (Health::Recoverable, _) => all.push(Condition::new(RECOVERABLE, true, &verdict.note)),
        (_, Some(failure)) => all.push(Condition::new(TERMINAL, true, failure)),
        (_, None) => {}
    }
    let reported = Reason::Synced.because("AWS reports the job.");
    let of_job = synced && (outcome.is_some() || verdict.note.reason == Reason::InProgress);
    all.push(Condition::new(
        SYNCED,
        synced,
        if of_job { &reported } else { &verdict.note },
    ));
    all.push(Condition::new(READY, ready, readiness));
    all.extend(
        references
            .map(|note| Condition::new(REFERENCES_RESOLVED, note.reason == Reason::Resolved, note)),
    );
    if let Some(first) = advisories.first() {
        let messages: Vec<_> = advisories
            .iter()
            .map(|note| note.message.as_str())
            .collect();
        all.push(Condition::new(
            ADVISORY,
            true,
            &first.reason.because(messages.join(" ")),
        ));
    }
    all.extend(outcome.map(|note| {
        Condition::new(
            if failure.is_some() { FAILED } else { COMPLETE },
            true,
            note,
        )
    }));
    with_stalled(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(verdict: &Verdict, outcome: Option<Reason>) -> String {
        let all = conditions(
            verdict,
            outcome.map(|reason| reason.because("")).as_ref(),
            None,
            &[],
        );
        let all: Vec<_> = all
            .iter()
            .map(|c| format!("{}={}", c.r#type, c.status))
            .collect();
        all.join(" ")
    }

    #[test]
    fn conditions_come_in_their_order() {
        let synced = |reason| Health::Synced.because(reason, "");
        let denied = Health::Recoverable.because(Reason::AccessDenied, "");
        for (verdict, outcome, expected) in [
            (
                synced(Reason::Synced),
                None,
                "ACK.ResourceSynced=True Ready=True",
            ),
            (
                synced(Reason::InProgress),
                None,
                "ACK.ResourceSynced=True Ready=False",
            ),
            (
                synced(Reason::Expired),
                None,
                "ACK.ResourceSynced=True Ready=True",
            ),
            (
                synced(Reason::Synced),
                Some(Reason::Succeeded),
                "ACK.ResourceSynced=True Ready=True Complete=True",
            ),
            (
                synced(Reason::Synced),
                Some(Reason::Failed),
                "ACK.Terminal=True ACK.ResourceSynced=True Ready=False Failed=True Stalled=True",
            ),
            (
                Health::Terminal.because(Reason::AWSRefused, ""),
                None,
                "ACK.Terminal=True ACK.ResourceSynced=False Ready=False Stalled=True",
            ),
            (
                denied,
                None,
                "ACK.Recoverable=True ACK.ResourceSynced=False Ready=False",
            ),
        ] {
            assert_eq!(summary(&verdict, outcome), expected);
        }
    }
}
