//! Priority classes of work, so that a backlog in one cannot starve another.

use std::ops::{Index, IndexMut};

/// Each lane queues separately for reconciles, for write slots and for the rate limit.
/// The most urgent lane sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    /// Somebody is waiting: an edit, a deletion, or the reconcile that confirms a write.
    Edit,
    /// Objects that are new or were just unblocked, which often come by the thousand.
    New,
    /// Polls and resyncs.
    Routine,
    /// Objects that failed last time, and will probably fail again.
    Retry,
}

impl Lane {
    pub const ALL: [Self; 4] = [Self::Edit, Self::New, Self::Routine, Self::Retry];
}

/// One value for each lane.
#[derive(Debug, Default)]
pub struct PerLane<T>([T; Lane::ALL.len()]);

impl<T> PerLane<T> {
    pub fn new(value: impl FnMut(Lane) -> T) -> Self {
        Self(Lane::ALL.map(value))
    }
}

impl<T> Index<Lane> for PerLane<T> {
    type Output = T;

    fn index(&self, lane: Lane) -> &T {
        &self.0[lane as usize]
    }
}

impl<T> IndexMut<Lane> for PerLane<T> {
    fn index_mut(&mut self, lane: Lane) -> &mut T {
        &mut self.0[lane as usize]
    }
}
