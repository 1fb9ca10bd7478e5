//! One look at one object, and its place among those that write.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ack_batch_api::conditions::Reason;
use ack_batch_api::{Lane, PerLane};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

#[derive(Debug, thiserror::Error)]
#[error("the controller is shutting down")]
pub struct ShuttingDown;

/// The places for the objects of one kind that are being written to.
pub(crate) struct Writers {
    /// For each lane, the limits that it is under, the narrowest first.
    limits: PerLane<Vec<Arc<Semaphore>>>,
    shutdown: CancellationToken,
}

impl Writers {
    /// A writer keeps its place while it waits for AWS, so a quarter is kept free for edits.
    pub fn new(places: usize, shutdown: CancellationToken) -> Self {
        let quarters = |count: usize| Arc::new(Semaphore::new((places * count / 4).max(1)));
        let (all, others) = (quarters(4), quarters(3));
        let limits = PerLane::new(|lane| match lane {
            Lane::Edit => vec![all.clone()],
            Lane::New => vec![quarters(3), others.clone(), all.clone()],
            Lane::Routine => vec![quarters(2), others.clone(), all.clone()],
            Lane::Retry => vec![quarters(1), others.clone(), all.clone()],
        });
        Self { limits, shutdown }
    }
}

/// Until it begins writing, a look may be dropped at any `await` in favour of a more pressing one.
pub struct Turn {
    writers: Arc<Writers>,
    lane: Lane,
    on_timer: bool,
    permits: Vec<OwnedSemaphorePermit>,
    writing: Arc<AtomicBool>,
    /// The newest version of the object that the look has taken account of.
    pub seen: u64,
    pub failed: bool,
    /// Further looks will probably find the same problem.
    pub(crate) stuck: bool,
}

impl Turn {
    pub(crate) fn new(writers: Arc<Writers>, lane: Lane, on_timer: bool) -> Self {
        Self {
            writers,
            lane,
            on_timer,
            permits: Vec::new(),
            writing: Arc::default(),
            seen: 0,
            failed: false,
            stuck: false,
        }
    }

    pub fn lane(&self) -> Lane {
        self.lane
    }

    /// Whether this is a poll or a resync that nothing but the clock has asked for.
    pub fn is_routine(&self) -> bool {
        self.on_timer && self.lane == Lane::Routine
    }

    /// Notes the problem that the look ends with, which decides the lane of the next.
    pub fn met(&mut self, problem: Reason) {
        self.stuck = !problem.is_passing();
    }

    /// Waits for a place among the objects that are being written to.
    pub async fn begin_writing(&mut self) -> Result<(), ShuttingDown> {
        if !self.permits.is_empty() {
            return Ok(());
        }
        let Writers { limits, shutdown } = &*self.writers;
        let mut permits = Vec::new();
        for limit in &limits[self.lane] {
            let permit = shutdown.run_until_cancelled(limit.clone().acquire_owned());
            permits.push(permit.await.and_then(Result::ok).ok_or(ShuttingDown)?);
        }
        self.permits = permits;
        self.writing.store(true, Ordering::Relaxed);
        Ok(())
    }

    /// Ends once `overtaken` fires, unless writing has begun. Poll it in the look's own task.
    pub(crate) fn abandoned(
        &self,
        overtaken: CancellationToken,
    ) -> impl Future<Output = ()> + use<> {
        let writing = self.writing.clone();
        async move {
            overtaken.cancelled().await;
            if writing.load(Ordering::Relaxed) {
                std::future::pending::<()>().await;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    /// As many turns of a lane as can begin writing at once.
    fn fill(writers: &Arc<Writers>, lane: Lane) -> Vec<Turn> {
        let begin = || {
            let mut turn = Turn::new(writers.clone(), lane, false);
            turn.begin_writing().now_or_never()?.ok()?;
            Some(turn)
        };
        std::iter::from_fn(begin).collect()
    }

    #[test]
    fn the_other_lanes_together_leave_a_quarter_to_edits() {
        let writers = Arc::new(Writers::new(16, CancellationToken::new()));
        let lanes = [Lane::Retry, Lane::New, Lane::Routine, Lane::Edit];
        let writing = lanes.map(|lane| fill(&writers, lane));
        assert_eq!(writing.each_ref().map(Vec::len), [4, 8, 0, 4]);
        drop(writing);
        assert_eq!(fill(&writers, Lane::Edit).len(), 16);
    }

    #[test]
    fn a_look_that_has_begun_writing_is_never_abandoned() {
        let writers = Arc::new(Writers::new(1, CancellationToken::new()));
        let overtaken = CancellationToken::new();
        overtaken.cancel();
        let is_abandoned = |turn: &Turn| turn.abandoned(overtaken.clone()).now_or_never().is_some();
        assert!(!is_abandoned(&fill(&writers, Lane::Retry)[0]));
        assert!(is_abandoned(&Turn::new(writers, Lane::Retry, false)));
    }
}
