//! What the pieces of an action cost, in field multiplications.
//!
//! The ratios are those of the Cortex-M33's instruction counts; x86-64's cycles are close to them.

use crate::chains;
use crate::csidh512::PRIMES;

const SQUARE: f64 = 0.9;
const ADD: f64 = 0.09;
const POINT_ADD: f64 = 4.0 + 2.0 * SQUARE + 6.0 * ADD;
/// The cost of drawing a point, and finding whether it is on the curve or on the twist.
pub const SAMPLE: f64 = 90.0;

/// The limits of the arrays in `velu-core`'s isogeny.
const MAX_BABIES: usize = 5;
const MAX_GIANTS: usize = 30;
pub const MAX_PUSHED: usize = 3;

fn dot(terms: usize) -> f64 {
    if terms == 0 { 0.0 } else { 0.46 * terms as f64 + 0.56 }
}

/// The cost of multiplying a point by one of the primes `first..=last`, without showing which.
pub fn multiplication(first: usize, last: usize) -> f64 {
    (chains::covering_length(first, last) + 2) as f64 * (POINT_ADD + 2.0 * ADD)
}

/// The cost of multiplying out `count` polynomials of one degree.
fn expansion(count: usize, degree: usize) -> f64 {
    let product = |so_far: usize| {
        let terms = |k: usize| k.min(so_far) + 1 - k.saturating_sub(degree);
        (0..=so_far + degree).map(|k| dot(terms(k))).sum::<f64>()
    };
    (1..count).map(|done| product(done * degree)).sum()
}

/// An isogeny that hides its degree among `first..=last`: the cost and number of baby steps of
/// the best shape, where none means Vélu's formulas alone.
pub fn isogeny(first: usize, last: usize, pushed: usize) -> (f64, usize) {
    let points = pushed as f64;
    let halves = || PRIMES[first..=last].iter().map(|prime| prime / 2);
    let finish = 3.8 * (PRIMES[last].ilog2().max(3)) as f64 + 4.4 * points;
    let direct = |count: usize| count as f64 * (POINT_ADD + 2.2 + 4.3 * points);
    let mut best = (direct(PRIMES[last] / 2) - POINT_ADD + finish, 0);
    for b in 1..=MAX_BABIES {
        let giants = PRIMES[last] / 2 / (2 * b);
        let rest = halves().map(|half| half % (2 * b)).fold(0, usize::max);
        if !(1..=MAX_GIANTS).contains(&giants) {
            continue;
        }
        let baby = POINT_ADD + 10.0 + points * (2.0 * dot(2) + 1.0);
        let giant = POINT_ADD
            + 4.0
            + b as f64
            + 2.0 * (dot(b) + 1.0 + 2.0 * ADD)
            + points * (dot(b) + dot(b - 1) + 3.0 + 5.0 * ADD);
        let total = b as f64 * baby
            + giants as f64 * giant
            + direct(rest)
            + b.saturating_sub(rest) as f64 * POINT_ADD
            + 2.0 * expansion(b, 1)
            + points * (expansion(b, 2) + 3.0)
            + finish;
        if total < best.0 {
            best = (total, b);
        }
    }
    best
}
