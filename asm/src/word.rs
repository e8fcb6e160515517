//! Carries and products of machine words, in forms that compile without branches.
//!
//! A carry is a word, 0 or 1. Where it cannot stay in a flag, the compiler may turn a comparison into
//! a branch, and so it is found from the operands' top bits. The result is hidden first: beside a constant
//! operand, the compiler would see that those bits make a comparison after all.

use crate::ct::barrier;

const HAS_FLAG: bool = cfg!(all(velu_assembly, not(target_arch = "riscv32")));
const TOP: u32 = usize::BITS - 1;

/// `a + b + carry`, and its carry.
#[inline(always)]
pub(crate) fn add(a: usize, b: usize, carry: usize) -> (usize, usize) {
    if HAS_FLAG {
        let (sum, carry) = a.carrying_add(b, carry != 0);
        return (sum, carry.into());
    }
    let sum = barrier(a.wrapping_add(b).wrapping_add(carry));
    (sum, (a & b | (a | b) & !sum) >> TOP)
}

/// `a − b − borrow`, and its borrow.
#[inline(always)]
pub(crate) fn sub(a: usize, b: usize, borrow: usize) -> (usize, usize) {
    if HAS_FLAG {
        let (difference, borrow) = a.borrowing_sub(b, borrow != 0);
        return (difference, borrow.into());
    }
    let difference = barrier(a.wrapping_sub(b).wrapping_sub(borrow));
    (difference, (!a & b | (!a | b) & difference) >> TOP)
}

/// The low and high words of `a * b + c + d`.
#[cfg(not(velu_narrow))]
#[inline(always)]
pub(crate) fn mul_add(a: usize, b: usize, c: usize, d: usize) -> (usize, usize) {
    a.carrying_mul_add(b, c, d)
}

/// The same from four products of halves, each of which has room for two more halves.
#[cfg(velu_narrow)]
#[inline(always)]
pub(crate) fn mul_add(a: usize, b: usize, c: usize, d: usize) -> (usize, usize) {
    let (low, high) = (|word: usize| word & 0xffff, |word: usize| word >> 16);
    let step = |a: usize, b, c, d| a.wrapping_mul(b).wrapping_add(c).wrapping_add(d);
    let bottom = step(low(a), low(b), low(c), low(d));
    let first = step(high(a), low(b), high(bottom), high(c));
    let second = step(low(a), high(b), low(first), high(d));
    (low(bottom) | second << 16, step(high(a), high(b), high(first), high(second)))
}
