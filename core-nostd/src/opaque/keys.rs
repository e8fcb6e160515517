//! The keys that a login leaves, and their confirmation.

use velu_asm::ct::{Mask, Public};

use crate::hash::kmac;
use crate::wire::{Kind, Reader};
use crate::{Error, Secret};

/// A session key or an export key: 32 bytes, or 64 in RFC 9807's suites.
#[derive(Clone)]
pub struct Key {
    bytes: Secret<64>,
    length: u8,
}

impl Key {
    /// A key of up to 64 bytes that was agreed in some other way, to make a channel of.
    pub fn new<const N: usize>(key: &Secret<N>) -> Self {
        const { assert!(N <= 64, "a key has at most 64 bytes") };
        Self { bytes: Secret::concat(&[key.expose(), &[0; 64][N..]]), length: N as u8 }
    }

    /// The key.
    pub fn expose(&self) -> &[u8] {
        &self.bytes.expose()[..self.length.into()]
    }

    /// A name for the key that is safe to show.
    pub fn fingerprint(&self) -> [u8; 16] {
        *kmac(self.expose(), "velu opaque fingerprint", &[]).expose()
    }
}

impl core::fmt::Debug for Key {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str("Key(..)")
    }
}

/// The result of a login.
#[derive(Debug)]
#[non_exhaustive]
pub struct LoggedIn {
    /// The key that the server now holds too.
    pub session_key: Key,
    /// A key that only this password opens, the same at every login. The server never learns it.
    pub export_key: Key,
}

/// What both sides of a post-quantum suite derive from its handshake secret.
pub struct KeySchedule {
    /// The client's proof.
    pub client_mac: Secret<32>,
    /// The server's proof.
    pub server_mac: Secret<32>,
    /// The session key, which is not to be used before the other side's proof.
    pub session_key: Key,
}

impl KeySchedule {
    pub(super) fn new(handshake: &[u8; 64]) -> Self {
        let derive = |label: &str| kmac(handshake, label, &[]);
        Self {
            client_mac: derive("velu opaque client mac"),
            server_mac: derive("velu opaque server mac"),
            session_key: Key::new(&derive("velu opaque session key")),
        }
    }
}

/// Keys that are not to be used until the server has proved that it holds them.
pub(super) struct Unconfirmed {
    pub keys: KeySchedule,
    pub export_key: Key,
    pub envelope_sound: Mask,
}

impl Unconfirmed {
    pub fn confirm(self, message: &[u8]) -> Result<LoggedIn, Error> {
        let mac = Reader::open(message, Kind::ServerProof)?.last::<32>()?;
        let proved = Mask::equal_bytes(mac, self.keys.server_mac.expose());
        if !(proved & self.envelope_sound).reveal(Public::Verdict) {
            return Err(Error::Denied);
        }
        Ok(LoggedIn { session_key: self.keys.session_key, export_key: self.export_key })
    }
}
