//! The order in which a round turns one point into a kernel for each batch.
//!
//! A node splits its batches in two. The point is multiplied by the second part's primes to serve
//! the first part; a copy is pushed through those isogenies, and then serves the second part.

use std::collections::HashMap;
use std::ops::Range;

use crate::batch::Batch;
use crate::cost;
use crate::csidh512::PRIMES;

pub struct Strategy {
    /// The first batch of each node's second part, in preorder.
    pub splits: Vec<usize>,
    /// How many points each batch's isogeny carries.
    pushed: Vec<usize>,
    multiplications: Vec<f64>,
    steps: Vec<[(f64, usize); cost::MAX_PUSHED + 1]>,
}

/// The best cost and split, for a range of batches and a number of points being pushed.
type Memo = HashMap<(Range<usize>, usize), (f64, usize)>;

/// The cost and baby steps of a batch's isogeny, with the tries that fail before it. Each of those
/// multiplies the points instead.
fn step(batch: &Batch, pushed: usize) -> (f64, usize) {
    let (isogeny, babies) = cost::isogeny(batch.first, batch.last, pushed);
    let failures = 1.0 / (PRIMES[batch.first] - 1) as f64;
    (isogeny + failures * pushed as f64 * cost::multiplication(batch.first, batch.last), babies)
}

impl Strategy {
    /// The cheapest tree of splits, with each batch weighted by its steps.
    pub fn best(batches: &[Batch]) -> Self {
        let mut strategy = Self {
            splits: Vec::new(),
            pushed: Vec::new(),
            multiplications: batches
                .iter()
                .map(|batch| cost::multiplication(batch.first, batch.last))
                .collect(),
            steps: (batches.iter())
                .map(|batch| std::array::from_fn(|pushed| step(batch, pushed)))
                .collect(),
        };
        strategy.record(batches, 0..batches.len(), 0, &mut Memo::new());
        strategy
    }

    fn solve(
        &self,
        batches: &[Batch],
        range: Range<usize>,
        pushed: usize,
        memo: &mut Memo,
    ) -> (f64, usize) {
        let weight = |k: usize| batches[k].steps as f64;
        if pushed > cost::MAX_PUSHED {
            return (f64::INFINITY, 0);
        }
        if range.len() == 1 {
            return (weight(range.start) * self.steps[range.start][pushed].0, 0);
        }
        if let Some(&known) = memo.get(&(range.clone(), pushed)) {
            return known;
        }
        let mut best = (f64::INFINITY, 0);
        for split in range.start + 1..range.end {
            let cost = (split..range.end).map(|k| weight(k) * self.multiplications[k]).sum::<f64>()
                + self.solve(batches, range.start..split, pushed + 1, memo).0
                + self.solve(batches, split..range.end, pushed, memo).0;
            if cost < best.0 {
                best = (cost, split);
            }
        }
        memo.insert((range, pushed), best);
        best
    }

    fn record(&mut self, batches: &[Batch], range: Range<usize>, pushed: usize, memo: &mut Memo) {
        if range.len() == 1 {
            return self.pushed.push(pushed);
        }
        let (_, split) = self.solve(batches, range.clone(), pushed, memo);
        self.splits.push(split);
        self.record(batches, range.start..split, pushed + 1, memo);
        self.record(batches, split..range.end, pushed, memo);
    }

    /// The cost and baby steps of one of a batch's steps.
    pub fn step(&self, batch: usize) -> (f64, usize) {
        self.steps[batch][self.pushed[batch]]
    }

    /// The cost of the multiplications by primes in a round with this bit set of active batches.
    pub fn round_cost(&self, active: u32) -> f64 {
        self.node_cost(0, 0..self.pushed.len(), active)
    }

    fn node_cost(&self, node: usize, range: Range<usize>, active: u32) -> f64 {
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
