//! The `isogeny` suite's server.

use super::handshake::{self, Acceptance, ClientProof, Offer, PublicKeys, Response};
use crate::csidh::Pace;
use crate::csike::EncapsulationKey;
use crate::opaque::server::Setup;
use crate::opaque::server::half::{DAMAGED, FirstStep, Next, ServerHalf, Turn};
use crate::secret::field;
use crate::wire::{Compose, Reader};
use crate::{Context, Error, Outbox};

pub struct Server;

impl ServerHalf for Server {
    fn answer_registration(
        &self,
        setup: &Setup,
        _: &str,
        request: Reader,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<(), Error> {
        request.end()?;
        outbox.put(&setup.isogeny(cx).public);
        Ok(())
    }

    fn check_upload(&self, _: &Setup, upload: &[u8]) -> Result<(), Error> {
        public_keys(upload).map(drop)
    }

    /// A fake record holds the server's own public key, whose private key no client has.
    fn fake_public_key(&self, setup: &Setup, cx: &mut Context) -> Result<Vec<u8>, Error> {
        Ok(setup.isogeny(cx).public.into())
    }

    fn start_login(&self, request: Reader) -> Result<FirstStep, Error> {
        request.end()?;
        Ok(Box::new(respond))
    }
}

fn public_keys(upload: &[u8]) -> Result<PublicKeys, Error> {
    Pace::at_once(|pace| PublicKeys::from_bytes(field(upload, 0), pace))
}

fn respond(mut turn: Turn) -> Result<Next, Error> {
    let (masking_nonce, masked_envelope) = turn.masked_envelope()?;
    Response {
        server_key: &turn.setup.isogeny(turn.cx).public,
        masking_nonce: &masking_nonce,
        masked_envelope: masked_envelope.expose(),
    }
    .write(turn.outbox);
    Ok(turn.expect(accept_offer))
}

fn accept_offer(message: &[u8], turn: Turn) -> Result<Next, Error> {
    let (offer, cx) = (Offer::read(message)?, &mut *turn.cx);
    let ephemeral = EncapsulationKey::from_bytes(offer.ephemeral)?;
    let own = &turn.setup.isogeny(cx).secret;
    let with_server = own.kem.decapsulate(offer.to_server, cx)?;
    let client = public_keys(&turn.record.upload).or(Err(DAMAGED))?;
    let statement = handshake::offer(turn.transcript, &ephemeral, offer.to_server, &with_server);
    Pace::at_once(|pace| client.verify_vartime(statement, offer.signature, pace, cx))?;
    turn.transcript.add(message);

    let (to_client, with_client) = &client.kem.encapsulate(cx);
    let (to_ephemeral, with_ephemeral) = &ephemeral.encapsulate(cx);
    let (salt, shared) = (&cx.nonce(), [with_client, with_ephemeral, &with_server]);
    let (statement, keys) =
        handshake::acceptance(turn.transcript, [to_client, to_ephemeral, salt], shared);
    let signature = &Pace::surely(|pace| own.sign(statement, pace, cx));
    Acceptance { to_client, to_ephemeral, salt, signature }.write(turn.outbox);
    Ok(turn.expect(|message, turn| turn.confirm(keys, ClientProof::read(message)?.mac)))
}
