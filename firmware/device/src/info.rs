//! A device's greeting.

use velu_core::internal::Compose;
use velu_core::wire::Reader;
use velu_core::{Error, Outbox};

use crate::{Kind, Unit};

/// A device's answer to a greeting. It also sends one at boot, with a nonce of zeros.
pub struct Info<'a> {
    /// The nonce of the host's greeting.
    pub nonce: [u8; 8],
    /// What the device's counter counts.
    pub unit: Unit,
    /// The board's name.
    pub board: &'a [u8],
}

impl<'a> Info<'a> {
    /// Leaves the message in the outbox.
    pub fn write(&self, outbox: &mut Outbox) {
        outbox.start(Kind::Info).put(&self.nonce).put(&[self.unit as u8]).put(self.board);
    }

    /// Checks and decodes the message.
    pub fn read(message: &'a [u8]) -> Result<Self, Error> {
        let mut reader = Reader::open(message, Kind::Info)?;
        let nonce = *reader.array()?;
        let unit = match reader.u8()? {
            0 => Unit::Instructions,
            1 => Unit::Cycles,
            _ => return Err(Error::Unsupported("unit of the device's counter")),
        };
        Ok(Self { nonce, unit, board: reader.rest() })
    }
}
