//! RFC 9807's three messages inside Velu's, and then the server's verdict.

pub(in crate::opaque) mod client;
#[cfg(feature = "server")]
pub(in crate::opaque) mod server;
