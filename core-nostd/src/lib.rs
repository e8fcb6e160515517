//! Post-quantum password login for microcontrollers: no allocator, no I/O and no `unsafe`.
//!
//! Each protocol's client is a [`Party`]: it says what to send and is handed what arrives.
//!
//! ```
//! use velu_core::opaque::{Credentials, LoggedIn, Login, Suite};
//! use velu_core::oprf::Evaluator;
//! use velu_core::{Context, Error, Outbox, Party, Step};
//!
//! fn log_in(
//!     entropy: &mut impl rand_core::CryptoRng,
//!     mut send: impl FnMut(&[u8]),
//!     mut receive: impl FnMut() -> Vec<u8>,
//! ) -> Result<LoggedIn, Error> {
//!     let mut cx = Context::new(entropy);
//!     let mut outbox = Outbox::new();
//!     // This suite needs the feature `hybrid`.
//!     let credentials = Credentials::for_suite(Suite::Hybrid, "alice", b"correct horse")?;
//!     let mut login = Login::new(&credentials, Evaluator::Ot, &mut cx)?;
//!     loop {
//!         match login.next(&mut outbox, &mut cx)? {
//!             Step::Send => send(outbox.message()),
//!             Step::Receive => login.receive(&receive(), &mut cx)?,
//!             Step::Done(logged_in) => return Ok(logged_in),
//!         }
//!     }
//! }
//! ```
//!
//! `velu-firmware` has that loop ready for a byte stream, and `velu-net` for TCP and TLS. The feature
//! `server` adds each protocol's other half, which needs `std`. The feature `compact` has a server
//! for devices, which does not.

#![cfg_attr(not(any(test, feature = "server")), no_std)]
#![forbid(unsafe_code)]

#[cfg(not(any(feature = "compact", feature = "opus", feature = "ot")))]
compile_error!("enable at least one of the features `ot`, `opus` and `compact`");
#[cfg(all(feature = "hybrid", not(any(feature = "opus", feature = "ot"))))]
compile_error!("the feature `hybrid` needs the `ot` feature, the `opus` feature, or both");

// From the bottom up; each module uses only those before it.
mod context;
mod error;
mod secret;
mod sponge;

mod hash;
#[cfg(any(feature = "compact", feature = "tickets"))]
mod sha256;
pub mod wire;

mod party;

mod montgomery;

mod isogeny;
mod ladder;
mod lattice;

mod chs;
pub mod csidh;

#[cfg(feature = "isogeny")]
pub mod csi_fish;
#[cfg(feature = "isogeny")]
pub mod csike;
#[cfg(any(feature = "compact", feature = "rfc9807"))]
mod ristretto255;
#[cfg(any(test, feature = "insecure-sidh"))]
pub mod sidh;
mod x25519;
mod xwing;

pub mod dh;
#[cfg(any(feature = "enrolment", feature = "tickets"))]
mod noise;
#[cfg(feature = "compact")]
mod pake;
#[cfg(any(feature = "compact", feature = "rfc9807"))]
mod ristretto_oprf;

#[cfg(feature = "ot")]
pub mod ot;
pub mod prf;

pub mod oprf;

pub mod opaque;

#[cfg(feature = "channel")]
pub mod channel;
pub mod group;

#[cfg(any(feature = "csidh-1024", feature = "csidh-2048"))]
pub mod large;

#[cfg(feature = "channel")]
pub mod conversation;

#[doc(hidden)]
pub mod internal;

pub use context::Context;
pub use error::{CurveFault, Error, GroupFault, KeyFault, Refusal, TicketFault};
pub use party::{Party, Step};
pub use rand_core;
pub use secret::Secret;
pub use wire::{MAX_MESSAGE, Outbox};
