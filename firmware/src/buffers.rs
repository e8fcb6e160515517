//! The memory of one link, and the part of a driver that does no I/O.

use core::ops::Range;

use velu_core::wire::{Decoder, Encoder, FrameError};
use velu_core::{Outbox, Secret};

/// The memory for one message in each direction: about 12.5 KB, best kept in a `static`.
#[derive(Default)]
pub struct Buffers {
    pub(crate) outbox: Outbox,
    pub(crate) encoder: Encoder,
    pub(crate) inbox: Inbox,
}

impl Buffers {
    /// Empty buffers. They are all zeros, so a `static` of them takes no flash.
    pub const fn new() -> Self {
        Self { outbox: Outbox::new(), encoder: Encoder::new(), inbox: Inbox::new() }
    }

    /// Forgets everything, for a new stream.
    #[inline(never)]
    pub(crate) fn reset(&mut self) {
        *self = Self::new();
    }

    /// The bytes to send for the message in the outbox.
    pub(crate) fn frame(&mut self) -> Result<&[u8], FrameError> {
        self.encoder.encode(self.outbox.message())
    }
}

/// Bytes on their way to becoming a message.
pub(crate) struct Inbox {
    decoder: Decoder,
    chunk: Secret<128>,
    unread: Range<usize>,
}

impl Inbox {
    const fn new() -> Self {
        Self { decoder: Decoder::new(), chunk: Secret::zero(), unread: 0..0 }
    }

    /// Decodes what has been read. False if more must be read first. Noise is skipped.
    pub fn poll(&mut self) -> Result<bool, FrameError> {
        loop {
            let mut input = self.chunk.expose().get(self.unread.clone()).unwrap_or_default();
            let outcome = self.decoder.feed(&mut input);
            self.unread.start = self.unread.end - input.len();
            match outcome {
                Some(Err(FrameError::Noise)) => {}
                Some(result) => return result.map(|()| true),
                None => return Ok(false),
            }
        }
    }

    /// Where to read to, after [`poll`](Self::poll) has asked for more.
    pub fn space(&mut self) -> &mut [u8] {
        self.chunk.expose_mut()
    }

    /// Takes the result of that read.
    pub fn filled<E>(&mut self, read: Result<usize, E>) -> Result<(), crate::Error<E>> {
        self.unread = 0..read.map_err(crate::Error::Io)?;
        if self.unread.is_empty() { Err(crate::Error::Closed) } else { Ok(()) }
    }

    /// The message that [`poll`](Self::poll) has found.
    pub fn message(&self) -> &[u8] {
        self.decoder.message()
    }
}

impl Default for Inbox {
    fn default() -> Self {
        Self::new()
    }
}
