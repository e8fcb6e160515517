//! The client's side of a login.
//!
//! Nothing that depends on the password ends it early. After a spoiled OPRF or a bad envelope it
//! sends its proof as usual and is refused, exactly as with a wrong password.

use core::ops::ControlFlow;

use super::credentials::Hashed;
use super::envelope::Password;
use super::messages::write_request;
use super::suite::Protocol;
#[cfg(any(feature = "compact", feature = "rfc9807"))]
use super::suite::UNSUPPORTED;
use super::suites::default::client::Client as Kems;
#[cfg(feature = "isogeny")]
use super::suites::isogeny::client::Client as Signed;
#[cfg(feature = "compact")]
use super::suites::pake::{client::Client as Pake, password::Hardening};
use super::{Credentials, LoggedIn, Transcript};
#[cfg(all(feature = "hybrid", feature = "ot"))]
use super::{Prepared, Suite, suites::pake::isogeny::Evaluation};
#[cfg(feature = "rfc9807")]
use super::{rfc9807::ClientLogin, suites::rfc9807::client::Client as ThreeDh};
use crate::oprf::{self, Evaluator, HAS_EVALUATOR};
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
    #[cfg(feature = "compact")]
    Pake(Pake),
    Over,
}

impl Login {
    /// Fails only if this build lacks the evaluator. Suites without the isogeny OPRF ignore it.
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
            #[cfg(feature = "compact")]
            Hashed::Pake(hashed) => {
                Stage::Pake(Pake::new(Hardening::new(credentials, hashed, evaluator, cx)?))
            }
        };
        Ok(Self { credentials: credentials.clone(), transcript: Transcript::default(), stage })
    }

    /// A `hybrid` login by NR-OT, on the connection over which its OTs were prepared. It fails for
    /// any other suite.
    #[cfg(all(feature = "hybrid", feature = "ot"))]
    pub fn prepared(
        credentials: &Credentials,
        prepared: Prepared,
        cx: &mut Context,
    ) -> Result<Self, Error> {
        let (Suite::Hybrid, Hashed::Pake(hashed)) = (credentials.suite, &credentials.password)
        else {
            return Err(Error::Unsupported("use of prepared OTs outside the `hybrid` suite"));
        };
        let Prepared { transcript, pads } = prepared;
        let isogeny = |_, _: &mut Context| Ok(Evaluation::Prepared(pads));
        let stage =
            Stage::Pake(Pake::new(Hardening::with(hashed, credentials.stretch, isogeny, cx)?));
        Ok(Self { credentials: credentials.clone(), transcript, stage })
    }

    #[cfg(feature = "tickets")]
    pub(crate) fn suite(&self) -> super::Suite {
        self.credentials.suite
    }

    /// Promises that a sealed message will follow at once. Where the server has proved itself by
    /// then, the login does not wait to be accepted, which saves a round trip.
    #[cfg(feature = "channel")]
    pub(crate) fn promise_more(&mut self) {
        #[cfg(feature = "compact")]
        if let Stage::Pake(client) = &mut self.stage {
            client.more = true;
        }
    }

    fn advance(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<LoggedIn>, Error> {
        let Self { credentials, transcript, stage } = self;
        match stage {
            Stage::Evaluate { ephemeral, requested: requested @ false, .. } if HAS_EVALUATOR => {
                request(credentials, ephemeral, outbox)?;
                transcript.add(outbox.message());
                *requested = true;
                Ok(Step::Send)
            }
            Stage::Evaluate { oprf, ephemeral, requested: true } if HAS_EVALUATOR => {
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
            Stage::Kems(client) if HAS_EVALUATOR => client.next(transcript, outbox),
            #[cfg(feature = "isogeny")]
            Stage::Signed(client) => client.next(transcript, outbox, cx),
            #[cfg(feature = "rfc9807")]
            Stage::ThreeDh(client) => client.next(credentials, outbox, cx),
            #[cfg(feature = "compact")]
            Stage::Pake(client) => client.next(credentials, transcript, outbox, cx),
            Stage::Evaluate { .. } | Stage::Kems(_) | Stage::Over => Err(Error::OutOfTurn),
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
        #[cfg(feature = "compact")]
        Protocol::Pake => return Err(UNSUPPORTED),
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
            Protocol::Signed => Self::Signed(Signed::new(password)),
            #[cfg(feature = "rfc9807")]
            Protocol::ThreeDh(_) => return Err(UNSUPPORTED),
            #[cfg(feature = "compact")]
            Protocol::Pake => return Err(UNSUPPORTED),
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
            Stage::Evaluate { oprf, .. } if HAS_EVALUATOR => transcript.receive(oprf, message, cx),
            Stage::Kems(client) if HAS_EVALUATOR => {
                client.receive(credentials.name(), transcript, message, cx)
            }
            #[cfg(feature = "isogeny")]
            Stage::Signed(client) => client.receive(credentials.name(), transcript, message, cx),
            #[cfg(feature = "rfc9807")]
            Stage::ThreeDh(client) => client.receive(credentials, message, cx),
            #[cfg(feature = "compact")]
            Stage::Pake(client) => client.receive(transcript, message, cx),
            Stage::Evaluate { .. } | Stage::Kems(_) | Stage::Over => Err(Error::OutOfTurn),
        };
        result.inspect_err(|_| self.end())
    }

    fn work(&mut self, cx: &mut Context) -> Result<bool, Error> {
        let result = match &mut self.stage {
            Stage::Evaluate { oprf, .. } => oprf.work(cx),
            #[cfg(feature = "isogeny")]
            Stage::Signed(client) => {
                client.compute(crate::csidh::Extent::Slice, &self.transcript, cx)
            }
            #[cfg(feature = "rfc9807")]
            Stage::ThreeDh(client) => client.work(&self.credentials),
            #[cfg(feature = "compact")]
            Stage::Pake(client) => client.work(cx),
            Stage::Kems(_) | Stage::Over => Ok(false),
        };
        result.inspect_err(|_| self.end())
    }
}
