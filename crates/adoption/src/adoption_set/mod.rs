//! The reconciler of AdoptionSets.

mod jobs;
mod refusals;
mod rules;
mod scan;
mod tally;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ack_batch_api::adoption_set::AdoptionSetStatus;
use ack_batch_api::annotations::{self, PAUSED};
use ack_batch_api::conditions::{Condition, READY, Reason};
use ack_batch_api::tenant_policy::Permissions;
use ack_batch_api::{Kind, Lane};
use ack_batch_runtime::{Key, Object, ObjectWriter, ReconcileContext, Reconciler, Requeue};
use jiff::Timestamp;
use parking_lot::Mutex;

use self::refusals::Refusals;
use self::rules::Rules;
use self::scan::{Scan, Views};
use self::tally::Tally;
use crate::Adopter;

const LONGEST_BACKOFF: Duration = Duration::from_mins(1);

pub(crate) struct AdoptionSets {
    adopter: Arc<Adopter>,
    /// What each set remembers, with the set as it was then.
    views: Mutex<HashMap<Key, (Arc<Object>, ScanState)>>,
}

#[derive(Default)]
struct ScanState {
    queues: Views,
    refusals: Refusals,
    /// When the last scan that read everything began.
    complete: Option<Timestamp>,
}

impl Reconciler for AdoptionSets {
    async fn reconcile(&self, key: &Key, context: &mut ReconcileContext) -> Requeue {
        let remembered = self.views.lock().remove(key);
        let Some(set) = self.adopter.cluster.adoption_sets.get(key) else {
            return Requeue::Never;
        };
        context.seen = set.version;
        // Of several releases that divide the kinds, only one may write the status.
        let first = set.spec()["kinds"][0].as_str().map(str::parse::<Kind>);
        if set.deleting || matches!(first, Some(Ok(kind)) if !self.adopter.kinds.contains(&kind)) {
            return Requeue::Never;
        }
        let before: AdoptionSetStatus = set.status_as().unwrap_or_default();
        let idle = |conditions| {
            (
                AdoptionSetStatus {
                    conditions,
                    ..before.clone()
                },
                Requeue::Never,
            )
        };
        let cluster = &self.adopter.cluster;
        // If the namespace is not known yet, the scan says so and is retried.
        let permissions = cluster.tenancy.permissions(key.namespace());
        let permissions = permissions.unwrap_or_default();
        let rules =
            Rules::new(&set).and_then(|it| it.within(&cluster.scope)?.permitted(&permissions));
        let (mut status, next) = match rules {
            _ if annotations::is_set(&set.annotations, PAUSED) => {
                let note = Reason::Paused.because(format!(
                    "Nothing is adopted or removed until the annotation {PAUSED} is removed."
                ));
                idle(vec![Condition::new(READY, false, &note)])
            }
            Err(problem) => idle(tally::refused(&problem)),
            Ok(rules) => {
                let views = remembered.filter(|(old, _)| !set.needs_attention_after(old));
                let views = views.map(|(_, views)| views).unwrap_or_default();
                match Box::pin(self.scan(&rules, &permissions, views, context)).await {
                    Some(result) => result,
                    None => return Requeue::Never,
                }
            }
        };
        status.observed_generation = set.generation;
        let mut writer = ObjectWriter::new(cluster, &cluster.adoption_sets, set);
        writer
            .finish(context, &before, status, &[])
            .await
            .err()
            .unwrap_or(next)
    }
}

impl AdoptionSets {
    pub fn new(adopter: Arc<Adopter>) -> Self {
        Self {
            adopter,
            views: Mutex::default(),
        }
    }

    /// Gives nothing if the controller is shutting down, or the set has changed meanwhile.
    async fn scan(
        &self,
        rules: &Rules,
        permissions: &Permissions,
        mut views: ScanState,
        context: &mut ReconcileContext,
    ) -> Option<(AdoptionSetStatus, Requeue)> {
        context.begin_writing().await.ok()?;
        let (start, now) = (Instant::now(), Timestamp::now());
        let scan = Scan {
            adopter: &self.adopter,
            rules,
            // However it was started, a scan is too large for a pressing lane.
            lane: context.lane().max(Lane::Routine),
            refusals: &views.refusals,
            horizon: rules.horizon(unseen_since(views.complete, rules.interval, now)),
        };
        let mut tally = Tally::default();
        let objects = scan.run(&mut views.queues, &mut tally).await;
        if !scan.still_stands() {
            return None;
        }
        let (status, retry) = tally.finish(rules, permissions, objects);
        views.complete = if retry { views.complete } else { Some(now) };
        self.views
            .lock()
            .insert(rules.set.key.clone(), (rules.set.clone(), views));
        context.failed = retry || status.failed > 0;
        let next = if retry {
            Requeue::Backoff(rules.interval.min(LONGEST_BACKOFF))
        } else {
            // A slow scan leaves the rate limit to others for a while.
            Requeue::Again(
                rules
                    .interval
                    .saturating_sub(start.elapsed())
                    .max(rules.interval / 2),
            )
        };
        Some((status, next))
    }
}

/// The time from which jobs are aged. After a slow or failed scan it lags, by up to an hour, so
/// that a job which ended meanwhile is not old before it was ever seen.
fn unseen_since(complete: Option<Timestamp>, interval: Duration, now: Timestamp) -> Timestamp {
    let due = complete.and_then(|start| start.checked_add(interval).ok());
    let earliest = now.checked_sub(Duration::from_hours(1)).unwrap_or(now);
    due.map_or(now, |due| due.clamp(earliest, now))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_scan_ages_jobs_only_as_far_as_a_punctual_one() {
        let at = |second| Timestamp::from_second(second).unwrap();
        for (now, expected) in [(30, 30), (300, 60), (10_000, 6400)] {
            assert_eq!(
                unseen_since(Some(at(0)), Duration::from_mins(1), at(now)),
                at(expected)
            );
        }
    }
}
