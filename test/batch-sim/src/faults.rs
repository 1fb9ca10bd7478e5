use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::timeout;

use crate::{Request, operations};

/// What a fault does to a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// HTTP 429; not applied.
    Throttle,
    /// HTTP 500; not applied.
    ServerError,
    /// Applied, then HTTP 500.
    ServerErrorAfterApply,
    /// Applied, then the connection is cut.
    LostReply,
    /// HTTP 403, naming the caller and the action; not applied.
    AccessDenied,
    /// HTTP 403, saying that the credentials have expired; not applied.
    ExpiredToken,
    /// This status and body, as from a proxy or another server; not applied.
    Foreign(u16, String),
    /// Answered with the first page, and always the same `nextToken`.
    RepeatedToken,
    /// HTTP 400 with this text and a request ID in the message; not applied.
    ClientError(String),
    /// Applied and answered after this much real time, even if the client has gone by then.
    Delay(Duration),
    /// Applied at once, and answered after this much real time.
    SlowReply(Duration),
    /// Never applied and never answered.
    HangBefore,
    /// Applied and never answered.
    HangAfter,
}

#[derive(Clone, Debug)]
enum Target {
    Operation(String),
    AnyWrite,
    Any,
}

/// Which HTTP requests go wrong, and how. Unless narrowed, it answers every match with
/// [`Effect::ServerError`].
#[derive(Clone, Debug)]
#[must_use = "a fault does nothing until it is injected"]
pub struct Fault {
    target: Target,
    needles: Vec<String>,
    remaining: Option<usize>,
    skip: usize,
    probability: f64,
    effect: Effect,
}

impl Fault {
    /// Matches one Batch or STS operation.
    pub fn on(operation: &str) -> Self {
        operations::assert_known(operation);
        Self::new(Target::Operation(operation.to_owned()))
    }

    /// Matches every Batch request that is not a read.
    pub fn on_any_write() -> Self {
        Self::new(Target::AnyWrite)
    }

    /// Matches every Batch request. STS is only ever matched by name.
    pub fn on_any() -> Self {
        Self::new(Target::Any)
    }

    fn new(target: Target) -> Self {
        Self {
            target,
            needles: Vec::new(),
            remaining: None,
            skip: 0,
            probability: 1.0,
            effect: Effect::ServerError,
        }
    }

    /// Acts this many times, rather than without limit.
    pub fn times(mut self, times: usize) -> Self {
        self.remaining = Some(times);
        self
    }

    /// Lets this many matching requests through first.
    pub fn after(mut self, requests: usize) -> Self {
        self.skip = requests;
        self
    }

    /// Matches only if [`Request::body`], as compact JSON, contains this text.
    pub fn body_contains(mut self, text: &str) -> Self {
        self.needles.push(text.to_owned());
        self
    }

    /// Acts on each match with this chance, drawn from the simulator's seed.
    pub fn probability(mut self, probability: f64) -> Self {
        self.probability = probability;
        self
    }

    /// Sets what happens to the request.
    pub fn effect(mut self, effect: Effect) -> Self {
        self.effect = effect;
        self
    }

    fn matches(&self, request: &Request) -> bool {
        let targeted = match &self.target {
            Target::Operation(operation) => *operation == request.operation,
            Target::AnyWrite => request.is_write(),
            Target::Any => request.is_batch(),
        };
        targeted
            && self
                .needles
                .iter()
                .all(|text| request.body.to_string().contains(text))
    }
}

/// Watches and removes an injected [`Fault`].
#[derive(Clone, Debug)]
pub struct FaultHandle {
    hits: watch::Sender<usize>,
    removed: Arc<AtomicBool>,
}

impl FaultHandle {
    /// Stops the fault from acting again.
    pub fn remove(&self) {
        self.removed.store(true, Ordering::SeqCst);
    }

    /// How many requests it has acted on. A request counts once it is in the log, and applied if
    /// it will be; under [`Effect::Delay`] it counts as the wait begins.
    pub fn hits(&self) -> usize {
        *self.hits.borrow()
    }

    /// Waits until it has acted at least once.
    pub async fn wait_for_hit(&self) {
        self.wait_for_hits(1).await;
    }

    /// Waits until it has acted at least this many times, and panics if that takes 90 seconds.
    pub async fn wait_for_hits(&self, count: usize) {
        let mut hits = self.hits.subscribe();
        let reached = hits.wait_for(|hits| *hits >= count);
        let is_in_time = timeout(Duration::from_secs(90), reached).await.is_ok();
        assert!(
            is_in_time,
            "the fault has acted {} times, and not {count}",
            self.hits()
        );
    }

    pub(crate) fn record_hit(&self) {
        self.hits.send_modify(|hits| *hits += 1);
    }
}

pub(crate) struct Faults {
    injected: Vec<(Fault, FaultHandle)>,
    rng: fastrand::Rng,
}

impl Faults {
    pub fn new(seed: u64) -> Self {
        Self {
            injected: Vec::new(),
            rng: fastrand::Rng::with_seed(seed),
        }
    }

    pub fn add(&mut self, fault: Fault) -> FaultHandle {
        let handle = FaultHandle {
            hits: watch::Sender::new(0),
            removed: Arc::default(),
        };
        self.injected.push((fault, handle.clone()));
        handle
    }

    pub fn clear(&mut self) {
        self.injected.clear();
    }

    /// Uses up the fault that acts on this request, if there is one.
    pub fn draw(&mut self, request: &Request) -> Option<(Effect, FaultHandle)> {
        self.injected.retain(|(fault, handle)| {
            fault.remaining != Some(0) && !handle.removed.load(Ordering::SeqCst)
        });
        for (fault, handle) in &mut self.injected {
            if !fault.matches(request) {
                continue;
            }
            if fault.skip > 0 {
                fault.skip -= 1;
            } else if self.rng.f64() < fault.probability {
                fault.remaining = fault.remaining.map(|left| left - 1);
                return Some((fault.effect.clone(), handle.clone()));
            }
        }
        None
    }
}
