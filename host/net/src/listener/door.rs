//! Giving an accepted connection a place and a handler, or else turning it away.

use std::io::Write;
use std::net::SocketAddr;
use std::sync::{Arc, mpsc};
use std::time::Instant;

use tokio::net::TcpStream;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use velu_core::wire::Encoder;

use super::control::Control;
use super::handler::Handler;
use super::incoming::Incoming;
use super::limits::{Limits, cores};
use super::places::Eviction;
use super::pool::Pool;
use super::proxy::Origin;
use super::seat::Seat;
use super::work::Ledger;
use crate::{Error, refusal};

/// Accepting pauses while this many refusals wait for the handler to hear of them.
const MAX_UNREPORTED: usize = 1024;

/// A connection that was not served, with its fault unless the server was busy.
pub(super) type Report = (SocketAddr, Option<Error>, OwnedSemaphorePermit);

pub(super) struct Door<H> {
    handler: Arc<H>,
    limits: Limits,
    control: Control,
    pool: Pool,
    ledger: Arc<Ledger>,
    busy_reply: Vec<u8>,
    unreported: Arc<Semaphore>,
    /// Dropped last: the listener keeps the handler until then, since the network's thread must not drop it.
    reports: mpsc::Sender<Report>,
}

impl<H: Handler> Door<H> {
    pub fn new(
        handler: Arc<H>,
        (limits, control, pool): (Limits, Control, Pool),
        reports: mpsc::Sender<Report>,
    ) -> Self {
        let (ledger, busy_reply) = (Ledger::new(cores(), limits.wasted_work), handler.busy_reply());
        let unreported = Arc::new(Semaphore::new(MAX_UNREPORTED));
        Self { handler, limits, control, pool, ledger, busy_reply, unreported, reports }
    }

    pub async fn admit(&self, socket: TcpStream, origin: Origin) {
        let (client, eviction) = (origin.client, Arc::<Eviction>::default());
        let Some(place) = self.control.admit(client, &self.limits, eviction.clone()) else {
            return self.turn_away(socket, origin.peer, None).await;
        };
        // If this fails the peer has gone, as the first read will show.
        let _ = socket.set_nodelay(true);
        let (seat, handler) =
            (Seat { client, eviction, meter: self.ledger.meter(client) }, self.handler.clone());
        let incoming = Incoming { socket, origin, seat: seat.clone(), accepted: Instant::now() };
        self.pool.spawn(seat, async move {
            handler.serve(incoming).await;
            drop(place);
        });
    }

    /// The same for the client that a proxy names.
    pub async fn admit_behind(self: Arc<Self>, proxy: SocketAddr, mut socket: TcpStream) {
        match Origin::behind(proxy, &mut socket).await {
            Ok(Some(origin)) => self.admit(socket, origin).await,
            Ok(None) => {}
            Err(fault) => self.turn_away(socket, proxy, Some(fault)).await,
        }
    }

    pub async fn turn_away(&self, socket: TcpStream, peer: SocketAddr, fault: Option<Error>) {
        let explain = |fault| Encoder::new().encode(&refusal(fault)).unwrap_or_default().to_vec();
        let reply = fault.as_ref().map_or_else(|| self.busy_reply.clone(), explain);
        // A new socket has room for a few bytes. If they are lost, the close says enough.
        let _ = socket.into_std().map(|mut socket| socket.write(&reply));
        if let Ok(permit) = self.unreported.clone().acquire_owned().await {
            let _ = self.reports.send((peer, fault, permit));
        }
    }
}
