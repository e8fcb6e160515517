//! The `isogeny` suite's client.

use core::mem;

use velu_asm::ct::Mask;

use super::handshake::{
    Acceptance, ClientProof, Offer, PublicKeys, Response, SecretKeys, acceptance, offer,
};
use crate::csike::DecapsulationKey;
use crate::opaque::envelope::{Contents, Password, cleartext_credentials};
use crate::opaque::keys::Unconfirmed;
use crate::opaque::{Key, LoggedIn, Transcript};
use crate::{Context, Error, Outbox, Secret, Step};

/// The client, from the end of the OPRF.
#[expect(clippy::large_enum_variant, reason = "there is no allocator")]
pub(in crate::opaque) enum Client {
    ExpectResponse(Password),
    SendOffer(PublicKeys, Contents, Mask),
    ExpectAcceptance(PublicKeys, Offered),
    SendProof(Unconfirmed),
    ExpectProof(Unconfirmed),
    Finish(LoggedIn),
    Over,
}

pub(in crate::opaque) struct Offered {
    own: DecapsulationKey,
    ephemeral: DecapsulationKey,
    with_server: Secret<32>,
    export_key: Key,
    envelope_sound: Mask,
}

impl Client {
    #[inline(never)]
    pub fn next(
        &mut self,
        transcript: &mut Transcript,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Step<LoggedIn>, Error> {
        let step;
        (*self, step) = match mem::replace(self, Self::Over) {
            Self::SendOffer(server, Contents { seed, export_key }, envelope_sound) => {
                let own = SecretKeys::new(&seed, cx);
                let ephemeral = DecapsulationKey::from_seed(&cx.secret(), cx);
                let (to_server, with_server) = server.kem.encapsulate(cx);
                let public = ephemeral.encapsulation_key();
                let signature = &own.sign(offer(transcript, public, &to_server, &with_server), cx);
                Offer { ephemeral: public.as_bytes(), to_server: &to_server, signature }
                    .write(outbox);
                transcript.add(outbox.message());
                let offered =
                    Offered { own: own.kem, ephemeral, with_server, export_key, envelope_sound };
                (Self::ExpectAcceptance(server, offered), Step::Send)
            }
            Self::SendProof(unconfirmed) => {
                ClientProof { mac: unconfirmed.keys.client_mac.expose() }.write(outbox);
                (Self::ExpectProof(unconfirmed), Step::Send)
            }
            Self::Finish(logged_in) => (Self::Over, Step::Done(logged_in)),
            Self::Over => return Err(Error::OutOfTurn),
            waiting @ (Self::ExpectResponse(_)
            | Self::ExpectAcceptance(..)
            | Self::ExpectProof(_)) => (waiting, Step::Receive),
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
            Self::ExpectResponse(password) => {
                let response = Response::read(message)?;
                let server = PublicKeys::from_bytes(response.server_key)?;
                let (contents, sound) = password.recover(
                    response.masked_envelope,
                    response.masking_nonce,
                    &transcript.hash(),
                    &cleartext_credentials(response.server_key, name),
                    cx,
                );
                transcript.add(message);
                Self::SendOffer(server, contents, sound)
            }
            Self::ExpectAcceptance(server, offered) => {
                let Acceptance { to_client, to_ephemeral, salt, signature } =
                    Acceptance::read(message)?;
                let with_client = offered.own.decapsulate(to_client, cx)?;
                let with_ephemeral = offered.ephemeral.decapsulate(to_ephemeral, cx)?;
                let shared = [&with_client, &with_ephemeral, &offered.with_server];
                let (statement, keys) =
                    acceptance(transcript, [to_client, to_ephemeral, salt], shared);
                // Without the server's own secret key, this fails whatever the envelope held.
                server.verify_vartime(statement, signature, cx)?;
                let Offered { export_key, envelope_sound, .. } = offered;
                Self::SendProof(Unconfirmed { keys, export_key, envelope_sound })
            }
            Self::ExpectProof(unconfirmed) => Self::Finish(unconfirmed.confirm(message)?),
            Self::SendOffer(..) | Self::SendProof(_) | Self::Finish(_) | Self::Over => {
                return Err(Error::OutOfTurn);
            }
        };
        Ok(())
    }
}
