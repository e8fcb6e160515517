//! Diffie-Hellman over X25519, the Costello-Hisil-Smith curve, CSIDH-512, or the first and last
//! together. It is constant-time, and it authenticates nobody. [`any`] adds the larger primes.
//!
//! ```
//! use velu_core::dh::{EphemeralSecret, PublicKey, Scheme, StaticSecret};
//! # let cx = &mut velu_core::Context::from_seed(&[7; 32].into());
//!
//! let server = StaticSecret::random(Scheme::HYBRID, cx);
//! let sensor = EphemeralSecret::random(Scheme::HYBRID, cx);
//! let received = PublicKey::new(Scheme::HYBRID, sensor.public_key().as_bytes())?;
//!
//! let at_sensor = sensor.agree(server.public_key(), cx)?;
//! let at_server = server.agree(&received, cx)?;
//! assert_eq!(at_sensor.derive_key("uplink").expose(), at_server.derive_key("uplink").expose());
//! # Ok::<(), velu_core::Error>(())
//! ```

#[macro_use]
mod keys;

pub mod any;
mod scheme;
mod table;
#[cfg(test)]
mod tests;

use core::fmt;

pub use scheme::Scheme;
use table::Inputs;

use crate::hash::kmac;
use crate::{Context, Error, KeyFault, Secret};

keys!(PublicKey::MAX_BYTES, |_, _| KeyFault::Length);

impl PublicKey {
    /// The length of the longest [`Scheme`]'s keys.
    pub const MAX_BYTES: usize = 96;
}

/// The result of a key agreement, between two parties or in a [group](crate::group).
#[derive(Clone, Debug)]
pub struct SharedSecret(pub(crate) Secret<32>);

impl SharedSecret {
    /// A key for one purpose. Different labels give independent keys.
    pub fn derive_key(&self, label: &str) -> Secret<32> {
        kmac(self.expose(), "velu dh key", &[label.as_bytes()])
    }

    /// A value to compare over a channel that is trusted. It says nothing about the secret.
    pub fn fingerprint(&self) -> [u8; 32] {
        *kmac(self.expose(), "velu dh fingerprint", &[]).expose()
    }

    /// The secret itself. X25519's is that of RFC 7748, which is not uniform: it is for other
    /// implementations' key derivations, and is no key.
    pub fn expose(&self) -> &[u8; 32] {
        self.0.expose()
    }
}
