//! All that Velu's other crates may reach beyond the public interface. They pin this crate's version
//! exactly, so anything here may change in any release.

use velu_core::{Context, Error};
#[cfg(feature = "seal")]
pub use velu_seal::time_inside;

use crate::Routine;
pub use crate::routine::{Driver, Link};

/// Makes a party of a protocol that is written as straight-line code.
pub fn routine<'a, T>(
    cx: &mut Context,
    protocol: impl AsyncFnOnce(&mut Link) -> Result<T, Error> + 'a,
) -> Routine<'a, T> {
    Routine::new(cx, protocol)
}
