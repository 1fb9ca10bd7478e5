//! Names that earlier releases made public.

use ack_batch_api::Lane;
use ack_batch_api::conditions::Reason;

use crate::{EventType, Key, ObjectWriter, Queue, ReconcileContext, Requeue};

#[deprecated(note = "renamed to `ObjectWriter`")]
pub type Editor<'a> = ObjectWriter<'a>;
#[deprecated(note = "renamed to `Requeue`")]
pub type Next = Requeue;
#[deprecated(note = "renamed to `ReconcileContext`")]
pub type Turn = ReconcileContext;

impl Queue {
    #[deprecated(note = "renamed to `enqueue`")]
    pub fn poke(&self, key: &Key, lane: Lane) {
        self.enqueue(key, lane);
    }
}

impl ReconcileContext {
    #[deprecated(note = "renamed to `set_problem`")]
    pub fn met(&mut self, problem: Reason) {
        self.set_problem(problem);
    }
}

impl ObjectWriter<'_> {
    #[deprecated(note = "use `event`")]
    pub fn announce(&self, warning: bool, reason: &str, message: &str) {
        let r#type = if warning {
            EventType::Warning
        } else {
            EventType::Normal
        };
        self.event(r#type, reason, message);
    }
}
