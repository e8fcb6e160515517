//! All of Velu for a host, in one crate with one [`Error`]. The protocols are [`velu_core`]'s, the
//! links [`velu_net`]'s, and the server and its store [`velu_server`]'s. Those two have typed errors,
//! which tell whether to retry.
//!
//! A server, a registration and a login:
//!
//! ```
//! use velu::link::{self, Connection};
//! use velu::server::{Server, Settings};
//! use velu::store::Store;
//! use velu::velu_core::opaque::{Login, Registration};
//! use velu::velu_core::oprf::Evaluator;
//!
//! let server = Server::bind("127.0.0.1:0", Store::in_memory()?, Settings::open())?;
//! let address = server.address().to_string();
//! std::thread::spawn(|| server.run(|event| println!("{event:?}")));
//!
//! let mut cx = velu::context()?;
//! let credentials = velu::NormalisedCredentials::new("alice", "correct horse")?.credentials()?;
//!
//! let mut registration = Registration::new(&credentials, Evaluator::Ot, &mut cx)?;
//! let registered = link::run(&mut registration, &mut Connection::open(&address)?, &mut cx)?;
//!
//! let mut login = Login::new(&credentials, Evaluator::Ot, &mut cx)?;
//! let logged_in = link::run(&mut login, &mut Connection::open(&address)?, &mut cx)?;
//! assert_eq!(logged_in.export_key.expose(), registered.export_key.expose());
//! # Ok::<(), velu::Error>(())
//! ```
//!
//! [`opaque::Exchange`] and [`oprf::Server`] are the same protocols without the sockets, and
//! [`link::Handles`] puts them behind HTTP.

// From the bottom up; each module uses only those before it.
mod error;

mod credentials;
pub mod stretch;

pub mod oprf;

pub mod opaque;

pub mod link;
pub mod store;

pub mod group;
pub mod server;

#[doc(hidden)]
pub mod internal;

pub use credentials::{NormalisedCredentials, NormalisedCredentials as Typed};
pub use error::{Error, Result};
pub use velu_core;
use velu_core::Context;
pub use velu_mpc;
pub use velu_net;
pub use velu_psi;
pub use velu_server;

/// A context seeded by the operating system.
pub fn context() -> Result<Context<'static>> {
    Ok(velu_net::context()?)
}
