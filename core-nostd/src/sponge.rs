//! FIPS 202's sponge, on `velu-asm`'s permutation. It works in place, so it leaves no copies.

use velu_asm::keccak::State;
use zeroize::Zeroize;

/// The bytes in a block, at each strength in bits.
pub const RATE_128: usize = 168;
pub const RATE_256: usize = 136;
const RATE_512: usize = 72;

/// The bits that end an input and name its function, with the first bit of the padding.
#[derive(Clone, Copy)]
pub enum Domain {
    Sha3 = 0x06,
    Shake = 0x1f,
    CShake = 0x04,
}

/// It absorbs until it is padded, and is squeezed from then on.
#[derive(Clone)]
pub struct Sponge {
    state: State,
    rate: u8,
    /// How many bytes of the block have been absorbed or squeezed.
    at: u8,
    suffix: u8,
}

impl Sponge {
    #[inline(always)]
    pub const fn new(rate: usize, domain: Domain) -> Self {
        Self { state: State::ZERO, rate: rate as u8, at: 0, suffix: domain as u8 }
    }

    /// Passes over the next of `wanted` bytes: either whole lanes, or part of one. Gives the first
    /// lane, and the place of those bytes from its start.
    #[inline(always)]
    fn advance(&mut self, wanted: usize) -> (usize, core::ops::Range<usize>) {
        if self.at == self.rate {
            self.state.permute();
            self.at = 0;
        }
        let (lane, start) = (usize::from(self.at / 8), usize::from(self.at % 8));
        let count = match start {
            0 if wanted >= 8 => wanted.min((self.rate - self.at).into()) / 8 * 8,
            _ => wanted.min(8 - start),
        };
        self.at += count as u8;
        (lane, start..start + count)
    }

    #[inline(never)]
    pub fn absorb(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (lane, place) = self.advance(bytes.len());
            let (part, mut buffer);
            (part, bytes) = bytes.split_at(place.len());
            let lanes = if part.len() < 8 {
                buffer = [0; 8];
                buffer[place].copy_from_slice(part);
                &buffer
            } else {
                part
            };
            self.state.add(lane, lanes.as_chunks().0);
        }
    }

    /// Absorbs zeros up to the end of the block.
    pub fn end_block(&mut self) {
        if self.at > 0 {
            self.at = self.rate;
        }
    }

    /// Ends the input.
    #[inline(never)]
    pub fn pad(&mut self) {
        self.absorb(&[self.suffix]);
        self.state.add(usize::from(self.rate / 8) - 1, &[(1u64 << 63).to_le_bytes()]);
        self.at = self.rate;
    }

    #[inline(never)]
    pub fn squeeze(&mut self, mut bytes: &mut [u8]) {
        while !bytes.is_empty() {
            let (lane, place) = self.advance(bytes.len());
            let part;
            (part, bytes) = bytes.split_at_mut(place.len());
            if part.len() < 8 {
                let mut buffer = [[0; 8]];
                self.state.read(lane, &mut buffer);
                part.copy_from_slice(&buffer[0][place]);
            } else {
                self.state.read(lane, part.as_chunks_mut().0);
            }
        }
    }

    /// Absorbs the last parts of the input, and squeezes the first of the output.
    #[inline(never)]
    pub fn finish(&mut self, parts: &[&[u8]], output: &mut [u8]) {
        parts.iter().for_each(|part| self.absorb(part));
        self.pad();
        self.squeeze(output);
    }
}

impl Drop for Sponge {
    #[inline(never)]
    fn drop(&mut self) {
        self.state.as_mut_words().zeroize();
    }
}

#[inline(never)]
fn hash(rate: usize, domain: Domain, parts: &[&[u8]], output: &mut [u8]) {
    Sponge::new(rate, domain).finish(parts, output);
}

/// SHA3-256 of the concatenated `parts`.
pub fn sha3_256(parts: &[&[u8]]) -> [u8; 32] {
    let mut output = [0; 32];
    hash(RATE_256, Domain::Sha3, parts, &mut output);
    output
}

/// SHA3-512 of the concatenated `parts`.
pub fn sha3_512(parts: &[&[u8]], output: &mut [u8; 64]) {
    hash(RATE_512, Domain::Sha3, parts, output);
}

/// SHAKE256 of the concatenated `parts`.
pub fn shake256(parts: &[&[u8]], output: &mut [u8]) {
    hash(RATE_256, Domain::Shake, parts, output);
}

#[test]
fn agrees_with_the_sha3_crate_wherever_the_input_and_the_output_are_cut() {
    use sha3::{Digest, Sha3_256, Sha3_512};

    let bytes = crate::Context::seeded(1).nonce::<300>();
    let mut whole = [0; 300];
    shake256(&[&bytes], &mut whole);
    for length in 0..=bytes.len() {
        for cut in [0, length / 3, length - length % 8, length] {
            let (parts, mut long) = ([&bytes[..cut], &bytes[cut..length]], [0; 64]);
            assert_eq!(sha3_256(&parts)[..], Sha3_256::digest(&bytes[..length])[..]);
            sha3_512(&parts, &mut long);
            assert_eq!(long[..], Sha3_512::digest(&bytes[..length])[..]);

            let (mut sponge, mut output) = (Sponge::new(RATE_256, Domain::Shake), vec![0; length]);
            sponge.finish(&[&bytes], &mut output[..cut]);
            sponge.squeeze(&mut output[cut..]);
            assert_eq!(output, whole[..length]);
        }
    }
}
