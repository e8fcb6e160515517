//! The server's side of a registration, a login or a change of password.

use std::mem;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use super::half::{FirstStep, LaterStep, Next, ServerHalf, Turn};
use super::record::Layout;
use super::{Accounts, Attempt, Record, Request, Session, Setup, Terms};
use crate::opaque::messages::read_request;
use crate::opaque::suite::Protocol;
use crate::opaque::suite::UNSUPPORTED;
use crate::opaque::suites::pake::answers::{Answers, Preparation};
use crate::opaque::suites::pake::request::{self, Method, check_realm};
use crate::opaque::suites::pake::server::{End, Purpose};
use crate::opaque::suites::{default, isogeny, pake, rfc9807};
use crate::opaque::uploads::{read_invitation, read_upload};
use crate::opaque::{Suite, Transcript};
use crate::oprf::{self, Evaluator, Stock};
use crate::ot::feistel;
use crate::secret::field;
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, Outbox, Party, Refusal, Step};

/// The half of a suite that has an envelope.
fn server_half(suite: Suite) -> Result<Box<dyn ServerHalf>, Error> {
    Ok(match suite.protocol()? {
        Protocol::Kems => Box::new(default::server::Server),
        Protocol::Signed => Box::new(isogeny::server::Server),
        Protocol::ThreeDh(group) => Box::new(rfc9807::server::Server { suite, group }),
        Protocol::Pake => return Err(UNSUPPORTED),
    })
}

/// The result of a successful exchange.
#[derive(Debug)]
#[non_exhaustive]
pub enum Outcome {
    /// The account has been stored.
    Registered,
    /// The client knows the password.
    LoggedIn(Session),
    /// The account's record has been replaced.
    PasswordChanged,
}

/// The server's side of one registration or login. It cannot be copied or rewound, so each password guess needs a new one.
///
/// After an error, send the client a refusal with the error's [`refusal_code`](Error::refusal_code), as
/// `velu::link::refusal` makes.
pub struct Exchange<A> {
    setup: Arc<Setup>,
    terms: Arc<Terms>,
    accounts: A,
    stock: Arc<dyn Stock>,
    /// In a change of password, the account that has been opened.
    owner: Option<(String, Record)>,
    attempt: Option<Attempt>,
    charged: bool,
    transcript: Transcript,
    state: State,
}

enum State {
    ExpectRequest,
    Prepare(Preparation),
    /// The OTs wait for their login, since that time.
    Prepared(feistel::Sender, Instant),
    /// A suite with a verifier, from the request to the upload or to the end.
    Pake(Box<pake::server::Server>),
    Send {
        message: Box<Outbox>,
        next: Box<State>,
    },
    /// The isogeny OPRF is running. `login` is `None` in a registration.
    Evaluate {
        oprf: Box<oprf::Server>,
        login: Option<(Login, FirstStep)>,
    },
    ExpectUpload,
    Handshake {
        login: Login,
        step: LaterStep,
    },
    Finish(Outcome),
    Over,
}

struct Login {
    /// The account's record, or a fake one unless the name is `known`.
    record: Record,
    known: bool,
}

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

    fn check_offered(&mut self, suite: Suite) -> Result<(), Error> {
        let is_limited = !suite.has_realm() || self.accounts.answer_budget().is_some();
        let is_offered = is_limited && self.terms.suites.contains(&suite);
        is_offered.then_some(()).ok_or(Error::Refused(Refusal::SuiteOff))
    }

    fn start_preparation(&mut self, message: &[u8], cx: &mut Context) -> Result<State, Error> {
        let mut reader = Reader::open(message, Kind::Prepare)?;
        let (suite, session) = (Suite::from_code(reader.u8()?)?, reader.last()?);
        self.check_offered(suite)?;
        Evaluator::Ot.check_offered(&self.terms.evaluators)?;
        let length = suite.prf_length().filter(|_| suite.has_realm());
        let length = length.ok_or(Error::Unsupported("preparing of OTs in this suite"))?;
        self.transcript.add(message);
        Preparation::new(length, session, cx).map(State::Prepare)
    }

    fn start(
        &mut self,
        message: &[u8],
        prepared: Option<feistel::Sender>,
        cx: &mut Context,
    ) -> Result<State, Error> {
        let (kind, request) = match (&self.owner, Kind::of(message)) {
            (Some(_), _) => (Kind::Register, Request::ChangePassword),
            (None, _) if prepared.is_some() => (Kind::Login, Request::Login),
            (None, Some(Kind::Prepare)) => return self.start_preparation(message, cx),
            (None, Some(Kind::Register)) => (Kind::Register, Request::Register),
            (None, _) => (Kind::Login, Request::Login),
        };
        let (suite, user, mut rest) = read_request(message, kind)?;
        let invitation = if kind == Kind::Register { read_invitation(&mut rest)? } else { None };
        self.attempt = Some(Attempt { request, user: user.into(), suite, invitation });
        self.check_offered(suite)?;

        // Otherwise two accounts could have names that look the same, and one could not be typed.
        if !unicode_normalization::is_nfc(user) {
            return Err(Error::NotNormal);
        }
        if self.owner.as_ref().is_some_and(|(owner, _)| owner != user) {
            return Err(Error::Denied);
        }
        self.accounts
            .admit(self.attempt.as_ref().ok_or(Error::OutOfTurn)?)
            .map_err(Error::Refused)?;
        self.transcript.add(message);
        match (request, self.accounts.find(user).map_err(Error::Refused)?) {
            (Request::Login, record) if suite.has_realm() => {
                let record = record.filter(|record| record.suite == suite);
                let keys =
                    self.setup.account_keys(record.as_ref().map(Record::seed), suite, user)?;
                let purpose = Purpose::LogIn(self.terms.realm, record);
                self.start_pake((suite, keys), purpose, rest, prepared, cx)
            }
            _ if prepared.is_some() => Err(Error::Refused(Refusal::NotPrepared)),
            (Request::Login, record) => self.start_login(suite, user, record, rest, cx),
            // A registration evaluates the same key as a login, so it must not run for a taken name.
            (Request::Register, Some(_)) => Err(Error::Refused(Refusal::NameTaken)),
            _ if suite.has_realm() => {
                check_realm(&mut rest, &self.terms.realm)?;
                let keys =
                    self.setup.account_keys(Some(&self.setup.current_seed()), suite, user)?;
                self.start_pake((suite, keys), Purpose::Register, rest, None, cx)
            }
            _ => self.start_registration(suite, user, rest, cx),
        }
    }

    fn start_pake(
        &self,
        (suite, keys): (Suite, pake::account::AccountKeys),
        purpose: Purpose,
        rest: Reader,
        prepared: Option<feistel::Sender>,
        cx: &mut Context,
    ) -> Result<State, Error> {
        let request = request::Request::read(suite, rest)?;
        if let Some(Method::Fresh(evaluator)) = request.method {
            evaluator.check_offered(&self.terms.evaluators)?;
        }
        let answers = Answers::new((suite, &keys), &request, prepared, self.stock.clone(), cx)?;
        Ok(State::Pake(pake::server::Server::new(keys, purpose, answers)))
    }

    /// The isogeny OPRF's server for an account, if the suite has one.
    fn oprf(
        &self,
        suite: Suite,
        seed: &[u8; 16],
        user: &str,
    ) -> Result<Option<Box<oprf::Server>>, Error> {
        let key = suite.prf_length().map(|length| self.setup.prf_key(seed, user, length));
        let server =
            |key| oprf::Server::sharing(key, self.stock.clone()).offering(&self.terms.evaluators);
        Ok(key.transpose()?.map(server).map(Box::new))
    }

    fn start_registration(
        &mut self,
        suite: Suite,
        user: &str,
        rest: Reader,
        cx: &mut Context,
    ) -> Result<State, Error> {
        let mut outbox = Box::new(Outbox::new());
        outbox.start(Kind::ServerKey);
        server_half(suite)?.answer_registration(&self.setup, user, rest, &mut outbox, cx)?;
        self.transcript.add(outbox.message());
        let oprf = self.oprf(suite, &self.setup.current_seed(), user)?;
        let next = oprf.map_or(State::ExpectUpload, |oprf| State::Evaluate { oprf, login: None });
        Ok(State::Send { message: outbox, next: Box::new(next) })
    }

    fn store(&mut self, message: &[u8]) -> Result<State, Error> {
        let attempt = self.attempt.as_ref().ok_or(Error::OutOfTurn)?;
        let (suite, seed) = (attempt.suite, self.setup.current_seed());
        let upload = read_upload(message, Layout::of(suite)?.upload, &self.transcript)?;
        let upload = if suite.has_realm() {
            self.setup
                .account_keys(Some(&seed), suite, &attempt.user)?
                .seal(field(upload, 0))?
                .into()
        } else {
            server_half(suite)?.check_upload(&self.setup, upload).map(|()| upload.to_vec())?
        };

        let record = Record { suite, seed, upload: upload.into() };
        let outcome = if let Some((user, old)) = &self.owner {
            let replaced = self.accounts.replace(user, old, &record).map_err(Error::Refused)?;
            replaced.then_some(Outcome::PasswordChanged).ok_or(Error::Denied)?
        } else {
            self.accounts.create(attempt, &record).map_err(Error::Refused)?;
            match self.accounts.answer_budget().filter(|_| suite.has_realm()) {
                Some(budget) => budget.refund_answer(),
                None => self.accounts.refund(),
            }
            Outcome::Registered
        };
        let mut outbox = Box::new(Outbox::new());
        outbox.start(Kind::Registered);
        Ok(State::Send { message: outbox, next: Box::new(State::Finish(outcome)) })
    }

    fn start_login(
        &mut self,
        suite: Suite,
        user: &str,
        record: Option<Record>,
        rest: Reader,
        cx: &mut Context,
    ) -> Result<State, Error> {
        let half = server_half(suite)?;
        // The fake is made for every name, so that an unknown one takes no longer.
        let fake = self.setup.fake_record(suite, user, &half.fake_public_key(&self.setup, cx)?)?;
        let record = record.filter(|record| record.suite == suite);
        let login = Login { known: record.is_some(), record: record.unwrap_or(fake) };
        let first_step = half.start_login(rest)?;
        match self.oprf(suite, &login.record.seed, user)? {
            Some(oprf) => Ok(State::Evaluate { oprf, login: Some((login, first_step)) }),
            None => self.handshake_step(login, cx, first_step),
        }
    }

    /// Takes one step of the key exchange.
    fn handshake_step(
        &mut self,
        login: Login,
        cx: &mut Context,
        step: impl FnOnce(Turn) -> Result<Next, Error>,
    ) -> Result<State, Error> {
        let user = &self.attempt.as_ref().ok_or(Error::OutOfTurn)?.user;
        let (mut message, transcript) = (Box::new(Outbox::new()), &mut self.transcript);
        let (setup, record, outbox) = (&*self.setup, &login.record, &mut *message);
        let next = match step(Turn { setup, user, record, transcript, outbox, cx })? {
            Next::Expect(step) => State::Handshake { login, step },
            Next::Accept(key) if login.known => {
                self.accounts.refund();
                let session = Session { user: user.clone(), key, record: login.record };
                State::Finish(Outcome::LoggedIn(session))
            }
            Next::Accept(_) => return Err(Error::Denied),
        };
        Ok(State::Send { message, next: Box::new(next) })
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
                self.transcript.receive(&mut *oprf, message, cx)?;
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
