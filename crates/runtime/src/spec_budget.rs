//! Bounds the memory of the reconciles under way. A parsed spec takes tens of times its bytes.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A spec up to this size is not counted.
const SMALL: usize = 4 << 10;
/// The bytes that one namespace may have under way. Two such shares are the whole budget, so a
/// namespace whose calls hang holds up no other.
const SHARE: u32 = 1 << 20;

pub(crate) struct SpecBudget {
    whole: Arc<Semaphore>,
    shares: Mutex<HashMap<String, Weak<Semaphore>>>,
}

impl Default for SpecBudget {
    fn default() -> Self {
        Self {
            whole: Semaphore::new(2 * SHARE as usize).into(),
            shares: Mutex::default(),
        }
    }
}

impl SpecBudget {
    /// Waits for room for a spec, which is given back when the result is dropped.
    pub async fn reserve(
        &self,
        namespace: &str,
        bytes: usize,
    ) -> Option<[OwnedSemaphorePermit; 2]> {
        if bytes <= SMALL {
            return None;
        }
        let share = {
            let mut shares = self.shares.lock();
            shares.retain(|_, share| share.strong_count() > 0);
            let share = shares.get(namespace).and_then(Weak::upgrade);
            let share = share.unwrap_or_else(|| Semaphore::new(SHARE as usize).into());
            shares.insert(namespace.to_owned(), Arc::downgrade(&share));
            share
        };
        let bytes = u32::try_from(bytes).unwrap_or(SHARE).min(SHARE);
        let own = share.acquire_many_owned(bytes).await.ok()?;
        Some([
            own,
            self.whole.clone().acquire_many_owned(bytes).await.ok()?,
        ])
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_namespace_that_has_used_its_share_holds_up_only_its_own_large_specs() {
        let budget = SpecBudget::default();
        let reserve = |namespace, bytes| budget.reserve(namespace, bytes).now_or_never();
        let held: Vec<_> = std::iter::from_fn(|| reserve("busy", 250_000)).collect();
        assert_eq!(held.len(), 4);
        let mut waiting = Box::pin(budget.reserve("busy", 250_000));
        assert!((&mut waiting).now_or_never().is_none());
        assert!(reserve("busy", SMALL).is_some());
        assert!(reserve("other", usize::MAX).is_some());
        drop(held);
        assert!(waiting.now_or_never().is_some());
    }
}
