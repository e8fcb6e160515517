//! Spreading the work of many inputs over the cores.

use rayon::prelude::*;
use velu_core::Context;

/// Maps the jobs in parallel, each with randomness of its own, and keeps their order.
pub fn on_every_core<T: Send, U: Send, C: FromParallelIterator<U>>(
    jobs: impl IntoIterator<Item = T>,
    cx: &mut Context,
    work: impl Fn(T, &mut Context) -> U + Sync,
) -> C {
    let jobs: Vec<_> = jobs.into_iter().map(|job| (job, cx.secret())).collect();
    jobs.into_par_iter()
        .with_max_len(1)
        .map(|(job, seed)| work(job, &mut Context::from_seed(&seed)))
        .collect()
}
