//! What can go wrong on a host.

use std::fmt::Display;

use velu_core::wire::FrameError;

/// A result with this crate's error.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Every message names the cause and, where there is something to do, says what.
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
    /// A device reported an error.
    #[error("the device reports: {0}")]
    Device(String),
    /// A link, a file, the database or an emulator failed.
    #[error("{0}")]
    Io(String),
}

impl Error {
    /// Whether this is a wrong password, or something that must look like one.
    pub fn is_denied(&self) -> bool {
        matches!(self, Self::Protocol(velu_core::Error::Denied))
    }

    pub(crate) fn io(what: impl Display, cause: impl Display) -> Self {
        Self::Io(format!("{what}: {cause}"))
    }
}

impl From<velu_sql::Error> for Error {
    fn from(error: velu_sql::Error) -> Self {
        Self::Io(error.to_string())
    }
}

impl From<velu_core::Refusal> for Error {
    fn from(refusal: velu_core::Refusal) -> Self {
        velu_core::Error::Refused(refusal).into()
    }
}

impl From<&velu_net::Error> for Error {
    fn from(error: &velu_net::Error) -> Self {
        match error {
            velu_net::Error::Protocol(error) => Self::Protocol(*error),
            velu_net::Error::Frame(error) => Self::Frame(*error),
            velu_net::Error::Rejected(text) => Self::Rejected(text.clone()),
            velu_net::Error::Evicted => velu_core::Refusal::Busy.into(),
            _ => Self::Io(error.to_string()),
        }
    }
}

impl From<velu_net::Error> for Error {
    fn from(error: velu_net::Error) -> Self {
        (&error).into()
    }
}

impl From<velu_lab::Error> for Error {
    fn from(error: velu_lab::Error) -> Self {
        match error {
            velu_lab::Error::Exchange(error) => error.into(),
            velu_lab::Error::Reported(text) => Self::Device(text),
            _ => Self::Io(error.to_string()),
        }
    }
}

impl From<&velu_server::Error> for Error {
    fn from(error: &velu_server::Error) -> Self {
        match error {
            velu_server::Error::Protocol(error) => Self::Protocol(*error),
            velu_server::Error::Net(error) => error.into(),
            velu_server::Error::WorkSpent(_) => velu_core::Refusal::Throttled.into(),
            _ => Self::Io(error.to_string()),
        }
    }
}

impl From<velu_server::Error> for Error {
    fn from(error: velu_server::Error) -> Self {
        (&error).into()
    }
}
