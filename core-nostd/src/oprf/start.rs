//! The OPRF's first message, in which the client says how it will evaluate.

use core::fmt;
use core::str::FromStr;

use crate::prf::Length;
use crate::wire::{Compose, Kind, Reader};
use crate::{Error, Outbox};

/// A protocol that evaluates the PRF. All give the same value, so an account opens through any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Evaluator {
    /// NR-OT over ML-KEM: little computing, one round trip, and about 3 KB for each input bit.
    #[default]
    Ot,
    /// OPUS: no lattices and few bytes, but an action and a round trip for each window.
    Opus(Window),
}

/// How many input bits a round of OPUS takes. The server's work grows with 2^w.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Window {
    /// The protocol as published.
    One = 1,
    /// The quickest between two hosts.
    Two = 2,
    /// The quickest for a device.
    Four = 4,
}

impl Window {
    /// The number of bits.
    pub const fn bits(self) -> usize {
        self as usize
    }
}

/// Each evaluator with its code on the wire and its name.
const EVALUATORS: [(Evaluator, u8, &str); 4] = [
    (Evaluator::Opus(Window::One), 0x01, "opus-1"),
    (Evaluator::Opus(Window::Two), 0x02, "opus-2"),
    (Evaluator::Opus(Window::Four), 0x04, "opus-4"),
    (Evaluator::Ot, 0x10, "ot"),
];

impl Evaluator {
    /// Every evaluator, whether or not this build has it.
    pub const ALL: &[Self] =
        &[Self::Ot, Self::Opus(Window::One), Self::Opus(Window::Two), Self::Opus(Window::Four)];

    /// Refuses an evaluator that a server does not offer.
    #[cfg(feature = "server")]
    pub(crate) fn check_offered(self, offered: &[Self]) -> Result<(), Error> {
        offered.contains(&self).then_some(()).ok_or(Error::Refused(crate::Refusal::EvaluatorOff))
    }

    fn find(
        matches: impl Fn(&(Self, u8, &str)) -> bool,
    ) -> Result<(Self, u8, &'static str), Error> {
        EVALUATORS.into_iter().find(matches).ok_or(Error::Unsupported("OPRF evaluator"))
    }

    pub(crate) fn code(self) -> u8 {
        Self::find(|entry| entry.0 == self).map_or(0, |entry| entry.1)
    }

    pub(crate) fn from_code(code: u8) -> Result<Self, Error> {
        Ok(Self::find(|entry| entry.1 == code)?.0)
    }

    /// How many messages an evaluation takes in both directions together, for a progress bar.
    pub fn messages(self, length: Length) -> usize {
        match self {
            Self::Ot => 2 + length.bits(),
            Self::Opus(window) => 3 + 2 * length.bits() / window.bits(),
        }
    }
}

impl fmt::Display for Evaluator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Self::find(|entry| entry.0 == *self).map_or("", |entry| entry.2))
    }
}

impl FromStr for Evaluator {
    type Err = Error;

    /// `ot`, `opus-1`, `opus-2` or `opus-4`.
    fn from_str(name: &str) -> Result<Self, Error> {
        Ok(Self::find(|entry| entry.2 == name)?.0)
    }
}

/// The OPRF's first message.
#[derive(Clone, Copy)]
pub struct Start {
    /// The protocol that follows.
    pub evaluator: Evaluator,
    /// The input's length.
    pub length: Length,
    /// A nonce that names this evaluation.
    pub session: [u8; 32],
}

impl Start {
    /// Leaves the message in the outbox.
    pub fn write(&self, outbox: &mut Outbox) {
        outbox
            .start(Kind::OprfStart)
            .put(&[self.evaluator.code()])
            .put_u16(self.length.bits())
            .put(&self.session);
    }

    /// Checks and decodes the message.
    pub fn read(message: &[u8]) -> Result<Self, Error> {
        let mut reader = Reader::open(message, Kind::OprfStart)?;
        Ok(Self {
            evaluator: Evaluator::from_code(reader.u8()?)?,
            length: Length::new(reader.u16()?)?,
            session: *reader.last()?,
        })
    }

    /// NR-OT's batch, over an OT that takes `choice_bits` of the input at a time.
    #[cfg(feature = "ot")]
    pub fn batch(&self, choice_bits: usize) -> crate::ot::Batch {
        let message_bytes = crate::csidh::Element::BYTES;
        crate::ot::Batch {
            session: self.session,
            transfers: self.length.bits() / choice_bits,
            message_bytes,
        }
    }
}
