//! Simulated annealing over plans: the least cost with a margin that is not negative.

use chacha20::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};
use rayon::prelude::*;

use crate::batch::Batch;
use crate::csidh::Csidh;
use crate::plan::Plan;

/// How far a plan is above what is asked of it, in bits of key space or the equivalent.
type Margin<'a> = &'a (dyn Fn(&Plan) -> f64 + Sync);

/// A bit of key space costs 0.4% to 0.7% of an action. Missing bits are charged more than that, and
/// a few spare ones credited less, so the search crosses the boundary freely and settles on it.
fn energy(cost: f64, margin: f64) -> f64 {
    cost.ln() - if margin < 0.0 { 0.011 * margin } else { 0.003 * margin.min(3.0) }
}

fn neighbour(plan: &Plan, rng: &mut ChaCha8Rng) -> Plan {
    let mut below = |n: usize| rng.next_u32() as usize % n;
    loop {
        let mut batches = plan.batches.clone();
        for _ in 0..=below(2) {
            let start = below(batches.len());
            let count = if below(3) == 0 { 1 + below(batches.len()) } else { 1 };
            let (field, change) = (below(4), [-1, 1][below(2)]);
            let nudge = |value: &mut usize| *value = value.saturating_add_signed(change);
            for batch in batches.iter_mut().skip(start).take(count) {
                if field == 0 {
                    nudge(&mut batch.steps);
                }
                if field & 1 == 1 {
                    nudge(&mut batch.first);
                }
                if field & 2 == 2 {
                    nudge(&mut batch.last);
                }
            }
        }
        let next = Plan { batches, ..*plan };
        if next.is_valid() && next.batches != plan.batches {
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
        let temperature = heat * 0.03f64.powf(f64::from(step) / f64::from(moves));
        let luck = -temperature * (f64::from(rng.next_u32()) / f64::from(u32::MAX)).ln();
        if energy(cost, margin) < current + luck {
            (current, plan) = (energy(cost, margin), next);
        }
    }
    // The walk has fitted itself to its own runs, so plans are compared on all of them.
    let cost = if best.0.is_finite() { best.1.cost(4096) } else { best.0 };
    let (batches, steps) = (best.1.batches.len(), best.1.steps());
    eprintln!("{batches} batches, {steps} steps a side: {cost:.0} multiplications");
    (cost, best.1)
}

fn cheapest(plans: impl ParallelIterator<Item = (f64, Plan)>) -> Plan {
    plans.min_by(|a, b| a.0.total_cmp(&b.0)).expect("at least one search").1
}

/// Searches once from each start, which is a number of batches and of steps in each. They begin
/// spread over all the primes but the last, and overlap by half.
pub fn from_scratch(csidh: &'static Csidh, starts: &[(usize, usize)], margin: Margin) -> Plan {
    cheapest(starts.par_iter().with_max_len(1).map(|&(count, steps)| {
        let (primes, edges) = (csidh.primes.len() - 1, count + 1);
        let edge = |k: usize| primes * k * (k + 2 * edges) / (3 * edges * edges);
        let batch = |k: usize| Batch { first: edge(k), last: edge(k + 2) - 1, steps };
        let plan = Plan { csidh, batches: (0..count).map(batch).collect() };
        anneal(plan, margin, 0.001, 50_000, 512, 0)
    }))
}

/// A walk seldom changes how many batches and steps there are, since the rest must shift to suit. So
/// this adds or drops one at a time, lets the plan settle, and keeps whatever is cheaper.
pub fn reshape(plan: Plan, rounds: u64, margin: Margin) -> Plan {
    let attempt = |plan: &Plan, seed: u64| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let changed = loop {
            let (mut batches, draw) = (plan.batches.clone(), rng.next_u32() as usize);
            let at = draw / 4 % batches.len();
            match draw % 4 {
                0 => batches[at].steps += 1,
                1 => batches[at].steps -= 1,
                2 => _ = batches.remove(at),
                _ => {
                    let Batch { first, last, steps } = batches[at];
                    batches[at].steps = steps.div_ceil(2);
                    batches.insert(at + 1, Batch { first: first + 1, last: last + 1, steps: 1 });
                }
            }
            let changed = Plan { batches, ..*plan };
            if changed.is_valid() {
                break changed;
            }
        };
        anneal(changed, margin, 0.0005, 15_000, 512, seed)
    };
    (0..rounds).fold(plan, |plan, round| {
        let attempts = (0..2).into_par_iter().map(|i| attempt(&plan, 2 * round + i));
        cheapest(attempts.chain([(plan.cost(4096), plan.clone())]))
    })
}

/// Polishes a plan with a more exact margin and cost.
pub fn refine(plan: Plan, margin: Margin) -> Plan {
    let walk = |seed| anneal(plan.clone(), margin, 0.0002, 30_000, 4096, seed);
    cheapest((0..2).into_par_iter().map(walk))
}
