//! CSIDH's prime fields, written once for every size.
//!
//! An element is in Montgomery form: x · 2^bits mod p, fully reduced, except in CSIDH-512's
//! Cortex-M assembly.

pub(crate) mod element;
mod job;
#[cfg(all(velu_large_assembly, any(feature = "csidh-1024", feature = "csidh-2048")))]
#[macro_use]
pub(crate) mod large;
pub(crate) mod limbs;
pub(crate) mod modulus;
pub(crate) mod portable;
#[macro_use]
pub(crate) mod prime;
pub(crate) mod wide;

pub use job::{Job, WideJob};
pub use modulus::Characteristic;
pub use prime::Prime;
pub use wide::SIMD_LANES;
