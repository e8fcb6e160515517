//! Accepting connections until a stop, and then draining.

use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{io, thread};

use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::control::Control;
use super::door::Door;
use super::files::{self, Reserve};
use super::handler::Handler;
use super::limits::Limits;
use super::pool::Pool;
use super::proxy::Origin;
use crate::{Error, Network, Result};

const BACKLOG: i32 = 4096;
/// How often a listener looks whether it should stop. A signal handler can only set a flag.
const TICK: Duration = Duration::from_millis(100);
/// Connections from proxies whose headers are still to come.
const MAX_UNNAMED: usize = BACKLOG as usize;

/// Listens at `HOST:PORT` with a blocking socket, for a party that has one peer. Port 0 picks a
/// free one.
pub fn bind(address: &str) -> Result<TcpListener> {
    let listen = || {
        let socket = TcpListener::bind(address)?;
        rustix::net::listen(&socket, BACKLOG)?;
        Ok(socket)
    };
    listen().map_err(|cause| Error::Listen { address: address.into(), cause })
}

/// A socket that is listening, but not yet answering.
pub struct Listener {
    socket: tokio::net::TcpListener,
    address: SocketAddr,
    limits: Limits,
    control: Control,
    pool: Pool,
    proxies: Vec<Network>,
}

/// Closes the port if [`Handler::turned_away`] panics.
struct StopOnDrop<'a>(&'a Control);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.stop();
    }
}

impl Listener {
    /// Listens at `HOST:PORT`. Port 0 picks a free one.
    pub fn bind(address: &str, mut limits: Limits) -> Result<Self> {
        limits.max_connections = limits.max_connections.min(files::room());
        let socket = bind(address)?;
        let pool = Pool::start(&limits).map_err(Error::Thread)?;
        let register = || -> io::Result<_> {
            let _runtime = pool.runtime.enter();
            socket.set_nonblocking(true)?;
            Ok((socket.local_addr()?, tokio::net::TcpListener::from_std(socket)?))
        };
        let (address, socket) =
            register().map_err(|cause| Error::Listen { address: address.into(), cause })?;
        Ok(Self { socket, address, limits, control: Control::default(), pool, proxies: Vec::new() })
    }

    /// Takes connections from these addresses to come from proxies, each with a PROXY header that
    /// names its client. Nobody else's header is believed.
    #[must_use]
    pub fn behind(self, proxies: Vec<Network>) -> Self {
        Self { proxies, ..self }
    }

    /// [`Limits::max_connections`], or fewer for want of file descriptors.
    pub fn max_connections(&self) -> usize {
        self.limits.max_connections
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// A way to watch it and to stop it.
    pub fn control(&self) -> Control {
        self.control.clone()
    }

    /// Serves until it is stopped, and returns how many exchanges were still in progress after
    /// [`Limits::drain_timeout`]. Connections that are open then go on until they end.
    ///
    /// It blocks its thread, but runs no future on it, so that thread may be another runtime's.
    pub fn run(self, handler: impl Handler) -> usize {
        let (control, limits, pool) = (self.control(), self.limits, self.pool.clone());
        // This reference outlasts that of the network's thread, where a drop must not block.
        let (handler, (report, turned_away)) = (Arc::new(handler), mpsc::channel());
        let door = Door::new(handler.clone(), (limits, control.clone(), pool.clone()), report);
        pool.runtime.spawn(self.accept(Arc::new(door)));
        let _stop = StopOnDrop(&control);
        for (peer, fault, _permit) in turned_away {
            match fault {
                Some(fault) => handler.rejected(peer, fault),
                None => handler.turned_away(peer),
            }
        }

        // The first tick gives a client that has just connected the time to speak.
        let start = Instant::now();
        loop {
            thread::sleep(TICK);
            if control.exchanges() == 0 || start.elapsed() >= limits.drain_timeout {
                return control.exchanges();
            }
        }
    }

    async fn accept(self, door: Arc<Door<impl Handler>>) {
        let (mut reserve, mut unnamed) = (Reserve::default(), JoinSet::new());
        reserve.refill(&self.socket);
        while !self.control.is_stopping() {
            match timeout(TICK, self.socket.accept()).await {
                Ok(Ok((socket, peer))) => {
                    while unnamed.try_join_next().is_some() {}
                    let is_proxy = self.proxies.iter().any(|proxies| proxies.contains(peer.ip()));
                    if !reserve.refill(&self.socket) || (is_proxy && unnamed.len() >= MAX_UNNAMED) {
                        door.turn_away(socket, peer, None).await;
                        reserve.refill(&self.socket);
                    } else if is_proxy {
                        unnamed.spawn(door.clone().admit_behind(peer, socket));
                    } else {
                        door.admit(socket, Origin::direct(peer)).await;
                    }
                }
                Ok(Err(error)) if !reserve.release_for(&error) => sleep(TICK).await,
                Ok(Err(_)) | Err(_) => {}
            }
        }
        // Before the door goes, which is what `run` waits for.
        drop((reserve, self));
    }
}
