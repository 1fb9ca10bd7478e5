//! Rations the creates that Kubernetes refuses. A full quota or a policy refuses them all, so a scan
//! gives up after a few. Those that were refused go last the next time, so that they hold up no other.

use std::collections::{HashMap, HashSet};

use ack_batch_api::Kind;
use ack_batch_api::conditions::Note;
use parking_lot::Mutex;

use super::rules::Candidate;

/// How many refusals end a scan of one kind.
pub(super) const MOST: usize = 5;

#[derive(Default)]
pub(super) struct Refusals(Mutex<State>);

#[derive(Default)]
struct State {
    /// The last refusal of each match, with its number among all.
    known: HashMap<(Kind, String), (u64, Note)>,
    count: u64,
    /// The count when this scan began.
    start: u64,
}

impl Refusals {
    /// Starts a scan of these matches, and puts them in the order in which to try them.
    pub fn begin(&self, kind: Kind, free: &mut [Candidate]) {
        let mut state = self.0.lock();
        let keys: HashSet<_> = free.iter().map(|it| &it.key).collect();
        state
            .known
            .retain(|(of, key), _| *of != kind || keys.contains(key));
        state.start = state.count;
        let number = |it: &Candidate| Some(state.known.get(&(kind, it.key.clone()))?.0);
        free.sort_by_cached_key(number);
    }

    pub fn add(&self, kind: Kind, key: &str, note: Note) {
        let mut state = self.0.lock();
        state.count += 1;
        let refusal = (state.count, note);
        state.known.insert((kind, key.to_owned()), refusal);
    }

    pub fn last(&self, kind: Kind, key: &str) -> Option<Note> {
        let state = self.0.lock();
        Some(state.known.get(&(kind, key.to_owned()))?.1.clone())
    }

    pub fn are_too_many(&self) -> bool {
        let state = self.0.lock();
        state.count - state.start >= MOST as u64
    }
}
