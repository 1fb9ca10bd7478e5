//! Tells another object's owner tag from one that only looks so for want of a flag.

use ack_batch_api::conditions::{Note, Reason};
use ack_batch_aws::{Observed, tags};
use ack_batch_service_controller::{Facts, PlannedAction};

use crate::Outcome;

impl Outcome<'_> {
    /// An owner tag that is the object's own but for a flag of this command is no reason to retag.
    /// A job that bears one is not even seen, which stops the plan only if the job `was_applied`.
    pub(crate) fn suggest_flags(&mut self, facts: &Facts, was_applied: bool) {
        let seen = [&facts.seen.found, &facts.seen.named]
            .into_iter()
            .flatten()
            .flatten();
        let mut seen: Vec<_> = seen.flatten().collect();
        seen.sort_by_key(|it| it.revision);
        let advice = seen.iter().rev().find_map(|it| self.advice(it, facts));
        match (advice, &self.preview.action) {
            (Some(advice), PlannedAction::Refused(note)) if note.reason == Reason::AlreadyOwned => {
                self.refuse(advice);
            }
            (Some(advice), _) if facts.kind.runs_once() && self.preview.current.is_none() => {
                if was_applied {
                    self.refuse(advice);
                } else {
                    self.warnings.push(advice.message);
                }
            }
            _ => {}
        }
    }

    fn advice(&self, found: &Observed, facts: &Facts) -> Option<Note> {
        let (manifest, owner) = (self.manifest, found.owner()?);
        let (cluster, rest) = owner.split_once('/')?;
        let (namespace, _) = rest.split_once('/')?;
        let mut flags = Vec::new();
        if facts.owner.split('/').next() != Some(cluster) {
            flags.push(format!("--cluster-name {cluster}"));
        }
        if namespace != manifest.namespace {
            flags.push(format!("{} {namespace}", manifest.namespace_flag?));
        }
        (!flags.is_empty() && tags::owner(cluster, namespace, &manifest.name) == owner).then(|| {
            Reason::AlreadyOwned.because(format!(
                "{} is owned by {owner:?} (cluster/namespace/name), and this plan is for {:?}. \
                 If that is this object, run plan with {}.",
                found.arn,
                facts.owner,
                flags.join(" ")
            ))
        })
    }
}
