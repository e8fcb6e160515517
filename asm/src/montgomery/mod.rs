//! CSIDH's prime fields, written once for every size.
//!
//! An element is in Montgomery form: x · 2^bits mod p, fully reduced, except in CSIDH-512's
//! Cortex-M assembly.

pub(crate) mod element;
#[cfg(all(velu_large_assembly, any(feature = "csidh-1024", feature = "csidh-2048")))]
#[macro_use]
pub(crate) mod large;
pub(crate) mod limbs;
#[macro_use]
pub(crate) mod modulus;
pub(crate) mod portable;
pub(crate) mod wide;

use element::Fp;
use modulus::Modulus;
use portable::Portable;
pub use wide::SIMD_LANES;

use crate::{Array, Field, FieldVector};

/// A computation over a field, written once for every back end.
pub trait Job<P: Prime> {
    /// What it computes.
    type Output;
    /// Computes it with `F`'s arithmetic.
    fn run<F: Field<Bytes = P::Bytes>>(self) -> Self::Output;
}

/// [`SIMD_LANES`] computations over a field, written once for every back end.
pub trait WideJob<P: Prime> {
    /// Computes them with `F`'s arithmetic.
    fn run<F: FieldVector<Scalar: Field<Bytes = P::Bytes>>>(self);
}

/// One of CSIDH's primes, and the ways to its field.
#[expect(private_bounds, reason = "the limbs and the back ends are nobody else's business")]
pub trait Prime: Modulus {
    /// An encoded element, little-endian.
    type Bytes: Array<u8>;

    /// The prime itself.
    const MODULUS: Self::Bytes;
    /// The encoding of zero.
    const ZEROS: Self::Bytes;
    /// The most products that [`FieldVector::dot`] sums.
    const MAX_TERMS: usize;

    /// Runs a job on the current [`backend`](crate::backend()), or on the portable twin if this
    /// field has no assembly for the processor.
    ///
    /// This is the only way to the assembly, so it never runs on a processor that lacks it.
    #[inline]
    fn run<J: Job<Self>>(job: J) -> J::Output {
        let _guard = crate::processor::Guard::enter();
        if crate::backend() == crate::Backend::Assembly {
            return job.run::<Fp<Self, Self::Assembly>>();
        }
        job.run::<Fp<Self, Portable>>()
    }

    /// Whether [`run_wide`](Self::run_wide) uses AVX-512 IFMA, and so is worth calling.
    ///
    /// On a processor that has it, the first call checks every kernel against the scalar code. After
    /// a wrong answer it stays off, with a warning on stderr. `VELU_IFMA=off` also turns it off.
    fn wide_is_quick() -> bool;

    /// Runs a job with vector instructions if [`wide_is_quick`](Self::wide_is_quick), and on their
    /// twin if not.
    fn run_wide(job: impl WideJob<Self>) {
        wide::run(job);
    }

    /// Runs a job on the portable twin of the vector instructions, which is slow but runs anywhere.
    fn run_wide_twin(job: impl WideJob<Self>) {
        wide::run_twin(job);
    }
}
