//! Putting firmware on a real board.

use velu_probe::{Board, Image, Progress, Target};

use crate::error::classify;
use crate::{Error, Result, find_image};

/// A real board's image, which has been checked against its chip.
pub struct Firmware {
    board: &'static Board,
    image: Image,
}

impl Firmware {
    /// Reads the image for the board of this name.
    pub fn of(board: &str) -> Result<Self> {
        let board = Board::named(board).map_err(classify(Error::Request))?;
        let image = Image::read(&find_image(board.name)?, board).map_err(classify(Error::Image))?;
        Ok(Self { board, image })
    }

    /// The bytes of flash that it takes.
    pub fn size(&self) -> usize {
        self.image.size()
    }

    /// The file to copy to the board's USB drive.
    pub fn to_uf2(&self) -> Result<Vec<u8>> {
        velu_probe::to_uf2(&self.image, self.board).map_err(classify(Error::Request))
    }

    /// Writes, verifies and starts it, through the selected probe or the only one. A locked chip
    /// opens only by losing all that is in its flash, which `may_unlock` allows.
    pub fn flash(
        &self,
        probe: Option<&str>,
        may_unlock: bool,
        report: impl FnMut(Progress),
    ) -> Result<()> {
        let mut target =
            Target::attach(self.board, probe, may_unlock).map_err(classify(Error::Probe))?;
        target.flash(&self.image, report).map_err(classify(Error::ProbeLink))
    }
}
