//! The time, as the tables hold it.

use std::sync::{Mutex, PoisonError};
use std::time::{Instant, SystemTime};

/// Milliseconds since 1970.
pub(super) fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64)
}

/// A clock that follows the system's forwards, and ticks on when that is set back.
pub(super) struct SteadyClock(Mutex<(i64, Instant)>);

impl SteadyClock {
    pub fn new() -> Self {
        Self(Mutex::new((now(), Instant::now())))
    }

    /// Its time, after it has been moved up to the system's and to `other`.
    pub fn at_least(&self, other: i64) -> i64 {
        let mut set = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (own, other) =
            (set.0.saturating_add(set.1.elapsed().as_millis() as i64), other.max(now()));
        if other > own {
            *set = (other, Instant::now());
        }
        own.max(other)
    }
}
