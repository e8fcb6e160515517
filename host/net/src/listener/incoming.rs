//! A connection that has been accepted, before anything has been read from it.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use tokio::net::TcpStream;
use tokio::time::timeout;

use super::connection::AsyncConnection;
use super::proxy::Origin;
use super::seat::Seat;
use crate::{Error, Identity, Result, Security, tls};

/// A connection that has a place within the [`Limits`](super::Limits).
pub struct Incoming {
    pub(super) socket: TcpStream,
    pub(super) origin: Origin,
    pub(super) seat: Seat,
    pub(super) accepted: Instant,
}

impl Incoming {
    /// Where it comes from, as its proxy says if it has one.
    pub fn peer(&self) -> SocketAddr {
        self.origin.peer
    }

    /// When it was accepted.
    pub fn accepted(&self) -> Instant {
        self.accepted
    }

    /// For messages without TLS.
    pub fn plain(self) -> AsyncConnection {
        AsyncConnection::new(Box::new(self.socket), self.origin.security, self.seat)
    }

    /// For messages with or without TLS, as the client's first byte shows. `None` if no byte comes
    /// within `first_byte_timeout`, as from a health check.
    pub async fn plain_or_tls(
        self,
        identity: Option<&Identity>,
        first_byte_timeout: Duration,
    ) -> Result<Option<AsyncConnection>> {
        let mut first = [0];
        let peek = timeout(first_byte_timeout, self.socket.peek(&mut first));
        let Ok(Ok(1)) = self.seat.eviction.unless(peek).await.ok_or(Error::Evicted)? else {
            return Ok(None);
        };
        if first != [tls::HANDSHAKE] {
            return Ok(Some(self.plain()));
        }
        let handshake = Box::pin(identity.ok_or(Error::NoCertificate)?.accept(self.socket));
        let stream = self.seat.eviction.unless(handshake).await.ok_or(Error::Evicted)??;
        Ok(Some(AsyncConnection::new(Box::new(stream), Security::Authenticated, self.seat)))
    }

    /// For another protocol, such as HTTP. The handler must then time its own waits.
    pub fn into_socket(self) -> TcpStream {
        self.socket
    }
}

/// A connection's standing with its listener.
pub fn seat(incoming: &Incoming) -> Seat {
    incoming.seat.clone()
}
