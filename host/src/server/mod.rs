//! The login server: each connection carries one exchange and then its session.

// From the bottom up; each module uses only those before it.
mod event;
mod settings;
mod throttle;

mod service;

mod control;

mod visit;

use std::net::SocketAddr;

pub use control::Control;
pub use event::Event;
pub use service::{Desk, Service};
pub use settings::Settings;
use velu_net::listener::{Limits, Listener};
use visit::{Application, Hooks};

use crate::Result;
use crate::opaque::Session;
use crate::store::Store;

/// A server that is listening, but not yet answering.
pub struct Server {
    listener: Listener,
    control: Control,
    application: Option<Box<Application>>,
}

impl Server {
    /// Listens at `HOST:PORT`. Port 0 picks a free one.
    pub fn bind(address: &str, store: Store, settings: Settings) -> Result<Self> {
        let mut limits = Limits::default();
        limits.max_connections = settings.max_connections;
        limits.drain_timeout = settings.drain_timeout;
        let listener = Listener::bind(address, limits)?;
        let control =
            Control { service: Service::new(store, settings)?, listener: listener.control() };
        Ok(Self { listener, control, application: None })
    }

    /// Has `application` answer the data that clients send through their
    /// [`channel`](velu_core::channel). A reply has at most
    /// [`MAX_DATA`](velu_core::channel::MAX_DATA) bytes.
    #[must_use]
    pub fn on_data(
        self,
        application: impl Fn(&Session, &[u8]) -> Vec<u8> + Send + Sync + 'static,
    ) -> Self {
        Self { application: Some(Box::new(application)), ..self }
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.listener.address()
    }

    /// A way to watch it and to stop it.
    pub fn control(&self) -> Control {
        self.control.clone()
    }

    /// Serves until it is stopped, and calls `report` with the outcome of each exchange. It returns
    /// how many exchanges were still unfinished after [`Settings::drain_timeout`].
    pub fn run(self, report: impl Fn(Event) + Send + Sync + 'static) -> usize {
        let Self { listener, control, application } = self;
        listener.run(Hooks { control, report: Box::new(report), application })
    }
}
