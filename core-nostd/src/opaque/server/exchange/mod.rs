//! The server's side of a registration, a login or a change of password.

mod envelope;
mod request;
mod state;

use std::mem;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use state::State;
pub use state::{Exchange, Outcome};

use super::{Accounts, Attempt, Session, Setup, Terms};
use crate::opaque::Transcript;
use crate::opaque::suites::pake::server::End;
use crate::oprf::Stock;
use crate::wire::Kind;
use crate::{Context, Error, Outbox, Party, Refusal, Step};

impl<A: Accounts> Exchange<A> {
    /// A registration or a login, whichever the client's first message asks for.
    pub fn new(setup: Arc<Setup>, accounts: A, stock: impl Stock) -> Self {
        let (transcript, state) = (Transcript::default(), State::ExpectRequest);
        Self {
            setup,
            terms: Arc::default(),
            accounts,
            stock: Arc::new(stock),
            owner: None,
            attempt: None,
            charged: false,
            transcript,
            state,
        }
    }

    /// Offers only what these terms do, and serves their realm.
    #[must_use]
    pub fn on_terms(self, terms: Arc<Terms>) -> Self {
        Self { terms, ..self }
    }

    /// Whether it has prepared OTs, and waits for the login that is to use them. A client that
    /// leaves now has made no attempt.
    pub fn is_prepared(&self) -> bool {
        matches!(self.state, State::Prepared(..))
    }

    /// Makes this a change of the session's password. Its messages must go through that session's
    /// channel, as [`PasswordChange`](super::PasswordChange) sees to.
    pub(super) fn owned_by(self, session: &Session) -> Self {
        Self { owner: Some((session.user.clone(), session.record.clone())), ..self }
    }

    /// Drops every secret, after an error in the channel around it.
    pub(super) fn end(&mut self) {
        self.state = State::Over;
    }

    /// What the client has asked for, once it has said.
    pub fn attempt(&self) -> Option<&Attempt> {
        self.attempt.as_ref()
    }

    /// The accounts that it was given.
    pub fn accounts(&self) -> &A {
        &self.accounts
    }

    fn advance(
        &mut self,
        state: State,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<(State, Step<Outcome>), Error> {
        Ok(match state {
            State::Send { mut message, next } => {
                mem::swap(outbox, &mut message);
                (*next, Step::Send)
            }
            State::Evaluate { mut oprf, login } => {
                match (self.transcript.next(&mut *oprf, outbox, cx)?, login) {
                    (ControlFlow::Continue(step), login) => (State::Evaluate { oprf, login }, step),
                    (ControlFlow::Break(()), None) => (State::ExpectUpload, Step::Receive),
                    (ControlFlow::Break(()), Some((login, first_step))) => {
                        let response = self.handshake_step(login, cx, first_step)?;
                        self.advance(response, outbox, cx)?
                    }
                }
            }
            State::Prepare(mut preparation) => {
                match self.transcript.next(&mut preparation, outbox, cx)? {
                    ControlFlow::Continue(step) => (State::Prepare(preparation), step),
                    ControlFlow::Break(sender) => {
                        (State::Prepared(sender, Instant::now()), Step::Receive)
                    }
                }
            }
            State::Pake(mut server) => {
                match server.next(&mut self.accounts, &mut self.transcript, outbox, cx)?.into_flow()
                {
                    ControlFlow::Continue(step) => (State::Pake(server), step),
                    ControlFlow::Break(End::ExpectUpload) => (State::ExpectUpload, Step::Receive),
                    ControlFlow::Break(End::LoggedIn(key, record)) => {
                        let user = self.attempt.as_ref().ok_or(Error::OutOfTurn)?.user.clone();
                        (State::Over, Step::Done(Outcome::LoggedIn(Session { user, key, record })))
                    }
                }
            }
            State::Finish(outcome) => (State::Over, Step::Done(outcome)),
            State::Over => return Err(Error::OutOfTurn),
            waiting @ (State::ExpectRequest
            | State::Prepared(..)
            | State::ExpectUpload
            | State::Handshake { .. }) => (waiting, Step::Receive),
        })
    }
}

impl<A: Accounts> Party for Exchange<A> {
    type Output = Outcome;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Outcome>, Error> {
        let state = mem::replace(&mut self.state, State::Over);
        let (state, step) = self.advance(state, outbox, cx)?;
        if let (Step::Send, Some(attempt)) = (&step, &self.attempt)
            && !mem::replace(&mut self.charged, true)
        {
            let reserved = if attempt.suite.is_costly() { self.accounts.reserve() } else { Ok(()) };
            let charged = reserved.and_then(|()| {
                if attempt.suite.has_realm() {
                    self.accounts.answer_budget().ok_or(Refusal::SuiteOff)?.charge_answer(attempt)
                } else {
                    self.accounts.charge(attempt)
                }
            });
            charged.map_err(Error::Refused).inspect_err(|_| *outbox = Outbox::new())?;
        }
        self.state = state;
        Ok(step)
    }

    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        let state = mem::replace(&mut self.state, State::Over);
        // Not before: a client that stalls without an answer must hold nothing.
        if matches!(state, State::Evaluate { .. } | State::Pake(_))
            && Kind::of(message) == Some(Kind::OpusCurve)
        {
            self.accounts.reserve().map_err(Error::Refused)?;
        }
        self.state = match state {
            State::ExpectRequest => self.start(message, None, cx)?,
            State::Prepare(mut preparation) => {
                self.transcript.receive(&mut preparation, message, cx)?;
                State::Prepare(preparation)
            }
            State::Prepared(_, since) if since.elapsed() >= self.terms.prepared_timeout => {
                return Err(Error::Refused(Refusal::NotPrepared));
            }
            State::Prepared(sender, _) => self.start(message, Some(sender), cx)?,
            State::Pake(mut server) => {
                let attempt = self.attempt.as_ref().ok_or(Error::OutOfTurn)?;
                server.receive((&mut self.accounts, attempt), &mut self.transcript, message, cx)?;
                State::Pake(server)
            }
            State::Evaluate { mut oprf, login } => {
                let received = self.transcript.receive(&mut *oprf, message, cx);
                // A registration is answered, and so charged, before it names its evaluator. The
                // kind matters, since a client can send a refusal of its own at any time.
                if self.charged
                    && Kind::of(message) == Some(Kind::OprfStart)
                    && received == Err(Error::Refused(Refusal::EvaluatorOff))
                {
                    self.accounts.refund();
                }
                received?;
                State::Evaluate { oprf, login }
            }
            State::ExpectUpload => self.store(message)?,
            State::Handshake { login, step } => {
                self.handshake_step(login, cx, |turn| step(message, turn))?
            }
            State::Send { .. } | State::Finish(_) | State::Over => return Err(Error::OutOfTurn),
        };
        Ok(())
    }
}
