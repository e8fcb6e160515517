//! The client of a login.
//!
//! The server judges the password at OQUAKE's response. Until it has, nothing here that depends on
//! the password ends the login or changes its work.

use core::mem;
use core::ops::ControlFlow;

use super::handshake::{
    Confirmation, OquakeResponse, PasswordChallenge, PublicContext, Response, SessionKeys, Share,
    ShareAndKey, Velu, public_context,
};
use super::password::{Hardened, Hardening};
use crate::opaque::messages::{ServerProof, write_request};
use crate::opaque::{Credentials, Key, LoggedIn, Transcript};
use crate::pake::{self, Agreed, Confirmed, Initiator};
use crate::wire::Kind;
use crate::{Context, Error, Outbox, Party, Secret, Step};

/// The login drops it after an error.
pub struct Client {
    /// Whether a sealed message will follow the confirmation at once.
    pub more: bool,
    stage: Stage,
}

#[allow(clippy::large_enum_variant, reason = "there is no allocator")]
enum Stage {
    Harden {
        hardening: Hardening,
        requested: bool,
    },
    /// The response lies beside the handshake, which moves at every step.
    Handshake(Handshake, Response),
}

/// What the password leaves for after the server's verdict.
struct Kept {
    seed: Secret<32>,
    export_key: Key,
}

enum Handshake {
    ExpectKey(Initiator, PublicContext, Kept),
    SendResponse(Agreed, Kept),
    ExpectChallenge(Agreed, Kept),
    SendConfirmation(Confirmed, Key),
    ExpectAcceptance(Secret<32>, LoggedIn),
    Finish(LoggedIn),
    Over,
}

impl Client {
    pub fn new(hardening: Hardening) -> Self {
        Self { more: false, stage: Stage::Harden { hardening, requested: false } }
    }

    #[inline(never)]
    pub fn next(
        &mut self,
        credentials: &Credentials,
        transcript: &mut Transcript,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Step<LoggedIn>, Error> {
        match &mut self.stage {
            Stage::Harden { hardening, requested: requested @ false } => {
                write_request(outbox, Kind::Login, credentials.suite, credentials.name());
                hardening.append_request(outbox);
                transcript.add(outbox.message());
                *requested = true;
            }
            Stage::Harden { hardening, requested: true } => {
                match transcript.next(hardening, outbox, cx)? {
                    ControlFlow::Continue(step) => return Ok(step),
                    ControlFlow::Break(hardened) => {
                        let context = public_context(transcript, &credentials.realm);
                        self.send_share(hardened, context, outbox, cx);
                    }
                }
            }
            Stage::Handshake(handshake, response) => {
                return handshake.next(self.more, response, outbox);
            }
        }
        Ok(Step::Send)
    }

    pub fn work(&mut self, cx: &mut Context) -> Result<bool, Error> {
        let Stage::Harden { hardening, .. } = &mut self.stage else { return Ok(false) };
        hardening.work(cx)
    }

    #[inline(never)]
    fn send_share(
        &mut self,
        hardened: Hardened,
        context: PublicContext,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) {
        let Hardened { material, export_key } = hardened;
        let initiator = Initiator::new(material.v, &context, cx.secret());
        Share { share: &initiator.share }.write(outbox);
        let kept = Kept { seed: material.seed, export_key };
        self.stage = Stage::Handshake(Handshake::ExpectKey(initiator, context, kept), [0; _]);
    }

    #[inline(never)]
    pub fn receive(
        &mut self,
        transcript: &mut Transcript,
        message: &[u8],
        cx: &mut Context,
    ) -> Result<(), Error> {
        match &mut self.stage {
            Stage::Harden { requested: false, .. } => Err(Error::OutOfTurn),
            Stage::Harden { hardening, .. } => transcript.receive(hardening, message, cx),
            Stage::Handshake(handshake, response) => handshake.receive(message, response, cx),
        }
    }
}

impl Handshake {
    #[inline(never)]
    fn next(
        &mut self,
        more: bool,
        response: &Response,
        outbox: &mut Outbox,
    ) -> Result<Step<LoggedIn>, Error> {
        let step;
        (*self, step) = match mem::replace(self, Self::Over) {
            Self::SendResponse(agreed, kept) => {
                OquakeResponse { response }.write(outbox);
                (Self::ExpectChallenge(agreed, kept), Step::Send)
            }
            Self::SendConfirmation(confirmed, export_key) => {
                let flag = &[more.into()];
                let SessionKeys { key, acceptance, more_tag } =
                    SessionKeys::new(&confirmed.agreed, flag);
                let (tag, more_tag) = (confirmed.server_confirm.expose(), more_tag.expose());
                Confirmation { tag, more: flag, more_tag }.write(outbox);
                let keys = LoggedIn { session_key: key, export_key };
                let next = if more {
                    Self::Finish(keys)
                } else {
                    Self::ExpectAcceptance(acceptance, keys)
                };
                (next, Step::Send)
            }
            waiting @ (Self::ExpectKey(..)
            | Self::ExpectChallenge(..)
            | Self::ExpectAcceptance(..)) => (waiting, Step::Receive),
            Self::Finish(keys) => (Self::Over, Step::Done(keys)),
            Self::Over => return Err(Error::OutOfTurn),
        };
        Ok(step)
    }

    #[inline(never)]
    fn receive(
        &mut self,
        message: &[u8],
        response: &mut Response,
        cx: &mut Context,
    ) -> Result<(), Error> {
        *self = match mem::replace(self, Self::Over) {
            Self::ExpectKey(initiator, context, kept) => {
                let ShareAndKey { share, init } = ShareAndKey::read(message)?;
                let agreed =
                    initiator.finish::<Velu>(&context, (share, init), &cx.secret(), response)?;
                Self::SendResponse(agreed, kept)
            }
            Self::ExpectChallenge(agreed, Kept { seed, export_key }) => {
                let challenge = PasswordChallenge::read(message)?.challenge;
                let confirmed = pake::answer_challenge::<Velu>(&agreed, &seed, challenge)?;
                Self::SendConfirmation(confirmed, export_key)
            }
            Self::ExpectAcceptance(acceptance, keys) => {
                acceptance.check_tag(ServerProof::read(message)?.mac)?;
                Self::Finish(keys)
            }
            Self::SendResponse(..) | Self::SendConfirmation(..) | Self::Finish(_) | Self::Over => {
                return Err(Error::OutOfTurn);
            }
        };
        cx.report_progress();
        Ok(())
    }
}
