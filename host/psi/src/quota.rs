//! How many items each client may ask about.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use velu_net::internal::Client;

const PERIOD: Duration = Duration::from_secs(24 * 60 * 60);
/// When this many clients have asked within a period, others must wait.
const MAX_CLIENTS: usize = 1 << 20;

/// What each client has spent in its period, which starts with its first query.
pub struct Quota {
    limit: usize,
    spent: Mutex<HashMap<Client, (Instant, usize)>>,
}

impl Quota {
    pub fn new(limit: usize) -> Self {
        Self { limit, spent: Mutex::default() }
    }

    /// Takes `items` from a client's allowance if it has that many, and gives what is left.
    pub fn spend(&self, address: IpAddr, items: usize, now: Instant) -> Option<usize> {
        let (mut spent, client) =
            (self.spent.lock().unwrap_or_else(PoisonError::into_inner), Client::of(address));
        let is_current =
            |&(start, _): &(Instant, usize)| now.saturating_duration_since(start) < PERIOD;
        let (start, before) = spent.get(&client).copied().filter(is_current).unwrap_or((now, 0));
        let left = (self.limit - before).checked_sub(items)?;
        if items > 0 {
            if spent.len() >= MAX_CLIENTS && before == 0 {
                spent.retain(|_, entry| is_current(entry));
                (spent.len() < MAX_CLIENTS).then_some(())?;
            }
            spent.insert(client, (start, before + items));
        }
        Some(left)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_by_network_and_by_day() {
        let (quota, start) = (Quota::new(10), Instant::now());
        let spend = |address: &str, items, after| {
            quota.spend(address.parse().unwrap(), items, start + after)
        };
        assert_eq!(spend("192.0.2.1", 6, Duration::ZERO), Some(4));
        assert_eq!(spend("::ffff:192.0.2.1", 5, PERIOD / 2), None);
        assert_eq!(spend("192.0.2.1", 4, PERIOD / 2), Some(0));
        assert_eq!(spend("192.0.2.2", 1, PERIOD / 2), Some(9));
        assert_eq!(spend("192.0.2.1", 1, PERIOD), Some(9));
        assert_eq!(spend("2001:db8::1", 7, PERIOD), Some(3));
        assert_eq!(spend("2001:db8::2", 7, PERIOD), None);
        assert_eq!(spend("2001:db8:0:1::2", 7, PERIOD), Some(3));
    }
}
