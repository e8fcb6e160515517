//! Velu's login server: accounts, policy, logs and metrics. The program `velud` runs it, and has
//! the operator's commands.
//!
//! ```
//! use velu_core::opaque::{Credentials, Login, Registration};
//! use velu_core::oprf::Evaluator;
//! use velu_net::Connection;
//! use velu_server::{Server, Settings, Store};
//!
//! let server = Server::bind("127.0.0.1:0", Store::in_memory()?, Settings::open())?;
//! let address = server.address().to_string();
//! std::thread::spawn(|| server.run(|event| println!("{event:?}")));
//!
//! let (credentials, cx) = (Credentials::new("alice", b"correct horse")?, &mut velu_net::context()?);
//! let mut registration = Registration::new(&credentials, Evaluator::Ot, cx)?;
//! velu_net::run(&mut registration, &mut Connection::open(&address)?, cx)?;
//! let mut login = Login::new(&credentials, Evaluator::Ot, cx)?;
//! velu_net::run(&mut login, &mut Connection::open(&address)?, cx)?;
//! # Ok::<(), velu_server::Error>(())
//! ```
//!
//! A [`Service`] is the same without the sockets. The feature `postgresql` lets a [`Store`] keep its
//! accounts there.

// From the bottom up; each module uses only those before it.
mod error;
mod event;
mod pool;
mod settings;
mod store;

mod policy;
mod throttle;

mod exchange_accounts;
mod service;

mod connection;
mod control;
mod server;

mod commands;

pub use control::Control;
pub use error::{DatabaseError, Error, Result};
pub use event::Event;
pub use exchange_accounts::ExchangeAccounts;
pub use pool::Pool;
pub use server::Server;
pub use service::Service;
pub use settings::Settings;
pub use store::{Location, Store, TicketEntry};
pub use {velu_core, velu_net};

/// What the programs `velu` and `velud` share. It is no part of the stable interface.
#[doc(hidden)]
pub mod internal {
    pub use crate::commands::Command;
    pub use crate::commands::parsers::suite as suite_parser;
    pub use crate::commands::profile::Options as ProfileOptions;

    /// Settings from a file.
    pub mod config {
        pub use crate::commands::config::{File, parse};
    }

    /// A server's log.
    pub mod log {
        pub use crate::commands::log::{failure, finish, first, write};
    }

    /// A server's process.
    pub mod process {
        pub use crate::commands::process::{check_connections, prepare, stop_on_signal};
    }

    /// Writing to stdout and stderr.
    pub mod output {
        pub use crate::commands::output::{failure, failure_with, line, note};
    }
}
