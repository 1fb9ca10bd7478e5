//! Whether listing a queue is cheaper than describing its jobs, which only trying it can tell: a
//! queue may hold any number of jobs that have no object.

use std::collections::HashMap;
use std::ops::ControlFlow;

use ack_batch_aws::Fingerprint;

const JOBS_A_DESCRIBE: usize = 100;
/// Fewer jobs leave no room for a page, a call for those that have changed, and a saving.
pub(super) const FEWEST_LISTED: usize = 3 * JOBS_A_DESCRIBE;
const LONGEST_BACKOFF: u32 = 32;

/// One listing's account. Its pages, and the describes after it, never take more calls than
/// describing every job would.
pub(super) struct Budget {
    calls: usize,
    pages: usize,
    /// The least that the poll would have cost, had the listing stopped at any page so far.
    cheapest: usize,
    /// The jobs not seen unchanged yet, each with the number of its objects.
    unconfirmed: HashMap<Fingerprint, usize>,
    remaining: usize,
}

impl Budget {
    pub fn new(jobs: impl ExactSizeIterator<Item = Fingerprint>) -> Self {
        let remaining = jobs.len();
        let mut unconfirmed = HashMap::with_capacity(remaining);
        for job in jobs {
            *unconfirmed.entry(job).or_default() += 1;
        }
        Self {
            calls: remaining / JOBS_A_DESCRIBE,
            pages: 0,
            cheapest: remaining.div_ceil(JOBS_A_DESCRIBE),
            unconfirmed,
            remaining,
        }
    }

    /// Takes a page, and says whether the next is worth its call.
    pub fn take(&mut self, page: &[Fingerprint]) -> ControlFlow<()> {
        self.pages += 1;
        let confirmed = page.iter().filter_map(|job| self.unconfirmed.remove(job));
        self.remaining -= confirmed.sum::<usize>();
        self.cheapest = self.cheapest.min(self.cost());
        // Others' jobs may come first, so a quarter of what is still to be saved is risked on them.
        let risked = self.remaining / (4 * JOBS_A_DESCRIBE);
        if self.remaining > 0 && self.pages < self.calls && self.cost() <= self.cheapest + risked {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    }

    /// The calls of this poll, if every job that is not confirmed is described.
    fn cost(&self) -> usize {
        self.pages + self.remaining.div_ceil(JOBS_A_DESCRIBE)
    }

    pub fn has_paid(&self) -> bool {
        self.cost() < self.calls
    }

    /// The jobs to describe now. A job can slip between two pages, so that a listing lacks it proves
    /// nothing. If the listing has not paid, some wait for the next poll, which describes all.
    pub fn to_describe<T>(&self, mut jobs: Vec<(T, Fingerprint)>) -> Vec<(T, Fingerprint)> {
        jobs.retain(|(_, job)| self.unconfirmed.contains_key(job));
        jobs.truncate(self.calls.saturating_sub(self.pages) * JOBS_A_DESCRIBE);
        jobs
    }
}

/// Keeps a listing that does not pay from being tried at every poll.
#[derive(Default)]
pub(super) struct Backoff {
    length: u32,
    left: u32,
}

impl Backoff {
    /// Counts a poll, and says whether it may list.
    pub fn allows(&mut self) -> bool {
        let left = self.left;
        self.left = left.saturating_sub(1);
        left == 0
    }

    pub fn record(&mut self, has_paid: bool) {
        self.length = if has_paid {
            0
        } else {
            (2 * self.length).clamp(1, LONGEST_BACKOFF)
        };
        self.left = self.length;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The pages that are read, the jobs that are described, and whether it has paid, where the
    /// jobs below `ours` have objects.
    fn poll(ours: u64, listed: impl IntoIterator<Item = u64>) -> (usize, usize, bool) {
        let jobs: Vec<_> = (0..ours).map(|job| ((), Fingerprint(job))).collect();
        let mut budget = Budget::new(jobs.iter().map(|((), job)| *job));
        let listed: Vec<_> = listed.into_iter().map(Fingerprint).collect();
        let mut pages = listed
            .chunks(1000)
            .chain(listed.is_empty().then_some(&[][..]));
        let _ = pages.try_for_each(|page| budget.take(page));
        let described = budget.to_describe(jobs).len();
        (budget.pages, described, budget.has_paid())
    }

    fn others(count: u64) -> std::ops::Range<u64> {
        1_000_000..1_000_000 + count
    }

    #[test]
    fn a_listing_goes_on_only_while_it_may_pay() {
        assert_eq!(poll(10_000, 0..10_000), (10, 0, true));
        assert_eq!(poll(300, 0..300), (1, 0, true));
        // It stops at the last of ours, or just after where that would have been.
        assert_eq!(
            poll(10_000, (0..10_000).chain(others(500_000))),
            (10, 0, true)
        );
        assert_eq!(
            poll(10_000, (1..10_000).chain(others(500_000))),
            (11, 1, true)
        );
        assert_eq!(poll(10_000, others(20_000).chain(0..10_000)), (30, 0, true));
        assert_eq!(
            poll(10_000, others(500_000).chain(0..10_000)),
            (26, 7400, false)
        );
        assert_eq!(poll(300, others(5000).chain(0..300)), (1, 200, false));
        assert_eq!(poll(10_000, 5000..10_000), (5, 5000, true));
        assert_eq!(poll(10_000, []), (1, 9900, false));
    }

    #[test]
    fn no_layout_takes_more_calls_than_describing_every_job() {
        let mut random = fastrand::Rng::with_seed(18);
        for _ in 0..300 {
            let ours = random.u64(300..5000);
            let changed = random.u64(0..=ours) * random.u64(0..2);
            let mut listed: Vec<_> = (changed..ours)
                .chain(others(random.u64(0..30_000)))
                .collect();
            match random.u8(0..3) {
                0 => random.shuffle(&mut listed),
                1 => listed.reverse(),
                _ => {}
            }
            let (pages, described, has_paid) = poll(ours, listed);
            let calls = (pages + described.div_ceil(100)) as u64;
            assert!(calls <= ours / 100, "{calls} calls for {ours}");
            assert!(
                !has_paid || described as u64 >= changed,
                "a change is missed"
            );
        }
    }

    #[test]
    fn two_objects_of_one_job_are_confirmed_together() {
        let mut budget = Budget::new((0..600_u32).map(|it| Fingerprint((it / 2).into())));
        let page: Vec<_> = (0..300).map(Fingerprint).collect();
        assert!(budget.take(&page).is_break() && budget.has_paid());
    }

    #[test]
    fn a_listing_that_does_not_pay_is_tried_ever_less_often() {
        let mut backoff = Backoff::default();
        let mut pause_after = |has_paid| {
            backoff.record(has_paid);
            (0..100).position(|_| backoff.allows()).unwrap()
        };
        let pauses = [false; 7].map(&mut pause_after);
        assert_eq!(pauses, [1, 2, 4, 8, 16, 32, 32]);
        assert_eq!([true, false].map(pause_after), [0, 1]);
    }
}
