//! The objects that are due for a reconcile, in a line for each lane.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::time::Duration;

use ack_batch_api::{Lane, PerLane};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::{Key, remove_and_shrink};

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
/// How many times a write is read back as promptly as an edit.
const PROMPT_RECONCILES: u32 = 4;
/// How many transient failures an object may have before it loses its lane.
const SECOND_CHANCES: u32 = 2;

/// When to reconcile an object again, unless it changes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requeue {
    Never,
    /// To go on with work that had to be put off.
    After(Duration),
    /// To repeat work that is done.
    Again(Duration),
    /// At the next beat of a clock that all objects share, so that their reads go in batches.
    Every(Duration),
    /// After a pause that doubles each time, up to this.
    Backoff(Duration),
}

/// How a reconcile begins.
pub(crate) struct Start {
    pub key: Key,
    /// Nothing has asked for the reconcile but the clock.
    pub on_timer: bool,
    /// Fires when a reconcile in a more pressing lane is asked for.
    pub preempted: CancellationToken,
}

/// How a reconcile ended.
#[derive(Clone, Copy)]
pub(crate) struct Completion {
    pub lane: Lane,
    /// The reconcile took account of everything up to this version, its own writes included.
    pub seen: u64,
    pub failed: bool,
    pub stuck: bool,
    pub next: Requeue,
}

pub struct Queue {
    state: Mutex<State>,
    pub(crate) wake: Notify,
    epoch: Instant,
}

#[derive(Default)]
struct State {
    entries: HashMap<Key, Entry>,
    lines: PerLane<VecDeque<Key>>,
    timers: BTreeSet<(Instant, Key)>,
    /// How much is left of the routine line as it was after the last poll.
    polled: usize,
}

#[derive(Default)]
struct Entry {
    stage: Stage,
    backoffs: u32,
    asked_for: bool,
    running: Option<(Lane, CancellationToken)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Idle,
    Due(Instant, Lane),
    Waiting(Lane),
    /// With the newest version that has been announced since the reconcile began, and the most
    /// pressing lane that was asked for.
    Running(Option<(u64, Lane)>),
}

impl Default for Queue {
    fn default() -> Self {
        Self {
            state: Mutex::default(),
            wake: Notify::new(),
            epoch: Instant::now(),
        }
    }
}

impl Queue {
    /// Asks for a reconcile because the object is now at `version`.
    pub(crate) fn changed(&self, key: &Key, version: u64, lane: Lane) {
        self.state.lock().push(key, lane, version);
        self.wake.notify_one();
    }

    /// Asks for a reconcile because something else that matters to the object has changed.
    pub fn enqueue(&self, key: &Key, lane: Lane) {
        self.changed(key, u64::MAX, lane);
    }

    /// Asks for a routine reconcile of objects whose clock is kept elsewhere.
    pub fn poll(&self, keys: impl IntoIterator<Item = Key>) {
        let mut state = self.state.lock();
        for key in keys {
            let was_asked_for = state.entries.get(&key).is_some_and(|it| it.asked_for);
            state.push(&key, Lane::Routine, u64::MAX);
            state.entries.entry(key).or_default().asked_for = was_asked_for;
        }
        state.polled = state.lines[Lane::Routine].len();
        self.wake.notify_one();
    }

    /// Whether the last poll, or routine work from before it, still waits for a worker.
    pub fn is_polling(&self) -> bool {
        self.state.lock().polled > 0
    }

    /// Waits for the moment at which [`Requeue::Every`] would bring a reconcile.
    pub async fn next_beat(&self, period: Duration) {
        match self.due(Requeue::Every(period), 0) {
            Some(beat) => tokio::time::sleep_until(beat).await,
            None => std::future::pending().await,
        }
    }

    /// Puts the objects whose time has come in their lines, and says when the next one's comes.
    pub(crate) fn promote_due(&self) -> Option<Instant> {
        let mut state = self.state.lock();
        let now = Instant::now();
        while state.timers.first()?.0 <= now {
            let (_, key) = state.timers.pop_first()?;
            if let Some(entry) = state.entries.get_mut(&key)
                && let Stage::Due(_, lane) = entry.stage
            {
                entry.stage = Stage::Waiting(lane);
                state.lines[lane].push_back(key);
            }
        }
        Some(state.timers.first()?.0)
    }

    /// The next object of a lane. It is not handed out again until it is finished.
    pub(crate) fn take(&self, lane: Lane) -> Option<Start> {
        let mut state = self.state.lock();
        loop {
            let key = state.lines[lane].pop_front()?;
            state.polled = (state.polled).saturating_sub((lane == Lane::Routine).into());
            // A key that changed lanes has left a stale place behind.
            if let Some(entry) = state.entries.get_mut(&key)
                && entry.stage == Stage::Waiting(lane)
            {
                let preempted = CancellationToken::new();
                entry.stage = Stage::Running(None);
                entry.running = Some((lane, preempted.clone()));
                return Some(Start {
                    key,
                    on_timer: !entry.asked_for,
                    preempted,
                });
            }
        }
    }

    pub(crate) fn has_waiting(&self, lane: Lane) -> bool {
        !self.state.lock().lines[lane].is_empty()
    }

    pub(crate) fn finish(&self, key: &Key, completion: Completion) {
        let mut state = self.state.lock();
        let entry = remove_and_shrink(&mut state.entries, key).unwrap_or_default();
        if let Stage::Running(Some((announced, lane))) = entry.stage
            && announced > completion.seen
        {
            state.push(key, lane, 0);
        } else if let Some(at) = self.due(completion.next, entry.backoffs) {
            let entry = Entry {
                stage: Stage::Due(at, completion.next_lane(entry.backoffs)),
                backoffs: match completion.next {
                    Requeue::Backoff(_) => entry.backoffs + 1,
                    _ => 0,
                },
                ..Entry::default()
            };
            state.timers.insert((at, key.clone()));
            state.entries.insert(key.clone(), entry);
        }
        self.wake.notify_one();
    }

    fn due(&self, next: Requeue, backoffs: u32) -> Option<Instant> {
        let now = Instant::now();
        let wait = match next {
            Requeue::Never => return None,
            Requeue::After(wait) | Requeue::Again(wait) => wait,
            Requeue::Every(period) => {
                let beats = (now - self.epoch).as_nanos() / period.as_nanos().max(1);
                return self
                    .epoch
                    .checked_add(period.saturating_mul(u32::try_from(beats + 1).ok()?));
            }
            Requeue::Backoff(longest) => {
                let wait = FIRST_BACKOFF
                    .saturating_mul(1 << backoffs.min(20))
                    .min(longest);
                wait.mul_f64(0.8 + fastrand::f64() / 5.0)
            }
        };
        now.checked_add(wait)
    }
}

impl Completion {
    fn next_lane(self, backoffs: u32) -> Lane {
        match (self.next, self.lane) {
            _ if self.stuck => Lane::Retry,
            (Requeue::Again(_), _) => Lane::Routine,
            (Requeue::Backoff(_), Lane::Edit | Lane::New)
                if self.failed && backoffs < SECOND_CHANCES =>
            {
                self.lane
            }
            _ if self.failed => Lane::Retry,
            (Requeue::After(_), Lane::Edit | Lane::New) => self.lane,
            // What is begun is finished first, even in a backlog.
            (Requeue::Backoff(_), Lane::Edit | Lane::New) if backoffs < PROMPT_RECONCILES => {
                Lane::Edit
            }
            _ => Lane::Routine,
        }
    }
}

impl State {
    fn push(&mut self, key: &Key, lane: Lane, version: u64) {
        let entry = self.entries.entry(key.clone()).or_default();
        entry.asked_for = true;
        if let Some((_, preempted)) = entry.running.take_if(|(running, _)| lane < *running) {
            preempted.cancel();
        }
        match entry.stage {
            Stage::Running(asked) => {
                let (announced, other) = asked.unwrap_or((version, lane));
                entry.stage = Stage::Running(Some((announced.max(version), other.min(lane))));
                return;
            }
            Stage::Waiting(other) if other <= lane => return,
            Stage::Due(at, _) => drop(self.timers.remove(&(at, key.clone()))),
            Stage::Idle | Stage::Waiting(_) => {}
        }
        entry.stage = Stage::Waiting(lane);
        if matches!(lane, Lane::Edit | Lane::New) {
            entry.backoffs = 0;
        }
        self.lines[lane].push_back(key.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOON: Requeue = Requeue::Backoff(Duration::ZERO);

    fn key(name: &str) -> Key {
        Key::new("ns", name)
    }

    fn completion(lane: Lane, next: Requeue) -> Completion {
        Completion {
            lane,
            seen: 5,
            failed: false,
            stuck: false,
            next,
        }
    }

    /// The lane in which the one object of a queue is due now.
    fn lane_taken(queue: &Queue) -> Option<Lane> {
        queue.promote_due();
        let mut lanes = Lane::ALL.into_iter();
        lanes.find(|lane| queue.take(*lane).is_some())
    }

    #[test]
    fn an_edit_leaves_the_backlog_and_is_handed_out_once() {
        let queue = Queue::default();
        queue.enqueue(&key("a"), Lane::New);
        queue.enqueue(&key("b"), Lane::New);
        queue.changed(&key("b"), 1, Lane::Edit);
        queue.enqueue(&key("b"), Lane::Routine);
        assert_eq!(queue.take(Lane::Edit).unwrap().key, key("b"));
        assert_eq!(queue.take(Lane::New).unwrap().key, key("a"));
        assert_eq!(lane_taken(&queue), None);
    }

    #[test]
    fn only_a_change_that_the_reconcile_did_not_see_brings_another() {
        let queue = Queue::default();
        for (announced, again) in [(5, None), (6, Some(Lane::Edit))] {
            queue.enqueue(&key("a"), Lane::Routine);
            assert_eq!(lane_taken(&queue), Some(Lane::Routine));
            queue.changed(&key("a"), announced, Lane::Edit);
            assert_eq!(lane_taken(&queue), None);
            queue.finish(&key("a"), completion(Lane::Routine, Requeue::Never));
            assert_eq!(lane_taken(&queue), again);
        }
    }

    #[test]
    fn a_write_is_confirmed_promptly_until_aws_proves_slow() {
        let queue = Queue::default();
        queue.enqueue(&key("a"), Lane::New);
        let lanes: Vec<_> = (0..6)
            .filter_map(|_| {
                lane_taken(&queue).inspect(|&lane| queue.finish(&key("a"), completion(lane, SOON)))
            })
            .collect();
        let (first, prompt, slow) = ([Lane::New], [Lane::Edit; 4], [Lane::Routine]);
        assert_eq!(lanes, [&first[..], &prompt, &slow].concat());
    }

    #[test]
    fn a_failure_moves_an_object_aside_until_it_is_over() {
        let (later, again) = (
            Requeue::After(Duration::ZERO),
            Requeue::Again(Duration::ZERO),
        );
        for (lane, next, stuck, expected) in [
            (Lane::Edit, SOON, true, Lane::Retry),
            (Lane::Routine, later, true, Lane::Retry),
            (Lane::Retry, SOON, false, Lane::Routine),
            (Lane::Retry, later, false, Lane::Routine),
            (Lane::New, later, false, Lane::New),
            (Lane::Edit, again, false, Lane::Routine),
        ] {
            let completion = Completion {
                stuck,
                ..completion(lane, next)
            };
            assert_eq!(completion.next_lane(0), expected);
        }
    }

    #[test]
    fn an_edit_keeps_its_lane_through_two_transient_failures() {
        let failure = Completion {
            failed: true,
            ..completion(Lane::Edit, SOON)
        };
        let lanes = [0, 1, 2].map(|earlier| failure.next_lane(earlier));
        assert_eq!(lanes, [Lane::Edit, Lane::Edit, Lane::Retry]);
    }

    #[test]
    fn only_a_more_pressing_lane_preempts_a_reconcile() {
        let queue = Queue::default();
        queue.enqueue(&key("a"), Lane::Routine);
        let reconcile = queue.take(Lane::Routine).unwrap();
        queue.enqueue(&key("a"), Lane::Routine);
        assert!(!reconcile.preempted.is_cancelled());
        queue.enqueue(&key("a"), Lane::Edit);
        assert!(reconcile.preempted.is_cancelled());
    }

    #[test]
    fn a_reconcile_knows_whether_only_the_clock_asked_for_it() {
        let queue = Queue::default();
        for enqueued in [true, false, true] {
            queue.promote_due();
            if enqueued {
                queue.enqueue(&key("a"), Lane::Routine);
            }
            assert_eq!(queue.take(Lane::Routine).unwrap().on_timer, !enqueued);
            queue.finish(&key("a"), completion(Lane::Routine, SOON));
        }
    }

    #[test]
    fn a_poll_is_routine_and_is_not_lost_on_a_reconcile_that_is_just_ending() {
        let queue = Queue::default();
        queue.poll([key("a")]);
        assert!(queue.take(Lane::Routine).unwrap().on_timer);
        queue.poll([key("a")]);
        queue.finish(&key("a"), completion(Lane::Routine, Requeue::Never));
        assert_eq!(lane_taken(&queue), Some(Lane::Routine));
    }

    #[test]
    fn a_poll_lasts_until_all_before_it_is_taken_whatever_comes_after() {
        let queue = Queue::default();
        queue.enqueue(&key("before"), Lane::Routine);
        queue.poll([key("polled")]);
        queue.enqueue(&key("after"), Lane::Routine);
        queue.enqueue(&key("edit"), Lane::Edit);
        let is_polling_after = |lane| queue.take(lane).map(|_| queue.is_polling()).unwrap();
        let lanes = [Lane::Edit, Lane::Routine, Lane::Routine];
        assert_eq!(lanes.map(is_polling_after), [true, true, false]);
    }

    #[test]
    fn periodic_reconciles_fall_on_the_same_beat() {
        let queue = Queue::default();
        let hourly = Requeue::Every(Duration::from_hours(1));
        assert_eq!(
            queue.due(hourly, 0),
            Some(queue.epoch + Duration::from_hours(1))
        );
    }
}
