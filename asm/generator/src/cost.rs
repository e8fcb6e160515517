//! What the pieces of an action cost, in field multiplications.
//!
//! The ratios are those of the Cortex-M33's modelled cycles; the M4's and x86-64's are close to them.

use crate::csidh::Csidh;

/// What a field's other operations cost.
#[derive(Clone, Copy)]
pub struct Ratios {
    square: f64,
    add: f64,
    /// A conditional assignment, and a conditional swap.
    assign: f64,
    swap: f64,
    /// Each term of a sum of products, and the one reduction.
    term: f64,
    reduction: f64,
}

pub const RATIOS_512: Ratios =
    Ratios { square: 0.82, add: 0.13, assign: 0.09, swap: 0.12, term: 0.51, reduction: 0.5 };
pub const RATIOS_1024: Ratios =
    Ratios { square: 0.88, add: 0.09, assign: 0.05, swap: 0.06, term: 0.52, reduction: 0.48 };
pub const RATIOS_2048: Ratios =
    Ratios { square: 0.83, add: 0.05, assign: 0.03, swap: 0.04, term: 0.51, reduction: 0.49 };

/// The cost of drawing a point, and finding whether it is on the curve or on the twist.
const SAMPLE: f64 = 90.0;

/// The most points that `velu-core`'s isogeny maps.
pub const MAX_PUSHED: usize = 3;

impl Ratios {
    fn point_add(&self) -> f64 {
        4.0 + 2.0 * self.square + 6.0 * self.add
    }

    fn dot(&self, terms: usize) -> f64 {
        if terms == 0 { 0.0 } else { self.term * terms as f64 + self.reduction }
    }

    /// The cost of multiplying out `count` polynomials of one degree.
    fn expansion(&self, count: usize, degree: usize) -> f64 {
        let product = |so_far: usize| {
            let terms = |k: usize| k.min(so_far) + 1 - k.saturating_sub(degree);
            (0..=so_far + degree).map(|k| self.dot(terms(k))).sum::<f64>()
        };
        (1..count).map(|done| product(done * degree)).sum()
    }
}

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
