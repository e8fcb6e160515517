//! What both sides compute for each of a transfer's four branches.

use zeroize::Zeroizing;

use crate::hash::Xof;
use crate::lattice::vector;
use crate::ot::Batch;
use crate::ot::limits::MAX_MESSAGE_BYTES;

/// The length of an ML-KEM-512 ciphertext.
pub const CIPHERTEXT_BYTES: usize = 768;
/// The length of the vector in an ML-KEM-512 key.
pub const VECTOR_BYTES: usize = 768;
pub type Vector = [u8; VECTOR_BYTES];

/// One branch of one transfer. Every hash starts with it (McQuoid, Rosulek and Roy, 2021).
#[derive(Clone, Copy)]
pub struct Branch<'a> {
    pub batch: &'a Batch,
    pub transfer: usize,
    pub choice: u32,
}

impl Branch<'_> {
    /// Starts a hash with this branch's name. It is cSHAKE128, which matches ML-KEM-512's strength.
    fn hash(&self, label: &str) -> Xof<168> {
        let [low, high] = (self.transfer as u16).to_le_bytes();
        Xof::with_rate(label).and(&self.batch.session).and(&[low, high, self.choice as u8])
    }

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
        let pad = self.hash("velu ot pad").and(shared).finish::<MAX_MESSAGE_BYTES>();
        message.iter_mut().zip(pad.expose()).for_each(|(byte, pad)| *byte ^= pad);
    }
}
