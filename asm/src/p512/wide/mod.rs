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
mod vector;

use element::Wide;
pub use vector::SIMD_LANES;
use vector::Twin;

use super::BYTES;
use crate::{Field, FieldVector};

/// [`SIMD_LANES`] computations over this field, written once for every back end.
pub trait WideJob {
    /// Computes them with `F`'s arithmetic.
    fn run<F: FieldVector<Scalar: Field<Bytes = [u8; BYTES]>>>(self);
}

/// Whether [`run_wide`] uses AVX-512 IFMA, and so is worth calling.
///
/// On a processor that has it, the first call checks every kernel against the scalar code. After a
/// wrong answer it stays off, with a warning on stderr. `VELU_IFMA=off` also turns it off.
pub fn wide_is_quick() -> bool {
    #[cfg(velu_ifma)]
    {
        static GATE: gate::Gate = gate::Gate::new();
        crate::backend() == crate::Backend::Assembly
            && ifma::is_available()
            && GATE.admits::<ifma::Ifma>()
    }
    #[cfg(not(velu_ifma))]
    false
}

/// Runs a job with vector instructions if [`wide_is_quick`], and on their twin if not.
pub fn run_wide(job: impl WideJob) {
    #[cfg(velu_ifma)]
    if wide_is_quick() {
        return job.run::<Wide<ifma::Ifma>>();
    }
    run_wide_twin(job);
}

/// Runs a job on the portable twin of the vector instructions, which is slow but runs anywhere.
pub fn run_wide_twin(job: impl WideJob) {
    let _guard = crate::processor::Guard::enter();
    job.run::<Wide<Twin>>();
}
