//! The time, as the tables hold it.

use std::time::SystemTime;

/// Milliseconds since 1970.
pub(super) fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64)
}
