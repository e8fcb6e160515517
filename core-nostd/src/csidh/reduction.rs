//! From a class-group element to short exponents, in fixed point and in fixed time.
//!
//! Babai's nearest plane subtracts relations from the element, last basis vector first. Taking
//! either of the two nearest planes in its first decisions gives many candidates, and any that
//! the plan holds will do. Rounding errors can only make a candidate longer, never wrong.

use core::array;

use crypto_bigint::U320;
use velu_asm::ct::Mask;
use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::plan::Plan;
use super::slice::Allowance;
use super::tables::{BASIS, BRANCHES, GENERATOR, PROJECTIONS};
use super::{Exponents, PRIME_COUNT};
use crate::Context;

/// How many exponents are packed in a machine word.
///
/// Exponents are summed a word at a time, as signed digits in base 256. Whatever spills between
/// digits on the way cancels in the end, because the generator checks that results fit an `i8`.
const DIGITS: usize = size_of::<usize>();
const WORDS: usize = PRIME_COUNT.div_ceil(DIGITS);
type Packed = [usize; WORDS];

static PACKED_BASIS: [Packed; PRIME_COUNT] = {
    let mut packed = [[0usize; WORDS]; PRIME_COUNT];
    let mut entry = 0;
    while entry < PRIME_COUNT * PRIME_COUNT {
        let (j, i) = (entry / PRIME_COUNT, entry % PRIME_COUNT);
        let word = &mut packed[j][i / DIGITS];
        *word = word.wrapping_add((BASIS[j][i] as usize) << (i % DIGITS * 8));
        entry += 1;
    }
    packed
};

/// Added to every digit, so that the bytes of a word are the digits plus 128.
const BIAS: usize = usize::MAX / 255 * 128;
/// The number of fractional bits in a fixed-point coordinate.
const UNIT_BITS: u32 = 15;

/// An element's exponents before any relation is subtracted.
#[derive(ZeroizeOnDrop)]
struct Target {
    exponents: Packed,
    /// Their coordinates along the Gram-Schmidt vectors.
    coordinates: [i32; PRIME_COUNT],
}

/// How many candidates are made together, so that they share each load from the tables.
const GROUP: usize = 4;
/// How often each candidate of a group subtracts each basis vector.
type Multiples = [[i16; GROUP]; PRIME_COUNT];

/// Folds over two slices of one length, four places at a time, since a build for size unrolls no loop.
#[inline(always)]
fn fold<T, A, B>(mut sum: T, a: &[A], b: &[B], step: impl Fn(T, &A, &B) -> T) -> T {
    let ((a, last_a), (b, last_b)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    for (a, b) in a.iter().zip(b) {
        sum = step(step(sum, &a[0], &b[0]), &a[1], &b[1]);
        sum = step(step(sum, &a[2], &b[2]), &a[3], &b[3]);
    }
    last_a.iter().zip(last_b).fold(sum, |sum, (a, b)| step(sum, a, b))
}

/// A step for each candidate of a group. It is written out for the same reason.
#[inline(always)]
fn each<T>([a, b, c, d]: [T; GROUP], by: &[i16; GROUP], step: impl Fn(T, i16) -> T) -> [T; GROUP] {
    [step(a, by[0]), step(b, by[1]), step(c, by[2]), step(d, by[3])]
}

fn dot_high(a: &[i16], b: &[i16]) -> i32 {
    a.iter()
        .zip(b)
        .fold(0, |sum: i32, (&a, &b)| sum.wrapping_add(i32::from(a).wrapping_mul(b.into()) >> 16))
}

impl Target {
    /// Drops the integer parts of the element's coordinates in the basis. The fractions give an
    /// integer vector, so 16 bits of each are enough to find it exactly.
    fn new(element: &U320) -> Self {
        let fractions = Zeroizing::new(GENERATOR.each_ref().map(|coordinate| {
            let bytes = element.wrapping_mul(coordinate).to_le_bytes();
            i16::from_le_bytes([bytes[U320::BYTES - 2], bytes[U320::BYTES - 1]])
        }));
        let mut sums = Zeroizing::new([1i32 << 15; WORDS * DIGITS]);
        for (&fraction, row) in fractions.iter().zip(&PACKED_BASIS) {
            let entries = row.iter().flat_map(|word| word.wrapping_add(BIAS).to_le_bytes());
            for (sum, entry) in sums.iter_mut().zip(entries) {
                *sum = sum.wrapping_add(i32::from(fraction).wrapping_mul(i32::from(entry) - 128));
            }
        }
        let pack = |digits: &[i32]| {
            digits
                .iter()
                .rev()
                .fold(0usize, |word, sum| (word << 8).wrapping_add((sum >> 16) as usize))
        };
        Self {
            exponents: array::from_fn(|w| pack(&sums[w * DIGITS..][..DIGITS]).wrapping_add(BIAS)),
            coordinates: array::from_fn(|j| {
                i32::from(fractions[j] >> 1)
                    .wrapping_add(dot_high(&fractions[j + 1..], PROJECTIONS[j]))
            }),
        }
    }

    /// Runs Babai's nearest plane for a group of candidates.
    ///
    /// Candidate `first + k` takes the second nearest plane where that number has a set bit.
    #[inline(never)]
    fn nearest_planes(&self, first: usize, multiples: &mut Multiples) {
        for j in (0..PRIME_COUNT).rev() {
            let (later, start) = (&multiples[j + 1..], [self.coordinates[j].wrapping_neg(); GROUP]);
            let excess = fold(start, later, PROJECTIONS[j], |sums, later, &projection| {
                each(sums, later, |sum, multiple| {
                    sum.wrapping_add(i32::from(multiple).wrapping_mul(projection.into()))
                })
            });
            let decision = PRIME_COUNT - 1 - j;
            for k in 0..GROUP {
                // At a branch, the planes just below and just above are the two nearest.
                let offset: i32 = if decision < BRANCHES {
                    ((first + k) as i32 >> decision & 1) << UNIT_BITS
                } else {
                    1 << (UNIT_BITS - 1)
                };
                multiples[j][k] = (offset.wrapping_sub(excess[k]) >> UNIT_BITS) as i16;
            }
        }
    }

    #[inline(never)]
    fn subtract(&self, multiples: &Multiples, candidates: &mut [Exponents<i8>; GROUP]) {
        for w in 0..WORDS {
            let start = [self.exponents[w]; GROUP];
            let words = fold(start, multiples, &PACKED_BASIS, |words, multiples, row| {
                each(words, multiples, |word, multiple| {
                    word.wrapping_sub(row[w].wrapping_mul(multiple as usize))
                })
            });
            for (candidate, word) in candidates.iter_mut().zip(words) {
                let digits = candidate[w * DIGITS..].iter_mut();
                digits
                    .zip((word ^ BIAS).to_le_bytes())
                    .for_each(|(digit, byte)| *digit = byte as i8);
            }
        }
    }

    /// Calls `visit` with the short exponent vectors of the group that starts at `first`.
    #[inline(always)]
    fn each_of_group(
        &self,
        first: usize,
        scratch: &mut Scratch,
        visit: impl FnMut(&Exponents<i8>),
    ) {
        self.nearest_planes(first, &mut scratch.multiples);
        self.subtract(&scratch.multiples, &mut scratch.candidates);
        scratch.candidates.iter().for_each(visit);
    }
}

#[derive(ZeroizeOnDrop)]
struct Scratch {
    multiples: Multiples,
    candidates: [Exponents<i8>; GROUP],
}

impl Scratch {
    const ZERO: Self = Self { multiples: [[0; _]; _], candidates: [[0; _]; _] };
}

/// Calls `visit` with each of the short exponent vectors that are found for `element`.
#[cfg(test)]
pub(super) fn each_candidate(element: &U320, mut visit: impl FnMut(&Exponents<i8>)) {
    let (target, mut scratch) = (Target::new(element), Scratch::ZERO);
    for first in (0..1 << BRANCHES).step_by(GROUP) {
        target.each_of_group(first, &mut scratch, &mut visit);
    }
}

/// The search for an element's exponents.
pub(super) struct Reduction {
    target: Target,
    /// How many candidates have been tried.
    tried: usize,
    /// Exponents that the plan holds, or zeros while there are none.
    pub chosen: Zeroizing<Exponents<i8>>,
    pub found: Mask,
}

impl Reduction {
    #[inline(never)]
    pub fn new(element: &U320) -> Self {
        let chosen = Zeroizing::new([0; PRIME_COUNT]);
        Self { target: Target::new(element), tried: 0, chosen, found: Mask::FALSE }
    }

    /// Goes on while the allowance lasts, and says whether every candidate has been tried.
    #[inline(never)]
    pub fn advance(&mut self, plan: &Plan, allowance: &mut Allowance, cx: &mut Context) -> bool {
        let mut scratch = Scratch::ZERO;
        while self.tried < 1 << BRANCHES && allowance.spend(2) {
            self.target.each_of_group(self.tried, &mut scratch, |candidate| {
                let fits = plan.holds(candidate);
                for (chosen, &exponent) in self.chosen.iter_mut().zip(candidate) {
                    *chosen = fits.select(exponent as u32, *chosen as u32) as i8;
                }
                self.found |= fits;
                cx.report_progress();
            });
            self.tried += GROUP;
        }
        self.tried == 1 << BRANCHES
    }
}

/// Exponents for `element` that the plan holds, and whether there were any. If not, they are zero.
pub(super) fn reduce(
    plan: &Plan,
    element: &U320,
    cx: &mut Context,
) -> (Zeroizing<Exponents<i8>>, Mask) {
    let mut reduction = Reduction::new(element);
    reduction.advance(plan, &mut Allowance::unlimited(), cx);
    (reduction.chosen, reduction.found)
}
