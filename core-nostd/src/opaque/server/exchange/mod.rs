//! The server's side of a registration, an enrolment, a login or a change of password.

mod enrolment;
mod envelope;
mod request;
mod state;
mod tickets;

use std::mem;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use state::State;
pub use state::{Exchange, Outcome};

use super::{Accounts, Attempt, Session, Setup, Terms};
use crate::channel::Channel;
use crate::opaque::Transcript;
use crate::opaque::suites::pake::server::End;
use crate::oprf::Stock;
use crate::wire::{Compose, Kind};
use crate::{Context, Error, MAX_MESSAGE, Outbox, Party, Refusal, Secret, Step};

impl<A: Accounts> Exchange<A> {
    /// A registration, an enrolment or a login, whichever the client's first message asks for.
    pub fn new(setup: Arc<Setup>, accounts: A, stock: impl Stock) -> Self {
        let (transcript, state) = (Transcript::default(), State::ExpectRequest);
        Self {
            setup,
            terms: Arc::default(),
            accounts,
            stock: Arc::new(stock),
            owner: None,
            sealed_invitation: None,
            channel: None,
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

    /// Makes this a change of the session's password, whose messages go through its channel.
    pub(crate) fn owned_by(self, session: &Session, channel: Channel) -> Self {
        Self { owner: Some(session.duplicate()), channel: Some(channel), ..self }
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
                        (
                            State::Over,
                            Step::Done(Outcome::LoggedIn(Session::logged_in(user, key, record))),
                        )
                    }
                }
            }
            State::Finish(outcome) => (State::Over, Step::Done(outcome)),
            State::Fail(error) => return Err(error),
            State::Over => return Err(Error::OutOfTurn),
            waiting @ (State::ExpectRequest
            | State::ExpectCiphertext(..)
            | State::Prepared(..)
            | State::ExpectUpload
            | State::Handshake { .. }) => (waiting, Step::Receive),
        })
    }

    /// Charges for the first answer to a request.
    fn charge_once(&mut self) -> Result<(), Refusal> {
        let Some(attempt) = &self.attempt else { return Ok(()) };
        if mem::replace(&mut self.charged, true) {
            return Ok(());
        }
        if attempt.suite.is_costly() {
            self.accounts.reserve()?;
        }
        if attempt.suite.has_realm() {
            self.accounts.answer_budget().ok_or(Refusal::SuiteOff)?.charge_answer(attempt)
        } else {
            self.accounts.charge(attempt)
        }
    }

    /// Takes a message that is not sealed, or has been opened.
    pub(crate) fn take(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        let state = mem::replace(&mut self.state, State::Over);
        // Not before: a client that stalls without an answer must hold nothing.
        if matches!(state, State::Evaluate { .. } | State::Pake(_))
            && Kind::of(message) == Some(Kind::OpusCurve)
        {
            self.accounts.reserve().map_err(Error::Refused)?;
        }
        self.state = match state {
            State::ExpectRequest => self.start(message, None, cx)?,
            State::ExpectCiphertext(handshake, kem_key) => {
                self.open_enrolment((&handshake, &kem_key), message)?
            }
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
            State::Send { .. } | State::Finish(_) | State::Fail(_) | State::Over => {
                return Err(Error::OutOfTurn);
            }
        };
        Ok(())
    }
}

impl<A: Accounts> Party for Exchange<A> {
    type Output = Outcome;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Outcome>, Error> {
        let state = mem::replace(&mut self.state, State::Over);
        let (state, step) = self.advance(state, outbox, cx)?;
        // An enrolment's handshake answers no OPRF.
        if matches!(step, Step::Send) && !matches!(state, State::ExpectCiphertext(..)) {
            self.charge_once().map_err(Error::Refused).inspect_err(|_| *outbox = Outbox::new())?;
            self.channel.iter_mut().try_for_each(|channel| channel.seal_message(outbox, cx))?;
        }
        self.state = state;
        Ok(step)
    }

    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        let Some(channel) = self.channel.as_mut().filter(|_| !matches!(self.state, State::Over))
        else {
            return self.take(message, cx);
        };
        let mut buffer = Secret::<MAX_MESSAGE>::zero();
        let opened = channel.open_message(message, buffer.expose_mut());
        let opened = opened.inspect_err(|_| self.state = State::Over)?;
        let is_upload = matches!(self.state, State::ExpectUpload);
        match self.take(opened, cx) {
            // Only a sealed refusal shows the client that its record was not stored.
            Err(error) if is_upload => {
                let mut message = Box::new(Outbox::new());
                message.refuse_error(error, None);
                self.state = State::Send { message, next: Box::new(State::Fail(error)) };
                Ok(())
            }
            result => result,
        }
    }

    fn retry_after(&self) -> Option<Duration> {
        self.accounts.retry_after()
    }
}
