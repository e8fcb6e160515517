//! ML-KEM's polynomials: sampling, packing and compression (FIPS 203, section 4.2).

use velu_asm::ct::Mask;
use velu_asm::ring::{self, Coefficients, Factor, canonical};

use super::vector::{self, Q};
use crate::secret::wipe;
use crate::sponge::{Domain, RATE_128, Sponge, shake256};

/// The whole number nearest to value · 2^bits / q, modulo 2^bits, without a division.
#[inline(always)]
fn compress(value: i16, bits: usize) -> u32 {
    const BY_Q: i32 = ((1 << 42) / Q as i64) as i32;
    let scaled = i64::from(value).wrapping_mul((BY_Q >> (10 - bits)).into());
    (scaled.wrapping_add(1 << 31) >> 32) as u32 & ((1 << bits) - 1)
}

/// Adds four coefficients of noise for every `ETA` bytes.
#[inline(always)]
fn add_binomials<const ETA: usize>(coefficients: &mut [i16; 256], bytes: &[u8]) {
    let ones = const { ((1 << (8 * ETA)) - 1) / ((1 << ETA) - 1) };
    for (four, bytes) in coefficients.as_chunks_mut().0.iter_mut().zip(bytes.as_chunks::<ETA>().0) {
        let third = if ETA == 3 { bytes[ETA - 1] } else { 0 };
        let bits = u32::from_le_bytes([bytes[0], bytes[1], third, 0]);
        let sums = (bits & ones).wrapping_add(bits >> 1 & ones);
        let sums = sums.wrapping_add(if ETA == 3 { bits >> 2 & ones } else { 0 });
        let sum = |i: usize| (sums >> (ETA * i) & 3) as i16;
        let noisy =
            |value: i16, i: usize| value.wrapping_add(sum(2 * i)).wrapping_sub(sum(2 * i + 1));
        let [a, b, c, d] = *four;
        *four = [noisy(a, 0), noisy(b, 1), noisy(c, 2), noisy(d, 3)];
    }
}

/// A polynomial or its transform. Each method says how far it lets the coefficients grow.
pub struct Polynomial(Coefficients);

impl Polynomial {
    pub const ZERO: Self = Self(Coefficients([0; 256]));

    pub fn clear(&mut self) {
        self.0.0.fill(0);
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.0.0 = other.0.0;
    }

    /// Becomes an entry of the matrix, by `SampleNTT`.
    #[inline(never)]
    pub fn sample_vartime(&mut self, rho: &[u8], [first, second]: [usize; 2]) {
        let mut sponge = Sponge::new(RATE_128, Domain::Shake);
        let (mut bytes, mut count) = ([0; RATE_128], 0);
        sponge.finish(&[rho, &[first as u8, second as u8]], &mut bytes);
        loop {
            for &triple in bytes.as_chunks().0 {
                let [low, high] = vector::unpack(triple);
                for candidate in [low, high] {
                    let Some(slot) = self.0.0.get_mut(count) else { return };
                    *slot = candidate as i16;
                    count += usize::from(candidate < Q);
                }
            }
            sponge.squeeze(&mut bytes);
        }
    }

    /// Adds `SamplePolyCBD` of `PRF(seed, nonce)`, which is within `eta` of zero. That is 2 or 3.
    #[inline(never)]
    pub fn add_noise(&mut self, eta: usize, seed: &[u8], nonce: usize) {
        let mut buffer = [0; 64 * 3];
        let bytes = &mut buffer[..64 * eta];
        shake256(&[seed, &[nonce as u8]], bytes);
        match eta {
            2 => add_binomials::<2>(&mut self.0.0, bytes),
            _ => add_binomials::<3>(&mut self.0.0, bytes),
        }
        wipe(&mut buffer);
    }

    /// `NTT`, of coefficients within q of zero.
    pub fn transform(&mut self) {
        ring::transform(&mut self.0);
    }

    /// The inverse transform of a sum of products. The result is within q of zero.
    pub fn transform_sum_back(&mut self) {
        ring::transform_sum_back(&mut self.0);
    }

    /// Adds the product of two transforms to a sum, which has room for seven terms. A sum is short
    /// of a constant factor until it is ended or transformed back.
    pub fn add_product(&mut self, a: &Self, b: &Self) {
        ring::add_product(&mut self.0, &a.0, &b.0);
    }

    /// Makes a transform the first term of a sum.
    pub fn begin_sum(&mut self) {
        ring::scale(&mut self.0, Factor::INVERSE_OF_DIVISOR);
    }

    /// Makes a sum a transform.
    pub fn end_sum(&mut self) {
        ring::scale(&mut self.0, Factor::DIVISOR);
    }

    pub fn negate(&mut self) {
        self.0.0.iter_mut().for_each(|coefficient| *coefficient = coefficient.wrapping_neg());
    }

    /// `ByteEncode` at 12 bits.
    #[inline(never)]
    pub fn encode(&self, bytes: &mut [u8]) {
        for (triple, pair) in bytes.as_chunks_mut().0.iter_mut().zip(self.0.0.as_chunks::<2>().0) {
            *triple = vector::pack([canonical(pair[0]) as u32, canonical(pair[1]) as u32]);
        }
    }

    /// The reverse, for bytes that have been checked.
    #[inline(never)]
    pub fn decode(&mut self, bytes: &[u8]) {
        for (pair, &triple) in self.0.0.as_chunks_mut::<2>().0.iter_mut().zip(bytes.as_chunks().0) {
            let [low, high] = vector::unpack(triple);
            *pair = [low as i16, high as i16];
        }
    }

    /// `Compress` and `ByteEncode`, at as many bits as fill the bytes.
    #[inline(never)]
    pub fn compress(&self, bytes: &mut [u8]) {
        let (bits, mut held, mut count) = (bytes.len() / 32, 0, 0);
        let mut pairs = bytes.as_chunks_mut().0.iter_mut();
        for &coefficient in &self.0.0 {
            held |= compress(coefficient, bits) << count;
            count += bits;
            if count >= 16
                && let Some(pair) = pairs.next()
            {
                (*pair, held, count) = ((held as u16).to_le_bytes(), held >> 16, count - 16);
            }
        }
    }

    /// Adds the reverse of that, which is canonical.
    #[inline(never)]
    pub fn add_decompressed(&mut self, bytes: &[u8]) {
        // A compiler that knew a digit to be one bit could turn its product into a branch.
        let bits = Mask::from_bit(1).select(bytes.len() as u32 / 32, 0) as usize;
        let (mut pairs, mut held, mut count) = (bytes.as_chunks().0.iter(), 0, 0);
        for coefficient in &mut self.0.0 {
            if count < bits
                && let Some(&pair) = pairs.next()
            {
                (held, count) = (held | u32::from(u16::from_le_bytes(pair)) << count, count + 16);
            }
            let value =
                (held & ((1 << bits) - 1)).wrapping_mul(Q).wrapping_add(1 << (bits - 1)) >> bits;
            (held, count) = (held >> bits, count - bits);
            *coefficient = coefficient.wrapping_add(value as i16);
        }
    }
}

impl Drop for Polynomial {
    #[inline(never)]
    fn drop(&mut self) {
        wipe(&mut self.0.0);
    }
}

#[test]
fn compression_is_exact_for_every_value() {
    for value in i16::MIN..=i16::MAX {
        let residue = i32::from(value).rem_euclid(Q as i32) as u32;
        for bits in [1, 4, 10] {
            assert_eq!(compress(value, bits), ((residue << bits) + Q / 2) / Q % (1 << bits));
        }
    }
}
