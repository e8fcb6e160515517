//! The client's side of a conversation.

use core::mem;
use core::ops::ControlFlow;

use super::{FollowUp, Script};
use crate::channel::Channel;
use crate::opaque::{Credentials, LoggedIn, Login, Registered, Registration};
use crate::oprf::Evaluator;
use crate::{Context, Error, MAX_MESSAGE, Outbox, Party, Secret, Step};
#[cfg(feature = "tickets")]
use crate::{noise::KeyPair, opaque::Suite, opaque::Ticket};

/// The result of a conversation.
#[derive(Debug)]
#[non_exhaustive]
pub struct Finished {
    /// The login's keys.
    pub logged_in: LoggedIn,
    /// After a change of password, the account's new export key.
    pub changed: Option<Registered>,
}

/// Logs in, and then does what its script says.
pub struct Client<S> {
    script: S,
    evaluator: Evaluator,
    #[cfg(feature = "tickets")]
    suite: Suite,
    stage: Stage,
    /// Whether an error has ended a change of password that may have taken effect.
    lost_receipt: bool,
}

#[allow(clippy::large_enum_variant, reason = "there is no allocator")]
enum Stage {
    LogIn(Login),
    /// The script is to say what comes next.
    Idle(Session),
    ExpectReply(Session),
    #[cfg(feature = "tickets")]
    ExpectTicket(Session, KeyPair),
    ChangePassword(Session, Registration),
    Over,
}

struct Session {
    logged_in: LoggedIn,
    channel: Channel,
}

impl<S: Script> Client<S> {
    /// Fails only if this build lacks the evaluator, which a change of password uses too.
    // Never inlined, so that its copies of the login do not stay in the frame that drives it.
    #[inline(never)]
    pub fn new(
        credentials: &Credentials,
        evaluator: Evaluator,
        script: S,
        cx: &mut Context,
    ) -> Result<Self, Error> {
        Ok(Self::after(Login::new(credentials, evaluator, cx)?, evaluator, script))
    }

    /// The same on the connection over which a `hybrid` login's OTs were prepared.
    #[cfg(all(feature = "hybrid", feature = "ot"))]
    #[inline(never)]
    pub fn prepared(
        credentials: &Credentials,
        prepared: crate::opaque::Prepared,
        script: S,
        cx: &mut Context,
    ) -> Result<Self, Error> {
        Ok(Self::after(Login::prepared(credentials, prepared, cx)?, Evaluator::Ot, script))
    }

    fn after(mut login: Login, evaluator: Evaluator, script: S) -> Self {
        if script.has_follow_up() {
            login.promise_more();
        }
        Self {
            script,
            evaluator,
            #[cfg(feature = "tickets")]
            suite: login.suite(),
            stage: Stage::LogIn(login),
            lost_receipt: false,
        }
    }

    /// Drops every secret after an error.
    #[inline(never)]
    fn end(&mut self) {
        self.lost_receipt = self.outcome_is_unknown();
        self.stage = Stage::Over;
    }

    // A login's deepest frames lie on top of this one. So whatever moves a stage is in a function
    // of its own, never inlined.
    fn advance(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Finished>, Error> {
        loop {
            match &mut self.stage {
                Stage::LogIn(login) => match login_next(login, outbox, cx)?.into_flow() {
                    ControlFlow::Continue(step) => return Ok(step),
                    ControlFlow::Break(logged_in) => self.stage.open_session(logged_in),
                },
                Stage::Idle(_) => {
                    if let Some(step) = self.follow_up(outbox, cx)? {
                        return Ok(step);
                    }
                }
                Stage::ExpectReply(_) => return Ok(Step::Receive),
                #[cfg(feature = "tickets")]
                Stage::ExpectTicket(..) => return Ok(Step::Receive),
                Stage::ChangePassword(session, registration) => {
                    let step = session.channel.tunnel(registration).next(outbox, cx)?;
                    return match step.into_flow() {
                        ControlFlow::Continue(step) => Ok(step),
                        ControlFlow::Break(registered) => self.stage.finish(Some(registered)),
                    };
                }
                Stage::Over => return Err(Error::OutOfTurn),
            }
        }
    }

    /// Begins what the script says. There is no step yet if that is a change of password.
    #[inline(never)]
    fn follow_up(
        &mut self,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Option<Step<Finished>>, Error> {
        match self.script.follow_up() {
            FollowUp::End => self.stage.finish(None).map(Some),
            FollowUp::Send(data) => {
                let mut session = self.stage.take_session()?;
                session.channel.seal(data, outbox, cx)?;
                self.stage = Stage::ExpectReply(session);
                Ok(Some(Step::Send))
            }
            FollowUp::ChangePassword(new) => {
                let registration = Registration::new(new, self.evaluator, cx)?;
                self.stage = Stage::ChangePassword(self.stage.take_session()?, registration);
                Ok(None)
            }
            #[cfg(feature = "tickets")]
            FollowUp::GetTicket => {
                let (mut session, key) = (self.stage.take_session()?, Ticket::request(outbox, cx));
                session.channel.seal_message(outbox, cx)?;
                self.stage = Stage::ExpectTicket(session, key);
                Ok(Some(Step::Send))
            }
        }
    }

    #[cfg(feature = "tickets")]
    #[inline(never)]
    fn take_ticket(&mut self, message: &[u8]) -> Result<(), Error> {
        let Stage::ExpectTicket(mut session, key) = mem::replace(&mut self.stage, Stage::Over)
        else {
            return Err(Error::OutOfTurn);
        };
        let (mut buffer, session_key) = ([0; 64], &session.logged_in.session_key);
        let answer = session.channel.open_message(message, &mut buffer)?;
        self.script.accept_ticket(Ticket::issued(answer, key, self.suite, session_key)?)?;
        self.stage = Stage::Idle(session);
        Ok(())
    }

    #[inline(never)]
    fn take_reply(&mut self, message: &[u8]) -> Result<(), Error> {
        let (mut session, mut buffer) = (self.stage.take_session()?, Secret::<MAX_MESSAGE>::zero());
        self.script.accept_reply(session.channel.open(message, buffer.expose_mut())?)?;
        self.stage = Stage::Idle(session);
        Ok(())
    }
}

// The login's steps are never inlined, so that they take no stack during a change of password.
#[inline(never)]
fn login_next(
    login: &mut Login,
    outbox: &mut Outbox,
    cx: &mut Context,
) -> Result<Step<LoggedIn>, Error> {
    login.next(outbox, cx)
}

#[inline(never)]
fn login_receive(login: &mut Login, message: &[u8], cx: &mut Context) -> Result<(), Error> {
    login.receive(message, cx)
}

impl Stage {
    #[inline(never)]
    fn open_session(&mut self, logged_in: LoggedIn) {
        *self = Self::Idle(Session { channel: Channel::client(&logged_in.session_key), logged_in });
    }

    #[inline(never)]
    fn take_session(&mut self) -> Result<Session, Error> {
        match mem::replace(self, Self::Over) {
            Self::Idle(session) | Self::ExpectReply(session) | Self::ChangePassword(session, _) => {
                Ok(session)
            }
            _ => Err(Error::OutOfTurn),
        }
    }

    #[inline(never)]
    fn finish(&mut self, changed: Option<Registered>) -> Result<Step<Finished>, Error> {
        Ok(Step::Done(Finished { logged_in: self.take_session()?.logged_in, changed }))
    }
}

impl<S: Script> Party for Client<S> {
    type Output = Finished;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Finished>, Error> {
        self.advance(outbox, cx).inspect_err(|_| self.end())
    }

    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        let result = match &mut self.stage {
            Stage::LogIn(login) => login_receive(login, message, cx),
            Stage::ExpectReply(_) => self.take_reply(message),
            #[cfg(feature = "tickets")]
            Stage::ExpectTicket(..) => self.take_ticket(message),
            Stage::ChangePassword(session, registration) => {
                session.channel.tunnel(registration).receive(message, cx)
            }
            Stage::Idle(_) | Stage::Over => Err(Error::OutOfTurn),
        };
        result.inspect_err(|_| self.end())
    }

    fn work(&mut self, cx: &mut Context) -> Result<bool, Error> {
        let result = match &mut self.stage {
            Stage::LogIn(login) => login.work(cx),
            Stage::ChangePassword(_, registration) => registration.work(cx),
            _ => Ok(false),
        };
        result.inspect_err(|_| self.end())
    }

    fn outcome_is_unknown(&self) -> bool {
        match &self.stage {
            Stage::ChangePassword(_, registration) => registration.outcome_is_unknown(),
            _ => self.lost_receipt,
        }
    }
}
