//! What both sides work out alike: the base OTs, and the chunks and tiles of a batch.

use std::ops::Range;

use velu_core::Error;
use velu_core::internal::hash::Xof;

use crate::ot::{Batch, MAX_MESSAGE_BYTES, TOO_LARGE};

/// κ, the number of columns.
pub const KAPPA: usize = 256;
pub const SEED_BYTES: usize = 32;
/// The most transfers in a chunk.
pub const CHUNK: usize = 1 << 14;
/// How many rows are read at a time.
pub const TILE: usize = 64;

/// A base OT's `CHOICE_BITS`, which must divide a byte of the sender's secret.
pub const fn base_width(choice_bits: usize) -> usize {
    assert!(matches!(choice_bits, 1 | 2 | 4 | 8), "a base OT has 1, 2, 4 or 8 bits of choice");
    choice_bits
}

/// The batch of base OTs. One with a wider choice delivers the seeds of several columns at once.
pub fn base_batch(batch: &Batch, choice_bits: usize) -> Batch {
    Batch {
        session: *Xof::new("velu ot extension base").and(&batch.session).finish().expose(),
        transfers: KAPPA / choice_bits,
        message_bytes: SEED_BYTES * choice_bits,
    }
}

/// How far a party has come.
pub struct Progress {
    pub message_bytes: usize,
    pub transfers: usize,
    /// The current chunk's transfers.
    pub chunk: Range<usize>,
    /// The first of them whose messages are still to come.
    pub next: usize,
    /// The transfers of earlier batches, so that no two rows are hashed with the same index.
    pub earlier: u64,
}

impl Progress {
    pub fn new(batch: &Batch) -> Result<Self, Error> {
        let &Batch { transfers, message_bytes, .. } = batch;
        let progress = Self { message_bytes, transfers, chunk: 0..0, next: 0, earlier: 0 };
        (1..=MAX_MESSAGE_BYTES).contains(&message_bytes).then_some(progress).ok_or(TOO_LARGE)
    }

    pub fn renew(&mut self, transfers: usize) -> Result<(), Error> {
        if self.next < self.transfers {
            return Err(Error::OutOfTurn);
        }
        self.earlier += self.transfers as u64;
        (self.transfers, self.chunk, self.next) = (transfers, 0..0, 0);
        Ok(())
    }

    /// Moves on to the next chunk, if there is one.
    pub fn next_chunk(&mut self) -> bool {
        self.chunk = self.next..self.next + CHUNK.min(self.transfers - self.next);
        !self.chunk.is_empty()
    }

    /// The transfers of the next tile of rows.
    pub fn tile(&self) -> Range<usize> {
        self.next..self.chunk.end.min(self.next + TILE)
    }

    /// The length of both padded messages of so many transfers.
    pub fn padded_bytes(&self, transfers: usize) -> usize {
        2 * transfers * self.message_bytes
    }
}
