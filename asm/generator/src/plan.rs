//! A plan for the group action: its batches, the exponents that they hold, and what it costs.
//!
//! `docs/action.md` explains the scheme.

use std::collections::HashMap;

use chacha20::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};

use crate::batch::Batch;
use crate::cost;
use crate::csidh512::{COUNT, PRIMES};
use crate::files::rows;
use crate::strategy::Strategy;

/// The size of `velu-core`'s arrays of batches.
const MAX_BATCHES: usize = 16;

/// Where one prime's steps may lie when the batches are laid end to end, and how many it may have.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub floor: usize,
    pub ceiling: usize,
    pub most: usize,
}

#[derive(Clone, PartialEq)]
pub struct Plan(pub Vec<Batch>);

impl Plan {
    pub fn parse(text: &str) -> Self {
        let index =
            |word: &str| PRIMES.iter().position(|p| p.to_string() == word).expect("a small prime");
        let batch = |row: Vec<&str>| Batch {
            first: index(row[0]),
            last: index(row[1]),
            steps: row[2].parse().expect("a number of steps"),
        };
        let plan = Self(rows(text).map(batch).collect());
        assert!(plan.is_valid());
        plan
    }

    pub fn to_text(&self) -> String {
        let line = |batch: &Batch| {
            format!("{:3} {:3} {:2}\n", PRIMES[batch.first], PRIMES[batch.last], batch.steps)
        };
        "# Each line is a batch: its smallest prime, its largest prime and its steps.\n".to_owned()
            + &self.0.iter().map(line).collect::<String>()
    }

    pub fn is_valid(&self) -> bool {
        let batches = &self.0;
        let ordered = |pair: &[Batch]| {
            pair[0].first < pair[1].first
                && pair[0].last < pair[1].last
                && pair[1].first <= pair[0].last + 1
        };
        (1..=MAX_BATCHES).contains(&batches.len())
            && batches[0].first == 0
            && batches[batches.len() - 1].last == COUNT - 1
            && batches.windows(2).all(ordered)
            && batches.iter().all(|batch| batch.first <= batch.last && batch.steps > 0)
            && self.steps() < 256
    }

    /// How many isogenies an action takes for each sign of the exponents.
    pub fn steps(&self) -> usize {
        self.0.iter().map(|batch| batch.steps).sum()
    }

    pub fn bounds(&self) -> [Bounds; COUNT] {
        std::array::from_fn(|i| {
            let steps = |keep: &dyn Fn(&&Batch) -> bool| -> Vec<usize> {
                self.0.iter().filter(keep).map(|batch| batch.steps).collect()
            };
            let own = steps(&|batch| batch.first <= i && i <= batch.last);
            Bounds {
                floor: steps(&|batch| batch.last < i).iter().sum(),
                ceiling: steps(&|batch| batch.first <= i).iter().sum(),
                // A prime that spills into the next batch must be done there before it starts here.
                most: own[..own.len() - 1].iter().copied().min().unwrap_or(own[0]),
            }
        })
    }

    /// The mean cost of an action over `runs` simulated ones. The same runs serve every plan.
    pub fn cost(&self, runs: usize) -> f64 {
        let batches = &self.0;
        let strategy = Strategy::best(batches);
        let (round, mut tree_costs) = (cost::round(), HashMap::new());
        let mut total = 0.0;
        for run in 0..runs {
            let mut rng = ChaCha8Rng::seed_from_u64(run as u64);
            let mut done = [0; MAX_BATCHES];
            loop {
                let waits = |k: usize| {
                    batches.get(k + 1).is_some_and(|next| {
                        next.first <= batches[k].last && done[k + 1] < next.steps.min(done[k])
                    })
                };
                let busy = (0..batches.len()).filter(|&k| done[k] < batches[k].steps && !waits(k));
                let active = busy.fold(0u32, |set, k| set | 1 << k);
                if active == 0 {
                    break;
                }
                total += round
                    + *tree_costs.entry(active).or_insert_with(|| strategy.round_cost(active));
                let draws: [u32; MAX_BATCHES] = std::array::from_fn(|_| rng.next_u32());
                for (k, batch) in batches.iter().enumerate() {
                    let found = draws[k] > u32::MAX / PRIMES[batch.first] as u32;
                    done[k] += usize::from(active >> k & 1 == 1 && found);
                }
            }
        }
        let isogenies =
            batches.iter().enumerate().map(|(k, batch)| batch.steps as f64 * strategy.step(k).0);
        2.0 * (total / runs as f64 + isogenies.sum::<f64>())
    }
}
