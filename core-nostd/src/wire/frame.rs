//! Frames: a header, a message and a CRC-32, COBS-encoded between zero bytes.
//!
//! No frame contains a zero, so a receiver is back in step at the next one after any noise.

use crc::{CRC_32_ISO_HDLC, Crc, Table};
use heapless::Vec;
use zeroize::ZeroizeOnDrop;

use super::MAX_MESSAGE;
#[cfg(feature = "server")]
pub(super) use super::vectorised::before_zero;
#[cfg(feature = "server")]
use super::vectorised::{checksum, stuff};

/// The version of the frames and of the messages in them.
pub const VERSION: u8 = 1;

pub(super) const MAGIC: [u8; 2] = *b"Ve";
/// Magic, version, sequence number and length.
pub(super) const HEADER: usize = 7;
pub(super) const CHECKSUM: usize = 4;
/// Each slice of the table takes 1 KiB, which a host spends for speed and a device cannot.
const SLICES: usize = if cfg!(target_os = "none") { 1 } else { 16 };
pub(super) static CRC: Crc<u32, Table<SLICES>> = Crc::<u32, Table<SLICES>>::new(&CRC_32_ISO_HDLC);

/// The most bytes that a frame takes on the link, both zeros included.
pub const MAX_FRAME: usize = cobs::max_encoding_length(HEADER + MAX_MESSAGE + CHECKSUM) + 2;

/// What was wrong with the bytes up to a zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum FrameError {
    /// They do not start like a frame. On a serial line they can be skipped.
    #[error("the bytes received are not a Velu frame")]
    Noise,
    /// The peer speaks another version.
    #[error(
        "a frame has protocol version {0}, and this side speaks version {VERSION}; upgrade the older side"
    )]
    Version(u8),
    /// Bytes are missing.
    #[error("a frame is truncated")]
    Truncated,
    /// The message is longer than [`MAX_MESSAGE`].
    #[error("a frame is oversized: the limit is {MAX_MESSAGE} bytes of message")]
    Oversized,
    /// Bytes were changed or added.
    #[error("a frame is damaged: its checksum is wrong")]
    Checksum,
    /// A frame was lost, replayed or reordered.
    #[error(
        "a frame was lost, replayed or out of order: number {got} arrived where {expected} was due"
    )]
    Sequence {
        /// The number that was due.
        expected: u16,
        /// The number that arrived.
        got: u16,
    },
}

/// The kinds `0x40` and `0x41` start the count again. A host and its device greet each other with
/// them, so their link outlives its faults.
pub(super) fn restarts(message: &[u8]) -> bool {
    matches!(message, [0x40 | 0x41, ..])
}

/// How many bytes come before the first zero, or all of them. It looks at a word at a time.
#[cfg(not(feature = "server"))]
#[inline(never)]
pub(super) fn before_zero(bytes: &[u8]) -> usize {
    let has_no_zero = |word: &&[u8; 4]| {
        let word = u32::from_le_bytes(**word);
        word.wrapping_sub(0x0101_0101) & !word & 0x8080_8080 == 0
    };
    let start = 4 * bytes.as_chunks().0.iter().take_while(has_no_zero).count();
    start + bytes[start..].iter().take_while(|&&byte| byte != 0).count()
}

#[cfg(not(feature = "server"))]
#[inline(always)]
fn checksum<const N: usize>(parts: [&[u8]; N]) -> u32 {
    let mut digest = CRC.digest();
    parts.iter().for_each(|part| digest.update(part));
    digest.finalize()
}

/// Writes the COBS encoding of the parts, and gives its length.
#[cfg(not(feature = "server"))]
#[inline(always)]
fn stuff(parts: [&[u8]; 3], target: &mut [u8]) -> Option<usize> {
    let mut cobs = cobs::CobsEncoder::new(target);
    for part in parts {
        cobs.push(part).ok()?;
    }
    Some(cobs.finalize())
}

/// Undoes COBS in bytes that have no zero, a block at a time, and gives their new length. `None` if
/// the last block is short.
fn decode_in_place(bytes: &mut [u8]) -> Option<usize> {
    let (mut from, mut to) = (0, 0);
    while let Some(&code) = bytes.get(from) {
        let end = Some(from + usize::from(code)).filter(|&end| end <= bytes.len())?;
        bytes.copy_within(from + 1..end, to);
        (from, to) = (end, to + usize::from(code) - 1);
        if code < u8::MAX && from < bytes.len() {
            (bytes[to], to) = (0, to + 1);
        }
    }
    Some(to)
}

pub(super) fn header(sequence: u16, message: &[u8]) -> [u8; HEADER] {
    let ([s0, s1], [l0, l1]) = (sequence.to_le_bytes(), (message.len() as u16).to_le_bytes());
    [MAGIC[0], MAGIC[1], VERSION, s0, s1, l0, l1]
}

/// The sending end of a link.
#[derive(ZeroizeOnDrop)]
pub struct Encoder {
    frame: [u8; MAX_FRAME],
    sequence: u16,
}

impl Encoder {
    /// One whose first frame has number 0.
    pub const fn new() -> Self {
        Self { frame: [0; MAX_FRAME], sequence: 0 }
    }

    /// The bytes to send for the next message.
    pub fn encode(&mut self, message: &[u8]) -> Result<&[u8], FrameError> {
        if message.len() > MAX_MESSAGE {
            return Err(FrameError::Oversized);
        }
        if restarts(message) {
            self.sequence = 0;
        }
        let header = header(self.sequence, message);
        let parts = [&header, message, &checksum([&header, message]).to_le_bytes()];
        let end = 1 + stuff(parts, &mut self.frame[1..]).ok_or(FrameError::Oversized)?;
        self.frame[end] = 0;
        self.sequence = self.sequence.wrapping_add(1);
        Ok(&self.frame[..=end])
    }
}

impl Default for Encoder {
    fn default() -> Self {
        Self::new()
    }
}

/// The receiving end of a link.
#[derive(ZeroizeOnDrop)]
pub struct Decoder {
    /// The bytes since the last zero, or else the frame that ended there, decoded in place.
    bytes: Vec<u8, MAX_FRAME>,
    /// Whether a zero has ended those bytes.
    ended: bool,
    /// Whether an overlong run has been reported, and is being dropped up to its zero.
    skipping: bool,
    sequence: u16,
    message_length: usize,
}

impl Decoder {
    /// A decoder that expects frame number 0.
    pub const fn new() -> Self {
        Self { bytes: Vec::new(), ended: false, skipping: false, sequence: 0, message_length: 0 }
    }

    /// Consumes `input` up to the end of the next frame, or all of it if no frame ends there.
    /// After `Some(Ok(()))`, [`message`](Self::message) holds that frame's message.
    pub fn feed(&mut self, input: &mut &[u8]) -> Option<Result<(), FrameError>> {
        self.message_length = 0;
        if core::mem::take(&mut self.ended) {
            self.bytes.clear();
        }
        loop {
            // Nearly every byte is copied here.
            let room = &input[..input.len().min(MAX_FRAME - self.bytes.len())];
            let run = input.split_off(..before_zero(room)).unwrap_or_default();
            self.bytes.extend_from_slice(run).ok()?;
            let &byte = input.split_off_first()?;
            if byte == 0 {
                if !core::mem::take(&mut self.skipping) && !self.bytes.is_empty() {
                    self.ended = true;
                    return Some(self.open());
                }
                self.bytes.clear();
            } else if !self.skipping {
                self.skipping = true;
                return Some(self.check_start().and(Err(FrameError::Oversized)));
            }
        }
    }

    /// The message of the frame that [`feed`](Self::feed) has just accepted.
    pub fn message(&self) -> &[u8] {
        self.bytes.get(HEADER..HEADER + self.message_length).unwrap_or_default()
    }

    /// Whether part of a frame has arrived, so that the stream's end would truncate it.
    pub fn is_mid_frame(&self) -> bool {
        !self.ended && !self.bytes.is_empty()
    }

    /// Checks the magic and the version of a frame that is still encoded. Neither is zero, so
    /// they can be read after COBS's first code byte.
    fn check_start(&self) -> Result<(), FrameError> {
        match self.bytes[..] {
            [_, a, b, VERSION, ..] if [a, b] == MAGIC => Ok(()),
            [_, a, b, version, ..] if [a, b] == MAGIC => Err(FrameError::Version(version)),
            _ => Err(FrameError::Noise),
        }
    }

    fn open(&mut self) -> Result<(), FrameError> {
        self.check_start()?;
        let length = decode_in_place(&mut self.bytes).ok_or(FrameError::Truncated)?;
        let (body, stated) =
            self.bytes[..length].split_last_chunk().ok_or(FrameError::Truncated)?;
        let (&[.., s0, s1, l0, l1], message) =
            body.split_first_chunk::<HEADER>().ok_or(FrameError::Truncated)?;
        let declared = usize::from(u16::from_le_bytes([l0, l1]));
        if declared > MAX_MESSAGE {
            return Err(FrameError::Oversized);
        }
        if message.len() < declared {
            return Err(FrameError::Truncated);
        }
        if message.len() > declared || checksum([body]) != u32::from_le_bytes(*stated) {
            return Err(FrameError::Checksum);
        }
        let expected = if restarts(message) { 0 } else { self.sequence };
        let got = u16::from_le_bytes([s0, s1]);
        if got != expected {
            return Err(FrameError::Sequence { expected, got });
        }
        self.sequence = got.wrapping_add(1);
        self.message_length = declared;
        Ok(())
    }
}

impl Default for Decoder {
    fn default() -> Self {
        Self::new()
    }
}

/// An end of a link that can be dropped between two frames, and made again from its count.
pub trait Numbered {
    /// One whose next frame has this number.
    fn starting_at(number: u16) -> Self;
    /// The number of its next frame.
    fn next_number(&self) -> u16;
}

impl Numbered for Encoder {
    fn starting_at(sequence: u16) -> Self {
        Self { frame: [0; MAX_FRAME], sequence }
    }

    fn next_number(&self) -> u16 {
        self.sequence
    }
}

impl Numbered for Decoder {
    fn starting_at(sequence: u16) -> Self {
        let mut decoder = Self::new();
        decoder.sequence = sequence;
        decoder
    }

    fn next_number(&self) -> u16 {
        self.sequence
    }
}

#[test]
fn blocks_are_decoded_as_by_the_cobs_crate() {
    let mut cx = crate::Context::seeded(1);
    for (length, floor) in (1..600).flat_map(|length| [1, 250].map(|floor| (length, floor))) {
        // Small codes often end with the bytes, and large ones often fill a block.
        let code = |byte: u8| floor + byte % 6;
        let (mut ours, mut theirs) = [cx.nonce::<600>().map(code); 2].into();
        let theirs = cobs::decode_in_place(&mut theirs[..length]).ok().map(|end| &theirs[..end]);
        assert_eq!(decode_in_place(&mut ours[..length]).map(|end| &ours[..end]), theirs);
    }
}
