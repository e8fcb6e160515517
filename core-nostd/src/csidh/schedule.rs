//! What one round of one action does, worked out without any arithmetic on curves.

use velu_asm::Array;
use velu_asm::ct::Mask;

use super::Dimensions;
use super::chain::HiddenPrime;
use super::plan::{Batch, Layout, Plan};
use crate::Context;

/// Each batch's step, if it takes part in the round. Which batches do is public.
pub(super) type Steps<P> = <P as Dimensions>::PerBatch<Option<Step>>;

/// A batch's step in one round. All of it is secret.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub index: u32,
    pub degree: HiddenPrime,
    pub real: Mask,
}

/// The step of each batch that takes part in the next round. Their primes rise from batch to batch.
pub(super) fn next_steps<P: Dimensions>(
    plan: &Plan,
    layout: &Layout<P>,
    row: usize,
    done: &[u8],
) -> Steps<P> {
    let mut steps = Steps::<P>::splat(None);
    let mut start = 0;
    for (k, batch) in plan.batches.iter().enumerate() {
        // A prime may end this batch and begin the next. It is done there before it is reached
        // here, as long as this batch never gets ahead.
        let ahead =
            |next: &Batch| next.first <= batch.last && done[k + 1] < next.steps.min(done[k]);
        if done[k] < batch.steps && !plan.batches.get(k + 1).is_some_and(ahead) {
            let (index, real) = layout.step(row, batch, start + u32::from(done[k]));
            let degree = HiddenPrime::select(P::PRIMES, index, batch.primes());
            steps.as_mut()[k] = Some(Step { index, degree, real });
        }
        start += u32::from(batch.steps);
    }
    steps
}

/// Whether no real step has the prime of this index as its degree.
pub(super) fn is_unused(steps: &[Option<Step>], index: usize) -> Mask {
    let uses = |step: &Step| step.real & Mask::equal(step.index, index as u32);
    steps.iter().flatten().fold(Mask::TRUE, |unused, step| unused & !uses(step))
}

/// Whether a step succeeds. The chance is 1 − 1/`smallest` for every step of a batch, to within 2^-64.
///
/// A real step needs a kernel, which a point has with chance 1 − 1/ℓ, and a coin makes up the
/// difference. A dummy needs none, so the coin alone decides.
pub(super) fn succeeds(step: &Step, smallest: u32, has_kernel: Mask, cx: &mut Context) -> Mask {
    let (draw, degree) = (u64::from_le_bytes(cx.coins().0), step.degree.value);
    let outcomes = smallest.wrapping_mul(degree.wrapping_sub(step.real.bit()));
    let outcome = u128::from(draw).wrapping_mul(outcomes.into()) >> 64;
    Mask::less(outcome as u32, (smallest - 1).wrapping_mul(degree)) & (has_kernel | !step.real)
}
