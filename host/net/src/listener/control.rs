//! Counting what is in progress, and stopping a listener from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::limits::Limits;
use super::places::{Eviction, Place, Places};
use crate::client::Client;

/// A hold on a running listener. Clones share it.
#[derive(Clone, Default)]
pub struct Control(Arc<Shared>);

#[derive(Default)]
struct Shared {
    connections: Places,
    exchanges: AtomicUsize,
    stopping: Arc<AtomicBool>,
}

/// An exchange that the drain waits for, until this is dropped.
#[must_use]
pub struct InProgress(Control);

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
        self.0.connections.taken()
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

    /// `None` if this client has its share of the connections.
    pub(super) fn admit(
        &self,
        client: Client,
        limits: &Limits,
        eviction: Arc<Eviction>,
    ) -> Option<Place> {
        let most = limits.max_connections;
        let share = if limits.share_by_client { client.share(most) } else { most };
        self.0.connections.take(client, (most, share), eviction)
    }
}

/// Takes the place that a connection from `client` would, until the result is dropped. With this a
/// server's tests can stand in for other machines.
pub fn take_place(
    control: &Control,
    client: Client,
    limits: &Limits,
) -> Option<impl Sized + use<>> {
    control.admit(client, limits, Arc::default())
}

impl Drop for InProgress {
    fn drop(&mut self) {
        self.0.0.exchanges.fetch_sub(1, Ordering::SeqCst);
    }
}
