//! A blocking TCP connection, with or without TLS, which carries one exchange and then its session.

use std::io;
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use velu_core::wire::retry_after;

use crate::framed::{Fault, Framed, Stream};
use crate::refusal::{reason, screen};
use crate::timeouts::{self, Backlog};
use crate::{Error, Peer, Result, Transport, Trust, refusal};

/// What has crossed a connection, frames and all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// Bytes from this side.
    pub bytes_sent: u64,
    /// Bytes to this side.
    pub bytes_received: u64,
    /// How often this side stopped sending to wait for an answer.
    pub round_trips: u64,
}

/// Either end of a connection between a client and a server. It waits 60 s for a message, from when
/// a link of 800 bytes a second would have carried all that it has sent.
pub struct Connection {
    framed: Box<Framed<dyn Stream>>,
    peer: Peer,
    round_trips: u64,
    sent_last: bool,
    retry_after: Option<Duration>,
    backlog: Backlog,
}

impl Connection {
    /// Connects to a server at `HOST:PORT`.
    pub fn open(address: &str) -> Result<Self> {
        Ok(Self::new(Box::new(dial(address)?), Peer::Server))
    }

    /// The same over TLS. The server's certificate must name `HOST`.
    pub fn open_tls(address: &str, trust: &Trust) -> Result<Self> {
        Ok(Self::new(trust.connect(address, dial(address)?)?, Peer::Server))
    }

    /// Whether `HOST:PORT` can only mean this machine.
    pub fn is_local(address: &str) -> Result<bool> {
        let local = |ip: std::net::IpAddr| ip.is_loopback() || ip.is_unspecified();
        Ok(resolve(address)?.all(|candidate| local(candidate.ip().to_canonical())))
    }

    /// The server's end of a connection that it has accepted.
    pub fn accept(stream: TcpStream) -> Result<Self> {
        Ok(Self::new(Box::new(configure(stream)?), Peer::Client))
    }

    fn new(stream: Box<dyn Stream>, peer: Peer) -> Self {
        Self {
            framed: Framed::new(stream),
            peer,
            round_trips: 0,
            sent_last: false,
            retry_after: None,
            backlog: Backlog::new(timeouts::MESSAGE),
        }
    }

    /// What has crossed it so far.
    pub fn traffic(&self) -> Traffic {
        Traffic {
            bytes_sent: self.framed.bytes_sent,
            bytes_received: self.framed.bytes_received,
            round_trips: self.round_trips,
        }
    }

    /// After [`Refusal::Throttled`](velu_core::Refusal::Throttled): how long to wait, if the server said.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }

    fn next_message(&mut self, timeout: Duration) -> Result<Vec<u8>, Fault> {
        let message = self.framed.receive(Instant::now() + timeout)?;
        self.backlog.clear();
        self.retry_after = retry_after(&message);
        Ok(message)
    }

    /// For bulk data: lets many messages share a system call. They then leave at the next `receive`
    /// or [`flush`](Self::flush) at the latest, and are lost if it is dropped before.
    pub fn batch(&mut self) {
        self.framed.batch();
    }

    /// Sends whatever [`batch`](Self::batch) has held back.
    pub fn flush(&mut self) -> Result<()> {
        self.write(!self.framed.is_flushed(), Framed::flush)
    }

    fn write(
        &mut self,
        may_wait: bool,
        work: impl FnOnce(&mut Framed<dyn Stream>) -> Result<(), Fault>,
    ) -> Result<()> {
        let limit = self.backlog.and(timeouts::MESSAGE);
        if may_wait {
            // Some systems refuse this once the peer has gone, which the write then shows.
            let _ = self.framed.stream.set_send_timeout(limit);
        }
        let Err(fault) = work(&mut self.framed) else { return Ok(()) };
        // A server that hung up has usually said why.
        let last = self.next_message(timeouts::REFUSAL);
        Err(last.ok().and_then(reason).unwrap_or(fault.about(self.peer, limit)))
    }

    /// Tells the client why its exchange has failed, and closes.
    pub fn refuse(self, error: &Error) {
        self.close_with(&refusal(error));
    }

    /// Sends a last message, and closes in a way that does not lose it.
    pub fn close_with(mut self, message: &[u8]) {
        let sent = self.framed.send(message).and_then(|()| self.framed.flush());
        if sent.is_ok() && self.framed.stream.stop_writing().is_ok() {
            let deadline = Instant::now() + timeouts::LINGER;
            while self.framed.read(deadline).is_ok() {}
        }
    }
}

fn resolve(address: &str) -> Result<impl Iterator<Item = SocketAddr> + use<>> {
    address.to_socket_addrs().map_err(|cause| Error::Resolve { address: address.into(), cause })
}

fn dial(address: &str) -> Result<TcpStream> {
    let mut cause = io::Error::other("it has no address");
    for candidate in resolve(address)? {
        match TcpStream::connect_timeout(&candidate, timeouts::CONNECT) {
            // With no listener on a port of this machine, a socket can be given that port itself.
            Ok(stream) if stream.local_addr().is_ok_and(|own| own == candidate) => {
                cause = io::ErrorKind::ConnectionRefused.into();
            }
            Ok(stream) => return configure(stream),
            Err(error) => cause = error,
        }
    }
    Err(Error::Connect { address: address.into(), cause })
}

fn configure(stream: TcpStream) -> Result<TcpStream> {
    let configured =
        stream.set_nodelay(true).and_then(|()| stream.set_write_timeout(Some(timeouts::MESSAGE)));
    configured.map(|()| stream).map_err(Error::Socket)
}

impl Transport for Connection {
    type Error = Error;

    fn send(&mut self, message: &[u8]) -> Result<()> {
        self.sent_last = true;
        let before = self.framed.bytes_sent;
        let sent = self.write(self.framed.will_write(), |framed| framed.send(message));
        self.backlog.add((self.framed.bytes_sent - before) as usize);
        sent
    }

    fn receive(&mut self) -> Result<Vec<u8>> {
        self.flush()?;
        self.round_trips += u64::from(std::mem::take(&mut self.sent_last));
        let limit = self.backlog.and(timeouts::MESSAGE);
        screen(self.next_message(limit).map_err(|fault| fault.about(self.peer, limit))?)
    }

    fn is_rejection(&self, error: &Error) -> bool {
        matches!(error, Error::Rejected(_))
    }
}
