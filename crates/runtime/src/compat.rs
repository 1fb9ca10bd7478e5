//! Names that earlier releases made public.

use ack_batch_api::annotations::IGNORE_FIELD_DRIFT;
use ack_batch_api::conditions::Reason;
use ack_batch_api::{Lane, Standing};
use serde_json::{Value, json};

use crate::{
    Claim, EventType, Key, ObjectWriter, Queue, ReconcileContext, Requeue, WriteError, pruning,
};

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

    #[deprecated(note = "use `annotate`")]
    pub async fn record(
        &mut self,
        annotation: &str,
        value: Option<&str>,
    ) -> Result<(), WriteError> {
        self.annotate(&json!({annotation: value})).await
    }

    #[deprecated(note = "use `finish`")]
    pub async fn report(&mut self, status: &Value, context: &mut ReconcileContext) -> bool {
        self.write_status(context, status).await.is_ok()
    }

    #[deprecated(note = "use `patch_whole` or `Cluster::create_whole`")]
    pub async fn ignore_pruned(&mut self, pruned: &[String]) -> Result<(), WriteError> {
        let ignored = self.object().annotations.get(IGNORE_FIELD_DRIFT);
        match pruning::ignoring(pruned, ignored.map(String::as_str)) {
            Some(paths) => self.annotate(&json!({IGNORE_FIELD_DRIFT: paths})).await,
            None => Ok(()),
        }
    }
}

impl Claim {
    #[deprecated(note = "use `standing`")]
    pub fn takes_existing(&self) -> bool {
        self.standing() != Standing::Bystander || self.settings.adoption_policy.is_some()
    }

    #[deprecated(note = "compare `standing`")]
    pub fn precedes(&self, other: &Self) -> bool {
        self.rank() < other.rank()
    }
}
