//! The portable twin: schoolbook products and word-by-word Montgomery reduction.

use super::element::{Fp, Routines, subtract_p_once};
use super::limbs::Limbs;
use super::modulus::Modulus;
use crate::{Array, word};

#[derive(Clone, Copy)]
pub(crate) struct Portable;

/// `sum += a * b`, returning the word that overflows.
#[cfg_attr(target_pointer_width = "64", inline(always))]
#[cfg_attr(not(target_pointer_width = "64"), inline(never))]
fn add_row<P: Modulus>(sum: &mut [usize], a: usize, b: &Limbs<P>) -> usize {
    let mut carry = 0;
    for (sum, &b) in sum.iter_mut().zip(b.words()) {
        (*sum, carry) = word::mul_add(a, b, *sum, carry);
    }
    carry
}

/// The low and high halves of `low + multiplier * b`. Word i of the multiplier is found from i and
/// from the sum's word i so far.
#[inline(always)]
fn add_rows<P: Modulus>(
    low: &Limbs<P>,
    b: &Limbs<P>,
    multiplier: impl Fn(usize, usize) -> usize,
) -> (Limbs<P>, Limbs<P>) {
    let (mut wide, length) = (P::Blocks::splat([0; 2 * 512 / usize::BITS as usize]), P::Words::LEN);
    let wide = wide.as_mut().as_flattened_mut();
    wide[..length].copy_from_slice(low.words());
    for i in 0..length {
        let word = multiplier(i, wide[i]);
        wide[i + length] = add_row(&mut wide[i..], word, b);
    }
    let half = |start: usize| Limbs(Array::from_fn(|i| wide[start + i]));
    (half(0), half(length))
}

/// `low / 2^bits + high` modulo p, for `high` below p.
#[inline(always)]
fn reduce<P: Modulus>(low: &Limbs<P>, high: &Limbs<P>) -> Limbs<P> {
    let (_, quotient) =
        add_rows(low, &P::P, |_, word| word.wrapping_mul(P::MINUS_P_INVERSE as usize));
    // The quotient is at most p, so the sum is below 2p.
    Portable::add(&quotient, high)
}

impl<P: Modulus> Routines<P> for Portable {
    fn add(a: &Limbs<P>, b: &Limbs<P>) -> Limbs<P> {
        subtract_p_once(&a.wrapping_add(b))
    }

    fn sub(a: &Limbs<P>, b: &Limbs<P>) -> Limbs<P> {
        let (difference, negative) = a.overflowing_sub(b);
        let mut correction = P::ZERO;
        correction.assign_if(&P::P, negative);
        difference.wrapping_add(&correction)
    }

    fn mul(a: &Limbs<P>, b: &Limbs<P>) -> Limbs<P> {
        let (low, high) = add_rows(&P::ZERO, b, |i, _| a.words()[i]);
        reduce(&low, &high)
    }

    fn mul_assign(a: &mut Limbs<P>, b: &Limbs<P>) {
        *a = Self::mul(a, b);
    }

    fn square(a: &Limbs<P>) -> Limbs<P> {
        Self::mul(a, a)
    }

    fn dot(a: &[Fp<P, Self>], b: &[Fp<P, Self>]) -> Limbs<P> {
        let (mut low, mut high) = (P::ZERO, P::ZERO);
        for (a, b) in a.iter().zip(b) {
            let carried;
            (low, carried) = add_rows(&low, &b.0, |i, _| a.0.words()[i]);
            high = high.wrapping_add(&carried);
        }
        // The most products that a field sums are below 2p · 2^bits.
        reduce(&low, &subtract_p_once(&high))
    }
}
