//! The reconciler that keeps AWS Batch in step with Kubernetes objects.
//!
//! An object's [`Record`] and the [`Facts`] that `observe` gathers go into [`decide()`], which is
//! pure. `act` carries out a write, and [`conclude`] takes its outcome back into the record.

mod act;
mod compat;
pub mod decide;
mod observe;
mod poller;
mod reconciler;
mod record;
mod requeue;
mod resource_tags;
mod store;
mod timers;
mod verdict;

use std::sync::Arc;
use std::time::Duration;

use ack_batch_api::Kind;
use ack_batch_aws::Aws;
use ack_batch_runtime::{Cluster, Queue, Workers};

pub use crate::decide::action::{Action, Check, Outcome, Query, Shift, Write};
pub use crate::decide::binding::is_bare;
pub use crate::decide::definition::sieve;
pub use crate::decide::facts::{
    ExternalTarget, Facts, Location, ObjectId, Observations, Periods, Rival, Target, TargetState,
    Targets, Wait,
};
pub use crate::decide::forecast::{Applied, applied, preview_deletion, preview_edit};
pub use crate::decide::next::decide;
pub use crate::decide::outcome::conclude;
pub use crate::decide::preview::{PlannedAction, Preview, preview};
pub use crate::decide::references::{referent_key, target_key};
pub use crate::decide::retirement::follows;
pub use crate::decide::subject::Decision;
pub use crate::observe::observe_aws;
use crate::poller::Poller;
use crate::reconciler::KindReconciler;
pub use crate::record::{DeletionStep, Record, Registering, Unconfirmed};
pub use crate::resource_tags::ResourceTags;
use crate::timers::Timers;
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
    fn periods(&self) -> Periods {
        Periods {
            resync: self.resync,
            job_poll: self.job_poll,
            settle: self.settle,
            patience: self.settle.min(Duration::from_secs(30)),
            // `kubectl apply` sends objects one by one, and a job may come before its definition.
            hold: Duration::from_secs(2),
        }
    }
}

/// What the reconcilers of all kinds share.
struct Shared {
    cluster: Arc<Cluster>,
    aws: Arc<Aws>,
    options: Options,
}

pub fn start(workers: &mut Workers, cluster: &Arc<Cluster>, aws: &Arc<Aws>, options: Options) {
    let shared = Arc::new(Shared {
        cluster: cluster.clone(),
        aws: aws.clone(),
        options,
    });
    for &kind in &shared.options.kinds {
        let queue = Arc::new(Queue::default());
        // ListServiceJobs shows too little of a job to vouch for it.
        let poller = (kind == Kind::Job).then(|| Poller::new(shared.clone(), queue.clone()));
        if let Some(poller) = poller.clone() {
            workers.spawn("the poller of jobs", poller.run());
        }
        let reconciler = KindReconciler {
            poller,
            kind,
            shared: shared.clone(),
            queue: queue.clone(),
            timers: Timers::default(),
            is_pruned: false.into(),
        };
        workers.start(cluster.objects(kind), queue, reconciler);
    }
}
