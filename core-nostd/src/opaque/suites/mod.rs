//! Each suite's key exchange, with its client and its server side by side.

pub mod default;
#[cfg(feature = "isogeny")]
pub mod isogeny;
#[cfg(feature = "compact")]
pub mod pake;
#[cfg(feature = "rfc9807")]
pub mod rfc9807;
