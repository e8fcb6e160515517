//! Both ends of a link in one message's worth of memory, since the two sides never send at once.
//!
//! A frame is encoded as its bytes are drawn out, and decoded as they arrive.

use super::frame::{
    CHECKSUM, CRC, FrameError, HEADER, MAGIC, VERSION, before_zero, header, restarts,
};
use super::message::{MAX_MESSAGE, Outbox};

/// The most bytes after one of COBS's codes.
const BLOCK: usize = 254;

/// A message, and how far its frame has got on its way out or in.
#[derive(Default)]
pub struct Duplex {
    /// The message to send, or the one that has arrived.
    pub message: Outbox,
    header: [u8; HEADER],
    checksum: [u8; CHECKSUM],
    sent: u16,
    received: u16,
    phase: Phase,
    /// How many bytes of the header, the message and the checksum have passed.
    at: usize,
    /// How many bytes of the current block have not.
    left: usize,
    /// Whether that block stands for a zero after its bytes, if another follows.
    zero: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Still,
    /// The zero before a frame is to be sent.
    Opening,
    Sending,
    /// No byte of a frame has arrived.
    Waiting,
    Receiving,
    /// Noise is being dropped, up to its zero.
    Skipping,
}

impl Duplex {
    /// Begins to send the message.
    pub fn send(&mut self) {
        if restarts(self.message.message()) {
            self.sent = 0;
        }
        self.header = header(self.sent, self.message.message());
        self.checksum = self.sum();
        self.sent = self.sent.wrapping_add(1);
        (self.phase, self.at, self.left, self.zero) = (Phase::Opening, 0, 0, false);
    }

    /// Whether part of the frame has yet to be drawn out.
    pub fn is_sending(&self) -> bool {
        matches!(self.phase, Phase::Opening | Phase::Sending)
    }

    /// Fills `bytes` with as much of the frame as they hold, and returns how much that is.
    pub fn output(&mut self, bytes: &mut [u8]) -> usize {
        let mut filled = 0;
        while self.is_sending() && filled < bytes.len() {
            if self.left == 0 {
                bytes[filled] = self.next_code();
                filled += 1;
                continue;
            }
            let part = self.part(self.at);
            let count = part.len().min(self.left).min(bytes.len() - filled);
            bytes[filled..][..count].copy_from_slice(&part[..count]);
            (filled, self.at, self.left) = (filled + count, self.at + count, self.left - count);
        }
        filled
    }

    /// The byte between two blocks, or at either end of the frame.
    fn next_code(&mut self) -> u8 {
        if self.phase == Phase::Opening {
            self.phase = Phase::Sending;
            return 0;
        }
        if self.part(self.at).is_empty() {
            self.phase = Phase::Still;
            return 0;
        }
        self.at += usize::from(self.zero);
        let mut run = 0;
        loop {
            let bytes = self.part(self.at + run);
            match before_zero(&bytes[..bytes.len().min(BLOCK - run)]) {
                0 => break,
                more => run += more,
            }
        }
        (self.left, self.zero) = (run, run < BLOCK);
        run as u8 + 1
    }

    /// What is left from there of the header, the message or the checksum.
    fn part(&self, at: usize) -> &[u8] {
        let message = self.message.message();
        match at.checked_sub(HEADER) {
            None => &self.header[at..],
            Some(at) if at < message.len() => &message[at..],
            Some(at) => self.checksum.get(at - message.len()..).unwrap_or_default(),
        }
    }

    fn sum(&self) -> [u8; CHECKSUM] {
        let mut digest = CRC.digest();
        digest.update(&self.header);
        digest.update(self.message.message());
        digest.finalize().to_le_bytes()
    }

    /// Begins to receive a message, in place of the last.
    pub fn receive(&mut self) {
        self.message.bytes.clear();
        (self.phase, self.at, self.left, self.zero) = (Phase::Waiting, 0, 0, false);
    }

    /// How many more bytes a message needs at least. A reader that takes no more never has any over.
    pub fn wanted(&self) -> usize {
        match self.phase {
            Phase::Still | Phase::Opening | Phase::Sending => 0,
            _ if self.at < HEADER => HEADER + CHECKSUM + 1 - self.at,
            _ => HEADER + self.declared() + CHECKSUM + 1 - self.at,
        }
    }

    fn declared(&self) -> usize {
        u16::from_le_bytes([self.header[5], self.header[6]]).into()
    }

    /// Consumes `input` up to the end of the frame, if one is wanted. Noise is skipped, and any other
    /// fault ends the link.
    pub fn input(&mut self, input: &mut &[u8]) -> Result<(), FrameError> {
        while self.wanted() > 0 {
            // Nearly every byte is copied here.
            let due = (HEADER + self.declared()).saturating_sub(self.at).min(self.left);
            if self.at >= HEADER && due > 0 {
                let count = before_zero(&input[..input.len().min(due)]);
                let run = input.split_off(..count).unwrap_or_default();
                self.message.bytes.extend_from_slice(run).or(Err(FrameError::Oversized))?;
                (self.at, self.left) = (self.at + count, self.left - count);
            }
            let Some(&byte) = input.split_off_first() else { break };
            self.take(byte)?;
        }
        Ok(())
    }

    fn take(&mut self, byte: u8) -> Result<(), FrameError> {
        match (self.phase, byte) {
            (Phase::Receiving, 0) if self.at > MAGIC.len() => return self.check(),
            (_, 0) => self.receive(),
            (Phase::Skipping, _) => {}
            _ if self.left > 0 => {
                self.left -= 1;
                return self.store(byte);
            }
            (_, code) => {
                (self.phase, self.left) = (Phase::Receiving, usize::from(code) - 1);
                if core::mem::replace(&mut self.zero, self.left < BLOCK) {
                    return self.store(0);
                }
            }
        }
        Ok(())
    }

    /// Takes a decoded byte.
    fn store(&mut self, byte: u8) -> Result<(), FrameError> {
        match self.at {
            at @ (0 | 1) if byte != MAGIC[at] => self.phase = Phase::Skipping,
            2 if byte != VERSION => return Err(FrameError::Version(byte)),
            at if at < HEADER => self.header[at] = byte,
            at => match (at - HEADER).checked_sub(self.declared()) {
                None => self.message.bytes.push(byte).or(Err(FrameError::Oversized))?,
                Some(at) => *self.checksum.get_mut(at).ok_or(FrameError::Checksum)? = byte,
            },
        }
        self.at += 1;
        if self.at == HEADER && self.declared() > MAX_MESSAGE {
            return Err(FrameError::Oversized);
        }
        Ok(())
    }

    fn check(&mut self) -> Result<(), FrameError> {
        if self.left > 0 || self.wanted() > 1 {
            return Err(FrameError::Truncated);
        }
        if self.sum() != self.checksum {
            return Err(FrameError::Checksum);
        }
        let expected = if restarts(self.message.message()) { 0 } else { self.received };
        let got = u16::from_le_bytes([self.header[3], self.header[4]]);
        if got != expected {
            return Err(FrameError::Sequence { expected, got });
        }
        (self.received, self.phase) = (got.wrapping_add(1), Phase::Still);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Context;
    use crate::wire::{Decoder, Encoder, MAX_FRAME};

    /// Of every length around a block's, with no zeros, only zeros, and some.
    fn messages() -> impl Iterator<Item = Vec<u8>> {
        let mut cx = Context::seeded(1);
        (0..800).chain(MAX_MESSAGE - 2..=MAX_MESSAGE).flat_map(move |length| {
            let mut random = vec![0; length];
            cx.fill(&mut random);
            [vec![7; length], vec![0; length], random]
        })
    }

    fn read(duplex: &mut Duplex, mut bytes: &[u8]) -> Result<bool, FrameError> {
        duplex.receive();
        duplex.input(&mut bytes).map(|()| duplex.wanted() == 0)
    }

    #[test]
    fn frames_go_out_in_chunks_of_any_size() {
        let (mut duplex, mut decoder) = (Duplex::default(), Decoder::new());
        for (message, size) in messages().zip([1, 2, 20, 255, MAX_FRAME].into_iter().cycle()) {
            duplex.message.bytes = message[..].try_into().unwrap();
            duplex.send();
            let (mut frame, mut chunk) = (Vec::new(), vec![0; size]);
            while duplex.is_sending() {
                let count = duplex.output(&mut chunk);
                frame.extend(&chunk[..count]);
            }
            assert!(frame.len() <= MAX_FRAME && frame[0] == 0 && duplex.output(&mut chunk) == 0);
            let mut rest = &frame[..];
            assert_eq!(decoder.feed(&mut rest), Some(Ok(())));
            assert!(rest.is_empty() && decoder.message() == message);
        }
    }

    #[test]
    fn frames_come_in_after_noise_and_no_byte_too_many_is_wanted() {
        let (mut duplex, mut encoder) = (Duplex::default(), Encoder::new());
        let noises = [&b""[..], b"\0\0", b"boot: a banner", b"\x03Ve", b"\x09V"];
        let sizes = [1, 7, 254, MAX_FRAME].into_iter().cycle();
        for ((message, size), noise) in messages().zip(sizes).zip(noises.into_iter().cycle()) {
            let stream = [noise, encoder.encode(&message).unwrap()].concat();
            let mut rest = &stream[..];
            duplex.receive();
            while duplex.wanted() > 0 {
                assert!(duplex.wanted() <= rest.len());
                let mut chunk = rest.split_off(..duplex.wanted().min(size)).unwrap();
                assert_eq!((duplex.input(&mut chunk), chunk.len()), (Ok(()), 0));
            }
            assert!(rest.is_empty() && duplex.message.message() == message);
        }
    }

    #[test]
    fn no_damaged_or_repeated_frame_is_accepted() {
        let frame =
            Encoder::new().encode(&[&[0x80, 0, 0][..], &[7; 300]].concat()).unwrap().to_vec();
        for at in 1..frame.len() - 1 {
            let changed = (0..=255).filter(|&byte| byte != frame[at]).map(|byte| vec![byte]);
            for bytes in changed.chain([vec![], vec![7, frame[at]]]) {
                let damaged = [&frame[..at], &bytes, &frame[at + 1..]].concat();
                assert_ne!(read(&mut Duplex::default(), &damaged), Ok(true));
            }
        }
        let duplex = &mut Duplex::default();
        assert_eq!(read(duplex, &frame), Ok(true));
        assert_eq!(read(duplex, &frame), Err(FrameError::Sequence { expected: 1, got: 0 }));
        assert_eq!(read(duplex, b"\x04Ve\x3f\0"), Err(FrameError::Version(0x3f)));
        assert_eq!(read(duplex, b"\x04Ve\x01\0"), Err(FrameError::Truncated));
        assert_eq!(read(duplex, b"\xffVe\x01\x01\x01\x01\x10\x07"), Err(FrameError::Oversized));
    }
}
