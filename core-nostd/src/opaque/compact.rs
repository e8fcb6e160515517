//! The `compact` suite's server for a device, so that a phone can log in to a lock. It needs no
//! allocator, and speaks as `velu serve` does.
//!
//! It has one seed, and serves registrations and logins. A new password is a new registration.
//! `boards/qemu-m33/examples/lock` is a whole device.

use core::mem;
use core::ops::ControlFlow;
use core::time::Duration;

use velu_asm::ct::{Public, declassify};

use super::limits::MAX_NAME;
use super::messages::read_request;
use super::record_header::{HEADER_BYTES, fingerprint, header, split_header};
use super::suites::pake::account::{AccountKeys, SEALED_BYTES};
use super::suites::pake::handshake::{Evaluated, public_context};
use super::suites::pake::request::{Request, check_realm};
use super::suites::pake::responder::{Refund, Responder};
use super::uploads::{read_invitation, read_upload};
use super::{Invitation, Realm, SessionKey, Suite, Transcript};
use crate::pake::VERIFIER_BYTES;
use crate::secret::field;
use crate::wire::{Compose, Kind};
use crate::{Context, Error, Outbox, Party, Refusal, Secret, Step};

/// The length of a record. It is sealed under the seed, and in the format that a host stores.
pub const RECORD_BYTES: usize = HEADER_BYTES + SEALED_BYTES;

/// Where a device keeps its records and its counts. A refusal is passed on to the client, so in a
/// login none may depend on whether the name has an account.
pub trait Storage {
    /// The record of a name, if it has one.
    fn find(&mut self, user: &str) -> Result<Option<&[u8; RECORD_BYTES]>, Refusal>;

    /// Whether this name may register now. A registration presumes a trusted link, such as a cable,
    /// since whoever reads its upload can pose as this device. It also answers the account's OPRF.
    fn admit_registration(
        &mut self,
        user: &str,
        invitation: Option<&Invitation>,
    ) -> Result<(), Refusal>;

    /// Stores a record durably, for a name that was admitted.
    fn store(&mut self, user: &str, record: &[u8; RECORD_BYTES]) -> Result<(), Refusal>;

    /// Counts a login's OPRF answer, or refuses it. This budget is the looser one, since a link that
    /// drops spends it. The count must survive a reset by the time that this returns.
    fn charge_answer(&mut self, user: &str) -> Result<(), Refusal>;

    /// Counts a guess in the same way. The password is not looked at until this has succeeded.
    fn charge_guess(&mut self, user: &str) -> Result<(), Refusal>;

    /// Called when the password has proved right, so that it was no guess.
    fn refund_guess(&mut self, user: &str);

    /// Called when the login has succeeded. Whoever has read the account's upload can earn the other
    /// refund, but not this one.
    fn refund_answer(&mut self, user: &str);

    /// How long a name that has been [throttled](Refusal::Throttled) must wait, if waiting helps.
    fn retry_after(&self, _user: &str) -> Option<Duration> {
        None
    }
}

/// The result of a successful exchange.
#[derive(Debug)]
#[non_exhaustive]
pub enum Outcome {
    /// The record has been stored.
    Registered,
    /// The client knows the password, and holds this session key too.
    LoggedIn(SessionKey),
}

/// Serves one registration or login. If that fails, it sends the client a refusal and then returns
/// the error. Either way, flush the stream afterwards.
pub struct Server<'a, S> {
    seed: &'a Secret<32>,
    realm: Realm,
    storage: &'a mut S,
    user: heapless::String<MAX_NAME>,
    transcript: Transcript,
    state: State,
}

#[expect(clippy::large_enum_variant, reason = "there is no allocator")]
enum State {
    ExpectRequest,
    SendElement { element: [u8; 32], registering: bool },
    ExpectUpload,
    SendReceipt,
    Registered,
    Handshake(Responder),
    Refuse(Error),
    Fail(Error),
    Over,
}

impl<'a, S: Storage> Server<'a, S> {
    /// The seed must be random, secret, and kept for as long as any record is.
    pub fn new(seed: &'a Secret<32>, realm: Realm, storage: &'a mut S) -> Self {
        let (user, transcript) = Default::default();
        Self { seed, realm, storage, user, transcript, state: State::ExpectRequest }
    }

    /// The name that the client has given. Until the exchange succeeds, it is only a claim.
    pub fn user(&self) -> &str {
        &self.user
    }

    fn keys(&self) -> AccountKeys {
        AccountKeys::new(self.seed, Suite::Compact, &self.user)
    }

    #[inline(never)]
    fn start(&mut self, message: &[u8]) -> Result<(), Error> {
        if Kind::of(message) == Some(Kind::Prepare) {
            return Err(Error::Refused(Refusal::SuiteOff));
        }
        let registering = Kind::of(message) == Some(Kind::Register);
        let kind = if registering { Kind::Register } else { Kind::Login };
        let (suite, user, mut rest) = read_request(message, kind)?;
        if suite != Suite::Compact {
            return Err(Error::Refused(Refusal::SuiteOff));
        }
        self.user = user.try_into().or(Err(Error::UserName))?;
        if registering {
            let invitation = read_invitation(&mut rest)?;
            check_realm(&mut rest, &self.realm)?;
            self.storage.admit_registration(user, invitation.as_ref()).map_err(Error::Refused)?;
        }
        let element = self.keys().evaluate(Request::read(suite, rest)?.blinded)?;
        if !registering {
            self.storage.charge_answer(user).map_err(Error::Refused)?;
        }
        self.transcript.add(message);
        self.state = State::SendElement { element, registering };
        Ok(())
    }

    #[inline(never)]
    fn start_handshake(&mut self) -> Result<(), Error> {
        let (keys, context) = (self.keys(), public_context(&self.transcript, &self.realm));
        let record = self.storage.find(&self.user).map_err(Error::Refused)?;
        // A header that is damaged or from a later version makes the name an unknown one.
        let sealed =
            record.and_then(|record| split_header(record)).map(|(.., rest)| field(rest, 0));
        self.state = State::Handshake(Responder::new(&keys, sealed, context));
        Ok(())
    }

    #[inline(never)]
    fn store(&mut self, message: &[u8]) -> Result<(), Error> {
        let sealed =
            self.keys().seal(field(read_upload(message, VERIFIER_BYTES, &self.transcript)?, 0))?;
        let mut seed = fingerprint(self.seed);
        declassify(&mut seed, Public::Wire);
        let record = Secret::concat(&[&header(Suite::Compact, &seed), &sealed]);
        self.storage.store(&self.user, record.expose()).map_err(Error::Refused)?;
        self.state = State::SendReceipt;
        Ok(())
    }

    fn advance(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Outcome>, Error> {
        match &mut self.state {
            State::ExpectRequest | State::ExpectUpload => return Ok(Step::Receive),
            &mut State::SendElement { element, registering } => {
                Evaluated { element: &element }.write(outbox);
                self.transcript.add(outbox.message());
                if registering {
                    self.state = State::ExpectUpload;
                } else {
                    self.start_handshake()?;
                }
            }
            State::SendReceipt => {
                outbox.start(Kind::Registered);
                self.state = State::Registered;
            }
            State::Registered => return Ok(self.finish(Outcome::Registered)),
            State::Handshake(responder) => {
                let refund = |refund| match refund {
                    Refund::Guess => self.storage.refund_guess(&self.user),
                    Refund::Answer => self.storage.refund_answer(&self.user),
                };
                let step = responder.next(refund, outbox, cx)?;
                return Ok(match step.into_flow() {
                    ControlFlow::Continue(step) => step,
                    ControlFlow::Break(key) => self.finish(Outcome::LoggedIn(SessionKey(key))),
                });
            }
            &mut (State::Refuse(error) | State::Fail(error)) => return Err(error),
            State::Over => return Err(Error::OutOfTurn),
        }
        Ok(Step::Send)
    }

    fn finish(&mut self, outcome: Outcome) -> Step<Outcome> {
        self.state = State::Over;
        Step::Done(outcome)
    }
}

impl<S: Storage> Party for Server<'_, S> {
    type Output = Outcome;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Outcome>, Error> {
        self.advance(outbox, cx).or_else(|error| {
            if let State::Fail(_) | State::Over = mem::replace(&mut self.state, State::Over) {
                return Err(error);
            }
            outbox.refuse_error(error, self.storage.retry_after(&self.user));
            self.state = State::Fail(error);
            Ok(Step::Send)
        })
    }

    /// A bad message is no error here: the next step refuses it.
    fn receive(&mut self, message: &[u8], _: &mut Context) -> Result<(), Error> {
        let result = match &mut self.state {
            State::ExpectRequest => self.start(message),
            State::ExpectUpload => self.store(message),
            State::Handshake(responder) => {
                responder.receive(|| self.storage.charge_guess(&self.user), message)
            }
            State::SendElement { .. } | State::SendReceipt | State::Registered => {
                Err(Error::OutOfTurn)
            }
            State::Refuse(_) | State::Fail(_) | State::Over => return Err(Error::OutOfTurn),
        };
        result.unwrap_or_else(|error| self.state = State::Refuse(error));
        Ok(())
    }
}
