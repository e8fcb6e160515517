//! Each client's share of the log's lines about failures, which cost it next to nothing to cause.

use std::time::{Duration, Instant};

use velu_net::internal::{ByClient, Client};

/// A client may cause this many lines at once, and then one in each [`INTERVAL`].
const BURST: u32 = 2000;
const INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Shares {
    /// When each client's share will be whole again.
    recovered: ByClient<Instant>,
}

impl Shares {
    /// Counts a line, if the client has room for one.
    pub fn take(&mut self, client: Client, now: Instant) -> bool {
        let recovered = self.recovered.entry(client, |&recovered| recovered > now).or_insert(now);
        let has_room = *recovered < now + INTERVAL * BURST;
        if has_room {
            *recovered = now.max(*recovered) + INTERVAL;
        }
        has_room
    }
}

#[test]
fn a_client_gets_a_burst_and_then_ten_lines_a_second() {
    let (mut shares, start) = (Shares::default(), Instant::now());
    let lines = [(1, 0), (2, 0), (1, 3), (1, 1000)].map(|(last, seconds)| {
        let (client, now) = (Client::of([192, 0, 2, last].into()), Duration::from_secs(seconds));
        (0..5000).filter(|_| shares.take(client, start + now)).count()
    });
    assert_eq!(lines, [2000, 2000, 30, 2000]);
}
