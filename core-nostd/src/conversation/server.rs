//! The server's side of a conversation.

use std::mem;
use std::ops::ControlFlow;
use std::time::Duration;

use zeroize::Zeroizing;

use crate::channel::Channel;
use crate::opaque::server::{Accounts, Exchange, Outcome, Session};
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, MAX_MESSAGE, Outbox, Party, Refusal, Step};

/// What a [`Server`] asks of the program around it.
pub trait Application {
    /// Where its exchanges find and keep records.
    type Accounts: Accounts;

    /// A new exchange, for the client's first message, or for `session`'s ticket or change of password.
    fn exchange(&mut self, session: Option<&Session>) -> Result<Exchange<Self::Accounts>, Refusal>;

    /// Called when an exchange has succeeded and its last message has been taken from the outbox. A
    /// resumption has succeeded when its first sealed message has opened.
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
    /// An exchange is under way, or data awaits its reply.
    Busy,
    /// The client has logged in, and is owed nothing. If it leaves now, that is no error.
    Idle,
    /// The conversation has ended.
    Over,
    /// The client has prepared OTs, and its user may be typing. If it leaves now, that is no error.
    Prepared,
}

/// Serves a registration or an enrolment, or else a login or a resumption and then its session.
///
/// It is done once it has stored a record. Any other session lasts until the client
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
    /// The handshake's response is to be sent, and then a sealed message must prove the client.
    Resume {
        exchange: Box<Exchange<A>>,
        keys: Box<Established>,
        response: Option<Box<Outbox>>,
    },
    Idle(Box<Established>),
    /// The message has been sealed.
    Reply {
        keys: Box<Established>,
        message: Box<Outbox>,
    },
}

/// A session's keys. They never move out of their box, so that dropping it zeroes the only copy.
struct Established {
    session: Session,
    channel: Channel,
    /// Whether it has asked for its one ticket.
    has_ticket: bool,
}

impl Established {
    fn new(session: Session) -> Box<Self> {
        Box::new(Self { channel: Channel::server(session.key()), session, has_ticket: false })
    }

    fn open(&mut self, sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>, Error> {
        let mut opened = Zeroizing::new(vec![0; sealed.len().min(MAX_MESSAGE)]);
        let length = self.channel.open_message(sealed, &mut opened)?.len();
        opened.truncate(length);
        Ok(opened)
    }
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
            Stage::Exchange(exchange) | Stage::Resume { exchange, .. } => Some(exchange),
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
            Stage::Exchange(_) | Stage::Resume { .. } | Stage::Reply { .. } => Phase::Busy,
        }
    }

    fn advance(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Outcome>, Error> {
        let exchange = match &mut self.stage {
            Stage::Start | Stage::Idle(..) => return Ok(Step::Receive),
            Stage::Resume { response, .. } => {
                let Some(mut response) = response.take() else { return Ok(Step::Receive) };
                mem::swap(outbox, &mut response);
                return Ok(Step::Send);
            }
            Stage::Reply { .. } => return self.reply(outbox),
            Stage::Exchange(exchange) => exchange,
        };
        let outcome = match exchange.next(outbox, cx)?.into_flow() {
            ControlFlow::Continue(step) => return Ok(step),
            ControlFlow::Break(outcome) => outcome,
        };
        self.application.succeeded(exchange, &outcome);
        self.stage = Stage::Start;
        let Outcome::LoggedIn(session) = outcome else { return Ok(Step::Done(outcome)) };
        self.stage = Stage::Idle(Established::new(session));
        Ok(Step::Receive)
    }

    fn reply(&mut self, outbox: &mut Outbox) -> Result<Step<Outcome>, Error> {
        let Stage::Reply { keys, mut message } = mem::replace(&mut self.stage, Stage::Start) else {
            return Err(Error::OutOfTurn);
        };
        mem::swap(outbox, &mut message);
        self.stage = Stage::Idle(keys);
        Ok(Step::Send)
    }

    fn new_exchange(&mut self, session: Option<&Session>) -> Result<Exchange<A::Accounts>, Error> {
        self.application.exchange(session).map_err(Error::Refused)
    }

    /// Keeps an exchange that has failed, to be asked about.
    fn fail(&mut self, exchange: Box<Exchange<A::Accounts>>, error: Error) -> Result<(), Error> {
        self.stage = Stage::Exchange(exchange);
        Err(error)
    }

    fn take(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        let mut exchange = match mem::replace(&mut self.stage, Stage::Start) {
            Stage::Start if Kind::of(message) == Some(Kind::Resume) => {
                return self.resume(message, cx);
            }
            Stage::Start => Box::new(self.new_exchange(None)?),
            Stage::Exchange(exchange) => exchange,
            Stage::Resume { exchange, mut keys, response: None } => {
                let opened = match keys.open(message) {
                    Ok(opened) => opened,
                    Err(error) => return self.fail(exchange, error),
                };
                self.application.succeeded(&exchange, &Outcome::Resumed(keys.session.duplicate()));
                return self.dispatch(keys, &opened, cx);
            }
            Stage::Idle(mut keys) => {
                let opened = keys.open(message)?;
                return self.dispatch(keys, &opened, cx);
            }
            Stage::Resume { .. } | Stage::Reply { .. } => return Err(Error::OutOfTurn),
        };
        let result = exchange.receive(message, cx);
        self.stage = Stage::Exchange(exchange);
        result
    }

    fn resume(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        let (mut exchange, mut response) =
            (Box::new(self.new_exchange(None)?), Box::<Outbox>::default());
        let keys = match exchange.resume(message, &mut response, cx) {
            Ok(session) => Established::new(session),
            Err(error) => return self.fail(exchange, error),
        };
        self.stage = Stage::Resume { exchange, keys, response: Some(response) };
        Ok(())
    }

    /// Acts on a session's message, which has been opened.
    fn dispatch(
        &mut self,
        mut keys: Box<Established>,
        opened: &[u8],
        cx: &mut Context,
    ) -> Result<(), Error> {
        let (Established { session, channel, has_ticket }, mut message) =
            (&mut *keys, Box::<Outbox>::default());
        match Kind::of(opened) {
            Some(Kind::Register) => {
                // The channel left in its place is never used, but is zeroed with the box.
                let channel = mem::replace(channel, Channel::server(session.key()));
                let mut exchange =
                    Box::new(self.new_exchange(Some(session))?.owned_by(session, channel));
                let result = exchange.take(opened, cx);
                self.stage = Stage::Exchange(exchange);
                return result;
            }
            Some(Kind::TicketRequest) => {
                if mem::replace(has_ticket, true) {
                    return Err(Error::Refused(Refusal::NeedsLogin));
                }
                let mut exchange = Box::new(self.new_exchange(Some(session))?);
                if let Err(error) = exchange.issue_ticket(session, opened, &mut message, cx) {
                    return self.fail(exchange, error);
                }
                channel.seal_message(&mut message, cx)?;
            }
            Some(Kind::Ping) => {
                Reader::open(opened, Kind::Ping)?.end()?;
                channel.seal_message(message.start(Kind::Ping), cx)?;
            }
            _ => {
                let reply =
                    self.application.answer(session, Reader::open(opened, Kind::Data)?.rest())?;
                channel.seal(&Zeroizing::new(reply), &mut message, cx)?;
            }
        }
        self.stage = Stage::Reply { keys, message };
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

    fn retry_after(&self) -> Option<Duration> {
        self.exchange()?.retry_after()
    }
}
