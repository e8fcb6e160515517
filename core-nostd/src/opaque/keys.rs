//! The keys that a login leaves, and their confirmation.

use velu_asm::ct::{Mask, Public};

use crate::hash::{kmac, kmac_into};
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

impl LoggedIn {
    /// The same keys, under types that cannot be taken for each other.
    pub fn into_keys(self) -> (SessionKey, ExportKey) {
        (SessionKey(self.session_key), ExportKey(self.export_key))
    }
}

/// A key that a client and its server share for one session. It serves wherever a [`Key`] does.
#[derive(Clone, Debug)]
pub struct SessionKey(pub(crate) Key);

impl SessionKey {
    /// A key for another protocol, such as the pre-shared key of TLS. Both sides get the same one.
    /// Keys of another label, context, length or session are unrelated to it, and so are the channel's.
    ///
    /// ```
    /// # use velu_core::{Secret, opaque::LoggedIn};
    /// fn tls_psk(logged_in: LoggedIn) -> Secret<32> {
    ///     let (session_key, _export_key) = logged_in.into_keys();
    ///     session_key.export("example.com tls-psk", b"")
    /// }
    /// ```
    pub fn export<const N: usize>(&self, label: &str, context: &[u8]) -> Secret<N> {
        let mut key = Secret::zero();
        export_into(&self.0, label, context, key.expose_mut());
        key
    }
}

/// [`SessionKey::export`], with as many bytes as `output` holds.
pub fn export_into(session_key: &Key, label: &str, context: &[u8], output: &mut [u8]) {
    let length = (label.len() as u64).to_le_bytes();
    let parts = [&length, label.as_bytes(), context];
    kmac_into(session_key.expose(), "velu exporter 1", &parts, output);
}

impl core::ops::Deref for SessionKey {
    type Target = Key;

    fn deref(&self) -> &Key {
        &self.0
    }
}

/// A key that only the password opens, the same at every login, for the client's own data. The
/// server never learns it, so it can key no channel:
///
/// ```compile_fail,E0308
/// # use velu_core::opaque::{Key, LoggedIn};
/// # fn channel(_: &Key) {}
/// fn mixed_up(logged_in: LoggedIn) {
///     let (_session_key, export_key) = logged_in.into_keys();
///     channel(&export_key);
/// }
/// ```
#[derive(Clone, Debug)]
pub struct ExportKey(pub(crate) Key);

impl ExportKey {
    /// The key.
    pub fn expose(&self) -> &[u8] {
        self.0.expose()
    }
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
