//! How long each end of a connection waits. `docs/protocol.md` states the silence that each step allows.

use std::time::{Duration, Instant};

pub(crate) const CONNECT: Duration = Duration::from_secs(10);
/// For a whole TLS handshake, whose 10 KB or so take 10 s at 9,600 bit/s.
pub(crate) const HANDSHAKE: Duration = Duration::from_secs(30);
/// For a proxy's header, which it sends as it connects.
pub(crate) const PROXY_HEADER: Duration = Duration::from_secs(10);
/// For one message, either way, once the peer can have had all that was sent to it.
pub(crate) const MESSAGE: Duration = Duration::from_secs(60);
/// For the refusal of a peer that has hung up, which has arrived if there is one.
pub(crate) const REFUSAL: Duration = Duration::from_millis(100);
/// For a refused peer to stop sending. Closing with bytes unread resets the connection, which could
/// lose the refusal.
pub(crate) const LINGER: Duration = Duration::from_secs(2);

/// How many times the wait for a message a device gets for a step with a group action or Argon2id.
pub const COMPUTING: u32 = 5;

/// What the slowest link carries in a [`MESSAGE`]: 9,600 bit/s, less a third for its own framing.
const BYTES_PER_PERIOD: u32 = 48_000;
/// A relay is not expected to hold more than this many periods' bytes.
const MAX_PERIODS: u32 = 30;

/// What has been written, and may still be on its way. A relay that buffers takes a whole flight at
/// once, so the writer cannot see it flow, and must allow for the slowest link.
pub(crate) struct Backlog {
    period: Duration,
    arrival: Instant,
}

impl Backlog {
    /// For a link that carries 48,000 bytes in each `period`.
    pub fn new(period: Duration) -> Self {
        Self { period, arrival: Instant::now() }
    }

    pub fn add(&mut self, bytes: usize) {
        let now = Instant::now();
        let transit = self.period * bytes as u32 / BYTES_PER_PERIOD;
        self.arrival = (self.arrival.max(now) + transit).min(now + self.period * MAX_PERIODS);
    }

    /// The two sides take turns, so a message from the peer shows that everything has arrived.
    pub fn clear(&mut self) {
        self.arrival = Instant::now();
    }

    /// The wait for a peer that may be silent for `silence` once it has everything.
    pub fn and(&self, silence: Duration) -> Duration {
        silence.saturating_add(self.arrival.saturating_duration_since(Instant::now()))
    }
}

#[test]
fn the_wait_grows_with_what_was_sent_up_to_a_limit() {
    let mut backlog = Backlog::new(MESSAGE);
    let mut minutes_after = |frames| {
        (0..frames).for_each(|_| backlog.add(4000));
        let minutes = backlog.and(MESSAGE).as_secs_f64() / 60.0;
        backlog.clear();
        minutes.round()
    };
    assert_eq!([0, 12, 60, 10_000, 0].map(&mut minutes_after), [1.0, 2.0, 6.0, 31.0, 1.0]);
}
