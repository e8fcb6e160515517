//! Private set intersection, as in section 7 of "OPRFs from Isogenies" (Heimberger et al., 2024): a
//! client learns which of its items are in a server's set, and the server learns how many it asked
//! about. `docs/psi.md` has the formats, the limits and what is revealed.
//!
//! A set-up, and the server's half of a query:
//!
//! ```
//! use velu_psi::{Kind, Layout, List, Policy, Prf, Service, Shard, Store};
//! # let cx = &mut velu_core::Context::from_seed(&[7; 32].into());
//! # let folder = tempfile::tempdir()?;
//!
//! let items = List::parse(b"alice\nbob\n", Layout::List)?.items(Kind::Text, None)?;
//! let mut store = Store::open(folder.path(), cx)?;
//! store.evaluate_vartime(Prf::Isogeny, &items, Shard::WHOLE, |_| {}, cx)?;
//! let service = Service::new(&mut store, &items, Policy::default(), cx)?;
//! let party = service.answer([127, 0, 0, 1].into(), cx);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The client's half is in [`client`]. Run either over a connection with `velu::link::run`.

// From the bottom up; each module uses only those before it.
mod error;
mod filter;
mod set;
mod workers;

mod edition;
mod oprf;

mod keys;
mod message;

mod quota;
mod store;

pub mod client;
mod server;

mod cache;
mod listener;

#[cfg(test)]
mod tests;

pub use cache::Cache;
pub use client::Terms;
pub use edition::Snapshot;
pub use error::{Error, Result};
pub use oprf::{Oprf, Prf};
pub use server::{Policy, Served, Service};
pub use set::{
    Finding, Item, Kind, Layout, List, MAX_FILE_BYTES, MAX_ITEM_BYTES, Role, Selection, Sifted,
};
pub use store::{MAX_SET, Progress, Shard, Store};

/// What Velu's other crates share. It is no part of the stable interface.
#[doc(hidden)]
pub mod internal {
    pub use crate::edition::version;
    pub use crate::listener::{Responder, limits};
    pub use crate::server::{quota_fault, service_of_random_tags};
    pub use crate::set::count_forms;
    pub use crate::workers::{check_memory, start_workers};
}

#[cfg(test)]
fn seeded(seed: u8) -> velu_core::Context<'static> {
    velu_core::Context::from_seed(&[seed; 32].into())
}
