use std::time::{Duration, Instant};

/// Simulated time, in milliseconds since the Unix epoch.
pub(crate) struct Clock {
    base: i64,
    running_since: Option<Instant>,
}

impl Clock {
    pub fn start() -> Self {
        Self {
            base: jiff::Timestamp::now().as_millisecond(),
            running_since: Some(Instant::now()),
        }
    }

    pub fn now(&self) -> i64 {
        self.base
            + self
                .running_since
                .map_or(0, |since| millis(since.elapsed()))
    }

    pub fn pause(&mut self) {
        self.base = self.now();
        self.running_since = None;
    }

    pub fn resume(&mut self) {
        self.running_since.get_or_insert_with(Instant::now);
    }

    pub fn advance(&mut self, by: Duration) {
        self.base += millis(by);
    }
}

/// Caps at about a thousand years, so that `Duration::MAX` can mean never and sums still fit.
pub(crate) fn millis(duration: Duration) -> i64 {
    const CAP: i64 = 1 << 45;
    i64::try_from(duration.as_millis()).map_or(CAP, |millis| millis.min(CAP))
}
