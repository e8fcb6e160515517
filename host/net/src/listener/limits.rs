//! What a listener allows.

use std::thread;
use std::time::Duration;

/// Start from [`Default`], and change the fields that you need.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// Connections at once, or fewer if the process may not open that many files. The default is
    /// 4,096. When all are taken, a new client gets one from the address that holds most.
    pub max_connections: usize,
    /// Whether another machine may hold only a quarter of them. By default it may hold all.
    pub share_by_client: bool,
    /// Threads that compute or wait for a database, started when they are needed. The default is 16
    /// for each core, so that short steps seldom queue behind long ones.
    pub max_threads: usize,
    /// The wait for exchanges in progress after a stop. The default is 30 s.
    pub drain_timeout: Duration,
    /// How much work one address may waste at once, on exchanges that fail or are dropped, before
    /// Velu's servers throttle it. That recovers in five minutes. The default is 30 s.
    pub wasted_work: Duration,
}

pub(super) fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_connections: 4096,
            share_by_client: false,
            max_threads: 16 * cores(),
            drain_timeout: Duration::from_secs(30),
            wasted_work: Duration::from_secs(30),
        }
    }
}
