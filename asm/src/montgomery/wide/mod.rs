//! Eight computations side by side, on AVX-512 IFMA or its portable twin.

mod element;
#[cfg(velu_ifma)]
mod gate;
#[cfg(velu_ifma)]
mod ifma;
mod kernels;
#[cfg(velu_ifma)]
mod known_answers;
#[cfg(all(test, velu_ifma))]
mod tests;
pub(crate) mod vector;

use element::Wide;
#[cfg(velu_ifma)]
pub(crate) use gate::Gate;
pub use vector::SIMD_LANES;
use vector::Twin;

use crate::{Characteristic, WideJob};

/// Where there is no IFMA, there is nothing to decide.
#[cfg(not(velu_ifma))]
pub(crate) struct Gate;

#[cfg(not(velu_ifma))]
impl Gate {
    pub const fn new() -> Self {
        Self
    }

    #[expect(clippy::extra_unused_type_parameters, reason = "the real gate needs it")]
    pub fn admits_ifma<P>(&self) -> bool {
        false
    }
}

/// `is_admitted` is the verdict of the prime's gate.
pub(super) fn run<P: Characteristic>(job: impl WideJob<P>, is_admitted: bool) {
    if is_admitted {
        #[cfg(velu_ifma)]
        return job.run::<Wide<P, ifma::Ifma>>();
    }
    run_twin(job);
}

pub(super) fn run_twin<P: Characteristic>(job: impl WideJob<P>) {
    let _guard = crate::processor::Guard::enter();
    job.run::<Wide<P, Twin>>();
}
