//! Carrying the messages of Velu's parties: over TCP or TLS, by request and response, or to another
//! party in the same process.
//!
//! A client opens a [`Connection`] and [`run`]s a party over it, on its own thread and without a
//! runtime. A server gives a [`listener::Handler`] to a [`listener::Listener`].

// From the bottom up; each module uses only those before it.
mod chain;
mod client;
mod draft;
mod error;
mod memory;
mod network;
mod random;
mod timeouts;

mod by_client;
mod file;
mod framed;
mod refusal;
mod text;
mod transport;

mod handles;
mod loopback;
mod tls;

mod connection;
pub mod listener;

pub use connection::{Connection, Traffic};
pub use error::{Error, Peer, Result};
pub use handles::{Handle, Handles, Progress};
pub use loopback::Loopback;
pub use network::{Network, NetworkError};
pub use random::context;
pub use refusal::{refusal, refusal_with_wait};
pub use tls::{Identity, Security, Trust};
pub use transport::{Transport, run};

/// What Velu's other crates share. It is no part of the stable interface.
#[doc(hidden)]
pub mod internal {
    pub use crate::by_client::ByClient;
    pub use crate::chain::with_causes;
    pub use crate::client::Client;
    pub use crate::framed::{Fault, Framed, Stream};
    pub use crate::listener::internal::*;
    pub use crate::refusal::{printable, rejection};
    pub use crate::timeouts::COMPUTING;
    pub use crate::tls::trusted_certificates;

    /// Private files that appear whole or not at all.
    pub mod file {
        pub use crate::draft::remove_drafts;
        pub use crate::file::{
            check_vacant, check_writable, create, create_folder, create_if_missing, overwrite,
            replace,
        };
    }

    /// Refusing work that there is no memory for.
    pub mod memory {
        pub use crate::memory::{BLOCK, Headroom, check};
    }

    /// Reading text.
    pub mod text {
        pub use crate::text::{decode, decode_line, read, read_bytes};
    }
}
