//! Simulated annealing over plans: the least cost with a margin that is not negative.

use chacha20::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};
use rayon::prelude::*;

use crate::batch::Batch;
use crate::csidh512::COUNT;
use crate::plan::Plan;

/// How far a plan is above what is asked of it, in bits of key space or the equivalent.
type Margin<'a> = &'a (dyn Fn(&Plan) -> f64 + Sync);

/// A bit of key space costs about 0.7% of an action. Missing bits are charged more than that, and
/// spare ones credited less, so the search crosses the boundary freely and settles on it.
fn energy(cost: f64, margin: f64) -> f64 {
    cost.ln() - margin * if margin < 0.0 { 0.011 } else { 0.004 }
}

fn neighbour(plan: &Plan, rng: &mut ChaCha8Rng) -> Plan {
    let mut below = |n: usize| rng.next_u32() as usize % n;
    loop {
        let mut batches = plan.0.clone();
        for _ in 0..=below(2) {
            let start = below(batches.len());
            let count = if below(3) == 0 { 1 + below(batches.len()) } else { 1 };
            let (field, change) = (below(4), [-1, 1][below(2)]);
            let nudge = |value: &mut usize, most: usize| {
                *value = value.saturating_add_signed(change).min(most)
            };
            for batch in batches.iter_mut().skip(start).take(count) {
                if field == 0 {
                    nudge(&mut batch.steps, 40);
                }
                if field & 1 == 1 && batch.first > 0 {
                    nudge(&mut batch.first, COUNT - 1);
                }
                if field & 2 == 2 && batch.last < COUNT - 1 {
                    nudge(&mut batch.last, COUNT - 1);
                }
            }
        }
        let next = Plan(batches);
        if next.is_valid() && next != *plan {
            return next;
        }
    }
}

/// The cheapest acceptable plan met on a walk from `plan`, with its cost.
fn anneal(
    mut plan: Plan,
    margin: Margin,
    heat: f64,
    moves: u32,
    runs: usize,
    seed: u64,
) -> (f64, Plan) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut current = f64::INFINITY;
    let mut best = (f64::INFINITY, plan.clone());
    for step in 0..moves {
        let next = neighbour(&plan, &mut rng);
        let (cost, margin) = (next.cost(runs), margin(&next));
        if margin >= 0.0 && cost < best.0 {
            best = (cost, next.clone());
        }
        let temperature = heat * 0.05f64.powf(f64::from(step) / f64::from(moves));
        let luck = -temperature * (f64::from(rng.next_u32()) / f64::from(u32::MAX)).ln();
        if energy(cost, margin) < current + luck {
            (current, plan) = (energy(cost, margin), next);
        }
    }
    eprintln!(
        "{} batches, {} steps a side: {:.0} multiplications",
        best.1.0.len(),
        best.1.steps(),
        best.0
    );
    best
}

fn cheapest(plans: impl ParallelIterator<Item = (f64, Plan)>) -> Plan {
    plans.min_by(|a, b| a.0.total_cmp(&b.0)).expect("at least one search").1
}

/// Searches once for each number of batches. Each search starts from evenly spread batches, with
/// about `steps` isogenies for each sign, and a last batch for the prime 587.
pub fn from_scratch(steps: usize, margin: Margin) -> Plan {
    cheapest((12..=15).into_par_iter().map(|count: usize| {
        let edge = |k: usize| (COUNT - 1) * k * (k + count) / (2 * count * count);
        let batch = |k: usize| Batch {
            first: edge(k).saturating_sub(3).max(k),
            last: (edge(k + 1) + 3).min(COUNT - 1 - (count - k)),
            steps: steps.div_ceil(count),
        };
        let last = Batch { first: COUNT - 1, last: COUNT - 1, steps: 2 };
        anneal(Plan((0..count).map(batch).chain([last]).collect()), margin, 0.004, 30_000, 64, 0)
    }))
}

/// Polishes a plan with a more exact margin and cost.
pub fn refine(plan: Plan, margin: Margin) -> Plan {
    cheapest(
        (0..2).into_par_iter().map(|seed| anneal(plan.clone(), margin, 0.001, 8_000, 512, seed)),
    )
}
