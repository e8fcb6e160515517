//! From a class-group element to short exponents, in fixed point and in fixed time.
//!
//! Babai's nearest plane subtracts relations from the element, with one decision for each. Taking
//! either of the two nearest planes in its first decisions gives many candidates, and any that
//! the plan holds will do. Rounding errors can only make a candidate longer, never wrong.

use core::array;

use crypto_bigint::U320;
use velu_asm::ct::Mask;
use velu_asm::dots::{Octet, dots};
use zeroize::{Zeroize, ZeroizeOnDrop, Zeroizing};

use super::plan::Plan;
use super::slice::Allowance;
use super::tables::{BASIS, BRANCHES, GENERATOR, PROJECTIONS};
use super::{Exponents, PRIME_COUNT};
use crate::Context;

/// The octets of a vector that has an entry for each decision.
const OCTETS: usize = PRIME_COUNT.div_ceil(8);
const PAIRS: usize = PRIME_COUNT / 2;

/// For each pair of exponents, what each decision's relation has there.
///
/// A pair is summed as two signed digits in base 256. Whatever spills between them on the way
/// cancels in the end, because the generator checks that results fit an `i8`.
static PAIRED_BASIS: [[Octet; OCTETS]; PAIRS] = {
    let mut paired = [[Octet([0; 8]); OCTETS]; PAIRS];
    let mut entry = 0;
    while entry < PAIRS * PRIME_COUNT {
        let (pair, decision) = (entry / PRIME_COUNT, entry % PRIME_COUNT);
        let row = &BASIS[decision];
        paired[pair][decision / 8].0[decision % 8] =
            row[2 * pair] as i16 + 256 * row[2 * pair + 1] as i16;
        entry += 1;
    }
    paired
};

/// Added to a pair, so that its bytes are the digits plus 128.
const BIAS: u16 = 0x8080;
/// The number of fractional bits in a fixed-point coordinate.
const UNIT_BITS: u32 = 15;

/// An element's exponents before any relation is subtracted.
#[derive(ZeroizeOnDrop)]
struct Target {
    pairs: [u16; PAIRS],
    /// Their coordinates along the Gram-Schmidt vectors.
    coordinates: [i32; PRIME_COUNT],
}

/// How many candidates are made together, so that they share each load from the tables.
const GROUP: usize = 4;
/// How often each candidate of a group subtracts each relation.
type Multiples = [[Octet; GROUP]; OCTETS];

/// The sum of `term` over the entries that both have.
fn sum(fractions: &[i16], row: &[Octet], term: impl Fn(i32, i16) -> i32) -> i32 {
    let pairs = fractions.iter().zip(row.iter().flat_map(|octet| &octet.0));
    pairs.map(|(&fraction, &entry)| term(fraction.into(), entry)).fold(0, i32::wrapping_add)
}

impl Target {
    /// Drops the integer parts of the element's coordinates in the basis. The fractions give an
    /// integer vector, so 16 bits of each are enough to find it exactly.
    fn new(element: &U320) -> Self {
        let fractions = Zeroizing::new(GENERATOR.each_ref().map(|coordinate| {
            let bytes = element.wrapping_mul(coordinate).to_le_bytes();
            i16::from_le_bytes([bytes[U320::BYTES - 2], bytes[U320::BYTES - 1]])
        }));
        let exponent = |row: &[Octet], digit: u32| {
            let term = |fraction: i32, entry: i16| {
                let biased = (entry as u16).wrapping_add(BIAS) >> (8 * digit) & 0xff;
                fraction.wrapping_mul(i32::from(biased) - 128)
            };
            (sum(&*fractions, row, term).wrapping_add(1 << 15) >> 16 << (8 * digit)) as u16
        };
        Self {
            pairs: (PAIRED_BASIS.each_ref())
                .map(|row| exponent(row, 0).wrapping_add(exponent(row, 1)).wrapping_add(BIAS)),
            coordinates: array::from_fn(|decision| {
                let term = |fraction: i32, entry: i16| fraction.wrapping_mul(entry.into()) >> 16;
                sum(&fractions[..decision], PROJECTIONS[decision], term)
                    .wrapping_add((fractions[decision] >> 1).into())
            }),
        }
    }

    /// Runs Babai's nearest plane for a group of candidates.
    ///
    /// Candidate `first + k` takes the second nearest plane where that number has a set bit.
    #[inline(never)]
    fn nearest_planes(&self, first: usize, multiples: &mut Multiples) {
        for (decision, (coordinate, row)) in self.coordinates.iter().zip(&PROJECTIONS).enumerate() {
            // The last group's later multiples are still there, but meet only the row's padding.
            let subtracted = dots(row, multiples);
            for (k, (octet, subtracted)) in
                multiples[decision / 8].iter_mut().zip(&subtracted).enumerate()
            {
                // At a branch, the planes just below and just above are the two nearest.
                let offset = if decision < BRANCHES {
                    ((first + k) as i32 >> decision & 1) << UNIT_BITS
                } else {
                    1 << (UNIT_BITS - 1)
                };
                let left = coordinate.wrapping_sub(*subtracted);
                octet.0[decision % 8] = (left.wrapping_add(offset) >> UNIT_BITS) as i16;
            }
        }
    }

    #[inline(never)]
    fn subtract(&self, multiples: &Multiples, candidates: &mut [Exponents<i8>; GROUP]) {
        for (i, (pair, row)) in self.pairs.iter().zip(&PAIRED_BASIS).enumerate() {
            for (candidate, &subtracted) in candidates.iter_mut().zip(&dots(row, multiples)) {
                let [low, high] = (pair.wrapping_sub(subtracted as u16) ^ BIAS).to_le_bytes();
                (candidate[2 * i], candidate[2 * i + 1]) = (low as i8, high as i8);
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

struct Scratch {
    multiples: Multiples,
    candidates: [Exponents<i8>; GROUP],
}

impl Scratch {
    const ZERO: Self = Self { multiples: [[Octet([0; _]); _]; _], candidates: [[0; _]; _] };
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.multiples.as_flattened_mut().iter_mut().for_each(|octet| octet.0.zeroize());
        self.candidates.zeroize();
    }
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
