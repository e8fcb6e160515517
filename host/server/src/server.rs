//! The login server. Each connection carries one exchange and then its session.

use std::net::SocketAddr;
use std::sync::Arc;

use velu_core::Refusal;
use velu_core::opaque::server::Session;
use velu_net::listener::Listener;

use crate::connection::{Logins, OnData};
use crate::{Control, Event, Result, Service, Settings, Store};

/// A server that is listening, but not yet answering.
pub struct Server {
    listener: Listener,
    service: Service,
    on_data: Option<Box<OnData>>,
}

impl Server {
    /// Listens at `HOST:PORT`. Port 0 picks a free one.
    pub fn bind(address: &str, store: impl Into<Arc<Store>>, settings: Settings) -> Result<Self> {
        let listener =
            Listener::bind(address, settings.limits())?.behind(settings.trusted_proxies.clone());
        Ok(Self { listener, service: Service::new(store, settings)?, on_data: None })
    }

    /// Has `application` answer the data that clients send through their
    /// [`channel`](velu_core::channel). A reply has at most
    /// [`MAX_DATA`](velu_core::channel::MAX_DATA) bytes, and a refusal ends the session. It may
    /// block, which holds up only its own client.
    #[must_use]
    pub fn on_data(
        self,
        application: impl Fn(&Session, &[u8]) -> Result<Vec<u8>, Refusal> + Send + Sync + 'static,
    ) -> Self {
        Self { on_data: Some(Box::new(application)), ..self }
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.listener.address()
    }

    /// [`Settings::max_connections`], or fewer for want of file descriptors.
    pub fn max_connections(&self) -> usize {
        self.listener.max_connections()
    }

    /// A way to watch it and to stop it.
    pub fn control(&self) -> Control {
        Control { service: self.service.clone(), listener: self.listener.control() }
    }

    /// Serves until it is stopped, and calls `report` with the outcome of each exchange. It returns
    /// how many exchanges were still unfinished after [`Settings::drain_timeout`].
    ///
    /// It blocks its thread, which may be that of an async runtime: the server has its own.
    pub fn run(self, report: impl Fn(Event) + Send + Sync + 'static) -> usize {
        // Not before now, so that the application may have built rayon's pool itself.
        let _ = velu_core::internal::start_threads(|| ());
        let (Self { listener, service, on_data }, report) = (self, Box::new(report));
        let logins = Logins { service, listener: listener.control(), report, on_data };
        listener.run(logins)
    }
}
