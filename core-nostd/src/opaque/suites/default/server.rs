//! The `default` suite's server.

use super::handshake::{ClientProof, Response, key_schedule};
use crate::opaque::server::Setup;
use crate::opaque::server::half::{DAMAGED, FirstStep, Next, ServerHalf, Turn};
use crate::secret::field;
use crate::wire::{Compose, Reader};
use crate::{Context, Error, Outbox, xwing};

pub struct Server;

impl ServerHalf for Server {
    fn answer_registration(
        &self,
        setup: &Setup,
        _: &str,
        request: Reader,
        outbox: &mut Outbox,
        _: &mut Context,
    ) -> Result<(), Error> {
        request.end()?;
        outbox.put(&setup.x_wing.public);
        Ok(())
    }

    fn check_upload(&self, _: &Setup, upload: &[u8]) -> Result<(), Error> {
        xwing::check(field(upload, 0))
    }

    fn fake_public_key(&self, setup: &Setup, _: &mut Context) -> Result<Vec<u8>, Error> {
        Ok(setup.fake_x_wing.into())
    }

    fn start_login(&self, request: Reader) -> Result<FirstStep, Error> {
        let ephemeral_key = *request.last()?;
        xwing::check(&ephemeral_key)?;
        Ok(Box::new(move |turn| respond(&ephemeral_key, turn)))
    }
}

fn respond(ephemeral_key: &xwing::PublicKey, mut turn: Turn) -> Result<Next, Error> {
    let (to_ephemeral, with_ephemeral) = xwing::encapsulate(ephemeral_key, turn.cx)?;
    let (to_client, with_client) =
        xwing::encapsulate(field(&turn.record.upload, 0), turn.cx).or(Err(DAMAGED))?;
    let (masking_nonce, masked_envelope) = turn.masked_envelope()?;
    Response {
        server_key: &turn.setup.x_wing.public,
        masking_nonce: &masking_nonce,
        masked_envelope: masked_envelope.expose(),
        to_ephemeral: &to_ephemeral,
        to_client: &to_client,
    }
    .write(turn.outbox);

    Ok(turn.expect(move |message, turn| {
        let proof = ClientProof::read(message)?;
        let with_server = turn.setup.x_wing.secret.decapsulate(proof.to_server);
        let shared = [&with_ephemeral, &with_client, &with_server];
        let keys = key_schedule(shared, turn.transcript, proof.to_server);
        turn.confirm(keys, proof.mac)
    }))
}
