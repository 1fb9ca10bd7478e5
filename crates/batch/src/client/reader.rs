//! Gathers the reads of many objects into few calls.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use ack_batch_api::Kind;
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::{Error, Session};
use crate::{Observed, Sieve, resource};

/// A batch is sent when no key was added for this long, or when its first key has waited `LINGER`.
const QUIET: Duration = Duration::from_millis(5);
const LINGER: Duration = Duration::from_millis(200);
/// A batch that is not full waits this long for each key of the previous batch, so batches grow
/// under load and a single read is not delayed.
const PAUSE_PER_KEY: Duration = Duration::from_millis(25);
const LONGEST_PAUSE: Duration = Duration::from_millis(600);

type Reply = oneshot::Sender<Result<Vec<Observed>, Error>>;

#[derive(Default)]
pub(super) struct Reader(Mutex<State>);

#[derive(Default)]
struct State {
    waiting: VecDeque<Waiter>,
    draining: bool,
    paused_until: Option<Instant>,
}

struct Waiter {
    key: String,
    since: Instant,
    sieve: Sieve,
    found: Vec<Observed>,
    reply: Reply,
}

impl Reader {
    pub async fn read(
        self: Arc<Self>,
        aws: &Arc<Session>,
        kind: Kind,
        key: &str,
        sieve: Sieve,
    ) -> Result<Vec<Observed>, Error> {
        let (reply, answer) = oneshot::channel();
        self.0.lock().waiting.push_back(Waiter {
            key: key.to_owned(),
            since: Instant::now(),
            sieve,
            found: Vec::new(),
            reply,
        });
        // Reads that the caller has joined with this one get in first, however slow the machine is.
        tokio::task::yield_now().await;
        if !std::mem::replace(&mut self.0.lock().draining, true) {
            tokio::spawn(self.drain(aws.clone(), kind));
        }
        let abandoned = |_| Err(Error::unclear("Reading from AWS", "the call was abandoned"));
        answer.await.unwrap_or_else(abandoned)
    }

    async fn drain(self: Arc<Self>, aws: Arc<Session>, kind: Kind) {
        let size = resource(kind).batch_size();
        loop {
            {
                let mut state = self.0.lock();
                while let Some(batch) = state.take_due(size) {
                    tokio::spawn(answer(aws.clone(), kind, batch));
                }
                if state.waiting.is_empty() {
                    state.draining = false;
                    return;
                }
            }
            tokio::time::sleep(QUIET).await;
        }
    }
}

impl State {
    fn take_due(&mut self, size: usize) -> Option<Vec<Waiter>> {
        let now = Instant::now();
        let (first, last) = (self.waiting.front()?.since, self.waiting.back()?.since);
        let gathered = now >= last + QUIET || now >= first + LINGER;
        let paused = self.paused_until.is_some_and(|until| now < until);
        if self.waiting.len() < size && (paused || !gathered) {
            return None;
        }
        let mut batch: Vec<_> = self.waiting.drain(..size.min(self.waiting.len())).collect();
        // Where a call takes one key, those who have asked for it one after another still share it.
        while let Some(same) = self.waiting.pop_front_if(|it| it.key == batch[0].key) {
            batch.push(same);
        }
        let keys = u32::try_from(batch.len()).unwrap_or(u32::MAX);
        self.paused_until = Some(now + PAUSE_PER_KEY.saturating_mul(keys).min(LONGEST_PAUSE));
        Some(batch)
    }
}

async fn answer(aws: Arc<Session>, kind: Kind, batch: Vec<Waiter>) {
    let mut waiters: HashMap<String, Vec<Waiter>> = HashMap::new();
    for waiter in batch {
        waiters.entry(waiter.key.clone()).or_default().push(waiter);
    }
    let keys = waiters.keys().cloned().collect();
    let waiters = Mutex::new(waiters);
    let deliver = |mut page: Vec<Observed>| {
        page.sort_by(|a, b| a.key.cmp(&b.key));
        let mut waiters = waiters.lock();
        for found in page.chunk_by(|a, b| a.key == b.key) {
            for waiter in waiters.get_mut(&found[0].key).into_iter().flatten() {
                waiter.sieve.add(&mut waiter.found, found);
            }
        }
    };
    let failures = aws.read_apart(kind, keys, &deliver).await;
    for waiter in waiters.into_inner().into_values().flatten() {
        let failure = failures.get(&waiter.key).cloned();
        // The send fails only if the caller was cancelled.
        drop(waiter.reply.send(failure.map_or(Ok(waiter.found), Err)));
    }
}
