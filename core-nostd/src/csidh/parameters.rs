//! What the action, the validation and the key sampler need to know of a size of CSIDH.

use velu_asm::{Array, SIMD_LANES};

use super::action::{self, Actions};
use super::plan::Plan;
use super::tables::Prime;
use super::validation;
use crate::isogeny::SqrtVelu;

/// An encoded element of a size's field.
pub(crate) type Bytes<P> = <<P as Parameters>::Field as velu_asm::Prime>::Bytes;

/// One size. It says nothing of the class group, which only CSIDH-512's [`Element`](super::Element) has.
pub(crate) trait Parameters: Copy + Send + Sync + 'static {
    type Field: velu_asm::Prime;
    /// The public type of its curves.
    type Curve: Supersingular<Self>;
    type PerPrime<T: Copy + Send + Sync>: Array<T>;
    /// One item for each batch of its largest plan.
    type PerBatch<T: Copy + Send + Sync>: Array<T>;
    type SqrtVelu: SqrtVelu;

    /// Its byte in messages, which is its length in units of 512 bits.
    const CODE: u8 = (Bytes::<Self>::LEN / 64) as u8;
    const PRIMES: &[Prime];
    const KEY_PLAN: &Plan;
    const KEY_WEIGHTS: &[&[u32]];
    /// The label under which a seed is stretched into a key.
    const KEY_LABEL: &str;

    /// These run a job in its field. They are not generic, so that the arithmetic is compiled once
    /// and at this crate's level of optimisation, whichever crates use the size.
    fn walk(job: action::Resume<Self>) -> bool;
    fn walk_side_by_side(job: Actions<Self, SIMD_LANES>);
    fn validate(job: validation::Resume<Self>);
}

/// A curve that is known to be supersingular.
pub(crate) trait Supersingular<P: Parameters>: Clone + Send + Sync {
    /// E0, the curve with A = 0.
    const BASE: Self;

    fn coefficient(&self) -> &Bytes<P>;
    /// Skips validation, for a curve that an action has just produced.
    fn trusted(coefficient: Bytes<P>) -> Self;
}

/// Makes a type the size of a module of [`tables`](super::tables).
macro_rules! parameters {
    ($size:ty, $field:ty, $curve:ty, $tables:ident, $label:literal) => {
        const _: () = {
            use velu_asm::{Prime as _, SIMD_LANES};
            use $crate::csidh::tables::$tables::*;
            use $crate::csidh::{action, plan, tables, validation};
            use $crate::isogeny::Lengths;

            impl $crate::csidh::Parameters for $size {
                type Field = $field;
                type Curve = $curve;
                type PerPrime<T: Copy + Send + Sync> = [T; COUNT];
                type PerBatch<T: Copy + Send + Sync> = [T; BATCHES];
                type SqrtVelu = Lengths<{ BABIES + 1 }, { 2 * BABIES + 1 }, GIANTS>;

                const PRIMES: &[tables::Prime] = &PRIMES;
                const KEY_PLAN: &plan::Plan = &KEY_PLAN;
                const KEY_WEIGHTS: &[&[u32]] = &KEY_WEIGHTS;
                const KEY_LABEL: &str = $label;

                #[inline(never)]
                fn walk(job: action::Resume<Self>) -> bool {
                    <$field>::run(job)
                }

                // Only a server calls this, and a device's build should not have to compile it.
                #[cfg_attr(feature = "server", inline(never))]
                #[cfg_attr(not(feature = "server"), inline)]
                fn walk_side_by_side(job: action::Actions<Self, SIMD_LANES>) {
                    <$field>::run_wide(job);
                }

                #[inline(never)]
                fn validate(job: validation::Resume<Self>) {
                    <$field>::run(job);
                }
            }
        };
    };
}
