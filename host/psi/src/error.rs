//! What can go wrong with a set's file, or with a data folder.

use std::fmt::Display;
use std::path::Path;

/// A result with this crate's error.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Every message names the cause and, where there is something to do, says what.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A line of a set's file cannot be read for certain.
    #[error("line {line}: {cause}")]
    Line {
        /// Counted from 1.
        line: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// A file or a folder cannot be used.
    #[error("{0}")]
    File(String),
    /// The PRF failed.
    #[error(transparent)]
    Protocol(#[from] velu_core::Error),
}

impl Error {
    pub(crate) fn at(line: usize, cause: impl Into<String>) -> Self {
        Self::Line { line, cause: cause.into() }
    }

    /// For a failed check of memory.
    pub(crate) fn too_large(cause: std::io::Error) -> Self {
        Self::File(format!("the set is too large: {cause}"))
    }

    pub(crate) fn cannot(verb: &str, path: &Path, cause: impl Display) -> Self {
        Self::File(format!("cannot {verb} {}: {cause}", path.display()))
    }
}
