//! What this crate's OTs have in common: four messages to choose from, and the size of a batch.

use super::Batch;
use crate::Error;

pub const CHOICE_BITS: usize = 2;
/// How many messages a transfer chooses from.
pub const BRANCHES: usize = 1 << CHOICE_BITS;
pub const MAX_MESSAGE_BYTES: usize = 128;
pub const MAX_TRANSFERS: usize = 4096;

/// `room` is how many transfers a party can hold.
pub fn check_limits(batch: &Batch, room: usize) -> Result<(), Error> {
    let within =
        batch.message_bytes <= MAX_MESSAGE_BYTES && batch.transfers <= room.min(MAX_TRANSFERS);
    within.then_some(()).ok_or(Error::Unsupported("size of this OT batch"))
}
