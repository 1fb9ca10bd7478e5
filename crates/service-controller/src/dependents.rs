//! Wakes an object when the one that it waits for changes.

use std::collections::HashMap;
use std::sync::Arc;

use ack_batch_api::{Kind, Lane};
use ack_batch_runtime::{Cluster, Key, Queue};
use parking_lot::Mutex;

pub(crate) type Id = (Kind, Key);

#[derive(Default)]
pub(crate) struct Dependents(Mutex<State>);

#[derive(Default)]
struct State {
    waiters: HashMap<Id, HashMap<Id, Arc<Queue>>>,
    awaited: HashMap<Id, Id>,
}

impl Dependents {
    pub fn listening_to(cluster: &Cluster) -> Arc<Self> {
        let dependents = Arc::new(Self::default());
        for kind in Kind::ALL {
            let dependents = dependents.clone();
            cluster.objects(kind).listen(move |old, new| {
                if let Some(object) = new.or(old) {
                    dependents.wake(&(kind, object.key.clone()));
                }
            });
        }
        dependents
    }

    /// An object waits for one other at a time.
    pub fn add(&self, waiter: Id, queue: &Arc<Queue>, target: Id) {
        self.remove(&waiter);
        let mut state = self.0.lock();
        state
            .waiters
            .entry(target.clone())
            .or_default()
            .insert(waiter.clone(), queue.clone());
        state.awaited.insert(waiter, target);
    }

    pub fn remove(&self, waiter: &Id) {
        let mut state = self.0.lock();
        if let Some(target) = state.awaited.remove(waiter)
            && let Some(waiters) = state.waiters.get_mut(&target)
        {
            waiters.remove(waiter);
            if waiters.is_empty() {
                state.waiters.remove(&target);
            }
        }
    }

    fn wake(&self, target: &Id) {
        let mut state = self.0.lock();
        for (waiter, queue) in state.waiters.remove(target).unwrap_or_default() {
            state.awaited.remove(&waiter);
            // An object that waits for itself would wake itself with every status.
            if waiter != *target {
                queue.enqueue(&waiter.1, Lane::New);
            }
        }
    }
}
