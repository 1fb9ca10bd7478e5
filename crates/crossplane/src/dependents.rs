//! Wakes a front when something that its references could mean has changed.

use std::collections::HashMap;
use std::sync::Arc;

use ack_batch_api::{Kind, Lane};
use ack_batch_runtime::{Cluster, Key, Object, Queue};
use parking_lot::Mutex;

use crate::references::{job_id, targets};

/// For each front, the kind and name that it waits for. A selector has no name.
#[derive(Default)]
pub(crate) struct Dependents(Mutex<HashMap<Key, (Kind, Option<String>)>>);

impl Dependents {
    pub fn listening_to(cluster: &Cluster, queue: &Arc<Queue>) -> Arc<Self> {
        let dependents = Arc::new(Self::default());
        for kind in [Kind::JobQueue, Kind::JobDefinition, Kind::Job] {
            let (dependents, queue) = (dependents.clone(), queue.clone());
            targets(cluster, kind).listen(move |old, new| {
                let matters =
                    |(old, new): (&Object, &Object)| kind != Kind::Job || differs(old, new);
                if let Some(target) = new.or(old).filter(|_| old.zip(new).is_none_or(matters)) {
                    dependents.wake(kind, target.key.name(), &queue);
                }
            });
        }
        dependents
    }

    /// Comes before the look-up, so that no change falls between the two.
    pub fn add(&self, front: &Key, kind: Kind, name: Option<&str>) {
        let awaited = (kind, name.map(str::to_owned));
        self.0.lock().insert(front.clone(), awaited);
    }

    pub fn remove(&self, front: &Key) {
        self.0.lock().remove(front);
    }

    fn wake(&self, changed: Kind, name: &str, queue: &Queue) {
        for (front, (kind, awaited)) in &*self.0.lock() {
            if *kind == changed && awaited.as_deref().is_none_or(|awaited| awaited == name) {
                queue.enqueue(front, Lane::New);
            }
        }
    }
}

/// Most changes to a front mean nothing to those that refer to it.
fn differs(old: &Object, new: &Object) -> bool {
    old.labels != new.labels || old.controller != new.controller || job_id(old) != job_id(new)
}
