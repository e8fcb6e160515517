//! ML-KEM's ring (FIPS 203, sections 4.2 and 4.3), in 16-bit coefficients with 32-bit products.

use velu_asm::ct::Mask;
use zeroize::Zeroize;

use super::vector;
use crate::Secret;
use crate::hash::Xof;

const Q: i32 = vector::Q as i32;
/// 1/q modulo 2^16.
const Q_INVERSE: i16 = -3327;

/// `value` · 2^16 modulo q, which is how [`product`] wants a constant.
const fn montgomery(value: i32) -> i16 {
    ((value % Q) * 65_536 % Q) as i16
}

/// The powers of 17, in bit-reversed order.
static ROOTS: [i16; 128] = {
    let (mut roots, mut power, mut i) = ([0; 128], 1, 0u8);
    while i < 128 {
        roots[(i.reverse_bits() >> 1) as usize] = montgomery(power);
        (power, i) = (power * 17 % Q, i + 1);
    }
    roots
};

#[inline(always)]
fn wide(a: i16, b: i16) -> i32 {
    i32::from(a).wrapping_mul(b.into())
}

/// `value` / 2^16 modulo q. It is between −q and q if `value` is within q · 2^15 of zero.
#[inline(always)]
fn divide(value: i32) -> i16 {
    let multiple = (value as i16).wrapping_mul(Q_INVERSE);
    ((value >> 16) as i16).wrapping_sub((wide(multiple, Q as i16) >> 16) as i16)
}

/// a · b / 2^16 modulo q, for any a and a b between −q and q.
#[inline(always)]
fn product(a: i16, b: i16) -> i16 {
    divide(wide(a, b))
}

/// The representative from 0 to below q. The quotient is exact for every 16-bit value.
#[inline(always)]
fn canonical(value: i16) -> i16 {
    let quotient = wide(value, 20_159).wrapping_add(10_000) >> 26;
    value.wrapping_sub((quotient as i16).wrapping_mul(Q as i16))
}

/// The whole number nearest to value · 2^bits / q, modulo 2^bits, without a division.
#[inline(always)]
fn compress(value: i16, bits: usize) -> u32 {
    let value = canonical(value) as u32;
    // This is right, or one too small.
    let estimate = value.wrapping_mul((u32::MAX / vector::Q) >> (12 - bits)) >> 20;
    let rest = (value << bits).wrapping_sub(estimate.wrapping_mul(vector::Q));
    estimate.wrapping_add(Mask::less(vector::Q / 2, rest).bit()) & ((1 << bits) - 1)
}

/// The `bits`-bit numbers in some bytes, lowest first.
#[inline(always)]
fn digits(mut bytes: &[u8], bits: usize) -> impl Iterator<Item = u32> {
    let (mut held, mut count) = (0, 0);
    core::iter::from_fn(move || {
        while count < bits {
            held |= u32::from(*bytes.split_off_first()?) << count;
            count += 8;
        }
        let digit = held & ((1 << bits) - 1);
        (held, count) = (held >> bits, count - bits);
        Some(digit)
    })
}

/// A polynomial or its transform. Each method says how far it lets the coefficients grow.
pub struct Polynomial([i16; 256]);

impl Polynomial {
    pub const ZERO: Self = Self([0; 256]);

    pub fn clear(&mut self) {
        self.0.fill(0);
    }

    /// Becomes an entry of the matrix, by `SampleNTT`.
    #[inline(never)]
    pub fn sample_vartime(&mut self, rho: &[u8], indices: [usize; 2]) {
        let mut stream = Xof::<168>::with_rate("").and(rho).and(&indices.map(|i| i as u8)).stream();
        let (mut bytes, mut count) = ([[0; 3]; 56], 0);
        while count < self.0.len() {
            stream.fill(bytes.as_flattened_mut());
            for triple in bytes {
                for candidate in vector::unpack(triple) {
                    if let Some(slot) = self.0.get_mut(count) {
                        *slot = candidate as i16;
                        count += usize::from(candidate < vector::Q);
                    }
                }
            }
        }
    }

    /// Adds `SamplePolyCBD` of `PRF(seed, nonce)`, which is within `eta` of zero. That is 2 or 3.
    #[inline(never)]
    pub fn add_noise(&mut self, eta: usize, seed: &[u8], nonce: usize) {
        let mut bytes = Secret::<{ 64 * 3 }>::zero();
        let bytes = &mut bytes.expose_mut()[..64 * eta];
        Xof::new("").and(seed).and(&[nonce as u8]).stream().fill(bytes);
        let (ones, third) = (1 | 1 << eta, if eta == 3 { u32::MAX } else { 0 });
        for (coefficient, bits) in self.0.iter_mut().zip(digits(bytes, 2 * eta)) {
            let sums = (bits & ones).wrapping_add(bits >> 1 & ones);
            let sums = sums.wrapping_add(bits >> 2 & ones & third);
            *coefficient = coefficient.wrapping_add((sums & 3).wrapping_sub(sums >> eta) as i16);
        }
    }

    /// `NTT`, from coefficients within q of zero to canonical ones.
    #[inline(never)]
    pub fn transform(&mut self) {
        for layer in 0..7 {
            let half = 128 >> layer;
            for (block, &root) in self.0.chunks_exact_mut(2 * half).zip(&ROOTS[1 << layer..]) {
                let (low, high) = block.split_at_mut(half);
                for (a, b) in low.iter_mut().zip(high) {
                    let t = product(*b, root);
                    (*a, *b) = (a.wrapping_add(t), a.wrapping_sub(t));
                }
            }
        }
        self.0.iter_mut().for_each(|coefficient| *coefficient = canonical(*coefficient));
    }

    /// The inverse transform of a sum that [`add_product`](Self::add_product) has made. The result
    /// is within q of zero.
    #[inline(never)]
    pub fn transform_sum_back(&mut self) {
        // 1/128 is 3303.
        self.scale(const { montgomery(montgomery(3303) as i32) });
        for layer in (0..7).rev() {
            let (half, roots) = (128 >> layer, ROOTS[..2 << layer].iter().rev());
            for (block, &root) in self.0.chunks_exact_mut(2 * half).zip(roots) {
                let (low, high) = block.split_at_mut(half);
                for (a, b) in low.iter_mut().zip(high) {
                    (*a, *b) = (canonical(a.wrapping_add(*b)), product(b.wrapping_sub(*a), root));
                }
            }
        }
    }

    /// Adds a · b / 2^16, which is within q of zero, for canonical transforms.
    #[inline(never)]
    pub fn add_product(&mut self, a: &Self, b: &Self) {
        let factors = a.0.as_chunks::<2>().0.iter().zip(b.0.as_chunks::<2>().0);
        for (i, (sum, (a, b))) in self.0.as_chunks_mut::<2>().0.iter_mut().zip(factors).enumerate()
        {
            let root = ROOTS[64 + i / 2];
            let root = if i % 2 == 0 { root } else { -root };
            let low = wide(a[0], b[0]).wrapping_add(wide(product(a[1], b[1]), root));
            let high = wide(a[0], b[1]).wrapping_add(wide(a[1], b[0]));
            *sum = [sum[0].wrapping_add(divide(low)), sum[1].wrapping_add(divide(high))];
        }
    }

    /// Divides by 2^16, so that [`add_product`](Self::add_product) can add to it.
    pub fn begin_sum(&mut self) {
        self.scale(1);
    }

    /// Multiplies a sum by 2^16.
    pub fn end_sum(&mut self) {
        self.scale(const { montgomery(montgomery(1) as i32) });
    }

    #[inline(never)]
    fn scale(&mut self, factor: i16) {
        self.0.iter_mut().for_each(|coefficient| *coefficient = product(*coefficient, factor));
    }

    pub fn negate(&mut self) {
        self.0.iter_mut().for_each(|coefficient| *coefficient = coefficient.wrapping_neg());
    }

    /// `ByteEncode` at 12 bits.
    #[inline(never)]
    pub fn encode(&self, bytes: &mut [u8]) {
        for (triple, pair) in bytes.as_chunks_mut().0.iter_mut().zip(self.0.as_chunks::<2>().0) {
            *triple = vector::pack([canonical(pair[0]) as u32, canonical(pair[1]) as u32]);
        }
    }

    /// The reverse, for bytes that have been checked.
    #[inline(never)]
    pub fn decode(&mut self, bytes: &[u8]) {
        for (pair, &triple) in self.0.as_chunks_mut::<2>().0.iter_mut().zip(bytes.as_chunks().0) {
            let [low, high] = vector::unpack(triple);
            *pair = [low as i16, high as i16];
        }
    }

    /// `Compress` and `ByteEncode`, at as many bits as fill the bytes.
    #[inline(never)]
    pub fn compress(&self, bytes: &mut [u8]) {
        let (bits, mut held, mut count) = (bytes.len() / 32, 0, 0);
        let mut bytes = bytes.iter_mut();
        for &coefficient in &self.0 {
            held |= compress(coefficient, bits) << count;
            count += bits;
            while count >= 8
                && let Some(byte) = bytes.next()
            {
                (*byte, held, count) = (held as u8, held >> 8, count - 8);
            }
        }
    }

    /// Adds the reverse of that, which is canonical.
    #[inline(never)]
    pub fn add_decompressed(&mut self, bytes: &[u8]) {
        // A compiler that knew a digit to be one bit could turn its product into a branch.
        let bits = Mask::from_bit(1).select(bytes.len() as u32 / 32, 0) as usize;
        for (coefficient, digit) in self.0.iter_mut().zip(digits(bytes, bits)) {
            let value = digit.wrapping_mul(vector::Q).wrapping_add(1 << (bits - 1)) >> bits;
            *coefficient = coefficient.wrapping_add(value as i16);
        }
    }
}

impl Drop for Polynomial {
    #[inline(never)]
    fn drop(&mut self) {
        self.0.zeroize();
    }
}

#[test]
fn reductions_and_compression_are_exact_for_every_value() {
    for value in i16::MIN..=i16::MAX {
        let residue = i32::from(value).rem_euclid(Q);
        assert_eq!(i32::from(canonical(value)), residue);
        for bits in [1, 4, 10] {
            let nearest = ((residue << bits) + Q / 2) / Q % (1 << bits);
            assert_eq!(compress(value, bits), nearest as u32);
        }
        for factor in [1 - Q as i16, 1, Q as i16 - 1] {
            let product = i32::from(product(value, factor));
            assert!(product.abs() < Q && ((product << 16) - wide(value, factor)) % Q == 0);
        }
    }
}
