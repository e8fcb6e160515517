//! The `default` suite's client.

use core::mem;

use velu_asm::ct::Mask;

use super::handshake::{ClientProof, Response, key_schedule};
use crate::opaque::envelope::{Password, cleartext_credentials};
use crate::opaque::keys::Unconfirmed;
use crate::opaque::{Key, LoggedIn, Transcript};
use crate::{Context, Error, Outbox, Secret, Step, xwing};

/// The client, from the end of the OPRF. The login drops it after an error.
#[expect(clippy::large_enum_variant, reason = "there is no allocator")]
pub(in crate::opaque) enum Client {
    ExpectResponse { password: Password, ephemeral: xwing::SecretKey },
    SendProof(Answered),
    ExpectProof(Unconfirmed),
    Finish(LoggedIn),
    Over,
}

/// What the response leaves for the third KEM, which is a slice of its own.
pub(in crate::opaque) struct Answered {
    server_key: xwing::PublicKey,
    randomness: Secret<64>,
    with_ephemeral: Secret<32>,
    with_client: Secret<32>,
    export_key: Key,
    envelope_sound: Mask,
}

impl Answered {
    #[inline(never)]
    fn prove(&self, transcript: &Transcript, outbox: &mut Outbox) -> Result<Unconfirmed, Error> {
        let (to_server, with_server) =
            &xwing::encapsulate_with(&self.server_key, &self.randomness)?;
        let shared = [&self.with_ephemeral, &self.with_client, with_server];
        let keys = key_schedule(shared, transcript, to_server);
        ClientProof { to_server, mac: keys.client_mac.expose() }.write(outbox);
        Ok(Unconfirmed {
            keys,
            export_key: self.export_key.clone(),
            envelope_sound: self.envelope_sound,
        })
    }
}

impl Client {
    #[inline(never)]
    pub fn next(
        &mut self,
        transcript: &Transcript,
        outbox: &mut Outbox,
    ) -> Result<Step<LoggedIn>, Error> {
        let step;
        (*self, step) = match mem::replace(self, Self::Over) {
            Self::SendProof(answered) => {
                (Self::ExpectProof(answered.prove(transcript, outbox)?), Step::Send)
            }
            waiting @ (Self::ExpectResponse { .. } | Self::ExpectProof(_)) => {
                (waiting, Step::Receive)
            }
            Self::Finish(logged_in) => (Self::Over, Step::Done(logged_in)),
            Self::Over => return Err(Error::OutOfTurn),
        };
        Ok(step)
    }

    #[inline(never)]
    pub fn receive(
        &mut self,
        name: &[u8],
        transcript: &mut Transcript,
        message: &[u8],
        cx: &mut Context,
    ) -> Result<(), Error> {
        *self = match mem::replace(self, Self::Over) {
            Self::ExpectResponse { password, ephemeral } => {
                let response = Response::read(message)?;
                xwing::check(response.server_key)?;
                let randomness = cx.secret();
                let (contents, envelope_sound) = password.recover(
                    response.masked_envelope,
                    response.masking_nonce,
                    &transcript.hash(),
                    &cleartext_credentials(response.server_key, name),
                    cx,
                );
                cx.report_progress();
                let with_ephemeral = ephemeral.decapsulate(response.to_ephemeral);
                cx.report_progress();
                let with_client = xwing::SecretKey(contents.seed).decapsulate(response.to_client);

                transcript.add(message);
                Self::SendProof(Answered {
                    server_key: *response.server_key,
                    randomness,
                    with_ephemeral,
                    with_client,
                    export_key: contents.export_key,
                    envelope_sound,
                })
            }
            Self::ExpectProof(unconfirmed) => Self::Finish(unconfirmed.confirm(message)?),
            Self::SendProof(..) | Self::Finish(_) | Self::Over => return Err(Error::OutOfTurn),
        };
        Ok(())
    }
}
