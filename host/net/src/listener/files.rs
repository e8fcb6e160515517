//! Having a file descriptor for every connection, and one with which to say "busy".

use std::io;
use std::os::fd::{AsFd, OwnedFd};

use rustix::io::Errno;
use rustix::process::{Resource, getrlimit};

/// The most connections that leave the process some descriptors for its databases and its backend.
pub(super) fn room() -> usize {
    let files = getrlimit(Resource::Nofile).current.and_then(|files| files.try_into().ok());
    files.map_or(usize::MAX, |files: usize| files - (files / 8).clamp(32, 512).min(files / 2))
}

/// A descriptor that is held back, in case the rest of the process takes more than that.
#[derive(Default)]
pub(super) struct Reserve(Option<OwnedFd>);

impl Reserve {
    /// Whether there is one, now. It is a copy of any `other`.
    pub fn refill(&mut self, other: impl AsFd) -> bool {
        self.0 = self.0.take().or_else(|| other.as_fd().try_clone_to_owned().ok());
        self.0.is_some()
    }

    /// Lets it go if `error` is for want of one, and tells whether that is worth another try.
    pub fn release_for(&mut self, error: &io::Error) -> bool {
        matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE))
            && self.0.take().is_some()
    }
}
