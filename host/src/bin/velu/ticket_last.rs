//! What `velu login` does in its session.

use velu_core::Error;
use velu_core::conversation::{FollowUp, Once, Script};
use velu_core::opaque::Ticket;

/// Asks for any ticket only after the reply. A command that fails saves none, and at the server a new
/// ticket may have ended the saved one.
pub struct TicketLast<'a> {
    pub once: Once<'a>,
    pub gets_ticket: bool,
    pub ticket: Option<Ticket>,
}

impl Script for TicketLast<'_> {
    fn follow_up(&mut self) -> FollowUp<'_> {
        match self.once.follow_up() {
            FollowUp::End if self.gets_ticket && self.ticket.is_none() => FollowUp::GetTicket,
            other => other,
        }
    }

    fn has_follow_up(&self) -> bool {
        self.gets_ticket || self.once.has_follow_up()
    }

    fn accept_reply(&mut self, reply: &[u8]) -> Result<(), Error> {
        self.once.accept_reply(reply)
    }

    fn accept_ticket(&mut self, ticket: Ticket) -> Result<(), Error> {
        self.ticket = Some(ticket);
        Ok(())
    }
}
