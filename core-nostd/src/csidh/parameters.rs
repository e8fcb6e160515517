//! A whole size of CSIDH: its action, its validation and its keys.

use super::action::Walks;
use super::plan::Plan;
use super::validation::Validates;

/// One size. It says nothing of the class group, which only CSIDH-512's [`Element`](super::Element) has.
pub(crate) trait Parameters: Walks + Validates {
    const KEY_PLAN: &Plan;
    const KEY_WEIGHTS: &[&[u32]];
    /// The label under which a seed is stretched into a key.
    const KEY_LABEL: &str;
}

/// Makes a type the size of a module of [`tables`](super::tables).
macro_rules! parameters {
    ($size:ty, $field:ty, $curve:ty, $tables:ident, $label:literal) => {
        const _: () = {
            use velu_asm::{Prime as _, SIMD_LANES};
            use $crate::csidh::tables::$tables::*;
            use $crate::csidh::{action, plan, tables, validation};
            use $crate::isogeny::Lengths;

            impl $crate::csidh::Dimensions for $size {
                type Field = $field;
                type Curve = $curve;
                type PerPrime<T: Copy + Send + Sync> = [T; COUNT];
                type PerBatch<T: Copy + Send + Sync> = [T; BATCHES];
                type SqrtVelu = Lengths<{ BABIES + 1 }, { 2 * BABIES + 1 }, GIANTS>;

                const PRIMES: &[tables::Prime] = &PRIMES;
            }

            impl $crate::csidh::Parameters for $size {
                const KEY_PLAN: &plan::Plan = &KEY_PLAN;
                const KEY_WEIGHTS: &[&[u32]] = &KEY_WEIGHTS;
                const KEY_LABEL: &str = $label;
            }

            impl action::Walks for $size {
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
            }

            impl validation::Validates for $size {
                #[inline(never)]
                fn validate(job: validation::Resume<Self>) {
                    <$field>::run(job);
                }
            }
        };
    };
}
