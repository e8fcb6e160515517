//! A plan for the group action: its batches, the exponents that they hold, and what it costs.
//!
//! `docs/action.md` explains the scheme.

use std::collections::HashMap;
use std::sync::LazyLock;

use chacha20::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};

use crate::batch::Batch;
use crate::cost;
use crate::csidh::Csidh;
use crate::files::rows;
use crate::strategy::Strategy;

/// The draws that decide which steps succeed, for each simulated action. The same ones serve every plan.
static LUCK: LazyLock<Vec<[u32; 1024]>> = LazyLock::new(|| {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    (0..4096).map(|_| std::array::from_fn(|_| rng.next_u32())).collect()
});

/// Where one prime's steps may lie when the batches are laid end to end, and how many it may have.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub floor: usize,
    pub ceiling: usize,
    pub most: usize,
}

/// The batches need not reach the smallest primes or the largest, whose exponents are then zero.
#[derive(Clone)]
pub struct Plan {
    pub csidh: &'static Csidh,
    pub batches: Vec<Batch>,
}

impl Plan {
    pub fn parse(csidh: &'static Csidh, text: &str) -> Self {
        let index = |word: &str| {
            csidh.primes.iter().position(|p| p.to_string() == word).expect("a small prime")
        };
        let batch = |row: Vec<&str>| Batch {
            first: index(row[0]),
            last: index(row[1]),
            steps: row[2].parse().expect("a number of steps"),
        };
        let plan = Self { csidh, batches: rows(text).map(batch).collect() };
        assert!(plan.is_valid());
        plan
    }

    /// One step in each of as many batches as there is room for, which share out all the primes. The
    /// last prime is far above the rest, and has a batch to itself.
    pub fn for_every_prime(csidh: &'static Csidh) -> Self {
        let (last, count) = (csidh.primes.len() - 1, csidh.limits.batches - 1);
        let batch =
            |k| Batch { first: last * k / count, last: last * (k + 1) / count - 1, steps: 1 };
        let alone = Batch { first: last, last, steps: 1 };
        Self { csidh, batches: (0..count).map(batch).chain([alone]).collect() }
    }

    pub fn to_text(&self) -> String {
        let primes = &self.csidh.primes;
        let line = |batch: &Batch| {
            format!("{:4} {:4} {:2}\n", primes[batch.first], primes[batch.last], batch.steps)
        };
        "# Each line is a batch: its smallest prime, its largest prime and its steps.\n".to_owned()
            + &self.batches.iter().map(line).collect::<String>()
    }

    pub fn is_valid(&self) -> bool {
        let batches = &self.batches;
        let ordered = |pair: &[Batch]| {
            pair[0].first < pair[1].first
                && pair[0].last < pair[1].last
                && pair[1].first <= pair[0].last + 1
        };
        (1..=self.csidh.limits.batches).contains(&batches.len())
            && batches[batches.len() - 1].last < self.csidh.primes.len()
            && batches.windows(2).all(ordered)
            && batches.iter().all(|batch| batch.first <= batch.last && batch.steps > 0)
            && self.steps() < 256
    }

    /// How many isogenies an action takes for each sign of the exponents.
    pub fn steps(&self) -> usize {
        self.batches.iter().map(|batch| batch.steps).sum()
    }

    pub fn bounds(&self) -> Vec<Bounds> {
        let steps = |batches: &[Batch]| batches.iter().map(|batch| batch.steps).sum();
        let bounds = |i: usize| {
            let start = self.batches.partition_point(|batch| batch.last < i);
            let end = self.batches.partition_point(|batch| batch.first <= i);
            // A prime that spills into the next batch must be done there before it starts here.
            let most = self.batches[start..end].split_last().map_or(0, |(last, before)| {
                before.iter().map(|batch| batch.steps).min().unwrap_or(last.steps)
            });
            let (floor, ceiling) = (steps(&self.batches[..start]), steps(&self.batches[..end]));
            Bounds { floor, ceiling, most }
        };
        (0..self.csidh.primes.len()).map(bounds).collect()
    }

    /// The mean cost of an action over `runs` simulated ones, of which there are up to 4,096.
    pub fn cost(&self, runs: usize) -> f64 {
        let Self { csidh, batches } = self;
        let strategy = Strategy::best(csidh, batches);
        let (round, mut tree_costs) = (cost::round(csidh), HashMap::new());
        let failing: Vec<_> =
            batches.iter().map(|batch| u32::MAX / csidh.primes[batch.first] as u32).collect();
        let (mut total, mut done) = (0.0, vec![0; batches.len()]);
        for luck in &LUCK[..runs] {
            done.fill(0);
            for draws in luck.chunks_exact(csidh.limits.batches).cycle() {
                let waits = |k: usize| {
                    batches.get(k + 1).is_some_and(|next| {
                        next.first <= batches[k].last && done[k + 1] < next.steps.min(done[k])
                    })
                };
                let busy = (0..batches.len()).filter(|&k| done[k] < batches[k].steps && !waits(k));
                let active = busy.fold(0u64, |set, k| set | 1 << k);
                if active == 0 {
                    break;
                }
                total += round
                    + *tree_costs.entry(active).or_insert_with(|| strategy.round_cost(active));
                for (k, done) in done.iter_mut().enumerate() {
                    *done += usize::from(active >> k & 1 == 1 && draws[k] > failing[k]);
                }
            }
        }
        let isogenies =
            batches.iter().enumerate().map(|(k, batch)| batch.steps as f64 * strategy.step(k).0);
        2.0 * (total / runs as f64 + isogenies.sum::<f64>())
    }
}
