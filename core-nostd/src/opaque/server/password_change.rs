//! A change of password: a registration inside a session.

use std::time::Duration;

use super::{Accounts, Exchange, Outcome, Session};
use crate::channel::Channel;
use crate::{Context, Error, Outbox, Party, Step};

/// The server's side. It takes only messages that were sealed under the session's key, and replaces
/// the record only if it is still the one that the session opened. A resumed session is refused.
pub struct PasswordChange<A>(Exchange<A>);

impl<A: Accounts> PasswordChange<A> {
    /// `exchange` must be new, and `channel` the server's end for `session`.
    pub fn new(exchange: Exchange<A>, session: &Session, channel: Channel) -> Self {
        Self(exchange.owned_by(session, channel))
    }
}

impl<A: Accounts> Party for PasswordChange<A> {
    type Output = Outcome;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Outcome>, Error> {
        self.0.next(outbox, cx)
    }

    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        self.0.receive(message, cx)
    }

    fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after()
    }
}
