//! A change of password: a registration inside a session.

use super::{Accounts, Exchange, Outcome, Session};
use crate::channel::Channel;
use crate::{Context, Error, Outbox, Party, Step};

/// The server's side. It takes only messages that were sealed under the session's key, and replaces
/// the record only if it is still the one that the session opened.
pub struct PasswordChange<A> {
    exchange: Exchange<A>,
    channel: Channel,
}

impl<A: Accounts> PasswordChange<A> {
    /// `exchange` must be new, and `channel` the server's end for `session`.
    pub fn new(exchange: Exchange<A>, session: &Session, channel: Channel) -> Self {
        Self { exchange: exchange.owned_by(session), channel }
    }

    /// Takes the first message, which a session has opened already to see what it is.
    pub(crate) fn begin(&mut self, request: &[u8], cx: &mut Context) -> Result<(), Error> {
        self.exchange.receive(request, cx)
    }

    pub(crate) fn exchange(&self) -> &Exchange<A> {
        &self.exchange
    }
}

impl<A: Accounts> Party for PasswordChange<A> {
    type Output = Outcome;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Outcome>, Error> {
        self.channel
            .tunnel(&mut self.exchange)
            .next(outbox, cx)
            .inspect_err(|_| self.exchange.end())
    }

    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        self.channel
            .tunnel(&mut self.exchange)
            .receive(message, cx)
            .inspect_err(|_| self.exchange.end())
    }
}
