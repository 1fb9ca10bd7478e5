use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use ack_batch_api::{Kind, selection};
use jiff::Timestamp;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::Cluster;
use crate::packed::Packed;
use crate::summary::JOB_STATUSES;

type Labels<const N: usize> = [(&'static str, String); N];

pub struct Metrics {
    reconciles: Family<Labels<2>, Counter>,
    durations: Family<Labels<1>, Histogram>,
    corrections: Family<Labels<1>, Counter>,
    objects: Family<Labels<3>, Gauge>,
    jobs: Family<Labels<1>, Gauge>,
    queue_jobs: Family<Labels<3>, Gauge>,
    queue_waits: Family<Labels<2>, Gauge>,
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
            queue_jobs: Family::default(),
            queue_waits: Family::default(),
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
            "queue_jobs",
            "The jobs of a queue that have an object, by status",
            self.queue_jobs.clone(),
        );
        registry.register(
            "queue_oldest_runnable_seconds",
            "How long the oldest of those that are RUNNABLE has waited",
            self.queue_waits.clone(),
        );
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
        self.queue_jobs.clear();
        self.queue_waits.clear();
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
        let jobs = cluster.objects(Kind::Job).packed();
        for status in JOB_STATUSES {
            let count = jobs
                .iter()
                .filter(|job| job.bare.summary.job_status == Some(status))
                .count();
            let labels = [("status", status.to_owned())];
            self.jobs
                .get_or_create(&labels)
                .set(count.try_into().unwrap_or(i64::MAX));
        }
        self.count_queues(&[jobs, cluster.objects(Kind::ServiceJob).packed()].concat());
        let batch = Kind::ALL.map(|kind| cluster.objects(kind)).into_iter();
        for cache in batch.chain([&cluster.adopted_resources, &cluster.adoption_sets]) {
            let mut counts = HashMap::new();
            for condition in cache
                .packed()
                .iter()
                .flat_map(|object| object.bare.summary.conditions())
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

    fn count_queues(&self, jobs: &[Arc<Packed>]) {
        let (mut queues, now) = (HashMap::new(), Timestamp::now());
        // Several read-only objects can show one job.
        let followed = jobs
            .iter()
            .filter_map(|job| job.bare.summary.in_queue.as_ref());
        let by_id: HashMap<_, _> = followed.map(|job| (&job.id, job)).collect();
        for job in by_id.into_values() {
            let queue = queues.entry((&job.region, &job.queue));
            let (counts, oldest) = queue.or_insert((job.counts.map(|_| 0), now));
            for (sum, count) in counts.iter_mut().zip(job.counts) {
                *sum += i64::from(count);
            }
            *oldest = job.runnable_since.unwrap_or(now).min(*oldest);
        }
        for ((region, queue), (counts, oldest)) in queues {
            let labels = [("region", region.to_string()), ("queue", queue.to_string())];
            let wait = now.duration_since(oldest).as_secs();
            self.queue_waits.get_or_create(&labels).set(wait);
            for (status, count) in selection::JOB_STATUSES.into_iter().zip(counts) {
                let [region, queue] = labels.clone();
                let labels = [region, queue, ("status", status.to_owned())];
                self.queue_jobs.get_or_create(&labels).set(count);
            }
        }
    }
}
