//! One branch of one transfer, whose name starts every hash (McQuoid, Rosulek and Roy, 2021).

use super::Batch;
use super::limits::MAX_MESSAGE_BYTES;
use crate::hash::Xof;

/// `RATE` is that of its OT's cSHAKE. Each OT adds its own hashes to the type that has its rate.
#[derive(Clone, Copy)]
pub struct Branch<'a, const RATE: usize> {
    pub batch: &'a Batch,
    pub transfer: usize,
    pub choice: u32,
}

impl<const RATE: usize> Branch<'_, RATE> {
    /// Starts a hash with this branch's name.
    pub(super) fn hash(&self, label: &str) -> Xof<RATE> {
        let [low, high] = (self.transfer as u16).to_le_bytes();
        Xof::with_rate(label).and(&self.batch.session).and(&[low, high, self.choice as u8])
    }

    /// Encrypts or decrypts a message under this branch's shared secret.
    pub(super) fn xor_pad(&self, label: &str, shared: &[u8], message: &mut [u8]) {
        let pad = self.hash(label).and(shared).finish::<MAX_MESSAGE_BYTES>();
        message.iter_mut().zip(pad.expose()).for_each(|(byte, pad)| *byte ^= pad);
    }
}
