//! A prime with its back ends, and the choice between them.

use super::element::{Fp, Routines};
use super::job::{Job, WideJob};
use super::modulus::{Characteristic, Modulus};
use super::portable::Portable;
use super::wide;

pub(crate) trait Assembled: Modulus {
    /// The routines of [`Backend::Assembly`](crate::Backend::Assembly).
    type Assembly: Routines<Self>;
}

/// One of CSIDH's primes, and the ways to its field.
#[expect(private_bounds, reason = "the back ends are nobody else's business")]
pub trait Prime: Characteristic + Assembled {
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
        wide::run(job, Self::wide_is_quick());
    }

    /// Runs a job on the portable twin of the vector instructions, which is slow but runs anywhere.
    fn run_wide_twin(job: impl WideJob<Self>) {
        wide::run_twin(job);
    }
}

/// Makes a type the prime of the caller's module `constants`.
macro_rules! prime {
    ($name:ident, bits: $bits:literal, assembly: $assembly:ty) => {
        const _: () = {
            use $crate::montgomery::limbs::{Limbs, bytes, words};
            use $crate::montgomery::wide::vector::{Block, in_every_lane};

            impl $crate::montgomery::limbs::Length for $name {
                type Words = [usize; $bits / usize::BITS as usize];
            }

            impl $crate::montgomery::modulus::Modulus for $name {
                type Blocks<T: Copy + Send + Sync> = [T; $bits / 512];

                const ZERO: Limbs<Self> = Limbs(words(&[]));
                const ONE: Limbs<Self> = Limbs(words(&[1]));
                const P: Limbs<Self> = Limbs(words(&constants::P));
                const R: Limbs<Self> = Limbs(words(&constants::R));
                const R_SQUARED: Limbs<Self> = Limbs(words(&constants::R_SQUARED));
                const MINUS_P_INVERSE: u64 = constants::MINUS_P_INVERSE;

                const WIDE_P: &[u64] = &constants::WIDE_P;
                const WIDE_R_SQUARED: &[u64] = &constants::WIDE_R_SQUARED;
                const WIDE_ZERO: Self::Blocks<Block> = in_every_lane(&[]);
                const WIDE_ONE: Self::Blocks<Block> = in_every_lane(&constants::WIDE_R);
            }

            impl $crate::Characteristic for $name {
                type Bytes = [u8; $bits / 8];

                const MODULUS: Self::Bytes = bytes(&constants::P);
                const ZEROS: Self::Bytes = [0; _];
                const MAX_TERMS: usize = constants::MAX_TERMS;
            }

            impl $crate::montgomery::prime::Assembled for $name {
                type Assembly = $assembly;
            }

            impl $crate::Prime for $name {
                fn wide_is_quick() -> bool {
                    use $crate::montgomery::wide::Gate;

                    static GATE: Gate = Gate::new();
                    GATE.admits_ifma::<Self>()
                }
            }

            assert!(constants::MAX_TERMS <= $crate::MAX_TERMS);
        };
    };
}
