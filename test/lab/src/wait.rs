//! Waiting on conditions, never on the clock.

use std::time::{Duration, Instant};

/// How long any wait lasts before it fails. Generous, because tests share few cores.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// Repeats `check` until it gives a value, and panics with `what` if it never does.
pub async fn eventually<T>(what: &str, check: impl AsyncFnMut() -> Option<T>) -> T {
    eventually_within(PATIENCE, what, check).await
}

/// [`eventually`], for when the time limit is what is being tested.
pub async fn eventually_within<T>(
    limit: Duration,
    what: &str,
    mut check: impl AsyncFnMut() -> Option<T>,
) -> T {
    let mut poll = Poll::within(limit);
    loop {
        if let Some(value) = check().await {
            return value;
        }
        assert!(poll.again().await, "waited {limit:?} in vain for {what}");
    }
}

/// Paces a polling loop: quick at first, then gentle on a busy machine.
pub(crate) struct Poll {
    deadline: Instant,
    pause: Duration,
}

impl Poll {
    pub(crate) fn new() -> Self {
        Self::within(PATIENCE)
    }

    fn within(limit: Duration) -> Self {
        Self {
            deadline: Instant::now() + limit,
            pause: Duration::from_millis(10),
        }
    }

    /// Pauses, and says whether there is time for another try.
    pub(crate) async fn again(&mut self) -> bool {
        if Instant::now() >= self.deadline {
            return false;
        }
        tokio::time::sleep(self.pause).await;
        self.pause = (self.pause * 3 / 2).min(Duration::from_millis(200));
        true
    }
}
