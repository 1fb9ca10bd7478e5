//! Runs a reconciler over the objects in a queue.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use ack_batch_api::{Lane, PerLane};
use futures::FutureExt;
use tokio::task::JoinSet;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::context::{ReconcileContext, Writers};
use crate::queue::{Completion, Start};
use crate::spec_budget::SpecBudget;
use crate::{Cache, Cluster, Key, Object, Queue, Requeue};

/// In a backlog, reconciles start this many at a time, however slowly they end. So calls stay full.
const WAVE: usize = 100;

/// Many reconciles are under way at once, so that their reads can share calls. Few of them write.
fn most_reconciles(lane: Lane) -> usize {
    match lane {
        Lane::Edit | Lane::Routine => 4 * WAVE,
        Lane::New | Lane::Retry => 2 * WAVE,
    }
}

pub trait Reconciler: Send + Sync + 'static {
    /// Reconciles one object, which may be gone, and says when to do so again.
    fn reconcile(
        &self,
        key: &Key,
        context: &mut ReconcileContext,
    ) -> impl Future<Output = Requeue> + Send;
}

/// Starts reconcilers, and waits for them at the end.
pub struct Workers {
    cluster: Arc<Cluster>,
    concurrency: usize,
    shutdown: CancellationToken,
    running: JoinSet<()>,
}

impl Workers {
    pub fn new(cluster: Arc<Cluster>, concurrency: usize, shutdown: CancellationToken) -> Self {
        Self {
            cluster,
            concurrency,
            shutdown,
            running: JoinSet::new(),
        }
    }

    /// Reconciles every object of a cache now, and again whenever it or its tenancy changes.
    pub fn start(&mut self, cache: &Arc<Cache>, queue: Arc<Queue>, reconciler: impl Reconciler) {
        self.cluster.dependents().set_queue(cache, queue.clone());
        let changes = queue.clone();
        cache.listen(move |old, new| match (old, new) {
            (Some(old), None) => changes.enqueue(&old.key, Lane::Edit),
            (_, Some(new)) if old.is_none_or(|old| new.needs_attention_after(old)) => {
                changes.changed(&new.key, new.version, lane_of_change(new));
            }
            _ => {}
        });
        let (objects, revisits) = (Arc::downgrade(cache), queue.clone());
        let revisit = move |namespace: Option<&str>| {
            let all = objects.upgrade().map(|cache| cache.packed());
            for object in (all.iter().flatten().map(|it| &it.bare))
                .filter(|object| namespace.is_none_or(|name| object.key.namespace() == name))
            {
                revisits.enqueue(&object.key, lane_of_revisit(object));
            }
        };
        revisit(None);
        self.cluster.tenancy.listen(revisit);

        let worker = Worker {
            cluster: self.cluster.clone(),
            cache: cache.clone(),
            kind: cache.label(),
            queue,
            reconciler,
            writers: Writers::new(self.concurrency, self.shutdown.clone()).into(),
            budgets: PerLane::default(),
            shutdown: self.shutdown.clone(),
        };
        let name = format!("the reconciler of {}", cache.group_kind);
        self.running.spawn(
            self.cluster
                .registry
                .supervise(name, Arc::new(worker).run()),
        );
    }

    /// Runs a task that writes nothing, and that must last until shutdown.
    pub fn spawn(&mut self, name: &str, task: impl Future<Output = ()> + Send + 'static) {
        let task = self.shutdown.clone().run_until_cancelled_owned(task);
        let registry = &self.cluster.registry;
        self.running.spawn(registry.supervise(name.into(), task));
    }

    /// Returns after shutdown, when the reconciles that had begun to write have ended.
    pub async fn finished(mut self) {
        while self.running.join_next().await.is_some() {}
    }
}

fn lane_of_change(object: &Object) -> Lane {
    if object.has_status() || object.deleting {
        Lane::Edit
    } else {
        Lane::New
    }
}

/// After a start, only its status tells what sort of work an object is.
fn lane_of_revisit(object: &Object) -> Lane {
    if !object.has_status() || object.summary.is_behind(object.generation) {
        lane_of_change(object)
    } else if object.summary.failing {
        Lane::Retry
    } else {
        Lane::Routine
    }
}

struct Worker<R> {
    cluster: Arc<Cluster>,
    cache: Arc<Cache>,
    kind: String,
    queue: Arc<Queue>,
    reconciler: R,
    writers: Arc<Writers>,
    budgets: PerLane<SpecBudget>,
    shutdown: CancellationToken,
}

impl<R: Reconciler> Worker<R> {
    async fn run(self: Arc<Self>) {
        let (mut reconciles, mut running) = (JoinSet::new(), PerLane::<usize>::default());
        while !self.shutdown.is_cancelled() {
            let timer = self.queue.promote_due();
            for lane in Lane::ALL {
                let room = most_reconciles(lane) - running[lane];
                let due = std::iter::from_fn(|| self.queue.take(lane));
                for start in due.take(if room < WAVE { 0 } else { room }) {
                    reconciles.spawn(self.clone().reconcile(start, lane));
                    running[lane] += 1;
                }
            }
            self.cache.set_backlog(self.queue.has_waiting(Lane::New));
            tokio::select! {
                () = self.shutdown.cancelled() => {}
                () = self.queue.wake.notified() => {}
                () = tokio::time::sleep_until(timer.unwrap_or_else(Instant::now)), if timer.is_some() => {}
                Some(Ok(lane)) = reconciles.join_next() => running[lane] -= 1,
            }
        }
        while reconciles.join_next().await.is_some() {}
    }

    async fn reconcile(self: Arc<Self>, start: Start, lane: Lane) -> Lane {
        let (key, began) = (start.key, Instant::now());
        self.cluster.dependents().remove(&self.cache, &key);
        let mut context = ReconcileContext::new(self.writers.clone(), lane, start.on_timer);
        let abandoned = context.abandoned(start.preempted);
        let span = tracing::error_span!("reconcile", kind = self.kind, object = %key);
        let reconcile = AssertUnwindSafe(async {
            let size = self.cache.peek(&key).map_or(0, |it| it.bare.spec_size());
            let _room = self.budgets[lane].reserve(key.namespace(), size).await;
            let reconcile = self.reconciler.reconcile(&key, &mut context);
            reconcile.instrument(span).await
        });
        let result = tokio::select! {
            biased;
            () = abandoned => None,
            result = reconcile.catch_unwind() => Some(result),
        };
        let next = if let Some(result) = result {
            context.failed |= result.is_err();
            let metrics = &self.cluster.metrics;
            metrics.reconciled(&self.kind, context.failed, began.elapsed());
            result.unwrap_or(Requeue::Backoff(Duration::from_mins(5)))
        } else {
            // So the request that preempted this reconcile brings the next.
            context.seen = 0;
            Requeue::Never
        };
        let completion = Completion {
            lane,
            seen: context.seen,
            failed: context.failed,
            stuck: context.stuck,
            next,
        };
        self.queue.finish(&key, completion);
        lane
    }
}
