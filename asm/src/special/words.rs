//! Integers in 64-bit words, least significant first, for the portable twins.
//!
//! A 32-bit processor takes each word as two of its own, and calls the loops, to save flash.

use core::array;

use crate::ct::Mask;
use crate::word;

pub(super) const fn small<const N: usize>(value: u64) -> [u64; N] {
    let mut words = [0; N];
    words[0] = value;
    words
}

/// `a + b`, and its carry.
#[cfg_attr(target_pointer_width = "64", inline(always))]
#[cfg_attr(not(target_pointer_width = "64"), inline(never))]
pub(super) fn add<const N: usize>(a: &[u64; N], b: &[u64; N]) -> ([u64; N], Mask) {
    chain(a, b, word::add)
}

/// `a − b`, and its borrow.
#[cfg_attr(target_pointer_width = "64", inline(always))]
#[cfg_attr(not(target_pointer_width = "64"), inline(never))]
pub(super) fn sub<const N: usize>(a: &[u64; N], b: &[u64; N]) -> ([u64; N], Mask) {
    chain(a, b, word::sub)
}

#[inline(always)]
fn halves(word: u64) -> [usize; 2] {
    [word as u32 as usize, (word >> 32) as usize]
}

#[inline(always)]
fn join(low: usize, high: usize) -> u64 {
    low as u64 | (high as u64) << 32
}

#[inline(always)]
fn chain<const N: usize>(
    a: &[u64; N],
    b: &[u64; N],
    link: impl Fn(usize, usize, usize) -> (usize, usize),
) -> ([u64; N], Mask) {
    let mut carry = 0;
    let mut next = |a, b| {
        let word;
        (word, carry) = link(a, b, carry);
        word
    };
    let words = array::from_fn(|i| {
        if usize::BITS == 64 {
            return next(a[i] as usize, b[i] as usize) as u64;
        }
        let ([a0, a1], [b0, b1]) = (halves(a[i]), halves(b[i]));
        join(next(a0, b0), next(a1, b1))
    });
    (words, Mask::from_bit(carry as u32))
}

/// The low and high words of `a * b + c + d`.
#[inline(always)]
fn mul_add(a: u64, b: u64, c: u64, d: u64) -> (u64, u64) {
    if usize::BITS == 64 {
        return a.carrying_mul_add(b, c, d);
    }
    let ([a0, a1], [b0, b1], [c0, c1], [d0, d1]) = (halves(a), halves(b), halves(c), halves(d));
    let (t0, carry) = word::mul_add(a0, b0, c0, d0);
    let (t1, t2) = word::mul_add(a0, b1, c1, carry);
    let (t1, carry) = word::mul_add(a1, b0, t1, d1);
    let (t2, t3) = word::mul_add(a1, b1, t2, carry);
    (join(t0, t1), join(t2, t3))
}

/// `sum += a * b`, returning the word that overflows.
#[cfg_attr(target_pointer_width = "64", inline(always))]
#[cfg_attr(not(target_pointer_width = "64"), inline(never))]
pub(super) fn add_row(sum: &mut [u64], a: u64, b: &[u64]) -> u64 {
    let mut carry = 0;
    for (sum, &b) in sum.iter_mut().zip(b) {
        (*sum, carry) = mul_add(a, b, *sum, carry);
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
