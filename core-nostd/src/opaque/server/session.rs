//! What a server holds after a login or a resumption.

use std::fmt;
use std::time::SystemTime;

use super::Record;
use crate::opaque::{Key, SessionKey};

/// A client that has proved its password, or a ticket.
/// [`Channel::server`](crate::channel::Channel::server) makes an encrypted channel of its key.
pub struct Session {
    pub(super) user: String,
    pub(super) key: SessionKey,
    /// The record that was opened.
    pub(super) record: Record,
    pub(super) origin: Origin,
}

#[derive(Clone, Copy)]
pub(super) enum Origin {
    /// A login, at that time.
    Login(SystemTime),
    /// The ticket with this id.
    Ticket([u8; 16]),
}

impl Session {
    pub(super) fn logged_in(user: String, key: Key, record: Record) -> Self {
        Self { user, key: SessionKey(key), record, origin: Origin::Login(SystemTime::now()) }
    }

    /// Not `Clone`, so that only a conversation can copy a session's key.
    pub(crate) fn duplicate(&self) -> Self {
        Self {
            user: self.user.clone(),
            key: self.key.clone(),
            record: self.record.clone(),
            ..*self
        }
    }

    /// The account's name.
    pub fn user(&self) -> &str {
        &self.user
    }

    /// The session key, which the client holds too.
    pub fn key(&self) -> &Key {
        &self.key
    }

    /// The same under a type of its own, which [exports](SessionKey::export) keys for other protocols.
    pub fn session_key(&self) -> &SessionKey {
        &self.key
    }

    /// The id of the ticket that it was resumed with. `None` after a login.
    pub fn ticket(&self) -> Option<&[u8; 16]> {
        match &self.origin {
            Origin::Login(_) => None,
            Origin::Ticket(id) => Some(id),
        }
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("user", &self.user).finish_non_exhaustive()
    }
}
