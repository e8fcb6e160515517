//! RFC 9807, byte for byte, for peers that carry its messages in their own way. It is not
//! post-quantum. The server is behind the feature `server`.
//!
//! The OPRF is ristretto255-SHA512, with HKDF-SHA-512 and HMAC-SHA-512, and the key exchange is 3DH.
//! To reach a Velu server, use [`Login`](super::Login) with
//! [`Suite::Rfc9807`](super::Suite::Rfc9807) instead.

mod config;
mod primitives;
mod profile;

pub(crate) mod client;
#[cfg(feature = "server")]
pub(crate) mod server;

pub use client::{ClientLogin, ClientRegistration};
pub use config::{
    Config, Group, KE1_BYTES, KE2_BYTES, KE3_BYTES, RECORD_BYTES, REQUEST_BYTES, RESPONSE_BYTES,
};
pub use profile::{ClientIdentity, Profile};
#[cfg(feature = "server")]
pub use server::{PendingLogin, Server};
