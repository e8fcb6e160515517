//! What one round of one action does, worked out without any arithmetic on curves.

use velu_asm::ct::Mask;

use super::plan::{Batch, Layout, MAX_BATCHES, Plan};
use super::{PRIME_COUNT, primes};
use crate::Context;
use crate::montgomery::Chain;

/// Each batch's step, if it takes part in the round. Which batches do is public.
pub(super) type Steps = [Option<Step>; MAX_BATCHES];

/// A batch's step in one round. Only the chain's bounds are public.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub index: u32,
    pub degree: u32,
    pub chain: Chain,
    pub real: Mask,
}

/// The step of each batch that takes part in the next round. Their primes rise from batch to batch.
pub(super) fn next_steps(
    plan: &Plan,
    layout: &Layout,
    row: usize,
    done: &[u8; MAX_BATCHES],
) -> Steps {
    let mut steps = [None; MAX_BATCHES];
    let mut start = 0;
    for (k, batch) in plan.batches.iter().enumerate() {
        // A prime may end this batch and begin the next. It is done there before it is reached
        // here, as long as this batch never gets ahead.
        let ahead =
            |next: &Batch| next.first <= batch.last && done[k + 1] < next.steps.min(done[k]);
        if done[k] < batch.steps && !plan.batches.get(k + 1).is_some_and(ahead) {
            let (index, real) = layout.step(row, batch, start + u32::from(done[k]));
            let (degree, chain) = primes::select(index, batch.primes());
            steps[k] = Some(Step { index, degree, chain, real });
        }
        start += u32::from(batch.steps);
    }
    steps
}

/// The chain of the j-th prime that no step uses. `None` if there are not so many, or no steps.
pub(super) fn unused_prime(plan: &Plan, steps: &Steps, j: usize) -> Option<Chain> {
    // Its index, and how low and how high that could be for any key.
    let (mut index, mut low, mut high, mut used) = (j as u32, j, j, 0);
    for (batch, step) in plan.batches.iter().zip(steps) {
        let Some(step) = step else { continue };
        index = index.wrapping_add((!Mask::less(index, step.index)).bit());
        low += usize::from(usize::from(batch.last) <= low);
        high += usize::from(usize::from(batch.first) <= high);
        used += 1;
    }
    (used > 0 && j + used < PRIME_COUNT).then(|| primes::select(index, low..=high).1)
}

/// Whether to take a step whose kernel was found, so that success does not depend on the degree.
///
/// A point has a part of order ℓ with chance 1 − 1/ℓ. This coin lowers that to the chance for
/// the batch's smallest prime, to within 2^-64.
pub(super) fn coin(smallest: u32, degree: u32, cx: &mut Context) -> Mask {
    let draw = u64::from_le_bytes(*cx.coins().expose());
    let outcomes = smallest.wrapping_mul(degree.wrapping_sub(1));
    let outcome = u128::from(draw).wrapping_mul(outcomes.into()) >> 64;
    Mask::less(outcome as u32, (smallest - 1).wrapping_mul(degree))
}
