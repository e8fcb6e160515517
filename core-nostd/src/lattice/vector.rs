//! ML-KEM's public vectors as a group: coefficients modulo 3329, packed in 12 bits each.

#![cfg_attr(not(feature = "ot"), expect(dead_code, reason = "ML-KEM needs only the packing"))]

use velu_asm::ct::Mask;

use crate::Secret;

pub const Q: u32 = velu_asm::ring::Q as u32;

pub fn unpack([a, b, c]: [u8; 3]) -> [u32; 2] {
    let both = u32::from_le_bytes([a, b, c, 0]);
    [both & 0xfff, both >> 12]
}

pub fn pack([low, high]: [u32; 2]) -> [u8; 3] {
    let [a, b, c, _] = (low | high << 12).to_le_bytes();
    [a, b, c]
}

/// The two digits in base q of a number below q², the lower first.
#[inline(always)]
pub fn digits(number: u32) -> [u32; 2] {
    /// ⌈2^40 / q⌉, which divides every such number exactly.
    const BY_Q: u64 = (1u64 << 40).div_ceil(Q as u64);
    let high = (u64::from(number).wrapping_mul(BY_Q) >> 40) as u32;
    [number.wrapping_sub(high.wrapping_mul(Q)), high]
}

#[cfg(any(test, feature = "server"))]
pub fn is_canonical_vartime(vector: &[u8]) -> bool {
    vector.as_chunks().0.iter().flat_map(|&pair| unpack(pair)).all(|coefficient| coefficient < Q)
}

/// Applies `op`, whose result is from −q to below q, and reduces.
fn combine(target: &mut [u8], other: &[u8], op: impl Fn(u32, u32) -> u32) {
    for (target, &other) in target.as_chunks_mut().0.iter_mut().zip(other.as_chunks().0) {
        let (a, b) = (unpack(*target), unpack(other));
        let reduce = |value: u32| value.wrapping_add(Mask::negative(value as i32).select(Q, 0));
        *target = pack([reduce(op(a[0], b[0])), reduce(op(a[1], b[1]))]);
    }
}

#[cfg(any(test, feature = "server"))]
pub fn add(target: &mut [u8], other: &[u8]) {
    combine(target, other, |a, b| a.wrapping_add(b).wrapping_sub(Q));
}

pub fn subtract(target: &mut [u8], other: &[u8]) {
    combine(target, other, u32::wrapping_sub);
}

/// Makes a uniform vector from 640 random bytes for each polynomial, without rejection.
///
/// Each 40 bytes are a fraction, and its first 16 digits in base q are the coefficients. That uses
/// 188 of 320 bits, so each polynomial is within 2^-128 of uniform.
pub fn sample(vector: &mut [u8], mut fill: impl FnMut(&mut [u8])) {
    let mut fraction = Secret::<40>::zero();
    for group in vector.as_chunks_mut::<24>().0 {
        fill(fraction.expose_mut());
        leading_digits(fraction.expose(), group);
    }
}

#[inline(never)]
fn leading_digits(fraction: &[u8; 40], group: &mut [u8; 24]) {
    let mut words: [u32; 10] =
        core::array::from_fn(|i| u32::from_le_bytes(fraction.as_chunks().0[i]));
    for pair in group.as_chunks_mut().0 {
        let [second, first] = digits(words.iter_mut().fold(0, |carry: u32, word| {
            let product = u64::from(*word).wrapping_mul((Q * Q).into()).wrapping_add(carry.into());
            *word = product as u32;
            (product >> 32) as u32
        }));
        *pair = pack([first, second]);
    }
}

#[cfg(test)]
mod tests {
    use num_bigint::BigUint;

    use super::*;
    use crate::Context;

    #[test]
    fn samples_are_the_leading_digits_of_each_fraction() {
        let mut cx = Context::seeded(1);
        for randomness in [[0; 1280], [0xff; 1280], cx.nonce()] {
            let (mut vector, mut fractions) = ([0; 768], randomness.chunks(40));
            sample(&mut vector, |bytes| bytes.copy_from_slice(fractions.next().unwrap()));
            assert!(is_canonical_vartime(&vector));
            for (group, fraction) in vector.chunks(24).zip(randomness.chunks(40)) {
                let digits = group.as_chunks().0.iter().flat_map(|&pair| unpack(pair));
                let value = digits.fold(BigUint::ZERO, |value, digit| value * Q + digit);
                assert_eq!(
                    value,
                    (BigUint::from_bytes_le(fraction) * BigUint::from(Q).pow(16)) >> 320
                );
            }
        }
    }

    #[test]
    fn sums_and_differences_wrap_at_q() {
        let filled = |pair| -> [u8; 768] { pack(pair).repeat(256).try_into().unwrap() };
        let mut vector = filled([Q - 1, 0]);
        add(&mut vector, &filled([1, Q - 1]));
        assert_eq!(vector, filled([0, Q - 1]));
        subtract(&mut vector, &filled([Q - 1, Q - 1]));
        assert_eq!(vector, filled([1, 0]));
    }
}
