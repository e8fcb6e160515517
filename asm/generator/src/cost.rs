//! What the pieces of an action cost, in field multiplications.

use crate::csidh::Csidh;
use crate::ratios::Ratios;

/// The cost of drawing a point, and finding whether it is on the curve or on the twist.
const SAMPLE: f64 = 90.0;

/// The most points that `velu-core`'s isogeny maps.
pub const MAX_PUSHED: usize = 3;

/// The cost of multiplying a point by one of the primes `first..=last`, without showing which.
pub fn multiplication(csidh: &Csidh, first: usize, last: usize) -> f64 {
    let longest = csidh.chains[first..=last].iter().map(|chain| chain.length).fold(0, usize::max);
    (longest + 2) as f64 * (csidh.ratios.point_add() + 2.0 * csidh.ratios.swap) + 1.5
}

/// What every round costs: a fresh point, multiplied by 4 and by each prime.
pub fn round(csidh: &Csidh) -> f64 {
    let point_add = csidh.ratios.point_add();
    let step = point_add - 2.0 * csidh.ratios.add;
    let chains = csidh.chains.iter().map(|chain| (chain.length + 2) as f64 * step + 1.5);
    SAMPLE + 2.0 * point_add + chains.sum::<f64>()
}

/// An isogeny that hides its degree among `first..=last`: the cost and number of baby steps of
/// the best shape, where none means Vélu's formulas alone.
pub fn isogeny(csidh: &Csidh, first: usize, last: usize, pushed: usize) -> (f64, usize) {
    let ratios @ Ratios { square, add, assign, swap, .. } = csidh.ratios;
    let (points, point_add, largest) = (pushed as f64, ratios.point_add(), csidh.primes[last]);
    let dot = |terms: usize| ratios.dot(terms);
    let halves = || csidh.primes[first..=last].iter().map(|prime| prime / 2);
    let finish = 2.0 * (square + 1.0 + assign) * (largest.ilog2().max(3)) as f64
        + (2.0 * square + 4.0 * add + 4.0 * assign + 2.0 * swap) * points;
    let direct = |count: usize| {
        count as f64 * (point_add + 2.0 + 2.0 * assign + (4.0 + 2.0 * (add + assign)) * points)
    };
    let mut best = (direct(largest / 2) - point_add + finish, 0);
    for b in 1..=csidh.limits.babies {
        // The last giant step may go up to b factors too far. Infinity's is taken back for nothing.
        let giants = (largest / 2 + b) / (2 * b);
        if !(1..=csidh.limits.giants).contains(&giants) {
            continue;
        }
        let left = |rest: usize| if rest < b { b - rest - 1 } else { rest - b };
        let rest = halves().map(|half| left((half + b) % (2 * b))).fold(0, usize::max);
        let baby = point_add + 5.0 + 2.0 * square + 2.0 * add + points * (2.0 * dot(2) + 1.0);
        let giant = point_add + 4.0 + b as f64 - (1.0 - square) * (b / 2 + 1) as f64
            + 2.0 * (dot(b) + 1.0 + 2.0 * add)
            + points * (dot(b) + dot(b - 1) + 3.0 + 5.0 * add);
        let total = b as f64 * baby
            + giants as f64 * giant
            + direct(rest)
            + b.saturating_sub(rest) as f64 * point_add
            + 2.0 * ratios.expansion(b, 1)
            + points * (ratios.expansion(b, 2) + 3.0)
            + finish;
        if total < best.0 {
            best = (total, b);
        }
    }
    best
}
