//! Counts what a scan found, and turns that into a status.

use ack_batch_api::Kind;
use ack_batch_api::adoption_set::{AdoptionSetStatus, Cause};
use ack_batch_api::conditions::{
    Condition, Note, READY, RECOVERABLE, Reason, TERMINAL, shorten, with_stalled,
};
use ack_batch_api::tenant_policy::Permissions;

use super::rules::Rules;

const MOST_CAUSES: usize = 5;

/// What became of one match.
pub(super) enum Fate {
    Adopted,
    Pending,
    Skipped(Note),
    Failed(Note),
}

#[derive(Default)]
pub(super) struct Tally {
    counts: AdoptionSetStatus,
    failures: Vec<Cause>,
    skips: Vec<Cause>,
    /// The first thing that kept the scan from being whole.
    problem: Option<Note>,
}

impl Tally {
    pub fn count(&mut self, kind: Kind, resource: &str, fate: Fate) {
        let counts = &mut self.counts;
        let (count, cause) = match fate {
            Fate::Adopted => (&mut counts.adopted, None),
            Fate::Pending => (&mut counts.pending, None),
            Fate::Skipped(note) => (&mut counts.skipped, Some((&mut self.skips, note))),
            Fate::Failed(note) => (&mut counts.failed, Some((&mut self.failures, note))),
        };
        *count += 1;
        counts.matched += 1;
        if let Some((causes, note)) = cause.filter(|(causes, _)| causes.len() < MOST_CAUSES) {
            causes.push(Cause {
                kind: kind.name().to_owned(),
                resource: resource.to_owned(),
                reason: note.reason.to_string(),
                message: shorten(&note.message, 1024),
            });
        }
    }

    pub fn record_error(&mut self, problem: Note) {
        self.problem.get_or_insert(problem);
    }

    /// The status, and whether an early retry may help.
    pub fn finish(
        self,
        rules: &Rules,
        permissions: &Permissions,
        objects: usize,
    ) -> (AdoptionSetStatus, bool) {
        let mut status = self.counts;
        let failure = self.failures.first().map(|first| {
            Reason::AdoptionFailed.because(format!(
                "Not every match could be adopted; see status.causes. The {} {}: {}",
                first.kind, first.resource, first.message
            ))
        });
        let limit = (status.pending > 0 && !rules.dry_run).then(|| {
            Reason::LimitReached.because(format!(
                "The set has reached its maxObjects ({}), and adopts no more. Raise that, narrow the match, \
                 or set ttlSecondsAfterFinished.",
                rules.max_objects
            ))
        });
        let retry = self.problem.is_some();
        status.conditions = match self.problem.or(failure).or(limit) {
            Some(problem) => not_ready(RECOVERABLE, &problem),
            None if rules.dry_run => ready(&Reason::DryRun.because(
                "Nothing is created or removed. status.pending counts what would be adopted without dryRun.",
            )),
            None => {
                let within = permissions.describe().map(|it| format!(" that {it} allows"));
                let within = within.unwrap_or_default();
                ready(&Reason::Scanned.because(format!("Every match{within} is adopted or skipped.")))
            }
        };
        status.objects = objects.try_into().unwrap_or(i64::MAX);
        status.causes = self
            .failures
            .into_iter()
            .chain(self.skips)
            .take(MOST_CAUSES)
            .collect();
        (status, retry)
    }
}

fn ready(note: &Note) -> Vec<Condition> {
    vec![Condition::new(READY, true, note)]
}

fn not_ready(severity: &str, problem: &Note) -> Vec<Condition> {
    vec![
        Condition::new(severity, true, problem),
        Condition::new(READY, false, problem),
    ]
}

/// The conditions of a set that only an edit can help.
pub(super) fn refused(problem: &Note) -> Vec<Condition> {
    with_stalled(not_ready(TERMINAL, problem))
}
