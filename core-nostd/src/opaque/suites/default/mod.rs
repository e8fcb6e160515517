//! The `default` suite's key exchange: three X-Wing KEMs, one ephemeral and one to each static
//! key, confirmed both ways.

pub(in crate::opaque) mod client;
pub mod handshake;
#[cfg(feature = "server")]
pub(in crate::opaque) mod server;
