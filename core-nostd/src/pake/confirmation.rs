//! The verifier, and the confirmation of the password (section 8.1 of the draft), which keeps a
//! thief of the verifier from logging in with it.

use super::configuration::Configuration;
use super::kdf::{Agreed, Extract, expand, length};
use crate::secret::field;
use crate::xwing::{self, CIPHERTEXT_BYTES, PUBLIC_KEY_BYTES};
use crate::{Error, Secret};

/// The length of v ‖ pk ‖ kem_blind.
pub const VERIFIER_BYTES: usize = 32 + PUBLIC_KEY_BYTES + 32;
/// The length of enc_c, which holds a ciphertext and kem_blind.
const PADDED_BYTES: usize = CIPHERTEXT_BYTES + 32;
/// The length of enc_c ‖ client_confirm.
pub const CHALLENGE_BYTES: usize = PADDED_BYTES + 32;

/// What a client makes of its password.
pub struct Material {
    /// The password of the symmetric PAKE.
    pub v: Secret<32>,
    /// With kem_blind, the seed of the client's X-Wing key.
    pub seed: Secret<32>,
}

impl Material {
    /// `GenVerifierMaterial`.
    pub fn new<C: Configuration>(prs: &[u8], salt: &[u8], [u, s]: [&[u8]; 2]) -> Self {
        let message = [&C::DST[..], &length(prs), prs, &length(u), u, &length(s), s];
        let stretched = C::stretch(&message, salt);
        let half = |start| (*field(stretched.expose(), start)).into();
        Self { v: half(0), seed: half(32) }
    }

    /// `GenVerifier`.
    #[inline(never)]
    pub fn verifier<C: Configuration>(&self, kem_blind: &Secret<32>) -> Verifier {
        let key = kem_key(&C::DST, &self.seed, kem_blind.expose()).public_key();
        Verifier(Secret::concat(&[self.v.expose(), &key, kem_blind.expose()]))
    }
}

/// `DeriveKEMSeed`.
fn kem_key(dst: &[u8; 32], seed: &Secret<32>, kem_blind: &[u8]) -> xwing::SecretKey {
    let prk = Extract::new(seed.expose(), dst, "KEMSeed").and(&[kem_blind]).finish();
    xwing::SecretKey(expand(&prk, dst, "kem_seed"))
}

/// What a server keeps: v ‖ pk ‖ kem_blind.
pub struct Verifier(pub Secret<VERIFIER_BYTES>);

impl Verifier {
    /// The password of the symmetric PAKE.
    pub fn v(&self) -> &[u8; 32] {
        field(self.0.expose(), 0)
    }

    /// The client's X-Wing key.
    pub fn public_key(&self) -> &xwing::PublicKey {
        field(self.0.expose(), 32)
    }
}

/// The end of a confirmation. A server must not use its key before [`verify`](Self::verify).
pub struct Confirmed {
    /// The session key and the last transcript hash.
    pub agreed: Agreed,
    /// The client's last message.
    pub server_confirm: Secret<32>,
}

impl Confirmed {
    /// Also gives client_confirm.
    fn derive(dst: &[u8; 32], pake: &Agreed, padded: &[u8], k: &Secret<32>) -> (Self, Secret<32>) {
        let prk = Extract::new(pake.key.expose(), dst, "PC");
        let prk = prk.and(&[&pake.th, padded, k.expose()]).finish();
        let [client_confirm, server_confirm, key] =
            ["client_confirm", "server_confirm", "key"].map(|label| expand(&prk, dst, label));
        let fields = [&pake.th[..], padded, client_confirm.expose(), server_confirm.expose()];
        let th = *Extract::transcript(dst, "PC").fields(&fields).finish().expose();
        (Self { agreed: Agreed { key, th }, server_confirm }, client_confirm)
    }

    /// `PC.Verify`.
    pub fn verify(self, server_confirm: &[u8; 32]) -> Result<Agreed, Error> {
        self.server_confirm.check_tag(server_confirm).map(|()| self.agreed)
    }
}

fn apply_pad(dst: &[u8; 32], pake: &Agreed, bytes: &[u8]) -> Secret<PADDED_BYTES> {
    expand(&pake.key, dst, "OTP").xor(bytes)
}

/// `PC.Challenge`, from the randomness of an X-Wing encapsulation.
#[inline(never)]
pub fn challenge<C: Configuration>(
    pake: &Agreed,
    verifier: &Verifier,
    randomness: &Secret<64>,
) -> Result<(Confirmed, Secret<CHALLENGE_BYTES>), Error> {
    let (ciphertext, k) = xwing::encapsulate_with(verifier.public_key(), randomness)?;
    let kem_blind = &verifier.0.expose()[VERIFIER_BYTES - 32..];
    let plain = Secret::<PADDED_BYTES>::concat(&[&ciphertext, kem_blind]);
    let padded = apply_pad(&C::DST, pake, plain.expose());
    let (confirmed, client_confirm) = Confirmed::derive(&C::DST, pake, padded.expose(), &k);
    Ok((confirmed, Secret::concat(&[padded.expose(), client_confirm.expose()])))
}

/// `PC.Respond`. A server without the whole verifier is [`Error::Denied`].
#[inline(never)]
pub fn answer_challenge<C: Configuration>(
    pake: &Agreed,
    seed: &Secret<32>,
    challenge: &[u8; CHALLENGE_BYTES],
) -> Result<Confirmed, Error> {
    let (padded, tag) = challenge.split_at(PADDED_BYTES);
    let plain = apply_pad(&C::DST, pake, padded);
    let (ciphertext, kem_blind) = (field(plain.expose(), 0), &plain.expose()[CIPHERTEXT_BYTES..]);
    let k = kem_key(&C::DST, seed, kem_blind).decapsulate(ciphertext);
    let (confirmed, client_confirm) = Confirmed::derive(&C::DST, pake, padded, &k);
    client_confirm.check_tag(tag).map(|()| confirmed)
}
