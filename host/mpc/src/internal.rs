//! All that Velu's other crates may reach beyond the public interface. They pin this crate's version
//! exactly, so anything here may change in any release.

use velu_core::prf::Key;
use velu_core::{Context, Error};
#[cfg(feature = "seal")]
pub use velu_seal::time_inside;

use crate::Routine;
pub use crate::lockstep::run_through;
use crate::oprf::{self, Allowance, Method, ecnr};
pub use crate::routine::{Driver, Link};
pub use crate::yao::protocol::working_bytes;

/// Makes a party of a protocol that is written as straight-line code.
pub fn routine<'a, T>(
    cx: &mut Context,
    protocol: impl AsyncFnOnce(&mut Link) -> Result<T, Error> + 'a,
) -> Routine<'a, T> {
    Routine::new(cx, protocol)
}

/// The protocol of [`oprf::server`], as a part of another.
pub async fn serve_oprf(
    method: Method,
    key: &Key,
    allowance: Allowance<'_>,
    link: &mut Link,
) -> Result<usize, Error> {
    oprf::serve(method, key, allowance, link).await
}

/// The protocol of [`ecnr::server`], as a part of another.
pub async fn serve_ecnr(
    key: &ecnr::Key,
    allowance: Allowance<'_>,
    link: &mut Link,
) -> Result<usize, Error> {
    ecnr::serve(key, allowance, link).await
}
