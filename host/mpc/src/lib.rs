//! Post-quantum two-party computation between hosts: oblivious transfer, the oblivious PRF for many
//! inputs at once, and Yao's garbled circuits. `docs/two-party.md` has the formats and the limits.
//!
//! Each side of each protocol is a [`Routine`], which is a [`Party`](velu_core::Party): run it over
//! a connection with `velu::link::run`.

// From the bottom up; each module uses only those before it.
mod routine;

#[doc(hidden)]
pub mod local;
pub mod ot;

pub mod oprf;
pub mod yao;

pub use routine::Routine;
#[doc(hidden)]
pub use routine::{Driver, Link};

#[cfg(test)]
fn seeded(seed: u8) -> velu_core::Context<'static> {
    velu_core::Context::from_seed(&[seed; 32].into())
}
