//! What the command loop needs from a board, and the meter that it builds on that.

use embedded_io::{ErrorType, Read, Write};
#[doc(inline)]
pub use velu_device::Unit;

/// The board has no random bytes to give, or its generator failed a health check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct NoEntropy;

/// What a board supplies: a link to the host, entropy, a counter and a measure of its stack.
pub trait Board: Read + Write {
    /// The board's name, which it reports to the host.
    const NAME: &'static str;
    /// What [`ticks`](Self::ticks) counts.
    const UNIT: Unit;
    /// How many of [`UNIT`](Self::UNIT) make a tick.
    const PER_TICK: u32 = 1;
    /// How many bytes the link keeps while nobody reads it. The host never sends more unasked.
    const RECEIVE_BUFFER: usize;

    /// Fills a seed with full entropy.
    fn entropy(&mut self, seed: &mut [u8; 32]) -> Result<(), NoEntropy>;

    /// A counter that wraps. Its readings are summed in 64 bits at every use of the link, so it
    /// need only outlast the longest computation between two messages.
    fn ticks(&mut self) -> u32;

    /// The most stack used since the last call. Overwriting the free stack to find that out also
    /// wipes what secrets were left there.
    fn take_stack_peak(&mut self) -> u32;

    /// Sets a pin for an oscilloscope, if the board has one. It is high while a command is being
    /// counted, and so low while the link is in use.
    fn trigger(&mut self, _high: bool) {}
}

/// A board whose counter stands still while its link is in use.
pub(crate) struct Metered<'a, B> {
    pub board: &'a mut B,
    ticks: u64,
    since: u32,
    is_measuring: bool,
}

impl<'a, B: Board> Metered<'a, B> {
    pub fn new(board: &'a mut B) -> Self {
        Self { since: board.ticks(), ticks: 0, is_measuring: false, board }
    }

    fn paused<T>(&mut self, action: impl FnOnce(&mut B) -> T) -> T {
        self.ticks += u64::from(self.board.ticks().wrapping_sub(self.since));
        self.board.trigger(false);
        let result = action(self.board);
        self.board.trigger(self.is_measuring);
        self.since = self.board.ticks();
        result
    }

    /// Starts the count again, and raises the trigger.
    pub fn start(&mut self) {
        self.is_measuring = true;
        self.paused(|_| ());
        self.ticks = 0;
    }

    /// The count since then.
    pub fn stop(&mut self) -> u64 {
        self.is_measuring = false;
        self.paused(|_| ());
        self.ticks * u64::from(B::PER_TICK)
    }
}

impl<B: Board> ErrorType for Metered<'_, B> {
    type Error = B::Error;
}

impl<B: Board> Read for Metered<'_, B> {
    fn read(&mut self, bytes: &mut [u8]) -> Result<usize, B::Error> {
        self.paused(|board| board.read(bytes))
    }
}

impl<B: Board> Write for Metered<'_, B> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, B::Error> {
        self.paused(|board| board.write(bytes))
    }

    fn flush(&mut self) -> Result<(), B::Error> {
        self.paused(B::flush)
    }
}
