//! What a command took, as the device measured it.

use velu_core::internal::{Compose, wrong_length};
use velu_core::wire::Reader;
use velu_core::{Error, Outbox};

use crate::Kind;

/// What a device's counter counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Unit {
    /// Executed instructions, which is all that an emulator can count.
    Instructions = 0,
    /// Clock cycles of real hardware.
    Cycles = 1,
}

/// What a command cost. It ends an answer, after the result.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// The work, in the device's [`Unit`] and without time spent on the link.
    pub count: u64,
    /// The most stack that was in use.
    pub stack_bytes: u32,
}

impl Cost {
    /// Ends an answer with this cost.
    pub fn append(&self, answer: &mut Outbox) {
        answer.put(&self.count.to_le_bytes()).put(&self.stack_bytes.to_le_bytes());
    }

    /// Splits an answer into its result and its cost.
    pub fn split(answer: &[u8]) -> Result<(&[u8], Self), Error> {
        let short = || wrong_length(Kind::Answer);
        let (rest, stack) =
            Reader::open(answer, Kind::Answer)?.rest().split_last_chunk().ok_or_else(short)?;
        let (result, count) = rest.split_last_chunk().ok_or_else(short)?;
        Ok((
            result,
            Self { count: u64::from_le_bytes(*count), stack_bytes: u32::from_le_bytes(*stack) },
        ))
    }
}
