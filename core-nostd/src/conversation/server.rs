//! The server's side of a conversation.

use std::mem;
use std::ops::ControlFlow;

use zeroize::Zeroizing;

use crate::channel::Channel;
use crate::opaque::server::{Accounts, Exchange, Outcome, PasswordChange, Session};
use crate::wire::{Kind, Reader};
use crate::{Context, Error, MAX_MESSAGE, Outbox, Party, Refusal, Secret, Step};

/// What a [`Server`] asks of the program around it.
pub trait Application {
    /// Where its exchanges find and keep records.
    type Accounts: Accounts;

    /// A new exchange, for the client's first message or for a change of `session`'s password.
    fn exchange(&mut self, session: Option<&Session>) -> Result<Exchange<Self::Accounts>, Refusal>;

    /// Called when an exchange has succeeded and its last message has been taken from the outbox.
    fn succeeded(&mut self, _exchange: &Exchange<Self::Accounts>, _outcome: &Outcome) {}

    /// The reply to a session's data, of up to [`MAX_DATA`](crate::channel::MAX_DATA) bytes. An
    /// error ends the conversation, as it does for an application that takes no data.
    fn answer(&mut self, _session: &Session, _data: &[u8]) -> Result<Vec<u8>, Error> {
        Err(Error::Unsupported("sending of data to this server"))
    }
}

/// Where a conversation stands, from which its transport chooses a timeout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// The client has said nothing yet.
    Start,
    /// A registration, a login or a change of password is under way, or data awaits its reply.
    Busy,
    /// The client has logged in, and is owed nothing. If it leaves now, that is no error.
    Idle,
    /// The conversation has ended.
    Over,
    /// The client has prepared OTs, and its user may be typing. If it leaves now, that is no error.
    Prepared,
}

/// Serves a registration, or a login and then its session.
///
/// It is done after a registration or a change of password. Any other session lasts until the client
/// leaves, which the transport sees in [`Phase::Idle`]. After an error, send the client a refusal.
pub struct Server<A: Application> {
    application: A,
    stage: Stage<A::Accounts>,
    /// Whether it has ended. An exchange that failed stays in `stage`, to be asked about.
    over: bool,
}

enum Stage<A> {
    Start,
    Exchange(Box<Exchange<A>>),
    Idle(Box<Established>),
    Reply { keys: Box<Established>, reply: Zeroizing<Vec<u8>> },
    ChangePassword(Box<PasswordChange<A>>),
}

/// A session's keys. They never move out of their box, so that dropping it zeroes the only copy.
struct Established {
    session: Session,
    channel: Channel,
}

impl<A: Application> Server<A> {
    /// Waits for a client's first message.
    pub fn new(application: A) -> Self {
        Self { application, stage: Stage::Start, over: false }
    }

    /// The application that it was given.
    pub fn application(&self) -> &A {
        &self.application
    }

    /// The exchange that is under way, or that an error has ended.
    pub fn exchange(&self) -> Option<&Exchange<A::Accounts>> {
        match &self.stage {
            Stage::Exchange(exchange) => Some(exchange),
            Stage::ChangePassword(change) => Some(change.exchange()),
            Stage::Start | Stage::Idle(..) | Stage::Reply { .. } => None,
        }
    }

    /// Where the conversation stands.
    pub fn phase(&self) -> Phase {
        match &self.stage {
            _ if self.over => Phase::Over,
            Stage::Exchange(exchange) if exchange.is_prepared() => Phase::Prepared,
            Stage::Start => Phase::Start,
            Stage::Idle(..) => Phase::Idle,
            Stage::Exchange(_) | Stage::Reply { .. } | Stage::ChangePassword(_) => Phase::Busy,
        }
    }

    fn advance(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Outcome>, Error> {
        let step = match &mut self.stage {
            Stage::Start | Stage::Idle(..) => return Ok(Step::Receive),
            Stage::Reply { .. } => return self.reply(outbox, cx),
            Stage::Exchange(exchange) => exchange.next(outbox, cx)?,
            Stage::ChangePassword(change) => change.next(outbox, cx)?,
        };
        let outcome = match step.into_flow() {
            ControlFlow::Continue(step) => return Ok(step),
            ControlFlow::Break(outcome) => outcome,
        };
        match &mem::replace(&mut self.stage, Stage::Start) {
            Stage::Exchange(exchange) => self.application.succeeded(exchange, &outcome),
            Stage::ChangePassword(change) => {
                self.application.succeeded(change.exchange(), &outcome)
            }
            Stage::Start | Stage::Idle(..) | Stage::Reply { .. } => {}
        }
        let Outcome::LoggedIn(session) = outcome else { return Ok(Step::Done(outcome)) };
        let channel = Channel::server(session.key());
        self.stage = Stage::Idle(Box::new(Established { session, channel }));
        Ok(Step::Receive)
    }

    fn reply(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Outcome>, Error> {
        let Stage::Reply { mut keys, reply } = mem::replace(&mut self.stage, Stage::Start) else {
            return Err(Error::OutOfTurn);
        };
        keys.channel.seal(&reply, outbox, cx)?;
        self.stage = Stage::Idle(keys);
        Ok(Step::Send)
    }

    fn take(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        let result;
        (self.stage, result) = match mem::replace(&mut self.stage, Stage::Start) {
            Stage::Start => {
                let mut exchange = self.application.exchange(None).map_err(Error::Refused)?;
                let result = exchange.receive(message, cx);
                (Stage::Exchange(Box::new(exchange)), result)
            }
            Stage::Exchange(mut exchange) => {
                let result = exchange.receive(message, cx);
                (Stage::Exchange(exchange), result)
            }
            Stage::Idle(keys) => return self.take_sealed(keys, message, cx),
            Stage::Reply { .. } => return Err(Error::OutOfTurn),
            Stage::ChangePassword(mut change) => {
                let result = change.receive(message, cx);
                (Stage::ChangePassword(change), result)
            }
        };
        result
    }

    /// Takes a session's message: data, or the registration request that changes its password.
    fn take_sealed(
        &mut self,
        mut keys: Box<Established>,
        sealed: &[u8],
        cx: &mut Context,
    ) -> Result<(), Error> {
        let Established { session, channel } = &mut *keys;
        let mut buffer = Secret::<MAX_MESSAGE>::zero();
        let message = channel.open_message(sealed, buffer.expose_mut())?;
        if Kind::of(message) == Some(Kind::Register) {
            let exchange = self.application.exchange(Some(session)).map_err(Error::Refused)?;
            // The channel left in its place is never used, but is zeroed with the box.
            let channel = mem::replace(channel, Channel::server(session.key()));
            let mut change = Box::new(PasswordChange::new(exchange, session, channel));
            let result = change.begin(message, cx);
            self.stage = Stage::ChangePassword(change);
            return result;
        }
        let reply = self.application.answer(session, Reader::open(message, Kind::Data)?.rest())?;
        self.stage = Stage::Reply { keys, reply: reply.into() };
        Ok(())
    }
}

impl<A: Application> Party for Server<A> {
    type Output = Outcome;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Outcome>, Error> {
        if mem::replace(&mut self.over, true) {
            return Err(Error::OutOfTurn);
        }
        self.advance(outbox, cx).inspect(|step| self.over = matches!(step, Step::Done(_)))
    }

    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        if mem::replace(&mut self.over, true) {
            return Err(Error::OutOfTurn);
        }
        self.take(message, cx).inspect(|()| self.over = false)
    }
}
