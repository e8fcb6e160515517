//! Integers modulo q, as every back end holds them.

/// The modulus.
pub const Q: i32 = 3329;

/// A polynomial or its transform, aligned so that two coefficients are a word.
#[repr(C, align(4))]
pub struct Coefficients(pub [i16; 256]);

pub(super) const fn power(base: i32, mut exponent: i32) -> i32 {
    let mut result = 1;
    while exponent > 0 {
        (result, exponent) = (result * base % Q, exponent - 1);
    }
    result
}

/// The powers of 17, in bit-reversed order.
pub(super) const fn root(index: usize) -> i32 {
    power(17, ((index as u8).reverse_bits() >> 1) as i32)
}

/// The representative from 0 to below q. The quotient is exact for every 16-bit value.
#[inline(always)]
pub fn canonical(value: i16) -> i16 {
    let quotient = i32::from(value).wrapping_mul(20_159).wrapping_add(10_000) >> 26;
    value.wrapping_sub((quotient as i16).wrapping_mul(Q as i16))
}
