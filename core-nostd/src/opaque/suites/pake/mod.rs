//! The `hybrid` and `compact` suites: OPRFs make a strong password of a weak one, and CPaceOQUAKE+
//! then runs on that (Jarecki, Krawczyk and Xu's compiler). `compact` lacks the isogeny OPRF.

// From the bottom up; each module uses only those before it.
pub(crate) mod handshake;
pub(in crate::opaque) mod request;

pub(in crate::opaque) mod account;
#[cfg(feature = "server")]
pub(in crate::opaque) mod answers;
pub(in crate::opaque) mod responder;
#[cfg(feature = "server")]
pub(in crate::opaque) mod server;

pub(in crate::opaque) mod isogeny;

pub(in crate::opaque) mod password;

pub(in crate::opaque) mod client;
pub(in crate::opaque) mod registration;
