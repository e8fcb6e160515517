//! Bernstein's two-dimensional binary chain ("Differential addition chains", 2006).
//!
//! The leading bits (a, b) of (m, n) are a corner of the square {a, a + 1} × {b, b + 1}. The chain
//! keeps aP + bQ for three corners: the one that is odd in both coordinates, the one that is even
//! in both, and one of the two that are mixed. Each step takes one doubling and two additions,
//! whose differences are P, Q, P + Q or P − Q.

use velu_asm::ct::Mask;
use velu_asm::special::Field127;
use zeroize::ZeroizeOnDrop;

use super::curve::{self, Basis, Chs};
use crate::ladder::FixedCurve;
use crate::montgomery::Point;

const BITS: usize = 127;

/// mP + nQ, for Q = ψP.
#[inline(never)]
pub(super) fn chain<F: Field127>(x: &F, pair: &[u8; 32]) -> Point<F> {
    let basis = Basis::new(x);
    let scale = basis.denominator.invert();
    let [x_q, x_plus, x_minus] = basis.numerators.map(|numerator| curve::mul(&numerator, &scale));
    let point = |x: &F| Point::from_xz(x, &F::ONE);

    let [m, n] = [0, 1].map(|i| u128::from_le_bytes(pair.as_chunks().0[i]) & u128::MAX >> 1);
    let plan = Plan::new(m, n);
    let (mut odd, mut even) = (point(&x_plus), Point::INFINITY);
    let mut mixed = Point::select(plan.at(BITS).along_a, &point(x), &point(&x_q));
    for step in (0..BITS).rev().map(|i| plan.at(i)) {
        let partner = Point::select(step.partner_is_odd, &odd, &even);
        let doubled = Point::select(step.doubles_mixed, &mixed, &partner);

        // Two sums and a doubling, interleaved so that a processor can overlap their operations.
        let (u, v) = (odd.y.mul(&even.t), odd.t.mul(&even.y));
        let (yy, tt) = (doubled.y.square(), doubled.t.square());
        let first = Point::from_xz(&u, &v);
        let u = mixed.y.mul(&partner.t);
        let four_xz = tt.sub(&yy);
        let v = mixed.t.mul(&partner.y);
        let z = Chs::add_a24_times(&yy, &four_xz);
        let first_minus = first.y.square();
        let second = Point::from_xz(&u, &v);
        let (x_odd, x_even) = (first.t.square(), yy.mul(&tt));
        let second_minus = second.y.square();
        let z_odd = first_minus.mul(&F::select(step.across, &x_minus, &x_plus));
        let z_even = four_xz.mul(&z);
        let z_mixed = second_minus.mul(&F::select(step.along_a, x, &x_q));
        odd = Point::from_xz(&x_odd, &z_odd);
        let x_mixed = second.t.square();
        even = Point::from_xz(&x_even, &z_even);
        mixed = Point::from_xz(&x_mixed, &z_mixed);
    }
    let unmixed = Point::select(Mask::from_bit(m as u32), &odd, &even);
    Point::select(Mask::from_bit((m ^ n) as u32), &mixed, &unmixed)
}

/// The choices of the step that takes in one bit of m and of n.
struct Step {
    /// The new mixed corner is odd in a, and so its two summands differ by P rather than by Q.
    along_a: Mask,
    /// The new mixed corner is the old one plus the odd corner, rather than plus the even one.
    partner_is_odd: Mask,
    /// The new even corner is twice the old mixed one, rather than twice its partner in that sum.
    doubles_mixed: Mask,
    /// The old odd and even corners differ by P − Q, rather than by P + Q.
    across: Mask,
}

/// The four choices of every [`Step`], as four strings of 128 bits.
#[derive(ZeroizeOnDrop)]
struct Plan([[u32; 4]; 4]);

impl Plan {
    fn new(m: u128, n: u128) -> Self {
        // The parities of the corner that each step doubles.
        let (a, b) = (m ^ m >> 1, n ^ n >> 1);
        // Each step's mixed corner is the one that the next step needs. Going up from the result,
        // along_a[i + 1] = a[i] ^ (along_a[i] & (a[i] == b[i])), which is solved by doubling the
        // distance over which `linked` says that one bit still depends on a lower one.
        let (mut along_a, mut linked) = (a << 1 | m & 1, !(a ^ b) << 1);
        for distance in [1, 2, 4, 8, 16, 32, 64] {
            along_a ^= along_a << distance & linked;
            linked &= linked << distance;
        }
        let choices = [along_a, along_a & b | !along_a & a, a ^ b, (m ^ n) >> 1];
        Self(choices.map(|bits| [0, 32, 64, 96].map(|shift| (bits >> shift) as u32)))
    }

    #[inline(always)]
    fn at(&self, i: usize) -> Step {
        let bit = |choice: usize| Mask::from_bit(self.0[choice][i / 32] >> (i % 32));
        Step { along_a: bit(0), partner_is_odd: bit(1), doubles_mixed: bit(2), across: bit(3) }
    }
}
