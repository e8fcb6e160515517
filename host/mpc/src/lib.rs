//! Post-quantum two-party computation between hosts: oblivious transfer, the oblivious PRF for many
//! inputs at once, and Yao's garbled circuits. `docs/two-party.md` has the formats and the limits.
//!
//! Each side of each protocol is a [`Routine`], which is a [`Party`](velu_core::Party): run it over
//! a connection with `velu::link::run`.

// From the bottom up; each module uses only those before it.
mod kind;
mod lockstep;
mod routine;

/// Both sides of an exchange on one thread, for known answers, benchmarks and tests.
pub mod local {
    pub use crate::lockstep::{Tally, run};
}

pub mod ot;

pub mod oprf;
pub mod yao;

#[doc(hidden)]
pub mod internal;

use routine::Link;
pub use routine::Routine;

#[cfg(test)]
fn seeded(seed: u8) -> velu_core::Context<'static> {
    velu_core::Context::from_seed(&[seed; 32].into())
}
