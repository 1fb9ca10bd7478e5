use std::time::Duration;

use ack_batch_api::{Lane, PerLane};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

const MOST_SLOWDOWN: f64 = 16.0;
/// Factors for the gap between calls. At AWS's limit, they balance when one call in 20 is throttled.
const AFTER_THROTTLING: f64 = 1.5;
const AFTER_SUCCESS: f64 = 0.98;
const JITTER: f64 = 0.04;

/// What a call costs its lane. The lane that has spent least goes next, so busy lanes share the
/// rate 16 : 4 : 4 : 1, and one that is alone has all of it.
fn cost(lane: Lane) -> u64 {
    match lane {
        Lane::Edit => 1,
        Lane::New | Lane::Routine => 4,
        Lane::Retry => 16,
    }
}

/// Spaces calls evenly, and more widely after AWS has throttled.
pub(super) struct Limiter {
    gap: Duration,
    /// A FIFO queue for each lane. Only its head competes for the next call.
    lines: PerLane<tokio::sync::Mutex<()>>,
    state: Mutex<State>,
    moved: Notify,
}

struct State {
    next: Instant,
    slowdown: f64,
    waiting: PerLane<bool>,
    spent: PerLane<u64>,
    /// The `spent` of the lane last admitted. An idle lane resumes from here, so it builds up no burst.
    level: u64,
}

/// Marks a lane as waiting, until its first caller is admitted or cancelled.
struct Head<'a> {
    limiter: &'a Limiter,
    lane: Lane,
}

impl Limiter {
    pub fn new(per_second: u32) -> Self {
        Self {
            gap: Duration::from_secs(1) / per_second.max(1),
            lines: PerLane::default(),
            state: Mutex::new(State {
                next: Instant::now(),
                slowdown: 1.0,
                waiting: PerLane::default(),
                spent: PerLane::default(),
                level: 0,
            }),
            moved: Notify::new(),
        }
    }

    pub async fn wait(&self, lane: Lane) {
        let _first = self.lines[lane].lock().await;
        let _head = Head::new(self, lane);
        loop {
            let moved = self.moved.notified();
            let due = {
                let mut state = self.state.lock();
                let is_next = state.next_lane() == Some(lane);
                if is_next && state.next <= Instant::now() {
                    return state.admit(lane, self.gap);
                }
                is_next.then_some(state.next)
            };
            match due {
                Some(due) => sleep_until(due).await,
                None => moved.await,
            }
        }
    }

    pub fn record(&self, throttled: bool) {
        let slowdown = &mut self.state.lock().slowdown;
        let factor = if throttled {
            AFTER_THROTTLING
        } else {
            AFTER_SUCCESS
        };
        *slowdown = (*slowdown * factor).clamp(1.0, MOST_SLOWDOWN);
    }
}

impl State {
    fn next_lane(&self) -> Option<Lane> {
        let waiting = Lane::ALL.into_iter().filter(|lane| self.waiting[*lane]);
        waiting.min_by_key(|lane| self.spent[*lane])
    }

    fn admit(&mut self, lane: Lane, gap: Duration) {
        self.level = self.spent[lane];
        self.spent[lane] += cost(lane);
        let gap = gap.mul_f64((1.0 + fastrand::f64() * JITTER) * self.slowdown);
        // Count from when the call was due: the timer wakes late, which would lower the rate.
        let now = Instant::now();
        let on_time = now - self.next < Duration::from_millis(2);
        self.next = if on_time { self.next } else { now } + gap;
    }
}

impl<'a> Head<'a> {
    fn new(limiter: &'a Limiter, lane: Lane) -> Self {
        let mut state = limiter.state.lock();
        state.waiting[lane] = true;
        state.spent[lane] = state.spent[lane].max(state.level);
        Self { limiter, lane }
    }
}

impl Drop for Head<'_> {
    fn drop(&mut self) {
        self.limiter.state.lock().waiting[self.lane] = false;
        self.limiter.moved.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use tokio::time::{sleep, timeout};

    use super::*;

    async fn time_for(limiter: &Limiter, lane: Lane, calls: u32) -> Duration {
        let start = Instant::now();
        for _ in 0..calls {
            limiter.wait(lane).await;
        }
        start.elapsed()
    }

    /// Keeps these lanes busy for ever, and lists the calls that get through.
    fn flood(limiter: &Arc<Limiter>, lanes: &[Lane]) -> Arc<Mutex<Vec<Lane>>> {
        let served = Arc::<Mutex<Vec<Lane>>>::default();
        for lane in lanes.iter().flat_map(|lane| [*lane; 8]) {
            let (limiter, served) = (limiter.clone(), served.clone());
            tokio::spawn(async move {
                loop {
                    limiter.wait(lane).await;
                    served.lock().push(lane);
                }
            });
        }
        served
    }

    #[tokio::test(start_paused = true)]
    async fn calls_keep_to_the_rate_and_slow_down_when_throttled() {
        let limiter = Limiter::new(20);
        let steady = time_for(&limiter, Lane::Retry, 201).await;
        assert!((10.0..10.5).contains(&steady.as_secs_f64()), "{steady:?}");
        limiter.record(true);
        limiter.record(true);
        assert!(time_for(&limiter, Lane::Retry, 201).await > steady * 2);
    }

    #[tokio::test(start_paused = true)]
    async fn it_settles_just_under_a_lower_quota_and_recovers() {
        const QUOTA: f64 = 5.0;
        let limiter = Limiter::new(20);
        let (start, mut tokens, mut throttled) = (Instant::now(), QUOTA, 0);
        for _ in 0..1000 {
            let waited = time_for(&limiter, Lane::New, 1).await;
            tokens = QUOTA.min(tokens + QUOTA * waited.as_secs_f64());
            limiter.record(tokens < 1.0);
            if tokens < 1.0 {
                throttled += 1;
            } else {
                tokens -= 1.0;
            }
        }
        assert!(throttled < 70, "{throttled}");
        let rate = f64::from(1000 - throttled) / start.elapsed().as_secs_f64();
        assert!(rate > 0.9 * QUOTA, "{rate}");
        (0..140).for_each(|_| limiter.record(false));
        assert!(time_for(&limiter, Lane::New, 21).await < Duration::from_millis(1500));
    }

    #[tokio::test(start_paused = true)]
    async fn busy_lanes_share_one_rate_and_none_starves() {
        let limiter = Arc::new(Limiter::new(20));
        // Calls made while the other lanes were idle do not reduce a lane's share.
        time_for(&limiter, Lane::New, 500).await;
        let served = flood(&limiter, &Lane::ALL);
        sleep(Duration::from_secs(15)).await;
        let served = served.lock();
        assert!((285..=300).contains(&served.len()), "{}", served.len());
        for (lane, share) in Lane::ALL.into_iter().zip([160, 40, 40, 10]) {
            let calls = served[..250].iter().filter(|other| **other == lane).count();
            assert!(calls.abs_diff(share) <= 3, "{lane:?}: {calls}");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn an_edit_overtakes_a_crowd_of_retries() {
        let limiter = Arc::new(Limiter::new(20));
        let served = flood(&limiter, &[Lane::Retry]);
        sleep(Duration::from_secs(5)).await;
        let before = served.lock().len();
        time_for(&limiter, Lane::Edit, 5).await;
        assert_eq!(served.lock().len(), before);
    }

    #[tokio::test(start_paused = true)]
    async fn a_caller_that_gives_up_blocks_nobody() {
        let limiter = Arc::new(Limiter::new(1));
        let served = flood(&limiter, &[Lane::Retry]);
        sleep(Duration::from_millis(100)).await;
        let edit = timeout(Duration::from_millis(100), limiter.wait(Lane::Edit));
        assert!(edit.await.is_err());
        sleep(Duration::from_secs(2)).await;
        assert_eq!(served.lock().len(), 3);
    }
}
