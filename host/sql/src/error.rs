//! What can go wrong with a database.

use std::fmt;

/// A result with this crate's error.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What sort of failure an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Others held the database, or all of its connections, for too long.
    Busy,
    /// The database's server cannot be reached, or the connection broke. A commit that fails so
    /// may have taken effect.
    Disconnected,
    /// Something that lasts until the operator mends it, such as a full disk or a wrong password.
    Other,
}

/// A failure, in words for the operator. It never holds a URL's password.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    /// What was being done, and to which database.
    context: String,
    cause: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, cause: impl ToString) -> Self {
        Self { kind, context: String::new(), cause: cause.to_string() }
    }

    /// A failure that trying again will not mend.
    pub fn other(cause: impl ToString) -> Self {
        Self::new(ErrorKind::Other, cause)
    }

    pub(crate) fn cannot(self, verb: &str, name: &str) -> Self {
        Self { context: format!("cannot {verb} {name}: "), ..self }
    }

    /// What sort of failure it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether the same work may succeed if it is tried again.
    pub fn is_retryable(&self) -> bool {
        self.kind != ErrorKind::Other
    }

    /// The message, without the database's name.
    pub fn reason(&self) -> &str {
        &self.cause
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.context, self.cause)
    }
}

impl std::error::Error for Error {}
