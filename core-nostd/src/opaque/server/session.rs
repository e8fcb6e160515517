//! What a server holds after a login.

use std::fmt;

use super::Record;
use crate::opaque::Key;

/// A client that has proved its password. [`Channel::server`](crate::channel::Channel::server)
/// makes an encrypted channel of its key.
pub struct Session {
    pub(super) user: String,
    pub(super) key: Key,
    /// The record that was opened.
    pub(super) record: Record,
}

impl Session {
    /// The account's name.
    pub fn user(&self) -> &str {
        &self.user
    }

    /// The session key, which the client holds too.
    pub fn key(&self) -> &Key {
        &self.key
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("user", &self.user).finish_non_exhaustive()
    }
}
