//! The keys, the messages and the signed statements that both sides share.

use velu_asm::ct::{Public, declassify};

use crate::csi_fish::{self, SIGNATURE_BYTES, SigningKey, VerifyingKey};
use crate::csidh::{Halt, Pace};
use crate::csike::{self, DecapsulationKey, EncapsulationKey};
use crate::hash::kmac;
use crate::opaque::envelope::Envelope;
use crate::opaque::messages::message;
use crate::opaque::{KeySchedule, Transcript};
use crate::secret::field;
use crate::{Context, Error, Secret};

pub const PUBLIC_KEY_BYTES: usize = csike::KEY_BYTES + csi_fish::KEY_BYTES;
type Ciphertext = [u8; csike::CIPHERTEXT_BYTES];
type Signature = [u8; SIGNATURE_BYTES];

message!(Response {
    server_key: [u8; PUBLIC_KEY_BYTES],
    masking_nonce: [u8; 32],
    masked_envelope: Envelope,
});
message!(Offer { ephemeral: [u8; csike::KEY_BYTES], to_server: Ciphertext, signature: Signature });
message!(Acceptance {
    to_client: Ciphertext,
    to_ephemeral: Ciphertext,
    salt: [u8; 32],
    signature: Signature,
});
/// The length of an acceptance, its kind included.
pub const ACCEPTANCE_BYTES: usize = 1 + 2 * csike::CIPHERTEXT_BYTES + 32 + SIGNATURE_BYTES;
message!(ClientProof { mac: [u8; 32] });

/// One side's long-term secret keys, which the paper calls Isk.
pub struct SecretKeys {
    pub kem: DecapsulationKey,
    signing: SigningKey,
}

/// One side's long-term public keys, which the paper calls Ipk.
pub struct PublicKeys {
    pub kem: EncapsulationKey,
    verifying: VerifyingKey,
}

/// What one side signs, and the pad under which its signature travels.
pub struct Statement {
    message: [u8; 32],
    pad: Secret<SIGNATURE_BYTES>,
}

impl SecretKeys {
    pub fn new(seed: &Secret<32>, pace: &mut Pace, cx: &mut Context) -> Result<Self, Halt> {
        let kem = DecapsulationKey::from_seed_paced(seed, pace, cx)?;
        Ok(Self { kem, signing: SigningKey::from_seed(seed.clone()) })
    }

    #[inline(never)]
    pub fn public_keys(
        &self,
        pace: &mut Pace,
        cx: &mut Context,
    ) -> Result<[u8; PUBLIC_KEY_BYTES], Halt> {
        let verifying = self.signing.verifying_key_paced(pace, cx)?.to_bytes();
        Ok(*Secret::concat(&[self.kem.encapsulation_key().as_bytes(), &verifying]).expose())
    }

    pub fn sign(
        &self,
        statement: Statement,
        pace: &mut Pace,
        cx: &mut Context,
    ) -> Result<Signature, Halt> {
        Ok(*statement.pad.xor(&self.signing.sign_paced(&statement.message, pace, cx)?).expose())
    }
}

impl PublicKeys {
    #[inline(never)]
    pub fn from_bytes(bytes: &[u8; PUBLIC_KEY_BYTES], pace: &mut Pace) -> Result<Self, Halt> {
        Ok(Self {
            kem: EncapsulationKey::from_bytes_paced(field(bytes, 0), pace)?,
            verifying: VerifyingKey::from_bytes_paced(field(bytes, csike::KEY_BYTES), pace)?,
        })
    }

    pub fn verify_vartime(
        &self,
        statement: Statement,
        masked: &Signature,
        pace: &mut Pace,
        cx: &mut Context,
    ) -> Result<(), Halt> {
        let mut signature = statement.pad.xor(masked);
        declassify(signature.expose_mut(), Public::PeerSignature);
        let (message, signature) = (&statement.message, signature.expose());
        let is_valid = self.verifying.verify_paced_vartime(message, signature, pace, cx)?;
        is_valid.then_some(()).ok_or(Error::Denied.into())
    }
}

/// The client's statement. `transcript` ends with the response.
pub fn offer(
    transcript: &Transcript,
    ephemeral: &EncapsulationKey,
    to_server: &Ciphertext,
    with_server: &Secret<32>,
) -> Statement {
    let mut parts = Secret::<{ csike::KEY_BYTES + csike::CIPHERTEXT_BYTES }>::concat(&[
        ephemeral.as_bytes(),
        to_server,
    ]);
    declassify(parts.expose_mut(), Public::Wire);
    let message = *kmac(&transcript.hash(), "velu opaque offer", &[parts.expose()]).expose();
    Statement { message, pad: kmac(with_server.expose(), "velu opaque offer pad", &[&message]) }
}

/// The server's statement, which is the paper's sid, and the keys. `transcript` ends with the
/// offer, `fields` are the acceptance's first three, and `shared` are the three secrets.
pub fn acceptance(
    transcript: &Transcript,
    fields: [&[u8]; 3],
    shared: [&Secret<32>; 3],
) -> (Statement, KeySchedule) {
    let sid: [u8; 32] = *kmac(&transcript.hash(), "velu opaque sid", &fields).expose();
    let stream = shared.iter().fold(Secret::<{ 64 + SIGNATURE_BYTES }>::zero(), |sum, secret| {
        let key = kmac::<32>(fields[2], "velu opaque ext", &[secret.expose()]);
        kmac(key.expose(), "velu opaque f", &[&sid]).xor(sum.expose())
    });
    let pad = Secret::concat(&[&stream.expose()[64..]]);
    (Statement { message: sid, pad }, KeySchedule::new(field(stream.expose(), 0)))
}
