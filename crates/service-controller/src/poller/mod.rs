//! Says at each poll which unfinished Jobs are to be reconciled.
//!
//! Many jobs of one queue and status are listed, and only those that the listing does not show
//! unchanged are reconciled. A listing decides nothing else: every status and every write to AWS
//! rests on a description.

mod budget;

use std::collections::HashMap;
use std::sync::Arc;

use ack_batch_api::Lane;
use ack_batch_api::kinds::job::JobStatus;
use ack_batch_aws::{Fingerprint, JobList};
use ack_batch_runtime::{Key, Place, Queue, remove_and_shrink};
use futures::{StreamExt, stream};
use parking_lot::Mutex;

use self::budget::{Backoff, Budget, FEWEST_LISTED};
use crate::Shared;

type Jobs = Vec<(Key, Fingerprint)>;
/// What to list, and with which credentials.
type Source = Arc<(Place, JobList)>;

pub(crate) struct Poller {
    shared: Arc<Shared>,
    queue: Arc<Queue>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The Jobs that are synced, and wait for nothing but a change in AWS.
    jobs: HashMap<Key, (Source, Fingerprint)>,
    listings: HashMap<Source, Listing>,
}

#[derive(Default)]
struct Listing {
    is_running: bool,
    backoff: Backoff,
    /// The number of the last poll that looked at its jobs.
    polled: u64,
}

impl Poller {
    pub fn new(shared: Arc<Shared>, queue: Arc<Queue>) -> Arc<Self> {
        Arc::new(Self {
            shared,
            queue,
            state: Mutex::default(),
        })
    }

    /// Takes over the polling of a job, until its next reconcile, unless no listing can show it.
    pub fn follow(&self, key: &Key, place: &Place, job: JobStatus) -> bool {
        let Some((list, fingerprint)) = Fingerprint::of(job) else {
            return false;
        };
        let mut state = self.state.lock();
        let listing = state.listings.entry(Arc::new((place.clone(), list)));
        let source = listing.key().clone();
        listing.or_default();
        state.jobs.insert(key.clone(), (source, fingerprint));
        true
    }

    pub fn forget(&self, key: &Key) {
        remove_and_shrink(&mut self.state.lock().jobs, key);
    }

    /// A slow listing holds up only its own jobs.
    pub async fn run(self: Arc<Self>) {
        let (poller, period) = (&*self, self.shared.options.job_poll);
        stream::iter(1..)
            .then(|poll| async move {
                poller.queue.next_beat(period).await;
                stream::iter(poller.begin(poll))
            })
            .boxed()
            .flatten()
            .for_each_concurrent(None, |(source, jobs)| self.list(source, jobs))
            .await;
    }

    /// Has the jobs described that no listing is to vouch for, and gives the rest.
    fn begin(&self, poll: u64) -> Vec<(Source, Jobs)> {
        // Jobs in line are missing from their groups. The rest, too few for a listing to pay, would
        // join them, and so the line would never end.
        if self.queue.is_polling() {
            return Vec::new();
        }
        let options = &self.shared.options;
        let polls_a_resync = options.resync.as_secs() / options.job_poll.as_secs().max(1);
        let (mut described, mut listed) = (Jobs::new(), Vec::new());
        let mut state = self.state.lock();
        let mut groups = HashMap::<_, Jobs>::new();
        for (key, (source, fingerprint)) in &state.jobs {
            let group = groups.entry(Arc::as_ptr(source)).or_default();
            group.push((key.clone(), *fingerprint));
        }
        state.listings.retain(|source, listing| {
            let jobs = groups.remove(&Arc::as_ptr(source));
            let Some(mut jobs) = jobs.filter(|_| !listing.is_running) else {
                return listing.is_running;
            };
            let last = std::mem::replace(&mut listing.polled, poll);
            let polls = if last == 0 { poll - 1 } else { last }..poll;
            described.extend(jobs.extract_if(.., |(_, it)| is_due(*it, &polls, polls_a_resync)));
            listing.is_running = listing.backoff.allows() && jobs.len() >= FEWEST_LISTED;
            if listing.is_running {
                listed.push((source.clone(), jobs));
            } else {
                described.append(&mut jobs);
            }
            true
        });
        drop(state);
        self.describe(described);
        listed
    }

    async fn list(&self, source: Source, jobs: Jobs) {
        let (place, list) = &*source;
        let mut budget = Budget::new(jobs.iter().map(|(_, fingerprint)| *fingerprint));
        let listed = async {
            let aws =
                (self.shared.aws).session(&place.region, place.role.as_deref(), Lane::Routine)?;
            aws.list_fingerprints(list, |page| budget.take(page)).await
        };
        if let Err(error) = listed.await {
            // If describing fails too, that shows on the objects.
            tracing::warn!(queue = list.queue, %error, "listing jobs failed, so they are described");
            let _ = budget.take(&[]);
        }
        if let Some(listing) = self.state.lock().listings.get_mut(&source) {
            listing.is_running = false;
            listing.backoff.record(budget.has_paid());
        }
        self.describe(budget.to_describe(jobs));
    }

    fn describe(&self, mut jobs: Jobs) {
        let followed = &mut self.state.lock().jobs;
        // A reconcile since the poll began may have seen the change already.
        jobs.retain(|(key, old)| followed.get(key).is_some_and(|(_, now)| now == old));
        for (key, _) in &jobs {
            remove_and_shrink(followed, key);
        }
        self.queue.poll(jobs.into_iter().map(|(key, _)| key));
    }
}

/// Whether a job's turn to be described has come in these polls. A listing shows no tags, so each
/// job has one in every resync period, and each poll gets an even share.
fn is_due(job: Fingerprint, polls: &std::ops::Range<u64>, polls_a_resync: u64) -> bool {
    let period = polls_a_resync.max(1);
    let wait = (job.0 % period + period - polls.start % period) % period;
    wait < polls.end - polls.start
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_job_is_described_once_in_a_resync_period_even_if_polls_are_missed() {
        for (period, step) in [(30, 1), (30, 2), (30, 15), (30, 30), (1, 1)] {
            for job in (0..100).chain([u64::MAX]).map(Fingerprint) {
                let starts = (7..7 + period).step_by(step);
                let turns = starts.filter(|at| is_due(job, &(*at..at + step as u64), period));
                assert_eq!(turns.count(), 1, "{job:?}, {period}, {step}");
            }
        }
        assert!(is_due(Fingerprint(3), &(0..1), 0));
    }
}
