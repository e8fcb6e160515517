//! What both sides know of the messages.

use crate::Outbox;
use crate::large::Size;
use crate::oprf::{Evaluator, Window};
use crate::prf::Length;
use crate::wire::{Compose, Kind};

/// The most bytes of curves in one message. A longer table is sent in parts, numbered from the
/// first round's on.
const PART_BYTES: usize = 2048;

/// What the client asks for in its first message.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub window: Window,
    pub length: Length,
}

impl Terms {
    pub fn rounds(self) -> usize {
        self.length.bits() / self.window.bits()
    }

    /// How many parts a table has, and how many entries each of those.
    pub fn table<S: Size>(self) -> (usize, usize) {
        let entries = 1 << self.window.bits();
        let in_part = entries.min(PART_BYTES / S::CURVE_BYTES);
        (entries / in_part, in_part)
    }

    pub fn write<S: Size>(self, outbox: &mut Outbox) {
        let codes = [S::CODE, Evaluator::Opus(self.window).code()];
        outbox.start(Kind::OpusStart).put(&codes).put_u16(self.length.bits());
    }

    #[cfg(feature = "server")]
    pub fn read<S: Size>(message: &[u8]) -> Result<Self, crate::Error> {
        use crate::Error::Unsupported;

        let mut reader = crate::wire::Reader::open(message, Kind::OpusStart)?;
        if reader.u8()? != S::CODE {
            return Err(Unsupported("size of CSIDH that the client asks for"));
        }
        let Evaluator::Opus(window) = Evaluator::from_code(reader.u8()?)? else {
            return Err(Unsupported("OPRF evaluator"));
        };
        let length = Length::new(reader.u16()?)?;
        reader.end().map(|()| Self { window, length })
    }
}
