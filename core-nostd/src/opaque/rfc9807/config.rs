//! The lengths of the messages, and what the two sides must agree on.

use crate::Error;
use crate::opaque::Stretch;

/// The length of a `RegistrationRequest`.
pub const REQUEST_BYTES: usize = 32;
/// The length of a `RegistrationResponse`.
pub const RESPONSE_BYTES: usize = 64;
/// The length of a `RegistrationRecord`.
pub const RECORD_BYTES: usize = 192;
/// The length of `KE1`.
pub const KE1_BYTES: usize = 96;
/// The length of `KE2`.
pub const KE2_BYTES: usize = 320;
/// The length of `KE3`.
pub const KE3_BYTES: usize = 64;

/// The key exchange's group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Group {
    /// ristretto255.
    Ristretto255,
    /// Curve25519, by X25519.
    Curve25519,
}

/// What the two sides must agree on. Each string may have up to 65,535 bytes.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Config<'a> {
    /// The key exchange's group.
    pub group: Group,
    /// The application's context.
    pub context: &'a [u8],
    /// If `None`, the client's public key stands for it.
    pub client_identity: Option<&'a [u8]>,
    /// If `None`, the server's public key stands for it.
    pub server_identity: Option<&'a [u8]>,
    /// The key stretching function, which only the client uses.
    pub stretch: Stretch,
}

impl<'a> Config<'a> {
    /// With no context, no identities and [`Stretch::DEVICE`].
    pub const fn new(group: Group) -> Self {
        let stretch = Stretch::DEVICE;
        Self { group, context: &[], client_identity: None, server_identity: None, stretch }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let strings = [Some(self.context), self.client_identity, self.server_identity];
        let fit = strings.iter().flatten().all(|string| string.len() <= u16::MAX.into());
        fit.then_some(()).ok_or(Error::TooLong("context or identity"))
    }

    /// The client's identity and the server's, given their public keys.
    pub(super) fn identities(&self, [client, server]: [&'a [u8; 32]; 2]) -> [&'a [u8]; 2] {
        [self.client_identity.unwrap_or(client), self.server_identity.unwrap_or(server)]
    }
}
