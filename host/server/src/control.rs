//! Watching and stopping a server from another thread.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::Service;

/// A hold on a running server.
#[derive(Clone)]
pub struct Control {
    pub(crate) service: Service,
    pub(crate) listener: velu_net::listener::Control,
}

impl Control {
    /// Makes the server stop listening, finish what is in progress, and return.
    pub fn stop(&self) {
        self.listener.stop();
    }

    /// A flag that does the same when it is set, as by a signal handler.
    pub fn stop_flag(&self) -> Arc<AtomicBool> {
        self.listener.stop_flag()
    }

    /// How many connections are open.
    pub fn connections(&self) -> usize {
        self.listener.connections()
    }

    /// How many of them are in the middle of an exchange.
    pub fn exchanges(&self) -> usize {
        self.listener.exchanges()
    }

    /// How many of those count towards [`Settings::max_opus`](crate::Settings::max_opus).
    pub fn opus_exchanges(&self) -> usize {
        self.service.policy.opus_places.taken()
    }
}
