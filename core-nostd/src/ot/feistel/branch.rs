//! What both sides compute for each of a transfer's four branches.

use core::ops::Range;

use crate::Secret;
use crate::lattice::ml_kem_768::VECTOR_BYTES;
use crate::lattice::vector;
use crate::ot::Batch;
use crate::ot::limits::BRANCHES;

/// The most bytes of padded messages that travel together.
const PART_BYTES: usize = 1320;

/// The transfers whose padded messages make up a part. There are none past the batch's end.
pub fn transfers_in_part(batch: &Batch, part: usize) -> Range<usize> {
    let each = PART_BYTES / (BRANCHES * batch.message_bytes.max(1));
    batch.transfers.min(part * each)..batch.transfers.min((part + 1) * each)
}

/// Its hashes are cSHAKE256.
pub type Branch<'a> = crate::ot::branch::Branch<'a, 136>;

impl Branch<'_> {
    /// The hash H, to a uniform vector.
    pub fn offset(&self, rho: &[u8], r: &Secret<64>) -> Secret<VECTOR_BYTES> {
        let mut stream = self.hash("velu feistel offset").and(rho).and(r.expose()).stream();
        let mut offset = Secret::zero();
        vector::sample(offset.expose_mut(), |bytes| stream.fill(bytes));
        offset
    }

    /// Makes s from r, or r from s, under the hash H′.
    pub fn mask(&self, rho: &[u8], vector: &[u8], seed: &[u8; 64]) -> Secret<64> {
        self.hash("velu feistel mask").and(rho).and(vector).finish().xor(seed)
    }

    /// Encrypts or decrypts a message under this branch's shared secret.
    pub fn apply_pad(&self, shared: &Secret<32>, message: &mut [u8]) {
        self.xor_pad("velu feistel pad", shared.expose(), message);
    }
}
