//! The oblivious PRF: the [`Client`] learns [`prf`](crate::prf)'s value at its input and nothing
//! more, and the server learns nothing. The server is behind the feature `server`.
//!
//! If the server or the link spoils the part of a reply that the client selected, the client
//! cannot say so without showing its input. It does the same work and ends with a random output.

// From the bottom up; each module uses only those before it.
pub(crate) mod start;
pub(crate) mod unblinding;

#[cfg(feature = "ot")]
pub(crate) mod nr_ot;
#[cfg(feature = "opus")]
pub(crate) mod opus;

mod client;
#[cfg(feature = "server")]
mod server;

pub use client::Client;
pub(crate) use client::HAS_EVALUATOR;
#[cfg(feature = "server")]
pub use nr_ot::stock::{FinalCurve, Stock};
#[cfg(feature = "server")]
pub use server::Server;
pub use start::{Evaluator, Window};
