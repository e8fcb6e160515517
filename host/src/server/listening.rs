//! A server on a socket, and what it tells its operator.

use std::net::SocketAddr;
use std::time::Duration;

use velu_server::Control;

use super::Settings;
use crate::opaque::{Attempt, Outcome, Session};
use crate::store::Store;
use crate::{Error, Result};

/// The end of one exchange, or of a connection that failed outside any.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Event<'a> {
    /// Where it came from.
    pub peer: SocketAddr,
    /// What the client asked for, if it got that far.
    pub attempt: Option<&'a Attempt>,
    /// How it ended.
    pub result: Result<&'a Outcome, &'a Error>,
    /// The time since the client connected.
    pub elapsed: Duration,
}

/// A server that is listening, but not yet answering.
pub struct Server(velu_server::Server);

impl Server {
    /// Listens at `HOST:PORT`. Port 0 picks a free one.
    pub fn bind(address: &str, store: Store, settings: Settings) -> Result<Self> {
        Ok(Self(velu_server::Server::bind(address, store.inner, settings.into_inner())?))
    }

    /// Has `application` answer the data that clients send through their
    /// [`channel`](velu_core::channel). A reply has at most
    /// [`MAX_DATA`](velu_core::channel::MAX_DATA) bytes. It may block, which holds up only its
    /// own client.
    #[must_use]
    pub fn on_data(
        self,
        application: impl Fn(&Session, &[u8]) -> Vec<u8> + Send + Sync + 'static,
    ) -> Self {
        Self(self.0.on_data(move |session, data| Ok(application(session, data))))
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.0.address()
    }

    /// A way to watch it and to stop it.
    pub fn control(&self) -> Control {
        self.0.control()
    }

    /// Serves until it is stopped, and calls `report` with the outcome of each exchange. It returns
    /// how many exchanges were still unfinished after [`Settings::drain_timeout`].
    pub fn run(self, report: impl Fn(Event) + Send + Sync + 'static) -> usize {
        self.0.run(move |velu_server::Event { peer, attempt, result, elapsed, .. }| {
            let result = result.map_err(Error::from);
            report(Event { peer, attempt, result: result.as_ref().copied(), elapsed });
        })
    }
}
