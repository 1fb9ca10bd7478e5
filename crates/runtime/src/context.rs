//! The context of one reconcile: its lane, its permit to write, and how it went.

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

/// Until it begins writing, a reconcile may be dropped at any `await` in favour of a more pressing one.
pub struct ReconcileContext {
    writers: Arc<Writers>,
    lane: Lane,
    on_timer: bool,
    permits: Vec<OwnedSemaphorePermit>,
    writing: Arc<AtomicBool>,
    /// The newest version of the object that the reconcile has taken account of.
    pub seen: u64,
    pub failed: bool,
    /// Further reconciles will probably find the same problem.
    pub(crate) stuck: bool,
}

impl ReconcileContext {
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

    /// Notes the problem that the reconcile ends with, which decides the lane of the next.
    pub fn set_problem(&mut self, problem: Reason) {
        self.stuck = !problem.is_transient();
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

    /// Ends once `preempted` fires, unless writing has begun. Poll it in the reconcile's own task.
    pub(crate) fn abandoned(
        &self,
        preempted: CancellationToken,
    ) -> impl Future<Output = ()> + use<> {
        let writing = self.writing.clone();
        async move {
            preempted.cancelled().await;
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

    /// As many reconciles of a lane as can begin writing at once.
    fn fill(writers: &Arc<Writers>, lane: Lane) -> Vec<ReconcileContext> {
        let begin = || {
            let mut context = ReconcileContext::new(writers.clone(), lane, false);
            context.begin_writing().now_or_never()?.ok()?;
            Some(context)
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
    fn a_reconcile_that_has_begun_writing_is_never_abandoned() {
        let writers = Arc::new(Writers::new(1, CancellationToken::new()));
        let preempted = CancellationToken::new();
        preempted.cancel();
        let is_abandoned = |context: &ReconcileContext| {
            context
                .abandoned(preempted.clone())
                .now_or_never()
                .is_some()
        };
        assert!(!is_abandoned(&fill(&writers, Lane::Retry)[0]));
        assert!(is_abandoned(&ReconcileContext::new(
            writers,
            Lane::Retry,
            false
        )));
    }
}
