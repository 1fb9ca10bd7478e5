use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use ack_batch_api::Kind;
use ack_batch_aws::Aws;
use ack_batch_runtime::{Cluster, Key, Queue, ReconcileContext, Reconciler, Requeue};
use parking_lot::Mutex;

use crate::Options;
use crate::dependents::Dependents;
use crate::pass::Pass;

pub(crate) struct Shared {
    pub cluster: Arc<Cluster>,
    pub aws: Arc<Aws>,
    pub dependents: Arc<Dependents>,
    pub options: Options,
}

/// What an object has been waiting for, and since when. A restart only makes the wait longer.
pub(crate) struct Spell {
    pub uid: String,
    pub of: &'static str,
    pub since: Instant,
}

pub(crate) struct KindReconciler {
    pub kind: Kind,
    pub shared: Arc<Shared>,
    pub queue: Arc<Queue>,
    pub spells: Mutex<HashMap<Key, Spell>>,
    /// Until when AWS may have been sent a write that no status records: this replica's taking
    /// the lead, or its last failure to record one.
    pub unrecorded_until: Mutex<Instant>,
}

impl KindReconciler {
    pub fn new(kind: Kind, shared: Arc<Shared>, queue: Arc<Queue>) -> Self {
        Self {
            kind,
            shared,
            queue,
            spells: Mutex::default(),
            unrecorded_until: Mutex::new(Instant::now()),
        }
    }
}

impl Reconciler for KindReconciler {
    async fn reconcile(&self, key: &Key, context: &mut ReconcileContext) -> Requeue {
        self.shared.dependents.remove(&(self.kind, key.clone()));
        let Some(object) = self.shared.cluster.objects(self.kind).get(key) else {
            self.spells.lock().remove(key);
            return Requeue::Never;
        };
        Box::pin(Pass::new(self, object, context).run()).await
    }
}
