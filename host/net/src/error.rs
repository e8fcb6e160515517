//! What can go wrong on a link.

use std::fmt;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::Duration;

use velu_core::Refusal;
use velu_core::wire::FrameError;

/// A result with this crate's error.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The other end of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    /// The end that connected.
    Client,
    /// The end that listened.
    Server,
}

/// Every message includes its cause and, where there is something to do, says what.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The exchange failed or was refused.
    #[error(transparent)]
    Protocol(#[from] velu_core::Error),
    /// A bad frame arrived.
    #[error(transparent)]
    Frame(#[from] FrameError),
    /// The server found fault with a message, and explained.
    #[error("the server rejected a message: {0}")]
    Rejected(String),
    /// An address is not `HOST:PORT`, or its host is unknown.
    #[error("cannot resolve `{address}` ({cause}); give the server as HOST:PORT")]
    Resolve {
        /// The address, as it was given.
        address: String,
        /// The resolver's error.
        cause: io::Error,
    },
    /// No server took the connection.
    #[error(
        "cannot reach a server at {address}: {cause}. Check the address, and that the server there has printed its `listening` line"
    )]
    Connect {
        /// The address, as it was given.
        address: String,
        /// The error at the last of the host's addresses.
        cause: io::Error,
    },
    /// A socket could not be bound.
    #[error("cannot listen on `{address}`: {cause}. Give a free HOST:PORT of this machine")]
    Listen {
        /// The address, as it was given.
        address: String,
        /// The system's error.
        cause: io::Error,
    },
    /// The options of a connected socket could not be set.
    #[error("cannot set up the connection: {0}")]
    Socket(io::Error),
    /// The peer sent no whole message in time, or took none.
    #[error("{peer} did not answer within {} seconds", timeout.as_secs())]
    TimedOut {
        /// Who was silent.
        peer: Peer,
        /// How long it had.
        timeout: Duration,
    },
    /// The server needed this connection's place for a client that held fewer. The peer is told
    /// [`Refusal::Busy`].
    #[error("evicted to make room for another client, since this address held the most")]
    Evicted,
    /// The client opened with something else, which this names.
    #[error("the bytes received are not a Velu frame, but {0}")]
    OtherProtocol(&'static str),
    /// A connection from a proxy did not say whom it is for.
    #[error("a --trusted-proxy sent no sound PROXY header; in HAProxy, add `send-proxy-v2`")]
    NoProxyHeader,
    /// The peer hung up.
    #[error("{0} closed the link before the exchange was over")]
    Closed(Peer),
    /// Reading or writing failed in another way.
    #[error("the link to {peer} failed: {cause}")]
    Link {
        /// The other end.
        peer: Peer,
        /// The error of the system, or of TLS.
        cause: io::Error,
    },
    /// A client's TLS handshake failed.
    #[error(
        "TLS with {address} failed: {cause}. Check that the server has --tls-cert, that its \
         certificate names `{host}`, and that --ca or the system trusts it"
    )]
    TlsWithServer {
        /// The server's address, as it was given.
        address: String,
        /// The name that its certificate must have.
        host: String,
        /// Of the kind `InvalidData` if TLS itself objected.
        cause: io::Error,
    },
    /// A server's TLS handshake failed.
    #[error("TLS with the client failed: {0}")]
    TlsWithClient(io::Error),
    /// A client began TLS with a server that has no [`Identity`](crate::Identity).
    #[error("the client wants TLS, and there is no certificate")]
    NoCertificate,
    /// The TLS library lacks TLS 1.3.
    #[error("cannot set up TLS: {0}")]
    TlsSetup(io::Error),
    /// A file of certificates or a private key is of no use.
    #[error("cannot use {}: {cause}", path.display())]
    Pem {
        /// The file.
        path: PathBuf,
        /// Of the kind `InvalidData` if the file could be read.
        cause: io::Error,
    },
    /// Both parties of a [`Loopback`](crate::Loopback) want to receive.
    #[error("both sides are waiting for a message")]
    Deadlock,
    /// The system gave no seed.
    #[error("cannot get random bytes from the system: {0}")]
    Random(io::Error),
    /// The system is out of threads, or of what they need.
    #[error("cannot start a thread: {0}")]
    Thread(io::Error),
}

impl Error {
    /// Whether the same request may succeed later, on a new connection, with nothing changed. Data
    /// whose reply was lost may have been acted on already.
    ///
    /// Some mistakes look like outages, and count as retryable: an unknown host, a wrong port, or
    /// TLS to a server that has none. So limit the retries.
    pub fn is_retryable(&self) -> bool {
        match self {
            Self::Protocol(error) => matches!(
                error,
                velu_core::Error::Refused(
                    Refusal::Busy
                        | Refusal::Throttled
                        | Refusal::Unavailable
                        | Refusal::BackendDown
                        | Refusal::BackendSlow
                )
            ),
            Self::Frame(error) => matches!(
                error,
                FrameError::Truncated | FrameError::Checksum | FrameError::Sequence { .. }
            ),
            Self::Resolve { cause, .. }
            | Self::TlsWithServer { cause, .. }
            | Self::TlsWithClient(cause) => {
                !matches!(cause.kind(), ErrorKind::InvalidInput | ErrorKind::InvalidData)
            }
            Self::Listen { cause, .. } => cause.kind() == ErrorKind::AddrInUse,
            Self::Connect { .. }
            | Self::Socket(_)
            | Self::TimedOut { .. }
            | Self::Evicted
            | Self::Closed(_)
            | Self::Link { .. }
            | Self::Thread(_) => true,
            Self::Rejected(_)
            | Self::OtherProtocol(_)
            | Self::NoProxyHeader
            | Self::NoCertificate
            | Self::TlsSetup(_)
            | Self::Pem { .. }
            | Self::Deadlock
            | Self::Random(_) => false,
        }
    }

    /// Whether this is a wrong password, or something that must look like one.
    pub fn is_denied(&self) -> bool {
        matches!(self, Self::Protocol(velu_core::Error::Denied))
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        velu_core::Error::Refused(refusal).into()
    }
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Client => "the client",
            Self::Server => "the server",
        })
    }
}
