//! What both sides compute for each of a transfer's four branches.

use zeroize::Zeroizing;

use crate::lattice::ml_kem::MlKem;
use crate::lattice::vector;

pub const KEM: MlKem = MlKem::BITS_512;
/// The length of an ML-KEM-512 ciphertext.
pub const CIPHERTEXT_BYTES: usize = KEM.ciphertext_bytes();
pub const KEY_BYTES: usize = KEM.key_bytes();
/// The length of the vector in a key.
pub const VECTOR_BYTES: usize = KEY_BYTES - 32;
pub type Vector = [u8; VECTOR_BYTES];

/// Its hashes are cSHAKE128, which matches ML-KEM-512's strength.
pub type Branch<'a> = crate::ot::branch::Branch<'a, 168>;

impl Branch<'_> {
    /// The hash H, of ρ and the other branches' vectors in their order.
    pub fn offset<'v>(
        &self,
        rho: &[u8],
        others: impl Iterator<Item = &'v Vector>,
    ) -> Zeroizing<Vector> {
        let mut stream =
            others.fold(self.hash("velu ot offset").and(rho), |xof, other| xof.and(other)).stream();
        let mut offset = Zeroizing::new([0; VECTOR_BYTES]);
        vector::sample(&mut *offset, |bytes| stream.fill(bytes));
        offset
    }

    /// Encrypts or decrypts this branch's message under its KEM's shared secret.
    pub fn apply_pad(&self, shared: &[u8], message: &mut [u8]) {
        self.xor_pad("velu ot pad", shared, message);
    }
}
