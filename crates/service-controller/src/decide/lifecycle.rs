use ack_batch_aws::Observed;

use super::drift::Drift;
use super::subject::{Flow, Subject};

/// How the resources of a kind come to be, change and end.
pub(crate) trait Lifecycle {
    /// The next step for an object that is not being deleted.
    fn manage(&self, subject: &mut Subject) -> Flow;

    /// The same, with the chores that no edit asks for, and that a preview therefore leaves out.
    fn reconcile(&self, subject: &mut Subject) -> Flow {
        self.manage(subject)
    }

    /// The next step for one that is being deleted, under the policy `delete`.
    fn delete(&self, subject: &mut Subject) -> Flow;

    /// The next step for such a one under the policy `retain`.
    fn retain(&self, subject: &mut Subject) -> Flow {
        subject.release()
    }

    /// How `current` differs from what the object may still change.
    fn drift(&self, subject: &Subject, current: &Observed) -> Drift {
        subject.drift(current, &subject.spec)
    }
}
