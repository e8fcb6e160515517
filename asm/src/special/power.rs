//! Inversion by Fermat's little theorem, for 32-bit processors. There it is far smaller than
//! division steps, and has no wide carries that could become branches.

use crate::Arithmetic;

/// `base` to the power `p − 2`, for a `p` whose lowest word is at least 2.
#[inline(never)]
pub(super) fn invert<F: Arithmetic>(base: &F, p: &[u64]) -> F {
    // These primes are mostly ones, so every five in a row take one product.
    const RUN: usize = 5;
    let bit = |i: usize| (p[i / 64] - if i < 64 { 2 } else { 0 }) >> (i % 64) & 1 == 1;
    let whole_run = (1..RUN).fold(*base, |power, _| power.square().mul(base));
    let (mut power, mut left) = (F::ONE, 64 * p.len());
    while left > 0 {
        let run = left >= RUN && (left - RUN..left).all(bit);
        for _ in 0..if run { RUN } else { 1 } {
            power = power.square();
            left -= 1;
        }
        if bit(left) {
            power = power.mul(if run { &whole_run } else { base });
        }
    }
    power
}
