//! The `default` suite's client.

use core::mem;

use super::handshake::{ClientProof, Response, key_schedule};
use crate::opaque::envelope::{Password, cleartext_credentials};
use crate::opaque::keys::Unconfirmed;
use crate::opaque::{LoggedIn, Transcript};
use crate::xwing::{self, Ciphertext};
use crate::{Context, Error, Outbox, Step};

/// The client, from the end of the OPRF.
#[expect(clippy::large_enum_variant, reason = "there is no allocator")]
pub(in crate::opaque) enum Client {
    ExpectResponse { password: Password, ephemeral: xwing::SecretKey },
    SendProof(Ciphertext, Unconfirmed),
    ExpectProof(Unconfirmed),
    Finish(LoggedIn),
    Over,
}

impl Client {
    pub fn next(&mut self, outbox: &mut Outbox) -> Result<Step<LoggedIn>, Error> {
        let step;
        (*self, step) = match mem::replace(self, Self::Over) {
            Self::SendProof(to_server, unconfirmed) => {
                ClientProof { to_server: &to_server, mac: unconfirmed.keys.client_mac.expose() }
                    .write(outbox);
                (Self::ExpectProof(unconfirmed), Step::Send)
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
                let (to_server, with_server) = xwing::encapsulate(response.server_key, cx)?;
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
                let shared = [&with_ephemeral, &with_client, &with_server];
                let (keys, export_key) =
                    (key_schedule(shared, transcript, &to_server), contents.export_key);
                Self::SendProof(to_server, Unconfirmed { keys, export_key, envelope_sound })
            }
            Self::ExpectProof(unconfirmed) => Self::Finish(unconfirmed.confirm(message)?),
            Self::SendProof(..) | Self::Finish(_) | Self::Over => return Err(Error::OutOfTurn),
        };
        Ok(())
    }
}
