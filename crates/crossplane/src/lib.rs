//! Crossplane's Batch Job API, as a front for the native Job.
//!
//! Nothing here writes to AWS. Each cluster-scoped Job, the front, has a native Job that submits,
//! polls, tags and terminates. The front reads AWS only when that has changed, for the detail that a
//! native status leaves out.

mod conditions;
mod native;
mod outline;
mod policies;
mod reconcile;
mod record;
mod references;
mod secrets;

use std::sync::Arc;
use std::time::Duration;

use ack_batch_api::{Kind, Lane};
use ack_batch_aws::Aws;
use ack_batch_runtime::{
    Cluster, Key, Object, Queue, ReconcileContext, Reconciler, Requeue, Workers,
};

pub use crate::outline::outline;
use crate::reconcile::Reconcile;

struct Fronts {
    cluster: Arc<Cluster>,
    aws: Arc<Aws>,
    /// The namespace of the native Jobs.
    home: String,
    resync: Duration,
}

/// Starts the reconciler, if the cluster's scope has a namespace for it.
pub fn start(workers: &mut Workers, cluster: &Arc<Cluster>, aws: &Arc<Aws>, resync: Duration) {
    let Some(home) = cluster.scope.crossplane_namespace.clone() else {
        return;
    };
    let queue = Arc::new(Queue::default());
    let (natives, fronts, namespace) = (cluster.objects(Kind::Job), queue.clone(), home.clone());
    let wake = move |job: &Object, lane| {
        if let Some(front) = native::front_of(job).filter(|_| job.key.namespace() == namespace) {
            fronts.enqueue(&Key::new("", front), lane);
        }
    };
    let on_change = wake.clone();
    natives.listen(move |old, new| match (old, new) {
        (Some(old), Some(new)) if !new.needs_attention_after(old) => on_change(new, Lane::Routine),
        (_, Some(job)) | (Some(job), None) => on_change(job, Lane::Edit),
        (None, None) => {}
    });
    // These may have outlived their fronts.
    for job in natives.each_in(&home).filter(|job| job.deleting) {
        wake(&job, Lane::Edit);
    }
    let fronts = Fronts {
        cluster: cluster.clone(),
        aws: aws.clone(),
        home,
        resync,
    };
    workers.start(&cluster.crossplane_jobs, queue, fronts);
}

impl Reconciler for Fronts {
    async fn reconcile(&self, key: &Key, context: &mut ReconcileContext) -> Requeue {
        let front = self.cluster.crossplane_jobs.get(key);
        match front.filter(|front| !reconcile::is_released(front)) {
            Some(front) => Box::pin(Reconcile::new(self, front, context).run()).await,
            None => Box::pin(self.release_stray(key, context)).await,
        }
    }
}
