//! Whose guesses are counted, and how many they may have.

use velu_core::internal::opaque::derive;
use velu_core::opaque::server::Setup;
use velu_net::internal::Client;

/// What a budget counts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Counted {
    Guesses,
    /// The OPRF answers of `hybrid` and `compact`.
    Answers,
}

impl Counted {
    pub const ALL: [Self; 2] = [Self::Guesses, Self::Answers];
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    /// So many an hour at one name.
    Account,
    /// So many an hour from one address.
    Address,
    /// So many in a row at one name.
    Failures,
}

/// The guesses or the answers of one account or one client.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Budget {
    /// A keyed hash, because what was typed as a name may be a password.
    pub(super) who: [u8; 16],
    pub scope: Scope,
    pub limit: u32,
}

impl Budget {
    pub fn account(setup: &Setup, counted: Counted, user: &str, per_hour: u32) -> Self {
        Self::new(setup, counted, &[b"account", user.as_bytes()], Scope::Account, per_hour)
    }

    pub fn client(setup: &Setup, counted: Counted, client: Client, per_hour: u32) -> Self {
        Self::new(setup, counted, &[b"address", &client.octets()], Scope::Address, per_hour)
    }

    pub fn failures(setup: &Setup, user: &str, limit: u32) -> Self {
        Self { scope: Scope::Failures, ..Self::account(setup, Counted::Guesses, user, limit) }
    }

    fn new(setup: &Setup, counted: Counted, who: &[&[u8]], scope: Scope, limit: u32) -> Self {
        let label = match counted {
            Counted::Guesses => "velu guesser 1",
            Counted::Answers => "velu asker 1",
        };
        Self { who: *derive(setup, label, who).expose(), scope, limit: limit.max(1) }
    }
}
