//! What the pieces of an action cost, in field multiplications.
//!
//! The ratios are those of the Cortex-M33's modelled cycles; the M4's and x86-64's are close to them.

use crate::chains;
use crate::csidh512::PRIMES;

const SQUARE: f64 = 0.82;
const ADD: f64 = 0.13;
/// A conditional assignment, and a conditional swap.
const ASSIGN: f64 = 0.09;
const SWAP: f64 = 0.12;
const POINT_ADD: f64 = 4.0 + 2.0 * SQUARE + 6.0 * ADD;
/// The cost of drawing a point, and finding whether it is on the curve or on the twist.
const SAMPLE: f64 = 90.0;

/// The limits of the arrays in `velu-core`'s isogeny.
const MAX_BABIES: usize = 5;
const MAX_GIANTS: usize = 30;
pub const MAX_PUSHED: usize = 3;

fn dot(terms: usize) -> f64 {
    if terms == 0 { 0.0 } else { 0.51 * terms as f64 + 0.5 }
}

/// The cost of multiplying a point by one of the primes `first..=last`, without showing which.
pub fn multiplication(first: usize, last: usize) -> f64 {
    (chains::covering_length(first, last) + 2) as f64 * (POINT_ADD + 2.0 * SWAP) + 1.5
}

/// What every round costs: a fresh point, multiplied by 4 and by each prime.
pub fn round() -> f64 {
    let chain = |chain: &chains::Chain| (chain.length + 2) as f64 * (POINT_ADD - 2.0 * ADD) + 1.5;
    SAMPLE + 2.0 * POINT_ADD + chains::SHORTEST.iter().map(chain).sum::<f64>()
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
    let finish = 2.0 * (SQUARE + 1.0 + ASSIGN) * (PRIMES[last].ilog2().max(3)) as f64
        + (2.0 * SQUARE + 4.0 * ADD + 4.0 * ASSIGN + 2.0 * SWAP) * points;
    let direct = |count: usize| {
        count as f64 * (POINT_ADD + 2.0 + 2.0 * ASSIGN + (4.0 + 2.0 * (ADD + ASSIGN)) * points)
    };
    let mut best = (direct(PRIMES[last] / 2) - POINT_ADD + finish, 0);
    for b in 1..=MAX_BABIES {
        // The last giant step may go up to b factors too far. Infinity's is taken back for nothing.
        let giants = (PRIMES[last] / 2 + b) / (2 * b);
        let left = |rest: usize| if rest < b { b - rest - 1 } else { rest - b };
        let rest = halves().map(|half| left((half + b) % (2 * b))).fold(0, usize::max);
        if !(1..=MAX_GIANTS).contains(&giants) {
            continue;
        }
        let baby = POINT_ADD + 5.0 + 2.0 * SQUARE + 2.0 * ADD + points * (2.0 * dot(2) + 1.0);
        let giant = POINT_ADD + 4.0 + b as f64 - (1.0 - SQUARE) * (b / 2 + 1) as f64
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
