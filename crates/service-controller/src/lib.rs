//! The reconciler that keeps AWS Batch in step with Kubernetes objects.
//!
//! One pass serves every kind: it observes AWS, decides with a pure function, and acts.

pub mod decide;
mod dependents;
mod pass;
mod reconciler;
mod resource_tags;
mod verdict;

use std::sync::Arc;
use std::time::Duration;

use ack_batch_api::Kind;
use ack_batch_aws::Aws;
use ack_batch_runtime::{Cluster, Queue, Workers};

use crate::dependents::Dependents;
use crate::reconciler::{KindReconciler, Shared};
pub use crate::resource_tags::ResourceTags;
pub use crate::verdict::{Health, Verdict};

pub struct Options {
    pub cluster_name: String,
    pub kinds: Vec<Kind>,
    pub resource_tags: ResourceTags,
    pub resync: Duration,
    pub job_poll: Duration,
    /// How long AWS may take to show a job.
    pub settle: Duration,
}

impl Options {
    /// How long AWS may take to show any other write.
    fn patience(&self) -> Duration {
        self.settle.min(Duration::from_secs(30))
    }
}

pub fn start(workers: &mut Workers, cluster: &Arc<Cluster>, aws: &Arc<Aws>, options: Options) {
    let shared = Arc::new(Shared {
        cluster: cluster.clone(),
        aws: aws.clone(),
        dependents: Dependents::listening_to(cluster),
        options,
    });
    for &kind in &shared.options.kinds {
        let queue = Arc::new(Queue::default());
        let reconciler = KindReconciler::new(kind, shared.clone(), queue.clone());
        workers.start(cluster.objects(kind), queue, reconciler);
    }
}
