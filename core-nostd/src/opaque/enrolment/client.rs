//! The client's side of an enrolment.

use core::mem;

use super::code::{EnrolmentCode, pre_shared_key};
use super::handshake::{EnrolCiphertext, session_key};
use crate::channel::Channel;
use crate::noise::Handshake;
use crate::opaque::messages::write_request;
use crate::opaque::{Credentials, ExportKey, Registration};
use crate::oprf::Evaluator;
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, Outbox, Party, Secret, Step, xwing};

/// The result of an enrolment.
#[derive(Debug)]
#[non_exhaustive]
pub struct Enrolled {
    /// The key that every login to this account will also give.
    pub export_key: ExportKey,
}

/// Makes an account over any link, without TLS. The code proves each side to the other.
///
/// After [`Error::OutcomeUnknown`], log in. If that is [denied](Error::Denied), enrol again.
///
/// ```
/// use velu_core::opaque::{Credentials, Enrolment, EnrolmentCode};
/// use velu_core::oprf::Evaluator;
/// # let cx = &mut velu_core::Context::from_seed(&[7; 32].into());
///
/// // From `velu user invite sensor-7 --suite compact`.
/// let code: EnrolmentCode = "velu1-compact-0123456789abcdefghijklmnopqrstuv".parse()?;
/// let credentials = Credentials::for_suite(code.suite(), "sensor-7", b"correct horse")?;
/// let enrolment = Enrolment::new(&credentials, &code, Evaluator::Ot, cx)?;
/// // Any transport runs `enrolment` to its end.
/// # Ok::<(), velu_core::Error>(())
/// ```
pub struct Enrolment {
    registration: Registration,
    stage: Stage,
}

#[expect(clippy::large_enum_variant, reason = "there is no allocator")]
enum Stage {
    SendRequest(Secret<32>),
    ExpectKey(Handshake),
    SendCiphertext(xwing::Ciphertext, Channel),
    Register(Channel),
    Over,
}

impl Enrolment {
    /// Fails if the code is for another suite than the credentials, or this build lacks the evaluator.
    #[inline(never)]
    pub fn new(
        credentials: &Credentials,
        code: &EnrolmentCode,
        evaluator: Evaluator,
        cx: &mut Context,
    ) -> Result<Self, Error> {
        let stage = Stage::new(credentials, code)?;
        Ok(Self { registration: Registration::new(credentials, evaluator, cx)?, stage })
    }
}

/// An enrolment's handshake alone, for a driver that has no room for the registration beside it.
/// It gives the channel that the registration is to go through, and the credentials back.
pub struct Introduction {
    credentials: Credentials,
    stage: Stage,
}

impl Introduction {
    /// Fails if the code is for another suite than the credentials.
    pub fn new(credentials: &Credentials, code: &EnrolmentCode) -> Result<Self, Error> {
        Ok(Self { stage: Stage::new(credentials, code)?, credentials: credentials.clone() })
    }

    #[inline(never)]
    fn finish(&mut self) -> Result<Step<(Channel, Credentials)>, Error> {
        let Stage::Register(channel) = mem::replace(&mut self.stage, Stage::Over) else {
            return Err(Error::OutOfTurn);
        };
        Ok(Step::Done((channel, self.credentials.clone())))
    }
}

impl Party for Introduction {
    type Output = (Channel, Credentials);

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Self::Output>, Error> {
        let Stage::Register(_) = self.stage else {
            return self.stage.next(&self.credentials, outbox, cx);
        };
        self.finish()
    }

    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        self.stage.receive(message, cx).inspect_err(|_| self.stage.end())
    }
}

impl Stage {
    fn new(credentials: &Credentials, code: &EnrolmentCode) -> Result<Self, Error> {
        if code.suite() != credentials.suite {
            return Err(Error::EnrolmentSuite);
        }
        Ok(Self::SendRequest(pre_shared_key(&code.key_for(credentials.name()), &credentials.realm)))
    }

    /// The next step of the handshake.
    #[inline(never)]
    fn next<T>(
        &mut self,
        credentials: &Credentials,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Step<T>, Error> {
        let step;
        (*self, step) = match mem::replace(self, Self::Over) {
            Self::SendRequest(psk) => {
                write_request(outbox, Kind::Enrol, credentials.suite, credentials.name());
                let prologue = outbox.put(&credentials.realm.0).message();
                let mut handshake = Handshake::initiator(prologue, &psk, None, cx);
                handshake.write(&[], outbox)?;
                (Self::ExpectKey(handshake), Step::Send)
            }
            waiting @ Self::ExpectKey(_) => (waiting, Step::Receive),
            Self::SendCiphertext(ciphertext, channel) => {
                EnrolCiphertext { ciphertext: &ciphertext }.write(outbox);
                (Self::Register(channel), Step::Send)
            }
            Self::Register(_) | Self::Over => return Err(Error::OutOfTurn),
        };
        Ok(step)
    }

    #[inline(never)]
    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        let Self::ExpectKey(handshake) = self else { return Err(Error::OutOfTurn) };
        let (kind, mut buffer) = (Kind::EnrolKey, [0; xwing::PUBLIC_KEY_BYTES]);
        let key = handshake.read((kind, Reader::open(message, kind)?.rest()), &mut buffer)?;
        let (ciphertext, shared) =
            xwing::encapsulate(key.try_into().or(Err(Error::Length(kind)))?, cx)?;
        *self = Self::SendCiphertext(ciphertext, Channel::client(&session_key(handshake, &shared)));
        Ok(())
    }

    #[inline(never)]
    fn end(&mut self) {
        *self = Self::Over;
    }
}

impl Party for Enrolment {
    type Output = Enrolled;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Enrolled>, Error> {
        let Stage::Register(channel) = &mut self.stage else {
            return self.stage.next(self.registration.credentials(), outbox, cx);
        };
        let step = channel.tunnel(&mut self.registration).next(outbox, cx);
        let step = step.inspect_err(|_| self.stage.end())?;
        Ok(step.map(|registered| {
            self.stage.end();
            Enrolled { export_key: ExportKey(registered.export_key) }
        }))
    }

    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        let result = if let Stage::Register(channel) = &mut self.stage {
            channel.tunnel(&mut self.registration).receive(message, cx)
        } else {
            self.stage.receive(message, cx)
        };
        result.inspect_err(|_| self.stage.end())
    }

    fn work(&mut self, cx: &mut Context) -> Result<bool, Error> {
        let Stage::Register(_) = self.stage else { return Ok(false) };
        self.registration.work(cx).inspect_err(|_| self.stage.end())
    }

    fn outcome_is_unknown(&self) -> bool {
        self.registration.outcome_is_unknown()
    }
}
