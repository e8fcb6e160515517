//! ML-KEM-768 on seeds and bytes.
//!
//! Its expanded keys set a device's peak stack, so a secret key stays a seed, and each operation
//! expands what it needs in a frame of its own. Each takes time that depends on the key's matrix
//! seed ρ, and on nothing else.

use ml_kem::{Decapsulate, DecapsulationKey768, EncapsulationKey768, KeyExport};
use zeroize::Zeroizing;

use crate::{Error, Secret};

/// The length of a key's vector t, which ρ follows.
pub const VECTOR_BYTES: usize = 1152;
pub const KEY_BYTES: usize = VECTOR_BYTES + 32;
pub const CIPHERTEXT_BYTES: usize = 1088;

pub type Ciphertext = [u8; CIPHERTEXT_BYTES];

/// The encapsulation key. In a PAKE or an OT, its vector is a secret.
#[inline(never)]
pub fn public_key(seed: &Secret<64>) -> Secret<KEY_BYTES> {
    let key = DecapsulationKey768::from_seed((*seed.expose()).into());
    key.encapsulation_key().to_bytes().0.into()
}

/// Encodes the key again and compares, which takes the same time for every canonical key.
#[inline(never)]
pub fn parse_ml_kem_key(key: &[u8; KEY_BYTES]) -> Result<EncapsulationKey768, Error> {
    EncapsulationKey768::new(key.into()).map_err(|_| Error::KemKey)
}

/// A ciphertext for a key, made from the randomness `m`, and the secret that it carries.
#[inline(never)]
pub fn encapsulate(key: &[u8; KEY_BYTES], m: &[u8; 32]) -> Result<(Ciphertext, Secret<32>), Error> {
    let (ciphertext, shared) = parse_ml_kem_key(key)?.encapsulate_deterministic(m.into());
    Ok((ciphertext.0, Zeroizing::new(shared).0.into()))
}

/// The shared secret. A spoiled ciphertext gives an unrelated one, never an error.
#[inline(never)]
pub fn decapsulate(seed: &Secret<64>, ciphertext: &Ciphertext) -> Secret<32> {
    let key = DecapsulationKey768::from_seed((*seed.expose()).into());
    Zeroizing::new(key.decapsulate(ciphertext.into())).0.into()
}
