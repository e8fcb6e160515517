//! What the draft leaves to a configuration. Its group is always X25519, its KDF HKDF-SHA-256, and
//! the KEM of its confirmation X-Wing.

use crate::{Error, Secret};

/// The most polynomials in an ML-KEM key.
pub const MAX_RANK: usize = 4;

/// A tag, the ML-KEM inside OQUAKE, and the stretching. Each slice has that ML-KEM's length.
pub trait Configuration {
    /// The domain separation tag.
    const DST: [u8; 32];
    /// ML-KEM's k.
    const RANK: usize;
    /// The length of its ciphertexts.
    const CIPHERTEXT_BYTES: usize;

    /// Writes the encapsulation key of a seed.
    fn public_key(seed: &Secret<64>, key: &mut [u8]);
    /// Writes a ciphertext that is made from the randomness `m`, and returns its secret.
    fn encapsulate(key: &[u8], m: &Secret<32>, ciphertext: &mut [u8]) -> Result<Secret<32>, Error>;
    /// The secret in a ciphertext.
    fn decapsulate(seed: &Secret<64>, ciphertext: &[u8]) -> Secret<32>;
    /// `KSF.Stretch` of the concatenated `message`.
    fn stretch(message: &[&[u8]], salt: &[u8]) -> Secret<64>;
}
