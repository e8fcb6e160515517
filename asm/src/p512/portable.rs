//! The portable twin: schoolbook products and word-by-word Montgomery reduction.

use super::constants;
use super::element::{Fp, P, Routines, subtract_p_once};
use super::limbs::{LIMBS, Limbs};
use crate::word;

#[derive(Clone, Copy)]
pub(super) struct Portable;

/// `sum += a * b`, returning the word that overflows.
#[cfg_attr(target_pointer_width = "64", inline(always))]
#[cfg_attr(not(target_pointer_width = "64"), inline(never))]
fn add_row(sum: &mut [usize], a: usize, b: &Limbs) -> usize {
    let mut carry = 0;
    for (sum, &b) in sum.iter_mut().zip(&b.0) {
        (*sum, carry) = word::mul_add(a, b, *sum, carry);
    }
    carry
}

/// The low and high halves of `low + a * b`.
#[inline(always)]
fn product(low: &Limbs, a: &Limbs, b: &Limbs) -> (Limbs, Limbs) {
    let mut wide = [0; 2 * LIMBS];
    wide[..LIMBS].copy_from_slice(&low.0);
    for i in 0..LIMBS {
        wide[i + LIMBS] = add_row(&mut wide[i..], a.0[i], b);
    }
    let half = |start: usize| Limbs(core::array::from_fn(|i| wide[start + i]));
    (half(0), half(LIMBS))
}

/// `low / 2^512 + high` modulo p, for `high` below p.
#[inline(always)]
fn reduce(low: &Limbs, high: &Limbs) -> Limbs {
    let mut wide = [0; 2 * LIMBS];
    wide[..LIMBS].copy_from_slice(&low.0);
    for i in 0..LIMBS {
        let multiple = wide[i].wrapping_mul(constants::MINUS_P_INVERSE as usize);
        wide[i + LIMBS] = add_row(&mut wide[i..], multiple, &P);
    }
    // The quotient is at most p, so the sum is below 2p.
    Portable::add(&Limbs(core::array::from_fn(|i| wide[LIMBS + i])), high)
}

impl Routines for Portable {
    fn add(a: &Limbs, b: &Limbs) -> Limbs {
        subtract_p_once(&a.wrapping_add(b))
    }

    fn sub(a: &Limbs, b: &Limbs) -> Limbs {
        let (difference, negative) = a.overflowing_sub(b);
        let mut correction = Limbs::ZERO;
        correction.assign_if(&P, negative);
        difference.wrapping_add(&correction)
    }

    fn mul(a: &Limbs, b: &Limbs) -> Limbs {
        let (low, high) = product(&Limbs::ZERO, a, b);
        reduce(&low, &high)
    }

    fn mul_assign(a: &mut Limbs, b: &Limbs) {
        *a = Self::mul(a, b);
    }

    fn square(a: &Limbs) -> Limbs {
        Self::mul(a, a)
    }

    fn dot(a: &[Fp<Self>], b: &[Fp<Self>]) -> Limbs {
        let (mut low, mut high) = (Limbs::ZERO, Limbs::ZERO);
        for (a, b) in a.iter().zip(b) {
            let carried;
            (low, carried) = product(&low, &a.0, &b.0);
            high = high.wrapping_add(&carried);
        }
        // Five products are below 5p^2 < 2p · 2^512.
        reduce(&low, &subtract_p_once(&high))
    }
}
