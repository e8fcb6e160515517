//! A connection that has been accepted, before anything has been read from it.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use tokio::net::TcpStream;
use tokio::time::timeout;

use super::connection::AsyncConnection;
use crate::{Error, Identity, Result, Security, tls};

/// A connection that has a place within the [`Limits`](super::Limits).
pub struct Incoming {
    pub(super) socket: TcpStream,
    pub(super) peer: SocketAddr,
    pub(super) accepted: Instant,
}

impl Incoming {
    /// Where it comes from.
    pub fn peer(&self) -> SocketAddr {
        self.peer
    }

    /// When it was accepted.
    pub fn accepted(&self) -> Instant {
        self.accepted
    }

    /// For messages without TLS.
    pub fn plain(self) -> AsyncConnection {
        AsyncConnection::new(Box::new(self.socket), Security::Plain)
    }

    /// For messages with or without TLS, as the client's first byte shows. `None` if no byte comes
    /// within `first_byte_timeout`, as from a health check.
    pub async fn plain_or_tls(
        self,
        identity: Option<&Identity>,
        first_byte_timeout: Duration,
    ) -> Result<Option<AsyncConnection>> {
        let mut first = [0];
        let Ok(Ok(1)) = timeout(first_byte_timeout, self.socket.peek(&mut first)).await else {
            return Ok(None);
        };
        if first != [tls::HANDSHAKE] {
            return Ok(Some(self.plain()));
        }
        let stream = Box::pin(identity.ok_or(Error::NoCertificate)?.accept(self.socket)).await?;
        Ok(Some(AsyncConnection::new(Box::new(stream), Security::Authenticated)))
    }

    /// For another protocol, such as HTTP. The handler must then time its own waits.
    pub fn into_socket(self) -> TcpStream {
        self.socket
    }
}
