//! What a command has a device do after its login. Without the `channel` feature that is nothing.

#[cfg(feature = "channel")]
use velu_core::conversation::{FollowUp, Script};
#[cfg(feature = "tickets")]
use velu_core::opaque::Ticket;
#[cfg(feature = "channel")]
use velu_core::{Error, opaque::Credentials};

/// Data for the server, or its reply.
#[cfg(feature = "channel")]
type Data = zeroize::Zeroizing<heapless::Vec<u8, { velu_device::MAX_SEND }>>;

/// The script of a command's conversation.
pub(crate) struct Session {
    /// `Some` if it asks for a ticket, which is kept here. That comes last, since a failure would lose it.
    #[cfg(feature = "tickets")]
    pub ticket: Option<Option<Ticket>>,
    action: Action,
}

/// It owns its data, so that a reply can take the place of its request, and needs no stack during
/// the login.
#[allow(clippy::large_enum_variant, reason = "there is no allocator")]
pub(crate) enum Action {
    Empty,
    #[cfg(feature = "channel")]
    Send {
        data: Data,
        /// Whether the data has been replaced by the server's reply.
        replied: bool,
    },
    #[cfg(feature = "channel")]
    ChangePassword(Credentials),
}

impl Action {
    /// Sends any data, and keeps the reply.
    #[cfg(feature = "channel")]
    pub fn send(data: Option<&[u8]>) -> Result<Self, Error> {
        let Some(data) = data else { return Ok(Self::Empty) };
        let copy = heapless::Vec::from_slice(data).or(Err(Error::TooLong("data")))?;
        Ok(Self::Send { data: copy.into(), replied: false })
    }
}

impl From<Action> for Session {
    fn from(action: Action) -> Self {
        Self {
            #[cfg(feature = "tickets")]
            ticket: None,
            action,
        }
    }
}

impl Session {
    /// The server's reply, which is empty unless one has come.
    pub fn reply(&self) -> &[u8] {
        match &self.action {
            #[cfg(feature = "channel")]
            Action::Send { data, replied: true } => data,
            _ => &[],
        }
    }
}

#[cfg(feature = "channel")]
impl Script for Session {
    fn follow_up(&mut self) -> FollowUp<'_> {
        match &self.action {
            #[cfg(feature = "tickets")]
            Action::Empty | Action::Send { replied: true, .. }
                if matches!(self.ticket, Some(None)) =>
            {
                FollowUp::GetTicket
            }
            Action::Empty | Action::Send { replied: true, .. } => FollowUp::End,
            Action::Send { data, replied: false } => FollowUp::Send(data),
            Action::ChangePassword(new) => FollowUp::ChangePassword(new),
        }
    }

    fn has_follow_up(&self) -> bool {
        #[cfg(feature = "tickets")]
        if self.ticket.is_some() {
            return true;
        }
        !matches!(self.action, Action::Empty)
    }

    fn accept_reply(&mut self, reply: &[u8]) -> Result<(), Error> {
        let Action::Send { data, replied } = &mut self.action else { return Err(Error::OutOfTurn) };
        *replied = true;
        data.clear();
        data.extend_from_slice(reply)
            .or(Err(Error::TooLong("reply, of which a command keeps 1,024 bytes,")))
    }

    #[cfg(feature = "tickets")]
    fn accept_ticket(&mut self, ticket: Ticket) -> Result<(), Error> {
        self.ticket = Some(Some(ticket));
        Ok(())
    }
}
