//! What a service chooses within RFC 9807, for the clients and servers that use Velu's messages.

use super::{Config, Group};
use crate::Error;

/// What stands for a client in its envelope and its handshake.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientIdentity {
    /// The account's name.
    #[default]
    Name,
    /// Its public key, as the RFC has it when no identity is given. Most other libraries do so.
    PublicKey,
}

/// The context and the identities of a service. A login fails as on a wrong password unless both
/// sides have the same, and an account opens only under the identities that it was made with.
///
/// ```
/// use velu_core::opaque::rfc9807::{ClientIdentity, Profile};
/// use velu_core::opaque::{Credentials, Suite};
///
/// static SERVICE: Profile = Profile::DEFAULT
///     .with_context(b"example-v1")
///     .with_server_identity(b"login.example.com")
///     .with_client_identity(ClientIdentity::PublicKey);
/// let credentials = Credentials::for_suite(Suite::Rfc9807, "alice", b"secret")?;
/// let credentials = credentials.in_profile(&SERVICE)?;
/// # Ok::<(), velu_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    context: &'static [u8],
    server_identity: Option<&'static [u8]>,
    client_identity: ClientIdentity,
}

impl Profile {
    /// An empty context, the server's public key, and the account's name.
    pub const DEFAULT: Self =
        Self { context: &[], server_identity: None, client_identity: ClientIdentity::Name };

    /// The application's context, of up to 65,535 bytes.
    #[must_use]
    pub const fn with_context(self, context: &'static [u8]) -> Self {
        Self { context, ..self }
    }

    /// What stands for the server in place of its public key, in up to 65,535 bytes.
    #[must_use]
    pub const fn with_server_identity(self, identity: &'static [u8]) -> Self {
        Self { server_identity: Some(identity), ..self }
    }

    /// What stands for each client.
    #[must_use]
    pub const fn with_client_identity(self, client_identity: ClientIdentity) -> Self {
        Self { client_identity, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        self.config(Group::Ristretto255, &[]).check()
    }

    pub(crate) fn config<'a>(&self, group: Group, name: &'a [u8]) -> Config<'a> {
        let Self { context, server_identity, client_identity } = *self;
        let client_identity = (client_identity == ClientIdentity::Name).then_some(name);
        Config { context, server_identity, client_identity, ..Config::new(group) }
    }
}
