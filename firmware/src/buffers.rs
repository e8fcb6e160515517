//! The memory of one link, and the part of a driver that does no I/O.

use core::time::Duration;

use heapless::Vec;
use velu_core::Outbox;
use velu_core::wire::{Decoder, Encoder, FrameError, retry_after};
use zeroize::ZeroizeOnDrop;

/// The most bytes that one read takes from the stream.
const CHUNK: usize = 128;

/// The memory for one message in each direction: about 12.5 KB, best kept in a `static`.
#[derive(Default)]
pub struct Buffers {
    pub(crate) outbox: Outbox,
    pub(crate) encoder: Encoder,
    pub(crate) inbox: Inbox,
}

impl Buffers {
    /// Empty buffers. A `static` of them takes no flash.
    pub const fn new() -> Self {
        Self { outbox: Outbox::new(), encoder: Encoder::new(), inbox: Inbox::new() }
    }

    /// After [`Refusal::Throttled`](velu_core::Refusal::Throttled): how long to wait, if the server said.
    /// Anyone on the link can forge that, so wait no longer than you can afford to.
    pub fn retry_after(&self) -> Option<Duration> {
        retry_after(self.inbox.message())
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
#[derive(ZeroizeOnDrop)]
pub(crate) struct Inbox {
    /// It wipes itself.
    #[zeroize(skip)]
    decoder: Decoder,
    /// The bytes of the last read, of which the decoder has had the first `decoded`.
    chunk: Vec<u8, CHUNK>,
    decoded: usize,
}

impl Inbox {
    const fn new() -> Self {
        Self { decoder: Decoder::new(), chunk: Vec::new(), decoded: 0 }
    }

    /// Decodes what has been read. False if more must be read first. Noise is skipped.
    pub fn poll(&mut self) -> Result<bool, FrameError> {
        loop {
            let mut input = self.chunk.get(self.decoded..).unwrap_or_default();
            let outcome = self.decoder.feed(&mut input);
            self.decoded = self.chunk.len() - input.len();
            match outcome {
                Some(Err(FrameError::Noise)) => {}
                Some(result) => return result.map(|()| true),
                None => return Ok(false),
            }
        }
    }

    /// Where to read to, after [`poll`](Self::poll) has asked for more.
    pub fn space(&mut self) -> &mut [u8] {
        self.chunk.resize(CHUNK, 0).expect("that is its capacity");
        // Nothing here is input until `filled` says so, even if the read fails or is abandoned.
        self.decoded = CHUNK;
        &mut self.chunk
    }

    /// Takes the result of that read.
    pub fn filled<E>(&mut self, read: Result<usize, E>) -> Result<(), crate::Error<E>> {
        self.chunk.truncate(read.map_err(crate::Error::Io)?);
        self.decoded = 0;
        if self.chunk.is_empty() { Err(crate::Error::Closed) } else { Ok(()) }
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

#[test]
fn a_read_that_fails_or_is_abandoned_gives_no_input() {
    let (mut encoder, mut inbox) = (Encoder::new(), Inbox::new());
    let frame = encoder.encode(b"\x0dreading").unwrap();
    let read = |inbox: &mut Inbox| inbox.space()[..frame.len()].copy_from_slice(frame);
    read(&mut inbox);
    assert_eq!(inbox.poll(), Ok(false));
    read(&mut inbox);
    assert_eq!((inbox.filled(Err(())), inbox.poll()), (Err(crate::Error::Io(())), Ok(false)));
    read(&mut inbox);
    assert_eq!((inbox.filled::<()>(Ok(frame.len())), inbox.poll()), (Ok(()), Ok(true)));
    assert_eq!(inbox.message(), b"\x0dreading");
}
