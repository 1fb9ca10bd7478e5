use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;

/// A lock for each name, which exists only while it is wanted.
#[derive(Default)]
pub(crate) struct Locks(Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>);

pub struct Guard<'a> {
    locks: &'a Locks,
    name: String,
    held: Option<OwnedMutexGuard<()>>,
}

impl Locks {
    pub async fn lock(&self, name: String) -> Guard<'_> {
        let lock = self.0.lock().entry(name.clone()).or_default().clone();
        // Made first, so that a caller who gives up waiting leaves nothing behind.
        let mut guard = Guard {
            locks: self,
            name,
            held: None,
        };
        guard.held = Some(lock.lock_owned().await);
        guard
    }
}

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        let mut locks = self.locks.0.lock();
        self.held = None;
        if locks
            .get(&self.name)
            .is_some_and(|lock| Arc::strong_count(lock) == 1)
        {
            locks.remove(&self.name);
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_caller_that_gives_up_leaves_no_lock_behind() {
        let locks = Locks::default();
        let first = locks.lock("a".to_owned()).now_or_never();
        let mut second = Box::pin(locks.lock("a".to_owned()));
        assert!((&mut second).now_or_never().is_none());
        drop(first);
        drop(second);
        assert!(locks.0.lock().is_empty());
    }
}
