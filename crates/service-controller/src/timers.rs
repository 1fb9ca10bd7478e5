//! For how long each object has been waiting.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use ack_batch_runtime::{Key, Object, remove_and_shrink};
use parking_lot::Mutex;

use crate::Wait;

struct Timer {
    uid: String,
    wait: Wait,
    since: Instant,
}

#[derive(Default)]
pub(crate) struct Timers(Mutex<HashMap<Key, Timer>>);

impl Timers {
    /// Call it at the start of a reconcile: a slow AWS reply must not count towards the settle time.
    pub fn elapsed(&self, object: &Object) -> Option<(Wait, Duration)> {
        let timers = self.0.lock();
        let timer = timers.get(&object.key).filter(|it| it.uid == object.uid)?;
        Some((timer.wait, timer.since.elapsed()))
    }

    /// Keeps the timer if it is for this wait already, and otherwise starts or stops it.
    pub fn set(&self, object: &Object, wait: Option<Wait>) {
        let Some(wait) = wait else {
            return self.remove(&object.key);
        };
        if self
            .elapsed(object)
            .is_none_or(|(current, _)| current != wait)
        {
            let (uid, since) = (object.uid.clone(), Instant::now());
            self.0
                .lock()
                .insert(object.key.clone(), Timer { uid, wait, since });
        }
    }

    pub fn remove(&self, key: &Key) {
        remove_and_shrink(&mut self.0.lock(), key);
    }
}
