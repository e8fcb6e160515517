//! Counting what is in progress, and stopping a listener from another thread.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::limits::Limits;
use crate::client::Client;

/// A hold on a running listener. Clones share it.
#[derive(Clone, Default)]
pub struct Control(Arc<Shared>);

#[derive(Default)]
struct Shared {
    open: Mutex<Open>,
    exchanges: AtomicUsize,
    stopping: Arc<AtomicBool>,
}

/// The counts of open connections.
#[derive(Default)]
struct Open {
    total: usize,
    by_client: HashMap<Client, usize>,
}

/// An exchange that the drain waits for, until this is dropped.
#[must_use]
pub struct InProgress(Control);

/// A place among the connections, given up on drop.
pub(super) struct Place(Control, Client);

impl Control {
    /// Makes the listener close its socket, wait for the exchanges in progress, and return.
    pub fn stop(&self) {
        self.0.stopping.store(true, Ordering::SeqCst);
    }

    /// A flag that does the same when it is set, as by a signal handler.
    pub fn stop_flag(&self) -> Arc<AtomicBool> {
        self.0.stopping.clone()
    }

    /// Whether it has been told to stop.
    pub fn is_stopping(&self) -> bool {
        self.0.stopping.load(Ordering::SeqCst)
    }

    /// How many connections are open.
    pub fn connections(&self) -> usize {
        self.open().total
    }

    /// How many exchanges are in progress.
    pub fn exchanges(&self) -> usize {
        self.0.exchanges.load(Ordering::SeqCst)
    }

    /// Counts an exchange as in progress. A connection without one does not hold up a stop.
    pub fn begin_exchange(&self) -> InProgress {
        self.0.exchanges.fetch_add(1, Ordering::SeqCst);
        InProgress(self.clone())
    }

    /// `None` if the connections in all, or this client's, are at their limit.
    pub(super) fn admit(&self, client: Client, limits: &Limits) -> Option<Place> {
        let (mut open, most) = (self.open(), limits.max_connections);
        let share = if limits.share_by_client { client.share(most) } else { most };
        if open.total >= most || open.by_client.get(&client).is_some_and(|&held| held >= share) {
            return None;
        }
        open.total += 1;
        *open.by_client.entry(client).or_default() += 1;
        Some(Place(self.clone(), client))
    }

    fn open(&self) -> MutexGuard<'_, Open> {
        self.0.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Takes the place that a connection from `client` would, until the result is dropped. With this a
/// server's tests can stand in for other machines.
pub fn take_place(
    control: &Control,
    client: Client,
    limits: &Limits,
) -> Option<impl Sized + use<>> {
    control.admit(client, limits)
}

impl Drop for InProgress {
    fn drop(&mut self) {
        self.0.0.exchanges.fetch_sub(1, Ordering::SeqCst);
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut open = self.0.open();
        open.total -= 1;
        if let Some(held @ 2..) = open.by_client.remove(&self.1) {
            open.by_client.insert(self.1, held - 1);
        }
    }
}

#[test]
fn a_client_holds_its_share_and_all_hold_the_limit() {
    for (share_by_client, expected) in [(true, [2, 2, 4]), (false, [8, 0, 0])] {
        let limits = Limits { max_connections: 8, share_by_client, ..Limits::default() };
        let control = Control::default();
        let take = |address: &str| -> Vec<_> {
            let client = Client::of(address.parse().unwrap());
            (0..9).filter_map(|_| control.admit(client, &limits)).collect()
        };
        let held = ["192.0.2.1", "192.0.2.2", "127.0.0.1"].map(take);
        assert_eq!((held.each_ref().map(Vec::len), control.connections()), (expected, 8));
        drop(held);
        assert!(control.connections() == 0 && control.open().by_client.is_empty());
    }
}
