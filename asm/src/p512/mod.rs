//! The field of CSIDH-512, p = 4 · 3 · 5 ⋯ 373 · 587 − 1.
//!
//! An element is in Montgomery form: x · 2^512 mod p, fully reduced, except in the Cortex-M assembly.

#[cfg(velu_assembly)]
mod assembly;
#[rustfmt::skip]
mod constants;
mod element;
mod limbs;
mod portable;
mod wide;

use element::Fp;
pub use limbs::BYTES;
pub use wide::{SIMD_LANES, WideJob, run_wide, run_wide_twin, wide_is_quick};

use crate::Field;

/// A computation over this field, written once for every back end.
pub trait Job {
    /// What it computes.
    type Output;
    /// Computes it with `F`'s arithmetic.
    fn run<F: Field<Bytes = [u8; BYTES]>>(self) -> Self::Output;
}

/// Runs a job on the current [`backend`](crate::backend()).
///
/// This is the only way to the assembly, so it never runs on a processor that lacks it.
#[inline]
pub fn run<J: Job>(job: J) -> J::Output {
    let _guard = crate::processor::Guard::enter();
    #[cfg(velu_assembly)]
    if crate::backend() == crate::Backend::Assembly {
        return job.run::<Fp<assembly::Assembly>>();
    }
    job.run::<Fp<portable::Portable>>()
}
