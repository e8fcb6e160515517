//! The `isogeny` suite's client.

use core::mem;

use velu_asm::ct::Mask;

use super::handshake::{
    ACCEPTANCE_BYTES, Acceptance, ClientProof, Offer, PUBLIC_KEY_BYTES, PublicKeys, Response,
    SecretKeys, acceptance, offer,
};
use crate::csi_fish::SIGNATURE_BYTES;
use crate::csidh::{Extent, Halt, Memo, Pace};
use crate::csike::{CIPHERTEXT_BYTES, DecapsulationKey};
use crate::opaque::envelope::{Contents, Password, cleartext_credentials};
use crate::opaque::keys::Unconfirmed;
use crate::opaque::{LoggedIn, Transcript};
use crate::secret::field;
use crate::{Context, Error, Outbox, Secret, Step};

/// The client, from the end of the OPRF. The login drops it after an error.
pub(in crate::opaque) struct Client {
    stage: Stage,
    memo: Memo,
}

/// What the envelope held, and whether it was sound.
type Opened = (Contents, Mask);

enum Stage {
    ExpectResponse(Password),
    CheckKeys([u8; PUBLIC_KEY_BYTES], Opened),
    MakeOffer(PublicKeys, Opened),
    SendOffer(PublicKeys, Opened, Offered, Signed),
    ExpectAcceptance(PublicKeys, Opened, Offered),
    CheckAcceptance(PublicKeys, Opened, Offered, [u8; ACCEPTANCE_BYTES]),
    SendProof(Unconfirmed),
    ExpectProof(Unconfirmed),
    Finish(LoggedIn),
    Over,
}

struct Offered {
    own: DecapsulationKey,
    ephemeral: DecapsulationKey,
    with_server: Secret<32>,
}

/// The ciphertext for the server, and the signature.
type Signed = ([u8; CIPHERTEXT_BYTES], [u8; SIGNATURE_BYTES]);

fn make_offer(
    (server, seed): (&PublicKeys, &Secret<32>),
    transcript: &Transcript,
    pace: &mut Pace,
    cx: &mut Context,
) -> Result<(Offered, Signed), Halt> {
    let own = SecretKeys::new(seed, pace, cx)?;
    let ephemeral = DecapsulationKey::from_seed_paced(&pace.once(|| cx.secret())?, pace, cx)?;
    let (to_server, with_server) = server.kem.encapsulate_paced(pace, cx)?;
    let statement = offer(transcript, ephemeral.encapsulation_key(), &to_server, &with_server);
    let signature = own.sign(statement, pace, cx)?;
    Ok((Offered { own: own.kem, ephemeral, with_server }, (to_server, signature)))
}

fn check_acceptance(
    (server, (contents, sound), offered): (&PublicKeys, &Opened, &Offered),
    (transcript, message): (&Transcript, &[u8]),
    pace: &mut Pace,
    cx: &mut Context,
) -> Result<Unconfirmed, Halt> {
    let Acceptance { to_client, to_ephemeral, salt, signature } = Acceptance::read(message)?;
    let with_client = offered.own.decapsulate_paced(to_client, pace, cx)?;
    let with_ephemeral = offered.ephemeral.decapsulate_paced(to_ephemeral, pace, cx)?;
    let shared = [&with_client, &with_ephemeral, &offered.with_server];
    let (statement, keys) = acceptance(transcript, [to_client, to_ephemeral, salt], shared);
    // Without the server's own secret key, this fails whatever the envelope held.
    server.verify_vartime(statement, signature, pace, cx)?;
    Ok(Unconfirmed { keys, export_key: contents.export_key.clone(), envelope_sound: *sound })
}

impl Client {
    pub fn new(password: Password) -> Self {
        Self { stage: Stage::ExpectResponse(password), memo: Memo::new() }
    }

    /// Goes on with a stage that computes. False if this is none.
    #[inline(never)]
    pub fn compute(
        &mut self,
        extent: Extent,
        transcript: &Transcript,
        cx: &mut Context,
    ) -> Result<bool, Error> {
        let Self { stage, memo } = self;
        match &*stage {
            Stage::CheckKeys(bytes, _) => {
                let code = |pace: &mut Pace, _: &mut Context| PublicKeys::from_bytes(bytes, pace);
                if let Some(server) = memo.run(extent, cx, code)?
                    && let Stage::CheckKeys(_, opened) = mem::replace(stage, Stage::Over)
                {
                    *stage = Stage::MakeOffer(server, opened);
                }
            }
            Stage::MakeOffer(server, (contents, _)) => {
                let keys = (server, &contents.seed);
                if let Some((offered, signed)) =
                    memo.run(extent, cx, |pace, cx| make_offer(keys, transcript, pace, cx))?
                    && let Stage::MakeOffer(server, opened) = mem::replace(stage, Stage::Over)
                {
                    *stage = Stage::SendOffer(server, opened, offered, signed);
                }
            }
            Stage::CheckAcceptance(server, opened, offered, message) => {
                let (keys, seen) = ((server, opened, offered), (transcript, &message[..]));
                if let Some(unconfirmed) =
                    memo.run(extent, cx, |pace, cx| check_acceptance(keys, seen, pace, cx))?
                {
                    *stage = Stage::SendProof(unconfirmed);
                }
            }
            Stage::ExpectResponse(_)
            | Stage::SendOffer(..)
            | Stage::ExpectAcceptance(..)
            | Stage::SendProof(_)
            | Stage::ExpectProof(_)
            | Stage::Finish(_)
            | Stage::Over => return Ok(false),
        }
        Ok(true)
    }

    pub fn next(
        &mut self,
        transcript: &mut Transcript,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Step<LoggedIn>, Error> {
        while self.compute(Extent::Rest, transcript, cx)? {}
        self.stage.next(transcript, outbox)
    }

    pub fn receive(
        &mut self,
        name: &[u8],
        transcript: &mut Transcript,
        message: &[u8],
        cx: &mut Context,
    ) -> Result<(), Error> {
        self.stage.receive(name, transcript, message, cx)?;
        if cx.sliced { Ok(()) } else { self.compute(Extent::Rest, transcript, cx).map(drop) }
    }
}

impl Stage {
    #[inline(never)]
    fn next(
        &mut self,
        transcript: &mut Transcript,
        outbox: &mut Outbox,
    ) -> Result<Step<LoggedIn>, Error> {
        let step;
        (*self, step) = match mem::replace(self, Self::Over) {
            Self::SendOffer(server, opened, offered, (to_server, signature)) => {
                let ephemeral = offered.ephemeral.encapsulation_key().as_bytes();
                Offer { ephemeral, to_server: &to_server, signature: &signature }.write(outbox);
                transcript.add(outbox.message());
                (Self::ExpectAcceptance(server, opened, offered), Step::Send)
            }
            Self::SendProof(unconfirmed) => {
                ClientProof { mac: unconfirmed.keys.client_mac.expose() }.write(outbox);
                (Self::ExpectProof(unconfirmed), Step::Send)
            }
            Self::Finish(logged_in) => (Self::Over, Step::Done(logged_in)),
            waiting @ (Self::ExpectResponse(_)
            | Self::ExpectAcceptance(..)
            | Self::ExpectProof(_)) => (waiting, Step::Receive),
            Self::CheckKeys(..) | Self::MakeOffer(..) | Self::CheckAcceptance(..) | Self::Over => {
                return Err(Error::OutOfTurn);
            }
        };
        Ok(step)
    }

    #[inline(never)]
    fn receive(
        &mut self,
        name: &[u8],
        transcript: &mut Transcript,
        message: &[u8],
        cx: &mut Context,
    ) -> Result<(), Error> {
        *self = match mem::replace(self, Self::Over) {
            Self::ExpectResponse(password) => {
                let response = Response::read(message)?;
                let opened = password.recover(
                    response.masked_envelope,
                    response.masking_nonce,
                    &transcript.hash(),
                    &cleartext_credentials(response.server_key, name),
                    cx,
                );
                transcript.add(message);
                Self::CheckKeys(*response.server_key, opened)
            }
            Self::ExpectAcceptance(server, opened, offered) => {
                Acceptance::read(message)?;
                Self::CheckAcceptance(server, opened, offered, *field(message, 0))
            }
            Self::ExpectProof(unconfirmed) => Self::Finish(unconfirmed.confirm(message)?),
            Self::CheckKeys(..)
            | Self::MakeOffer(..)
            | Self::SendOffer(..)
            | Self::CheckAcceptance(..)
            | Self::SendProof(_)
            | Self::Finish(_)
            | Self::Over => return Err(Error::OutOfTurn),
        };
        Ok(())
    }
}
