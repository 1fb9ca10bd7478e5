//! The edits that write nothing to AWS themselves, but let later ones do harm.

use ack_batch_api::annotations::{DeletionPolicy, Settings};
use ack_batch_service_controller::PlannedAction;

use crate::Outcome;
use crate::base::Earlier;
use crate::subject::Subject;

fn updates(settings: &Settings) -> bool {
    !settings.read_only && settings.allowed.update
}

fn asks_to_delete(settings: &Settings) -> bool {
    settings.deletion_policy == Some(DeletionPolicy::Delete)
}

impl Outcome<'_> {
    pub(crate) fn call_out_switches(&mut self, subject: &Subject, earlier: Option<&Earlier>) {
        let Ok(new) = &subject.facts.settings else {
            return;
        };
        let deletes = self.preview.deletes_on_removal;
        let mut warn =
            |is_due: bool, text: &str| self.warnings.extend(is_due.then(|| text.to_owned()));
        let Some(earlier) = earlier else {
            let is_refused = matches!(self.preview.action, PlannedAction::Refused(_));
            let takes_over = self.preview.current.is_some() && !is_refused;
            warn(
                takes_over && updates(new),
                "The object is new, and manages a resource that exists.",
            );
            warn(
                takes_over && deletes,
                "Removing its manifest later deletes that resource.",
            );
            return;
        };
        let Ok(Ok(old)) = earlier.entry.subject.as_ref().map(|it| &it.facts.settings) else {
            warn(
                true,
                "The base's manifest was refused, so fields that it had and this one lacks are not seen.",
            );
            return;
        };
        warn(
            updates(new) && !updates(old),
            "It switches from read-only to managed: edits are written to AWS, and changes made there are put back.",
        );
        warn(
            !earlier.applied.deletes_on_removal
                && (deletes || (asks_to_delete(new) && !asks_to_delete(old))),
            "Its deletion policy switches from retain to delete: removing the manifest then deletes the resource.",
        );
        warn(
            new.terminate_jobs_on_delete && !old.terminate_jobs_on_delete,
            "Deleting it no longer waits for its jobs, but ends them.",
        );
        let resumes =
            (old.paused && !new.paused) || old.ignored.iter().any(|it| !new.ignored.contains(it));
        warn(
            resumes && !self.preview.only_in_aws.is_empty(),
            "It was paused, or ignored some fields. Any that were removed meanwhile are now cleared, and are among those only in AWS.",
        );
    }
}
