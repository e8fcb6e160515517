//! The client's side of a registration. As in RFC 9807, it presumes a trusted server and link.

use core::mem;
use core::ops::ControlFlow;

use super::credentials::Hashed;
use super::envelope::{Password, Record, cleartext_credentials};
use super::messages::write_request;
#[cfg(feature = "rfc9807")]
use super::rfc9807::{ClientRegistration, Group, RECORD_BYTES, RESPONSE_BYTES, client::Output};
use super::suite::Protocol;
#[cfg(any(feature = "compact", feature = "rfc9807"))]
use super::suite::UNSUPPORTED;
#[cfg(feature = "isogeny")]
use super::suites::isogeny::registration::Upload as SignedUpload;
#[cfg(feature = "compact")]
use super::suites::pake::{password::Hardening, registration::Upload};
use super::{Credentials, Invitation, Key, Transcript};
use crate::oprf::{self, Evaluator, HAS_EVALUATOR};
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, Outbox, Party, Refusal, Secret, Step, xwing};

/// The result of a registration.
#[derive(Debug)]
#[non_exhaustive]
pub struct Registered {
    /// The key that every login to this account will also give.
    pub export_key: Key,
}

/// A registration in progress.
pub struct Registration {
    credentials: Credentials,
    pub(crate) invitation: Invitation,
    transcript: Transcript,
    stage: Stage,
    awaits_receipt: bool,
}

/// The larger states are kept out of [`State`], which moves at every step.
#[allow(clippy::large_enum_variant, reason = "there is no allocator")]
enum Stage {
    /// A suite with an envelope, or any suite once it has uploaded.
    Envelope(State),
    #[cfg(feature = "compact")]
    Verifier(Upload),
    #[cfg(feature = "isogeny")]
    Signed(SignedUpload),
}

#[allow(clippy::large_enum_variant, reason = "there is no allocator")]
enum Oprf {
    Isogeny(oprf::Client),
    #[cfg(feature = "rfc9807")]
    Rfc9807(Group, ClientRegistration),
}

enum State {
    SendRequest(Oprf),
    ExpectServerKey(Oprf),
    /// Runs the OPRF. The bytes are the envelope's cleartext credentials.
    Evaluate(oprf::Client, [u8; 32]),
    #[cfg(feature = "rfc9807")]
    Conclude(Group, ClientRegistration, [u8; RESPONSE_BYTES], Output),
    #[cfg(feature = "rfc9807")]
    SendRecord(Secret<RECORD_BYTES>, Key),
    ExpectReceipt(Key),
    Finish(Key),
    Over,
}

impl Registration {
    /// Fails only if this build lacks the evaluator. Suites without the isogeny OPRF ignore it.
    pub fn new(
        credentials: &Credentials,
        evaluator: Evaluator,
        cx: &mut Context,
    ) -> Result<Self, Error> {
        let envelope = |oprf| Stage::Envelope(State::SendRequest(oprf));
        let stage = match &credentials.password {
            Hashed::Prf(input) => {
                envelope(Oprf::Isogeny(oprf::Client::new(input.clone(), evaluator, cx)?))
            }
            #[cfg(feature = "rfc9807")]
            Hashed::Rfc9807(group, password) => {
                envelope(Oprf::Rfc9807(*group, ClientRegistration::start(password, cx)))
            }
            #[cfg(feature = "compact")]
            Hashed::Pake(hashed) => {
                Stage::Verifier(Upload::new(Hardening::new(credentials, hashed, evaluator, cx)?))
            }
        };
        Ok(Self {
            credentials: credentials.clone(),
            invitation: Secret::zero(),
            transcript: Transcript::default(),
            stage,
            awaits_receipt: false,
        })
    }

    /// Presents an invitation, as a server without open registration demands.
    #[must_use]
    pub fn invited(mut self, invitation: &Invitation) -> Self {
        self.invitation = invitation.clone();
        self
    }

    #[cfg(feature = "enrolment")]
    pub(super) fn credentials(&self) -> &Credentials {
        &self.credentials
    }

    /// Checks the server's key, and goes on to the OPRF.
    #[inline(never)]
    fn take_server_key(
        &mut self,
        oprf: oprf::Client,
        reader: Reader,
        _cx: &mut Context,
    ) -> Result<(), Error> {
        match self.credentials.suite.protocol()? {
            Protocol::Kems => {
                let key = reader.last().and_then(|key| xwing::check(key).map(|()| key))?;
                self.enter(State::Evaluate(
                    oprf,
                    cleartext_credentials(key, self.credentials.name()),
                ));
            }
            #[cfg(feature = "isogeny")]
            Protocol::Signed => {
                let mut upload = SignedUpload::new(oprf, reader.last()?);
                if !_cx.sliced {
                    upload.compute(crate::csidh::Extent::Rest, _cx)?;
                }
                self.stage = Stage::Signed(upload);
            }
            #[cfg(feature = "rfc9807")]
            Protocol::ThreeDh(_) => return Err(UNSUPPORTED),
            #[cfg(feature = "compact")]
            Protocol::Pake => return Err(UNSUPPORTED),
        }
        Ok(())
    }

    /// Writes the `default` suite's record, and gives the export key.
    #[inline(never)]
    fn record(
        password: &Password,
        credentials: &[u8; 32],
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Key {
        let record = Record::new(password, credentials, cx);
        record.write(&xwing::SecretKey(record.contents.seed.clone()).public_key(), outbox)
    }

    /// Ends an upload with the transcript's hash, which the server checks before it stores anything.
    fn upload(&self, export_key: Key, outbox: &mut Outbox) -> (State, Step<Registered>) {
        outbox.put(&self.transcript.hash());
        (State::ExpectReceipt(export_key), Step::Send)
    }

    /// Replaces the stage, in a frame of its own.
    #[inline(never)]
    fn enter(&mut self, state: State) {
        self.stage = Stage::Envelope(state);
    }

    // A state is large, so each of these keeps it out of the frames that an upload's steps lie on.

    #[inline(never)]
    fn end(&mut self) {
        self.enter(State::Over);
    }

    #[inline(never)]
    fn next_state(
        &mut self,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Step<Registered>, Error> {
        #[allow(irrefutable_let_patterns, reason = "each feature adds stages")]
        let Stage::Envelope(state) = &mut self.stage else { return Err(Error::OutOfTurn) };
        let state = mem::replace(state, State::Over);
        let (state, step) = self.advance(state, outbox, cx)?;
        self.awaits_receipt |= matches!(state, State::ExpectReceipt(_));
        self.enter(state);
        Ok(step)
    }

    #[cfg(any(feature = "compact", feature = "isogeny"))]
    #[inline(never)]
    fn after_upload(
        &mut self,
        step: Result<Step<Key>, Error>,
        outbox: &mut Outbox,
    ) -> Result<Step<Registered>, Error> {
        match step.inspect_err(|_| self.end())?.into_flow() {
            ControlFlow::Continue(step) => Ok(step),
            ControlFlow::Break(export_key) => {
                let (state, step) = self.upload(export_key, outbox);
                self.awaits_receipt = true;
                self.enter(state);
                Ok(step)
            }
        }
    }

    #[inline(never)]
    fn advance(
        &mut self,
        state: State,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<(State, Step<Registered>), Error> {
        Ok(match state {
            State::SendRequest(oprf) => {
                let (suite, name) = (self.credentials.suite, self.credentials.name());
                write_request(outbox, Kind::Register, suite, name).put(self.invitation.expose());
                #[cfg(feature = "rfc9807")]
                if let Oprf::Rfc9807(_, registration) = &oprf {
                    outbox.put(registration.request());
                }
                self.transcript.add(outbox.message());
                (State::ExpectServerKey(oprf), Step::Send)
            }
            State::Evaluate(mut oprf, credentials) if HAS_EVALUATOR => {
                match self.transcript.next(&mut oprf, outbox, cx)? {
                    ControlFlow::Continue(step) => (State::Evaluate(oprf, credentials), step),
                    ControlFlow::Break(value) => {
                        let password = Password::new(&value.output(), self.credentials.stretch)?;
                        self.upload(Self::record(&password, &credentials, outbox, cx), outbox)
                    }
                }
            }
            #[cfg(feature = "rfc9807")]
            State::Conclude(group, registration, response, output) => {
                let (record, export_key) =
                    registration.conclude(&self.credentials.config(group), &response, output)?;
                self.upload(export_key, outbox.start(Kind::Upload).put(record.expose()))
            }
            #[cfg(feature = "rfc9807")]
            State::SendRecord(record, export_key) => {
                self.upload(export_key, outbox.start(Kind::Upload).put(record.expose()))
            }
            waiting @ (State::ExpectServerKey(_) | State::ExpectReceipt(_)) => {
                (waiting, Step::Receive)
            }
            State::Finish(export_key) => (State::Over, Step::Done(Registered { export_key })),
            State::Evaluate(..) | State::Over => return Err(Error::OutOfTurn),
        })
    }

    #[inline(never)]
    fn take(&mut self, state: State, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        let state = match state {
            State::ExpectServerKey(oprf) => {
                self.transcript.add(message);
                let reader = Reader::open(message, Kind::ServerKey)?;
                match oprf {
                    Oprf::Isogeny(oprf) => return self.take_server_key(oprf, reader, cx),
                    #[cfg(feature = "rfc9807")]
                    Oprf::Rfc9807(group, registration) => {
                        let (config, response) = (self.credentials.config(group), reader.last()?);
                        let output = registration.unblind(&config, response)?;
                        if cx.sliced {
                            State::Conclude(group, registration, *response, output)
                        } else {
                            let (record, export_key) =
                                registration.conclude(&config, response, output)?;
                            State::SendRecord(record, export_key)
                        }
                    }
                }
            }
            State::Evaluate(mut oprf, credentials) if HAS_EVALUATOR => {
                self.transcript.receive(&mut oprf, message, cx)?;
                State::Evaluate(oprf, credentials)
            }
            State::ExpectReceipt(export_key) => {
                Reader::open(message, Kind::Registered)?.end()?;
                State::Finish(export_key)
            }
            #[cfg(feature = "rfc9807")]
            State::Conclude(..) | State::SendRecord(..) => return Err(Error::OutOfTurn),
            State::SendRequest(_) | State::Evaluate(..) | State::Finish(_) | State::Over => {
                return Err(Error::OutOfTurn);
            }
        };
        self.enter(state);
        Ok(())
    }
}

impl Party for Registration {
    type Output = Registered;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Registered>, Error> {
        match &mut self.stage {
            Stage::Envelope(_) => self.next_state(outbox, cx),
            #[cfg(feature = "compact")]
            Stage::Verifier(upload) => {
                let account = (&self.credentials, &self.invitation);
                let step = upload.next(account, &mut self.transcript, outbox, cx);
                self.after_upload(step, outbox)
            }
            #[cfg(feature = "isogeny")]
            Stage::Signed(upload) => {
                let step = upload.next(&self.credentials, &mut self.transcript, outbox, cx);
                self.after_upload(step, outbox)
            }
        }
    }

    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        match &mut self.stage {
            Stage::Envelope(state) => {
                let state = mem::replace(state, State::Over);
                let result = self.take(state, message, cx);
                let is_answer = matches!(result, Ok(()) | Err(Error::Denied | Error::Refused(_)));
                self.awaits_receipt &=
                    !is_answer || result == Err(Error::Refused(Refusal::DatabaseLost));
                result
            }
            #[cfg(feature = "compact")]
            Stage::Verifier(upload) => {
                let result = upload.receive(&mut self.transcript, message, cx);
                result.inspect_err(|_| self.end())
            }
            #[cfg(feature = "isogeny")]
            Stage::Signed(upload) => {
                let result = upload.receive(&mut self.transcript, message, cx);
                result.inspect_err(|_| self.end())
            }
        }
    }

    fn work(&mut self, cx: &mut Context) -> Result<bool, Error> {
        let result = match &mut self.stage {
            Stage::Envelope(State::Evaluate(oprf, _)) => oprf.work(cx),
            #[cfg(feature = "rfc9807")]
            Stage::Envelope(State::Conclude(.., output)) => {
                output.stretch(self.credentials.stretch)
            }
            Stage::Envelope(_) => Ok(false),
            #[cfg(feature = "compact")]
            Stage::Verifier(upload) => upload.work(cx),
            #[cfg(feature = "isogeny")]
            Stage::Signed(upload) => upload.work(&self.credentials, cx),
        };
        result.inspect_err(|_| self.end())
    }

    fn outcome_is_unknown(&self) -> bool {
        self.awaits_receipt
    }
}
