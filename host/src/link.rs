//! Carrying a party's messages: over TCP or TLS, by request and response, or to another party in
//! the same process. This is [`velu_net`], with this crate's [`Error`].
//!
//! A registration by request and response, through [`Handles`]:
//!
//! ```
//! use std::time::Duration;
//! use velu::link::{Handles, Progress};
//! use velu::server::{Service, Settings};
//! use velu::velu_core::opaque::Registration;
//! use velu::velu_core::{Outbox, Party, Step};
//!
//! let service = Service::new(velu::store::Store::in_memory()?, Settings::open())?;
//! let handles = Handles::new(1000, Duration::from_secs(60));
//!
//! // The body of an HTTP handler. `true` says that the request came over TLS.
//! let post = |handle: Option<_>, messages: &[Vec<u8>]| -> velu::Result<_> {
//!     let cx = &mut velu::context()?;
//!     Ok(match handle {
//!         None => handles.start(service.exchange([192, 0, 2, 1].into(), true)?, messages, cx),
//!         Some(handle) => handles.step(&handle, messages, cx),
//!     })
//! };
//!
//! // The client posts whatever it has to send each time that it must wait.
//! let (cx, outbox) = (&mut velu::context()?, &mut Outbox::new());
//! let credentials = velu::NormalisedCredentials::new("alice", "correct horse")?.credentials()?;
//! let mut client = Registration::new(&credentials, Default::default(), cx)?;
//! let (mut handle, mut sent, mut replies) = (None, Vec::new(), Vec::new());
//! loop {
//!     match client.next(outbox, cx)? {
//!         Step::Send => sent.push(outbox.message().to_vec()),
//!         Step::Receive if replies.is_empty() => {
//!             let progress;
//!             (replies, progress) = post(handle, &std::mem::take(&mut sent))?;
//!             handle = if let Progress::Waiting(next) = progress { Some(next) } else { None };
//!         }
//!         Step::Receive => client.receive(&replies.remove(0), cx)?,
//!         Step::Done(_) => break,
//!     }
//! }
//! assert!(service.store().find("alice")?.is_some());
//! # Ok::<(), velu::Error>(())
//! ```

use std::net::TcpStream;
use std::path::Path;
use std::time::Duration;

use velu_core::{Context, Party};
pub use velu_net::{Handle, Handles, Loopback, Progress, Traffic};

use crate::{Error, Result};

/// A reliable, ordered carrier of whole messages.
pub trait Transport {
    /// Sends a message, at the latest when [`receive`](Self::receive) is next called.
    fn send(&mut self, message: &[u8]) -> Result<()>;
    /// Waits for the next message.
    fn receive(&mut self) -> Result<Vec<u8>>;
}

impl velu_net::Transport for dyn Transport + '_ {
    type Error = Error;

    fn send(&mut self, message: &[u8]) -> Result<()> {
        Transport::send(self, message)
    }

    fn receive(&mut self) -> Result<Vec<u8>> {
        Transport::receive(self)
    }

    fn is_rejection(&self, error: &Error) -> bool {
        matches!(error, Error::Rejected(_))
    }
}

/// Runs a party to its end.
pub fn run<P: Party>(
    party: &mut P,
    transport: &mut dyn Transport,
    cx: &mut Context,
) -> Result<P::Output> {
    velu_net::run(party, transport, cx)
}

/// The message with which a server tells its client why their exchange has ended.
pub fn refusal(error: &Error) -> Vec<u8> {
    match error {
        Error::Protocol(error) => velu_net::refusal(&(*error).into()),
        _ => velu_net::internal::rejection(error),
    }
}

/// Either end of a connection between a client and a server.
pub struct Connection(velu_net::Connection);

impl Connection {
    /// Connects to a server at `HOST:PORT`.
    pub fn open(address: &str) -> Result<Self> {
        Ok(Self(velu_net::Connection::open(address)?))
    }

    /// The same over TLS. The server's certificate must name `HOST`.
    pub fn open_tls(address: &str, trust: &Trust) -> Result<Self> {
        Ok(Self(velu_net::Connection::open_tls(address, &trust.0)?))
    }

    /// Whether `HOST:PORT` can only mean this machine.
    pub fn is_local(address: &str) -> Result<bool> {
        Ok(velu_net::Connection::is_local(address)?)
    }

    /// The server's end of a connection that it has accepted.
    pub fn accept(stream: TcpStream) -> Result<Self> {
        Ok(Self(velu_net::Connection::accept(stream)?))
    }

    /// What has crossed it so far.
    pub fn traffic(&self) -> Traffic {
        self.0.traffic()
    }

    /// After [`Refusal::Throttled`](velu_core::Refusal::Throttled): how long to wait, if the server said.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after()
    }

    /// Tells the client why its exchange has failed, and closes.
    pub fn refuse(self, error: &Error) {
        self.0.close_with(&refusal(error));
    }
}

impl Transport for Connection {
    fn send(&mut self, message: &[u8]) -> Result<()> {
        Ok(velu_net::Transport::send(&mut self.0, message)?)
    }

    fn receive(&mut self) -> Result<Vec<u8>> {
        Ok(velu_net::Transport::receive(&mut self.0)?)
    }
}

impl<P: Party> Transport for Loopback<P> {
    fn send(&mut self, message: &[u8]) -> Result<()> {
        Ok(velu_net::Transport::send(self, message)?)
    }

    fn receive(&mut self) -> Result<Vec<u8>> {
        Ok(velu_net::Transport::receive(self)?)
    }
}

/// The certificates that a client accepts a server by.
#[derive(Clone)]
pub struct Trust(velu_net::Trust);

impl Trust {
    /// The system's certificate authorities.
    pub fn system() -> Result<Self> {
        Ok(Self(velu_net::Trust::system()?))
    }

    /// Only the certificates in a PEM file: an authority's, or a server's self-signed one.
    pub fn from_pem(path: &Path) -> Result<Self> {
        Ok(Self(velu_net::Trust::from_pem(path)?))
    }
}

/// A server's certificate chain and private key.
#[derive(Clone)]
pub struct Identity(pub(crate) velu_net::Identity);

impl Identity {
    /// From two PEM files. The server's own certificate comes first in its chain.
    pub fn from_pem(chain: &Path, key: &Path) -> Result<Self> {
        Ok(Self(velu_net::Identity::from_pem(chain, key)?))
    }

    /// Reads the files again, for every server that has this or a clone, and tells whether they hold a
    /// new chain. After an error the old one stays in use.
    pub fn reload(&self) -> Result<bool> {
        Ok(self.0.reload()?)
    }

    /// When the server's own certificate ends, unless it never does.
    pub fn expires(&self) -> Option<std::time::SystemTime> {
        self.0.expires()
    }
}
