//! The public outline of an action, and how secret exponents are laid out in it.
//!
//! The positive exponents are written end to end, smallest prime first, along a row of batches, and
//! the negative ones along a second row like it. Each step of a batch is an isogeny whose degree is
//! somewhere in that batch's range of primes. Steps that no exponent reaches are dummies.

use core::ops::RangeInclusive;

use velu_asm::ct::Mask;

use super::Dimensions;
use crate::secret::SecretArray;

/// One of CTIDH's batches: a number of isogenies, each by any prime of a range.
pub(crate) struct Batch {
    /// The indices of its smallest and largest primes. Both rise from batch to batch.
    pub first: u8,
    pub last: u8,
    pub steps: u8,
    /// How many baby steps √élu takes in each of its isogenies.
    pub babies: u8,
}

impl Batch {
    pub fn primes(&self) -> RangeInclusive<usize> {
        self.first.into()..=self.last.into()
    }
}

/// The bounds on where one prime's steps may lie in a row, and on how many there are.
pub(crate) struct Bounds {
    /// The start of the first batch that has this prime, and the end of the last.
    pub floor: u8,
    pub ceiling: u8,
    /// The largest exponent. It keeps two batches from needing this prime in the same round.
    pub most: u8,
}

impl Bounds {
    /// Where this prime's steps start, if those before it ended at `position`.
    #[inline(always)]
    pub fn start(&self, position: u32) -> u32 {
        Mask::less(position, self.floor.into()).select(self.floor.into(), position)
    }
}

/// Primes that no batch has must have the exponent zero.
pub(crate) struct Plan {
    pub batches: &'static [Batch],
    /// The tree by which a round finds its kernels. It is each node's first batch on the right, in
    /// preorder.
    pub splits: &'static [u8],
    pub bounds: &'static [Bounds],
}

/// For the positive and the negative row, the position where each prime's steps end.
pub(super) struct Layout<P: Dimensions>([SecretArray<u8, P::PerPrime<u8>>; 2]);

impl Plan {
    /// Calls `place` with each prime's ends in the two rows. Returns whether the exponents fit.
    #[inline(always)]
    fn walk(&self, exponents: &[i8], mut place: impl FnMut(usize, [u32; 2])) -> Mask {
        let mut ends = [0; 2];
        let mut spare = 0;
        for (i, (&exponent, bounds)) in exponents.iter().zip(self.bounds).enumerate() {
            let exponent = i32::from(exponent) as u32;
            let down = Mask::negative(exponent as i32).select(exponent.wrapping_neg(), 0);
            let up = exponent.wrapping_add(down);
            ends =
                [bounds.start(ends[0]).wrapping_add(up), bounds.start(ends[1]).wrapping_add(down)];
            // Any bound that is exceeded sets the sign bit.
            spare |= u32::from(bounds.most).wrapping_sub(up | down)
                | u32::from(bounds.ceiling).wrapping_sub(ends[0])
                | u32::from(bounds.ceiling).wrapping_sub(ends[1]);
            place(i, ends);
        }
        !Mask::negative(spare as i32)
    }

    /// Whether the exponents fit within every prime's bounds.
    pub fn holds(&self, exponents: &[i8]) -> Mask {
        self.walk(exponents, |_, _| {})
    }

    /// Finds where each prime's steps end. The plan must hold the exponents.
    pub(super) fn lay_out<P: Dimensions>(&self, exponents: &[i8]) -> Layout<P> {
        let mut layout = Layout(Default::default());
        self.walk(exponents, |i, ends| {
            [layout.0[0][i], layout.0[1][i]] = ends.map(|end| end as u8)
        });
        layout
    }
}

impl<P: Dimensions> Layout<P> {
    /// The index of the prime at a position within `batch`, and whether that step is real. A dummy
    /// uses the batch's largest prime, which no other batch can then be using.
    pub fn step(&self, row: usize, batch: &Batch, position: u32) -> (u32, Mask) {
        let passed = |i: usize| !Mask::less(position, self.0[row][i].into());
        let (first, last) = batch.primes().into_inner();
        let index =
            (first..last).fold(first as u32, |index, i| index.wrapping_add(passed(i).bit()));
        (index, !passed(last))
    }
}
