//! Accepting connections until a stop, and then draining.

use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{io, thread};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};
use velu_core::Refusal;
use velu_core::wire::Encoder;

use super::control::Control;
use super::incoming::Incoming;
use super::limits::Limits;
use super::pool::Pool;
use crate::client::Client;
use crate::{Error, Result, refusal};

const BACKLOG: i32 = 4096;
/// How often a listener looks whether it should stop. A signal handler can only set a flag.
const TICK: Duration = Duration::from_millis(100);
/// Accepting pauses while this many refusals wait for [`Handler::turned_away`].
const MAX_UNREPORTED: usize = 1024;

/// What a server does with its connections.
pub trait Handler: Send + Sync + 'static {
    /// Serves one connection, which keeps its place until this ends. The future is polled on the
    /// pool, so it may compute and use a database. It must await whatever depends on its peer, and
    /// put any other long wait in [`block_in_place`](super::block_in_place).
    fn serve(&self, incoming: Incoming) -> impl Future<Output = ()> + Send;

    /// The few bytes that a connection beyond the limits gets: a frame with [`Refusal::Busy`].
    fn busy_reply(&self) -> Vec<u8> {
        Encoder::new().encode(&refusal(&Refusal::Busy.into())).unwrap_or_default().to_vec()
    }

    /// Hears of each such connection, on the thread that called [`Listener::run`].
    fn turned_away(&self, _peer: SocketAddr) {}
}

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
    pub fn bind(address: &str, limits: Limits) -> Result<Self> {
        let socket = bind(address)?;
        let pool = Pool::start(&limits).map_err(Error::Thread)?;
        let register = || -> io::Result<_> {
            let _runtime = pool.runtime.enter();
            socket.set_nonblocking(true)?;
            Ok((socket.local_addr()?, tokio::net::TcpListener::from_std(socket)?))
        };
        let (address, socket) =
            register().map_err(|cause| Error::Listen { address: address.into(), cause })?;
        Ok(Self { socket, address, limits, control: Control::default(), pool })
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
        pool.runtime.spawn(self.accept(handler.clone(), report));
        let _stop = StopOnDrop(&control);
        for (peer, _permit) in turned_away {
            handler.turned_away(peer);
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

    async fn accept(
        self,
        handler: Arc<impl Handler>,
        report: mpsc::Sender<(SocketAddr, OwnedSemaphorePermit)>,
    ) {
        let (busy, unreported) = (handler.busy_reply(), Arc::new(Semaphore::new(MAX_UNREPORTED)));
        loop {
            match timeout(TICK, self.socket.accept()).await {
                Ok(Ok((socket, peer))) => {
                    if let Some(place) = self.control.admit(Client::of(peer.ip()), &self.limits) {
                        // If this fails the peer has gone, as the first read will show.
                        let _ = socket.set_nodelay(true);
                        let incoming = Incoming { socket, peer, accepted: Instant::now() };
                        let handler = handler.clone();
                        self.pool.spawn(async move {
                            handler.serve(incoming).await;
                            drop(place);
                        });
                    } else {
                        // A new socket has room for a few bytes. If they are lost, the close says enough.
                        let _ =
                            socket.into_std().map(|socket| io::Write::write(&mut &socket, &busy));
                        if let Ok(permit) = unreported.clone().acquire_owned().await {
                            let _ = report.send((peer, permit));
                        }
                    }
                }
                // Out of file descriptors, most likely: wait for a connection to end.
                Ok(Err(_)) => sleep(TICK).await,
                Err(_) => {}
            }
            if self.control.is_stopping() {
                // Before `report` goes, which is what `run` waits for.
                return drop((self, handler));
            }
        }
    }
}
