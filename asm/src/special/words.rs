//! Integers in 64-bit words, least significant first, for the portable twins.

use core::array;

use crate::ct::Mask;

pub(super) const fn small<const N: usize>(value: u64) -> [u64; N] {
    let mut words = [0; N];
    words[0] = value;
    words
}

/// `a + b`, and its carry.
#[inline(always)]
pub(super) fn add<const N: usize>(a: &[u64; N], b: &[u64; N]) -> ([u64; N], Mask) {
    chain(a, b, u64::carrying_add)
}

/// `a − b`, and its borrow.
#[inline(always)]
pub(super) fn sub<const N: usize>(a: &[u64; N], b: &[u64; N]) -> ([u64; N], Mask) {
    chain(a, b, u64::borrowing_sub)
}

#[inline(always)]
fn chain<const N: usize>(
    a: &[u64; N],
    b: &[u64; N],
    link: impl Fn(u64, u64, bool) -> (u64, bool),
) -> ([u64; N], Mask) {
    let mut carry = false;
    let words = array::from_fn(|i| {
        let word;
        (word, carry) = link(a[i], b[i], carry);
        word
    });
    (words, Mask::from_bit(carry.into()))
}

/// `sum += a * b`, returning the word that overflows.
#[inline(always)]
pub(super) fn add_row(sum: &mut [u64], a: u64, b: &[u64]) -> u64 {
    let mut carry = 0;
    for (sum, &b) in sum.iter_mut().zip(b) {
        (*sum, carry) = a.carrying_mul_add(b, *sum, carry);
    }
    carry
}

/// The low and high halves of `a * b`.
#[inline(always)]
pub(super) fn mul<const N: usize>(a: &[u64; N], b: &[u64; N]) -> [[u64; N]; 2] {
    let mut halves = [[0; N]; 2];
    let wide = halves.as_flattened_mut();
    for i in 0..N {
        wide[i + N] = add_row(&mut wide[i..], a[i], b);
    }
    halves
}

/// `value − modulus`, unless that is negative.
#[inline(always)]
pub(super) fn subtract_once<const N: usize>(value: &[u64; N], modulus: &[u64; N]) -> [u64; N] {
    let (mut reduced, below) = sub(value, modulus);
    assign_if(&mut reduced, value, below);
    reduced
}

/// `a − b`, plus `modulus` if that is negative.
#[inline(always)]
pub(super) fn sub_modulo<const N: usize>(
    a: &[u64; N],
    b: &[u64; N],
    modulus: &[u64; N],
) -> [u64; N] {
    let (difference, negative) = sub(a, b);
    add(&difference, &modulus.map(|word| word & negative.word64())).0
}

#[inline(always)]
pub(super) fn assign_if<const N: usize>(a: &mut [u64; N], b: &[u64; N], mask: Mask) {
    for (a, b) in a.iter_mut().zip(b) {
        *a ^= mask.word64() & (*a ^ b);
    }
}

#[inline(always)]
pub(super) fn is_zero(a: &[u64]) -> Mask {
    let all = a.iter().fold(0, |all, word| all | word);
    Mask::equal(all as u32 | (all >> 32) as u32, 0)
}
