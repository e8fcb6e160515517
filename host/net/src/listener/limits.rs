//! What a listener allows.

use std::thread;
use std::time::Duration;

/// Start from [`Default`], and change the fields that you need.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// Connections at once. The default is 4,096.
    pub max_connections: usize,
    /// Whether another machine may hold only a quarter of them. By default it may hold all.
    pub share_by_client: bool,
    /// Threads that compute or wait for a database, started when they are needed. The default is 16
    /// for each core, so that short steps seldom queue behind long ones.
    pub max_threads: usize,
    /// The wait for exchanges in progress after a stop. The default is 30 s.
    pub drain_timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_connections: 4096,
            share_by_client: false,
            max_threads: 16 * thread::available_parallelism().map_or(1, usize::from),
            drain_timeout: Duration::from_secs(30),
        }
    }
}
