//! The order in which a round turns one point into a kernel for each batch.
//!
//! A node splits its batches in two. The point is multiplied by the second part's primes to serve
//! the first part; a copy is pushed through those isogenies, and then serves the second part.

use std::ops::Range;

use crate::batch::Batch;
use crate::cost;
use crate::csidh::Csidh;

pub struct Strategy {
    /// The first batch of each node's second part, in preorder.
    pub splits: Vec<usize>,
    /// How many points each batch's isogeny carries.
    pushed: Vec<usize>,
    multiplications: Vec<f64>,
    steps: Vec<[(f64, usize); cost::MAX_PUSHED + 1]>,
}

/// The best cost and split, by the number of points being pushed and by a range's first and last batch.
type Table = Vec<Vec<Vec<(f64, usize)>>>;

/// The cost and baby steps of a batch's isogeny, with the tries that fail before it. Each of those
/// multiplies the points instead.
fn step(csidh: &Csidh, &Batch { first, last, .. }: &Batch, pushed: usize) -> (f64, usize) {
    let (isogeny, babies) = cost::isogeny(csidh, first, last, pushed);
    let failures = 1.0 / (csidh.primes[first] - 1) as f64;
    (isogeny + failures * pushed as f64 * cost::multiplication(csidh, first, last), babies)
}

impl Strategy {
    /// The cheapest tree of splits, with each batch weighted by its steps.
    pub fn best(csidh: &Csidh, batches: &[Batch]) -> Self {
        let mut strategy = Self {
            splits: Vec::new(),
            pushed: Vec::new(),
            multiplications: batches
                .iter()
                .map(|batch| cost::multiplication(csidh, batch.first, batch.last))
                .collect(),
            steps: (batches.iter())
                .map(|batch| std::array::from_fn(|pushed| step(csidh, batch, pushed)))
                .collect(),
        };
        strategy.record(0..batches.len(), 0, &strategy.solve(batches));
        strategy
    }

    fn solve(&self, batches: &[Batch]) -> Table {
        let (count, weight) = (batches.len(), |k: usize| batches[k].steps as f64);
        let mut table = vec![vec![vec![(f64::INFINITY, 0); count]; count]; cost::MAX_PUSHED + 2];
        for pushed in (0..=cost::MAX_PUSHED).rev() {
            for last in 0..count {
                table[pushed][last][last].0 = weight(last) * self.steps[last][pushed].0;
                for first in (0..last).rev() {
                    let (mut best, mut multiplying) = ((f64::INFINITY, 0), 0.0);
                    for split in (first + 1..=last).rev() {
                        multiplying += weight(split) * self.multiplications[split];
                        let parts =
                            table[pushed + 1][first][split - 1].0 + table[pushed][split][last].0;
                        if multiplying + parts <= best.0 {
                            best = (multiplying + parts, split);
                        }
                    }
                    table[pushed][first][last] = best;
                }
            }
        }
        table
    }

    fn record(&mut self, range: Range<usize>, pushed: usize, table: &Table) {
        if range.len() == 1 {
            return self.pushed.push(pushed);
        }
        let (_, split) = table[pushed][range.start][range.end - 1];
        self.splits.push(split);
        self.record(range.start..split, pushed + 1, table);
        self.record(split..range.end, pushed, table);
    }

    /// The cost and baby steps of one of a batch's steps.
    pub fn step(&self, batch: usize) -> (f64, usize) {
        self.steps[batch][self.pushed[batch]]
    }

    /// The cost of the multiplications by primes in a round with this bit set of active batches.
    pub fn round_cost(&self, active: u64) -> f64 {
        self.node_cost(0, 0..self.pushed.len(), active)
    }

    fn node_cost(&self, node: usize, range: Range<usize>, active: u64) -> f64 {
        if range.len() == 1 {
            return 0.0;
        }
        let (first, second) = (range.start..self.splits[node], self.splits[node]..range.end);
        let sum = |part: &Range<usize>| -> f64 {
            part.clone().filter(|k| active >> k & 1 == 1).map(|k| self.multiplications[k]).sum()
        };
        let own = if sum(&first) > 0.0 { sum(&second) } else { 0.0 };
        own + self.node_cost(node + first.len(), second, active)
            + self.node_cost(node + 1, first, active)
    }
}
