//! The keys, the messages and the signed statements that both sides share.

use velu_asm::ct::{Public, declassify};

use crate::csi_fish::{self, SIGNATURE_BYTES, SigningKey, VerifyingKey};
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
    pub fn new(seed: &Secret<32>, cx: &mut Context) -> Self {
        Self {
            kem: DecapsulationKey::from_seed(seed, cx),
            signing: SigningKey::from_seed(seed.clone()),
        }
    }

    #[inline(never)]
    pub fn public_keys(&self, cx: &mut Context) -> [u8; PUBLIC_KEY_BYTES] {
        let verifying = self.signing.verifying_key(cx).to_bytes();
        *Secret::concat(&[self.kem.encapsulation_key().as_bytes(), &verifying]).expose()
    }

    pub fn sign(&self, statement: Statement, cx: &mut Context) -> Signature {
        *statement.pad.xor(&self.signing.sign(&statement.message, cx)).expose()
    }
}

impl PublicKeys {
    pub fn from_bytes(bytes: &[u8; PUBLIC_KEY_BYTES]) -> Result<Self, Error> {
        Ok(Self {
            kem: EncapsulationKey::from_bytes(field(bytes, 0))?,
            verifying: VerifyingKey::from_bytes(field(bytes, csike::KEY_BYTES))?,
        })
    }

    pub fn verify_vartime(
        &self,
        statement: Statement,
        masked: &Signature,
        cx: &mut Context,
    ) -> Result<(), Error> {
        let mut signature = statement.pad.xor(masked);
        declassify(signature.expose_mut(), Public::PeerSignature);
        let verdict = self.verifying.verify_vartime(&statement.message, signature.expose(), cx);
        verdict.or(Err(Error::Denied))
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
