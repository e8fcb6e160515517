//! The client's side of a login.
//!
//! Nothing that depends on the password ends it early. After a spoiled OPRF or a bad envelope it
//! sends its proof as usual and is refused, exactly as with a wrong password.

use core::ops::ControlFlow;

use super::credentials::Hashed;
use super::envelope::Password;
use super::messages::write_request;
use super::suite::Protocol;
use super::suites::default::client::Client as Kems;
#[cfg(feature = "isogeny")]
use super::suites::isogeny::client::Client as Signed;
use super::{Credentials, LoggedIn, Transcript};
#[cfg(feature = "rfc9807")]
use super::{rfc9807::ClientLogin, suite::UNSUPPORTED, suites::rfc9807::client::Client as ThreeDh};
use crate::oprf::{self, Evaluator};
use crate::wire::{Compose, Kind};
use crate::{Context, Error, Outbox, Party, Step, xwing};

/// A login in progress.
pub struct Login {
    credentials: Credentials,
    transcript: Transcript,
    stage: Stage,
}

#[allow(clippy::large_enum_variant, reason = "there is no allocator")]
enum Stage {
    /// Runs the OPRF. Only the `default` suite uses `ephemeral` afterwards.
    Evaluate {
        oprf: oprf::Client,
        ephemeral: xwing::SecretKey,
        requested: bool,
    },
    Kems(Kems),
    #[cfg(feature = "isogeny")]
    Signed(Signed),
    #[cfg(feature = "rfc9807")]
    ThreeDh(ThreeDh),
    Over,
}

impl Login {
    /// Fails only if this build lacks the evaluator. RFC 9807's suites ignore it.
    pub fn new(
        credentials: &Credentials,
        evaluator: Evaluator,
        cx: &mut Context,
    ) -> Result<Self, Error> {
        let stage = match &credentials.password {
            Hashed::Prf(input) => {
                let oprf = oprf::Client::new(input.clone(), evaluator, cx)?;
                Stage::Evaluate { oprf, ephemeral: xwing::SecretKey(cx.secret()), requested: false }
            }
            #[cfg(feature = "rfc9807")]
            Hashed::Rfc9807(group, password) => {
                Stage::ThreeDh(ThreeDh::SendKe1(*group, ClientLogin::start(*group, password, cx)))
            }
        };
        Ok(Self { credentials: credentials.clone(), transcript: Transcript::default(), stage })
    }

    fn advance(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<LoggedIn>, Error> {
        let Self { credentials, transcript, stage } = self;
        match stage {
            Stage::Evaluate { ephemeral, requested: requested @ false, .. } => {
                request(credentials, ephemeral, outbox)?;
                transcript.add(outbox.message());
                *requested = true;
                Ok(Step::Send)
            }
            Stage::Evaluate { oprf, ephemeral, requested: true } => {
                match transcript.next(oprf, outbox, cx)? {
                    ControlFlow::Continue(step) => Ok(step),
                    ControlFlow::Break(value) => {
                        let password = Password::new(&value.output(), credentials.stretch)?;
                        let ephemeral = ephemeral.clone();
                        stage.exchange_keys(credentials.suite.protocol()?, password, ephemeral)?;
                        Ok(Step::Receive)
                    }
                }
            }
            Stage::Kems(client) => client.next(outbox),
            #[cfg(feature = "isogeny")]
            Stage::Signed(client) => client.next(transcript, outbox, cx),
            #[cfg(feature = "rfc9807")]
            Stage::ThreeDh(client) => client.next(credentials, outbox),
            Stage::Over => Err(Error::OutOfTurn),
        }
    }

    /// Drops every secret after an error.
    #[inline(never)]
    fn end(&mut self) {
        self.stage = Stage::Over;
    }
}

#[inline(never)]
fn request(
    credentials: &Credentials,
    ephemeral: &xwing::SecretKey,
    outbox: &mut Outbox,
) -> Result<(), Error> {
    write_request(outbox, Kind::Login, credentials.suite, credentials.name());
    match credentials.suite.protocol()? {
        Protocol::Kems => outbox.put(&ephemeral.public_key()),
        #[cfg(feature = "isogeny")]
        Protocol::Signed => outbox,
        #[cfg(feature = "rfc9807")]
        Protocol::ThreeDh(_) => return Err(UNSUPPORTED),
    };
    Ok(())
}

impl Stage {
    /// Moves on from the isogeny OPRF to the suite's key exchange.
    #[inline(never)]
    fn exchange_keys(
        &mut self,
        protocol: Protocol,
        password: Password,
        ephemeral: xwing::SecretKey,
    ) -> Result<(), Error> {
        *self = match protocol {
            Protocol::Kems => Self::Kems(Kems::ExpectResponse { password, ephemeral }),
            #[cfg(feature = "isogeny")]
            Protocol::Signed => Self::Signed(Signed::ExpectResponse(password)),
            #[cfg(feature = "rfc9807")]
            Protocol::ThreeDh(_) => return Err(UNSUPPORTED),
        };
        Ok(())
    }
}

impl Party for Login {
    type Output = LoggedIn;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<LoggedIn>, Error> {
        self.advance(outbox, cx).inspect_err(|_| self.end())
    }

    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        let Self { credentials, transcript, stage } = self;
        let result = match stage {
            Stage::Evaluate { oprf, .. } => transcript.receive(oprf, message, cx),
            Stage::Kems(client) => client.receive(credentials.name(), transcript, message, cx),
            #[cfg(feature = "isogeny")]
            Stage::Signed(client) => client.receive(credentials.name(), transcript, message, cx),
            #[cfg(feature = "rfc9807")]
            Stage::ThreeDh(client) => client.receive(credentials, message, cx),
            Stage::Over => Err(Error::OutOfTurn),
        };
        result.inspect_err(|_| self.end())
    }
}
