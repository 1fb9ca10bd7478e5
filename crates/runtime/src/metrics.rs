use std::collections::HashMap;
use std::time::Duration;

use ack_batch_api::Kind;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::Cluster;
use crate::summary::JOB_STATUSES;

type Labels<const N: usize> = [(&'static str, String); N];

pub struct Metrics {
    reconciles: Family<Labels<2>, Counter>,
    durations: Family<Labels<1>, Histogram>,
    corrections: Family<Labels<1>, Counter>,
    objects: Family<Labels<3>, Gauge>,
    jobs: Family<Labels<1>, Gauge>,
    leader: Gauge,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            reconciles: Family::default(),
            durations: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.005, 2.0, 14))
            }),
            corrections: Family::default(),
            objects: Family::default(),
            jobs: Family::default(),
            leader: Gauge::default(),
        }
    }
}

impl Metrics {
    pub fn register(&self, registry: &mut Registry) {
        let registry = registry.sub_registry_with_prefix("ack_batch");
        registry.register(
            "reconciles",
            "Reconciles of an object",
            self.reconciles.clone(),
        );
        registry.register(
            "reconcile_duration_seconds",
            "How long reconciles took",
            self.durations.clone(),
        );
        registry.register(
            "drift_corrections",
            "Writes that put back a change that was made in AWS",
            self.corrections.clone(),
        );
        registry.register("objects", "Objects by condition", self.objects.clone());
        registry.register("jobs", "Jobs by status", self.jobs.clone());
        registry.register(
            "leader",
            "Whether this process is the one that reconciles",
            self.leader.clone(),
        );
    }

    pub fn set_leader(&self, leads: bool) {
        self.leader.set(leads.into());
    }

    pub fn drift_corrected(&self, kind: Kind) {
        self.corrections
            .get_or_create(&[("kind", kind.to_string())])
            .inc();
    }

    pub(crate) fn reconciled(&self, kind: &str, failed: bool, took: Duration) {
        let kind = ("kind", kind.to_owned());
        let result = (
            "result",
            if failed { "error" } else { "success" }.to_owned(),
        );
        self.reconciles.get_or_create(&[kind.clone(), result]).inc();
        self.durations
            .get_or_create(&[kind])
            .observe(took.as_secs_f64());
    }

    /// Counts the objects afresh. Only the leader does, so that a sum over replicas is right.
    pub(crate) fn count(&self, cluster: &Cluster) {
        self.objects.clear();
        self.jobs.clear();
        if self.leader.get() == 0 {
            return;
        }
        // Prometheus sees no increase in a series that starts at 1.
        for kind in Kind::ALL {
            drop(
                self.corrections
                    .get_or_create(&[("kind", kind.to_string())]),
            );
        }
        let jobs = cluster.objects(Kind::Job).all();
        for status in JOB_STATUSES {
            let count = jobs
                .iter()
                .filter(|job| job.summary.job_status == Some(status))
                .count();
            let labels = [("status", status.to_owned())];
            self.jobs
                .get_or_create(&labels)
                .set(count.try_into().unwrap_or(i64::MAX));
        }
        let batch = Kind::ALL.map(|kind| cluster.objects(kind)).into_iter();
        for cache in batch.chain([&cluster.adopted_resources, &cluster.adoption_sets]) {
            let mut counts = HashMap::new();
            for condition in cache
                .all()
                .iter()
                .flat_map(|object| object.summary.conditions())
            {
                *counts.entry(condition).or_default() += 1;
            }
            for ((condition, holds), count) in counts {
                let labels = [
                    ("kind", cache.resource.kind.clone()),
                    ("condition", condition.to_owned()),
                    ("status", if holds { "True" } else { "False" }.to_owned()),
                ];
                self.objects.get_or_create(&labels).set(count);
            }
        }
    }
}
