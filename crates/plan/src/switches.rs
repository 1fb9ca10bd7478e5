//! The edits that write nothing to AWS themselves, but let other writes through.

use ack_batch_api::annotations::{DeletionPolicy, Settings};
use ack_batch_service_controller::PlannedAction;

use crate::Outcome;
use crate::base::Earlier;

fn asks_to_delete(settings: &Settings) -> bool {
    settings.deletion_policy == Some(DeletionPolicy::Delete)
}

impl Outcome<'_> {
    /// Says whether the values that are only in AWS may now be cleared.
    pub(crate) fn call_out_switches(
        &mut self,
        new: &Settings,
        earlier: Option<&Earlier>,
        missing_targets: usize,
    ) -> bool {
        let deletes = self.preview.deletes_on_removal;
        let is_refused = matches!(self.preview.action, PlannedAction::Refused(_));
        let Some(earlier) = earlier else {
            let takes_over = self.preview.current.is_some() && !is_refused;
            if takes_over && new.may_update() {
                self.warn("The object is new, and manages a resource that exists.");
            }
            if takes_over && deletes {
                self.warn("Removing its manifest later deletes that resource.");
            }
            return false;
        };
        let Some(old) = earlier.settings() else {
            self.doubt("The base's manifest was refused, so fields that it had and this one lacks are not seen.");
            return false;
        };
        if new.may_update() && !old.may_update() {
            self.warn("It switches from read-only to managed: edits are written to AWS, and changes made there are put back.");
        }
        if old.may_update() && !new.may_update() {
            self.warn("It switches from managed to read-only: edits are no longer written to AWS.");
        }
        if !earlier.applied.deletes_on_removal
            && (deletes || (asks_to_delete(new) && !asks_to_delete(old)))
        {
            self.warn("Its deletion policy switches from retain to delete: removing the manifest then deletes the resource.");
        }
        if new.terminate_jobs_on_delete && !old.terminate_jobs_on_delete {
            self.warn("Deleting it no longer waits for its jobs, but ends them.");
        }
        if self.is_edited && is_refused && earlier.may_have_adopted() {
            self.doubt("If the object has adopted the resource under an earlier manifest, the edit is written.");
        }
        let was_not_in_force = match earlier.outstanding {
            PlannedAction::Refused(_) => self.is_edited || !is_refused,
            PlannedAction::Update(_) | PlannedAction::BlueGreen => self.is_edited,
            _ => missing_targets < earlier.missing_targets,
        };
        let was_held = was_not_in_force
            || old.paused
            || !old.may_update()
            || old.ignored.iter().any(|it| !new.ignored.contains(it));
        let is_let_through = was_held && new.may_update();
        let may_clear = is_let_through && self.preview.if_once_set != PlannedAction::Nothing;
        if may_clear {
            self.doubt("Its writes were held back. Any of the values only in AWS that it once set is now cleared.");
        } else if is_let_through && !new.paused && earlier.is_filled_in() {
            self.doubt("Its spec was filled in from AWS, and its writes were held back. What has changed in AWS since is now put back.");
        }
        may_clear
    }
}
