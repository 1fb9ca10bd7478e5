//! Finds AWS Batch resources and makes Kubernetes objects of them. It never writes to AWS.

mod adopted_resource;
mod adoption_set;
mod crossplane;
mod find;
mod materialise;
mod policy;
mod request;

use std::sync::Arc;

use ack_batch_api::Kind;
use ack_batch_aws::Aws;
use ack_batch_runtime::{Cluster, Queue, Workers};

pub use crate::materialise::Blueprint;

/// What the adopting reconcilers share.
struct Adopter {
    cluster: Arc<Cluster>,
    aws: Arc<Aws>,
    cluster_name: String,
    /// Requests for other kinds are left to the release that reconciles those.
    kinds: Vec<Kind>,
}

pub fn start(
    workers: &mut Workers,
    cluster: &Arc<Cluster>,
    aws: &Arc<Aws>,
    cluster_name: &str,
    kinds: &[Kind],
) {
    let adopter = Arc::new(Adopter {
        cluster: cluster.clone(),
        aws: aws.clone(),
        cluster_name: cluster_name.to_owned(),
        kinds: kinds.to_vec(),
    });
    let sets = adoption_set::AdoptionSets::new(adopter.clone());
    workers.start(&cluster.adoption_sets, Arc::new(Queue::default()), sets);
    if cluster.scope.adopted_resources {
        let reconciler = adopted_resource::AdoptedResources(adopter);
        workers.start(
            &cluster.adopted_resources,
            Arc::new(Queue::default()),
            reconciler,
        );
    }
}
