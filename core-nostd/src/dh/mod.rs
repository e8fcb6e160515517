//! Diffie-Hellman over X25519, the Costello-Hisil-Smith curve, CSIDH-512, or the first and last
//! together. It is constant-time, and it authenticates nobody.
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

mod scheme;
#[cfg(test)]
mod tests;

use core::fmt;

use scheme::Inputs;
pub use scheme::Scheme;

use crate::hash::kmac;
use crate::{Context, Error, KeyFault, Secret};

/// A public key of the right length. The rest is checked each time that it is used.
#[derive(Clone, PartialEq, Eq)]
pub struct PublicKey {
    scheme: Scheme,
    bytes: [u8; Self::MAX_BYTES],
}

impl PublicKey {
    /// The length of the longest scheme's keys.
    pub const MAX_BYTES: usize = 96;

    /// Takes a peer's key.
    pub fn new(scheme: Scheme, bytes: &[u8]) -> Result<Self, Error> {
        if bytes.len() != scheme.public_key_bytes() {
            return Err(KeyFault::Length.into());
        }
        let mut key = Self { scheme, bytes: [0; _] };
        key.bytes[..bytes.len()].copy_from_slice(bytes);
        Ok(key)
    }

    /// The scheme that the key belongs to.
    pub fn scheme(&self) -> Scheme {
        self.scheme
    }

    /// The key's encoding, to send to the peer.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.scheme.public_key_bytes()]
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PublicKey({}, {:02x?})", self.scheme, self.as_bytes())
    }
}

/// A secret that can be stored, and used with any number of peers.
#[derive(Clone, Debug)]
pub struct StaticSecret {
    seed: Secret<32>,
    public: PublicKey,
}

impl StaticSecret {
    /// A fresh secret.
    pub fn random(scheme: Scheme, cx: &mut Context) -> Self {
        Self::from_seed(scheme, cx.secret(), cx)
    }

    /// The secret that a stored seed stands for. X25519's seed is the scalar of RFC 7748.
    pub fn from_seed(scheme: Scheme, seed: Secret<32>, cx: &mut Context) -> Self {
        let mut bytes = [0; _];
        scheme.write_public_key(&seed, &mut bytes[..scheme.public_key_bytes()], cx);
        Self { public: PublicKey { scheme, bytes }, seed }
    }

    /// The seed to store, for [`from_seed`](Self::from_seed).
    pub fn seed(&self) -> &Secret<32> {
        &self.seed
    }

    /// The public key, which the peer needs.
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    /// Checks a peer's key, and finds the secret that is shared with it.
    pub fn agree(&self, peer: &PublicKey, cx: &mut Context) -> Result<SharedSecret, Error> {
        if peer.scheme != self.public.scheme {
            return Err(KeyFault::Scheme.into());
        }
        let (scheme, seed, own) = (peer.scheme, &self.seed, self.public.as_bytes());
        Inputs { scheme, seed, own, peer: peer.as_bytes() }.agree(cx).map(SharedSecret)
    }
}

/// A secret that cannot be stored or copied, and is used once.
#[derive(Debug)]
pub struct EphemeralSecret(StaticSecret);

impl EphemeralSecret {
    /// A fresh secret.
    pub fn random(scheme: Scheme, cx: &mut Context) -> Self {
        Self(StaticSecret::random(scheme, cx))
    }

    /// The public key, which the peer needs.
    pub fn public_key(&self) -> &PublicKey {
        self.0.public_key()
    }

    /// Checks a peer's key, and finds the secret that is shared with it.
    pub fn agree(self, peer: &PublicKey, cx: &mut Context) -> Result<SharedSecret, Error> {
        self.0.agree(peer, cx)
    }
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
