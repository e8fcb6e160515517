//! OPUS at a larger size: the [`Client`] learns [`prf`](super::prf)'s value at its input and nothing
//! more, and the server learns nothing. The server is behind the feature `server`.
//!
//! This is the published form, with keys as blinds, so the input stays hidden only while CSIDH
//! holds at this size. Each side undoes its blinds one at a time. With r = n / w rounds at a window
//! of w bits, the client takes 2r + 2 actions and the server (2^w + 1)·r + 1.
//!
//! If the server or the link spoils the entry that the client selected, the client cannot say so
//! without showing its input. It does the same work and ends with a random output.

mod blinds;
mod client;
mod messages;
#[cfg(feature = "server")]
mod server;

pub use client::Client;
#[cfg(feature = "server")]
pub use server::Server;
