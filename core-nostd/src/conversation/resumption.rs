//! The client's side of a conversation that a ticket opens.

use core::mem;

use super::{FollowUp, Script};
use crate::channel::Channel;
use crate::noise::Handshake;
use crate::opaque::limits::{MAX_NAME, check_name};
use crate::opaque::ticket::{TELL_NAME, resumed_key};
use crate::opaque::{SessionKey, Ticket};
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, MAX_MESSAGE, Outbox, Party, Refusal, Secret, Step};

/// The result of a resumption. It has no export key, since no password was given.
#[derive(Debug)]
#[non_exhaustive]
pub struct Resumed {
    /// A fresh key, which the server holds too.
    pub session_key: SessionKey,
    name: heapless::String<MAX_NAME>,
}

impl Resumed {
    /// The account's name, if it was [asked for](Resumption::asking_name).
    pub fn name(&self) -> Option<&str> {
        Some(&*self.name).filter(|name| !name.is_empty())
    }
}

/// Opens a session with a ticket, and then sends what its script says. It can neither change the
/// password nor get another ticket.
///
/// A ticket that has ended gives [`Refusal::BadTicket`]. Anyone on the link can forge that, so keep
/// the ticket until a login has succeeded, and count that login against your own limit on retries.
pub struct Resumption<'a, S> {
    script: S,
    asks_name: bool,
    stage: Stage<'a>,
}

enum Stage<'a> {
    SendTicket(&'a Ticket),
    ExpectResponse(Handshake),
    Open(Session, Turn),
    Over,
}

struct Session {
    resumed: Resumed,
    channel: Channel,
}

#[derive(Clone, Copy, PartialEq)]
enum Turn {
    /// The server has yet to get the sealed message that proves the client.
    First,
    ExpectReply,
    Later,
    ExpectPing,
    Finish,
}

impl<'a, S: Script> Resumption<'a, S> {
    /// The script's first data goes out after one round trip.
    pub fn new(ticket: &'a Ticket, script: S) -> Self {
        Self { script, asks_name: false, stage: Stage::SendTicket(ticket) }
    }

    /// Has the server say whose ticket it is, since a ticket has no room for a name.
    #[must_use]
    pub fn asking_name(self) -> Self {
        Self { asks_name: true, ..self }
    }
}

impl Resumed {
    #[inline(never)]
    fn read(handshake: &mut Handshake, message: &[u8]) -> Result<Self, Error> {
        let (kind, mut buffer) = (Kind::Resumed, [0; MAX_NAME]);
        let name = match handshake.read((kind, Reader::open(message, kind)?.rest()), &mut buffer)? {
            [] => Default::default(),
            name => check_name(name)?.try_into().or(Err(Error::UserName))?,
        };
        Ok(Self { session_key: resumed_key(handshake), name })
    }
}

/// A resumption's handshake alone, for a driver that keeps the channel itself. The server has its
/// proof of the client only with the first sealed message.
pub struct Opening(OpeningStage);

#[allow(clippy::large_enum_variant, reason = "there is no allocator")]
enum OpeningStage {
    SendTicket(Ticket),
    ExpectResponse(Handshake),
    Finish(SessionKey),
    Over,
}

impl Opening {
    /// One that has sent nothing yet.
    pub fn new(ticket: Ticket) -> Self {
        Self(OpeningStage::SendTicket(ticket))
    }
}

impl Party for Opening {
    type Output = SessionKey;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<SessionKey>, Error> {
        let step;
        (self.0, step) = match mem::replace(&mut self.0, OpeningStage::Over) {
            OpeningStage::SendTicket(ticket) => {
                (OpeningStage::ExpectResponse(ticket.present(&[], outbox, cx)?), Step::Send)
            }
            waiting @ OpeningStage::ExpectResponse(_) => (waiting, Step::Receive),
            OpeningStage::Finish(key) => (OpeningStage::Over, Step::Done(key)),
            OpeningStage::Over => return Err(Error::OutOfTurn),
        };
        Ok(step)
    }

    fn receive(&mut self, message: &[u8], _: &mut Context) -> Result<(), Error> {
        let OpeningStage::ExpectResponse(mut handshake) =
            mem::replace(&mut self.0, OpeningStage::Over)
        else {
            return Err(Error::OutOfTurn);
        };
        self.0 = OpeningStage::Finish(Resumed::read(&mut handshake, message)?.session_key);
        Ok(())
    }
}

impl<S: Script> Party for Resumption<'_, S> {
    type Output = Resumed;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Resumed>, Error> {
        let step;
        (self.stage, step) = match mem::replace(&mut self.stage, Stage::Over) {
            Stage::SendTicket(ticket) => {
                let payload = if self.asks_name { TELL_NAME } else { &[] };
                (Stage::ExpectResponse(ticket.present(payload, outbox, cx)?), Step::Send)
            }
            Stage::Open(mut session, turn @ (Turn::First | Turn::Later)) => {
                let turn = match self.script.follow_up() {
                    FollowUp::Send(data) => {
                        session.channel.seal(data, outbox, cx).map(|()| Turn::ExpectReply)?
                    }
                    FollowUp::End if turn == Turn::First => {
                        session.channel.seal_message(outbox.start(Kind::Ping), cx)?;
                        Turn::ExpectPing
                    }
                    FollowUp::End => return Ok(Step::Done(session.resumed)),
                    FollowUp::ChangePassword(_) | FollowUp::GetTicket => {
                        return Err(Error::Refused(Refusal::NeedsLogin));
                    }
                };
                (Stage::Open(session, turn), Step::Send)
            }
            Stage::Open(session, Turn::Finish) => (Stage::Over, Step::Done(session.resumed)),
            waiting @ (Stage::ExpectResponse(_) | Stage::Open(..)) => (waiting, Step::Receive),
            Stage::Over => return Err(Error::OutOfTurn),
        };
        Ok(step)
    }

    fn receive(&mut self, message: &[u8], _: &mut Context) -> Result<(), Error> {
        self.stage = match mem::replace(&mut self.stage, Stage::Over) {
            Stage::ExpectResponse(mut handshake) => {
                let resumed = Resumed::read(&mut handshake, message)?;
                let channel = Channel::client(&resumed.session_key);
                Stage::Open(Session { resumed, channel }, Turn::First)
            }
            Stage::Open(mut session, Turn::ExpectReply) => {
                let mut buffer = Secret::<MAX_MESSAGE>::zero();
                self.script.accept_reply(session.channel.open(message, buffer.expose_mut())?)?;
                Stage::Open(session, Turn::Later)
            }
            Stage::Open(mut session, Turn::ExpectPing) => {
                Reader::open(session.channel.open_message(message, &mut [0])?, Kind::Ping)?;
                Stage::Open(session, Turn::Finish)
            }
            Stage::SendTicket(_) | Stage::Open(..) | Stage::Over => return Err(Error::OutOfTurn),
        };
        Ok(())
    }
}
