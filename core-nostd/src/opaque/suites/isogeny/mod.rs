//! The `isogeny` suite's key exchange: Figure 12 of the OPUS paper, on CSIKE and CSI-FiSh.
//!
//! There the client signs only its ephemeral key, so a login can be replayed. Here it signs the
//! whole transcript, and the server accepts only after a MAC. The signature travels under a third
//! encapsulation, to the server, so that a thief of the record cannot tell a good one from a bad.

pub(in crate::opaque) mod client;
pub mod handshake;
pub(in crate::opaque) mod registration;
#[cfg(feature = "server")]
pub(in crate::opaque) mod server;
