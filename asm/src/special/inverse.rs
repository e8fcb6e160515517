//! Inversion in constant time, by Bernstein and Yang's division steps, on 64-bit processors.
//!
//! With f = p, g = x, d = 0 and e = 1, each step keeps f = d·x and g = e·x modulo p, and brings g
//! towards zero. Once it is there, f = ±1. A step looks only at the lowest bits of f and g, so
//! sixty are done on single words, and their matrix is then applied to the whole numbers.

use core::array;

use super::division::PACKED;
use super::element::{Element, Routines};
use super::{Residue, words};
use crate::Arithmetic;

/// Bits in a limb, and division steps for each matrix that is applied to the whole numbers.
const BITS: usize = 60;
const LOW: i64 = (1 << BITS) - 1;

/// A transition matrix, whose rows give 2^steps times the new f and g. Each row's magnitudes sum to
/// at most 2^steps.
type Matrix = [[i64; 2]; 2];

/// An odd modulus p in `L` limbs, which can hold 64p. Only the top limb of any number here has a
/// sign.
pub(super) struct Modulus<const L: usize> {
    limbs: [i64; L],
    /// −1/p modulo 2^64.
    minus_inverse: i64,
    batches: usize,
}

impl<const L: usize> Modulus<L> {
    pub(super) const fn new(p: &[u64], bits: usize) -> Self {
        let (mut inverse, mut correct_bits) = (p[0], 3);
        while correct_bits < 64 {
            inverse = inverse.wrapping_mul(2u64.wrapping_sub(p[0].wrapping_mul(inverse)));
            correct_bits *= 2;
        }
        // The bound from Wuille's safegcd-bounds, for steps that start from δ = 1/2.
        let batches = ((45_907 * bits + 30_179) / 19_929).div_ceil(BITS);
        assert!(batches < 32 && bits + 6 <= BITS * L);
        Self { limbs: limbs(p), minus_inverse: inverse.wrapping_neg() as i64, batches }
    }

    /// 1 / `value`, and zero for zero. The value's words must be an integer below the modulus.
    #[inline(always)]
    pub(super) fn invert<R: Routines<N>, const N: usize>(
        &self,
        value: &Element<R, N>,
    ) -> Element<R, N> {
        from_limbs(&self.inverse_limbs::<R, N>(&value.to_words()))
    }

    /// The inverse, positive but not reduced.
    #[inline(never)]
    fn inverse_limbs<R: Routines<N>, const N: usize>(&self, value: &[u64; N]) -> [u64; L] {
        let mut fg = [self.limbs, limbs(value)];
        let mut de = [[0; L], limbs(&[1])];
        // −δ − 1/2, which is negative exactly if δ is positive.
        let mut zeta = -1;
        for _ in 0..self.batches {
            let matrix = batch::<R, N>(&mut zeta, [fg[0][0], fg[1][0]]);
            let multiple =
                |row| dot(row, de[0][0], de[1][0]).wrapping_mul(self.minus_inverse) & LOW;
            self.apply(matrix, [multiple(matrix[0]), multiple(matrix[1])], &mut de);
            self.apply(matrix, [0; 2], &mut fg);
        }

        // Each matrix adds at most p to d's magnitude, so ±d + 32p is positive.
        let sign = fg[0][L - 1] >> 63 | 1;
        let mut carry = 0i128;
        array::from_fn(|i| {
            carry = (carry >> BITS) + product(sign, de[0][i]) + product(32, self.limbs[i]);
            (carry as i64 & LOW) as u64
        })
    }

    /// Multiplies a pair by the matrix, adds the multiples of p that make it divisible by 2^60,
    /// and divides.
    #[inline(always)]
    fn apply(&self, matrix: Matrix, multiples: [i64; 2], pair: &mut [[i64; L]; 2]) {
        let mut sums = [0; 2];
        for i in 0..L {
            let (a, b) = (pair[0][i], pair[1][i]);
            for (k, (sum, number)) in sums.iter_mut().zip(&mut *pair).enumerate() {
                let [u, v] = matrix[k];
                *sum += product(u, a) + product(v, b) + product(multiples[k], self.limbs[i]);
                if i > 0 {
                    number[i - 1] = *sum as i64 & LOW;
                }
                *sum >>= BITS;
            }
        }
        [pair[0][L - 1], pair[1][L - 1]] = [sums[0] as i64, sums[1] as i64];
    }
}

#[inline(always)]
fn product(a: i64, b: i64) -> i128 {
    i128::from(a).wrapping_mul(b.into())
}

/// `u * a + v * b`, modulo 2^64.
#[inline(always)]
fn dot([u, v]: [i64; 2], a: i64, b: i64) -> i64 {
    u.wrapping_mul(a).wrapping_add(v.wrapping_mul(b))
}

const fn limbs<const L: usize>(words: &[u64]) -> [i64; L] {
    let mut limbs = [0; L];
    let mut i = 0;
    while i < L && BITS * i / 64 < words.len() {
        let (word, shift) = (BITS * i / 64, BITS * i % 64);
        let above = if word + 1 < words.len() { words[word + 1] } else { 0 };
        limbs[i] = (words[word] >> shift | above << 1 << (63 - shift)) as i64 & LOW;
        i += 1;
    }
    limbs
}

#[inline(never)]
fn from_limbs<R: Routines<N>, const N: usize>(limbs: &[u64]) -> Element<R, N> {
    let small = |value| Element::from_words(words::small(value));
    let radix = small(1 << BITS);
    limbs.iter().rev().fold(Element::ZERO, |sum, &limb| sum.mul(&radix).add(&small(limb)))
}

/// The matrix of sixty division steps, from the lowest limbs of f and g.
#[inline(always)]
fn batch<R: Routines<N>, const N: usize>(zeta: &mut isize, mut low: [i64; 2]) -> Matrix {
    let mut matrix = [[1, 0], [0, 1]];
    for _ in 0..BITS / PACKED {
        let ([top, bottom], [[a, b], [c, d]]) = (packed_steps::<R, N>(zeta, low), matrix);
        low = [dot(top, low[0], low[1]) >> PACKED, dot(bottom, low[0], low[1]) >> PACKED];
        matrix = [[dot(top, a, c), dot(top, b, d)], [dot(bottom, a, c), dot(bottom, b, d)]];
    }
    matrix
}

/// The matrix of twenty division steps. One word holds the low 20 bits of f or g, and above them
/// 22 bits for each entry of its row, all signed.
#[inline(always)]
fn packed_steps<R: Routines<N>, const N: usize>(zeta: &mut isize, [f, g]: [i64; 2]) -> Matrix {
    let signed = |word: i64, bits: usize| word << (64 - bits) >> (64 - bits);
    let [f, g] =
        R::division_steps(zeta, [signed(f, PACKED) + (1 << 40), signed(g, PACKED) + (1 << 62)]);
    let row = |word: i64| {
        let row = (word + (1 << (PACKED - 1))) >> PACKED;
        [signed(row, 22), (row + (1 << 21)) >> 22]
    };
    [row(f), row(g)]
}
