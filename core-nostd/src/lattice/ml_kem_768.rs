//! ML-KEM-768, in arrays of its lengths.

use super::ml_kem::MlKem;

pub const KEM: MlKem = MlKem::BITS_768;
pub const KEY_BYTES: usize = KEM.key_bytes();
pub const CIPHERTEXT_BYTES: usize = KEM.ciphertext_bytes();
/// The length of a key's vector t, which ρ follows.
#[cfg(feature = "ot")]
pub const VECTOR_BYTES: usize = KEY_BYTES - 32;
