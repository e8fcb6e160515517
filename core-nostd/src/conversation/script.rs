//! What a client does once it has logged in.

use crate::Error;
use crate::opaque::Credentials;
#[cfg(feature = "tickets")]
use crate::opaque::Ticket;

/// The next thing to do in a session.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum FollowUp<'a> {
    /// End the conversation.
    End,
    /// Send up to [`MAX_DATA`](crate::channel::MAX_DATA) bytes, and wait for the reply.
    Send(&'a [u8]),
    /// Give the account these credentials, which must have its name. That ends the conversation.
    ChangePassword(&'a Credentials),
    /// Ask for a ticket, which goes to [`Script::accept_ticket`]. A login gets at most one.
    #[cfg(feature = "tickets")]
    GetTicket,
}

/// The application's part in a [`Client`](super::Client)'s session.
pub trait Script {
    /// Says what to do next. It is asked after the login, and after each reply or ticket.
    fn follow_up(&mut self) -> FollowUp<'_>;

    /// Whether the first follow-up will be something other than [`FollowUp::End`]. In the `hybrid`
    /// and `compact` suites it then travels with the login's last message, which saves a round trip.
    fn has_follow_up(&self) -> bool {
        false
    }

    /// Takes the server's reply to the data that was sent last. An error ends the conversation.
    fn accept_reply(&mut self, reply: &[u8]) -> Result<(), Error>;

    /// Takes the ticket that it has asked for, which the server has stored by now.
    #[cfg(feature = "tickets")]
    fn accept_ticket(&mut self, _ticket: Ticket) -> Result<(), Error> {
        Err(Error::Unsupported("keeping of a ticket by this script"))
    }
}

impl<S: Script + ?Sized> Script for &mut S {
    fn follow_up(&mut self) -> FollowUp<'_> {
        (**self).follow_up()
    }

    fn has_follow_up(&self) -> bool {
        (**self).has_follow_up()
    }

    fn accept_reply(&mut self, reply: &[u8]) -> Result<(), Error> {
        (**self).accept_reply(reply)
    }

    #[cfg(feature = "tickets")]
    fn accept_ticket(&mut self, ticket: Ticket) -> Result<(), Error> {
        (**self).accept_ticket(ticket)
    }
}

/// A script with one follow-up.
pub struct Once<'a> {
    follow_up: FollowUp<'a>,
    buffer: &'a mut [u8],
    reply_length: usize,
}

impl<'a> Once<'a> {
    /// A reply goes to `buffer`. One that is longer ends the conversation with an error.
    pub fn new(follow_up: FollowUp<'a>, buffer: &'a mut [u8]) -> Self {
        Self { follow_up, buffer, reply_length: 0 }
    }

    /// The server's reply, which is empty until one has come.
    pub fn reply(&self) -> &[u8] {
        &self.buffer[..self.reply_length]
    }
}

impl Script for Once<'_> {
    fn follow_up(&mut self) -> FollowUp<'_> {
        core::mem::replace(&mut self.follow_up, FollowUp::End)
    }

    fn has_follow_up(&self) -> bool {
        !matches!(self.follow_up, FollowUp::End)
    }

    fn accept_reply(&mut self, reply: &[u8]) -> Result<(), Error> {
        let kept = self.buffer.get_mut(..reply.len()).ok_or(Error::TooLong("sealed message"))?;
        kept.copy_from_slice(reply);
        self.reply_length = reply.len();
        Ok(())
    }
}

/// A script that gets a ticket, and then does what another says.
#[cfg(feature = "tickets")]
pub struct WithTicket<S> {
    /// The other script.
    pub script: S,
    /// The ticket, once it has come. It is good even if the conversation fails afterwards.
    pub ticket: Option<Ticket>,
}

#[cfg(feature = "tickets")]
impl<S> WithTicket<S> {
    /// One that has no ticket yet.
    pub fn new(script: S) -> Self {
        Self { script, ticket: None }
    }
}

#[cfg(feature = "tickets")]
impl<S: Script> Script for WithTicket<S> {
    fn follow_up(&mut self) -> FollowUp<'_> {
        if self.ticket.is_none() { FollowUp::GetTicket } else { self.script.follow_up() }
    }

    fn has_follow_up(&self) -> bool {
        self.ticket.is_none() || self.script.has_follow_up()
    }

    fn accept_reply(&mut self, reply: &[u8]) -> Result<(), Error> {
        self.script.accept_reply(reply)
    }

    fn accept_ticket(&mut self, ticket: Ticket) -> Result<(), Error> {
        self.ticket = Some(ticket);
        Ok(())
    }
}
