//! The CSIDH-512 group action, in constant time. `docs/action.md` explains the method, and the
//! module `large` has the larger primes.
//!
//! ```
//! use velu_core::csidh::{Curve, SecretKey};
//! # let mut cx = velu_core::Context::from_seed(&[7; 32].into());
//!
//! let (alice, bob) = (SecretKey::random(&mut cx), SecretKey::random(&mut cx));
//! let to_bob = *alice.act(&Curve::BASE, &mut cx).as_bytes();
//! let to_alice = *bob.act(&Curve::BASE, &mut cx).as_bytes();
//!
//! let at_alice = alice.act(&Curve::validate(&to_alice)?, &mut cx);
//! let at_bob = bob.act(&Curve::validate(&to_bob)?, &mut cx);
//! assert_eq!(at_alice.as_bytes(), at_bob.as_bytes());
//! # Ok::<(), velu_core::CurveFault>(())
//! ```

#[macro_use]
mod parameters;

mod action;
#[cfg(test)]
mod census;
mod chain;
mod chunk;
mod curve;
mod dimensions;
mod element;
mod element_action;
mod exponents;
mod key;
#[cfg(any(feature = "csidh-1024", feature = "csidh-2048"))]
pub(crate) mod large;
#[cfg(feature = "isogeny")]
mod memo;
mod plan;
mod reduction;
mod sampler;
mod schedule;
mod slice;
mod tables;
#[cfg(test)]
mod tests;
pub(crate) mod validation;
mod walk;

pub(crate) use action::Walking;
/// Another name for [`chunk_size`].
pub use chunk::chunk_size as batch_size;
pub use chunk::chunk_size;
#[cfg(feature = "server")]
pub(crate) use chunk::chunk_size_of;
pub(crate) use curve::Csidh512;
pub use curve::Curve;
pub(crate) use dimensions::{Bytes, Dimensions, Supersingular};
pub use element::Element;
pub(crate) use element_action::Action;
pub use exponents::{Exponents, PRIME_COUNT};
pub use key::SecretKey;
#[cfg(feature = "isogeny")]
pub(crate) use memo::{Extent, Halt, Memo, Pace};
pub(crate) use parameters::Parameters;
pub(crate) use sampler::Key;
pub(crate) use slice::Allowance;

pub(crate) type Validation = validation::Validation<Csidh512>;
