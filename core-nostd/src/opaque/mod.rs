//! OPAQUE, in each of its [`Suite`]s.
//!
//! [`Registration`] makes an account and [`Login`] opens it. Both are a [`Party`](crate::Party),
//! and take the suite from their [`Credentials`]. Neither ever falls back to another suite. The
//! feature `server` adds the module `server`, which answers them. The feature `enrolment` adds
//! `Enrolment`, a registration that needs no TLS, and `tickets` adds `Ticket`.

// A wildcard would take a new suite for an old one.
#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod argon2id;
mod blake2b;
pub(crate) mod keys;
pub(crate) mod limits;
pub(crate) mod stretch;
pub(crate) mod transcript;

pub(crate) mod envelope;
mod realm;
#[cfg(feature = "rfc9807")]
pub mod rfc9807;
mod suite;

mod credentials;
pub(crate) mod messages;
#[cfg(feature = "compact")]
pub(crate) mod record_header;
#[cfg(feature = "compact")]
mod uploads;

#[cfg(feature = "tickets")]
pub(crate) mod ticket;

#[cfg(feature = "server")]
pub mod server;
pub(crate) mod suites;

#[cfg(feature = "compact")]
pub mod compact;
#[cfg(all(feature = "hybrid", feature = "ot"))]
pub(crate) mod prepare;

mod login;
mod registration;

#[cfg(feature = "enrolment")]
pub(crate) mod enrolment;

pub use credentials::Credentials;
#[cfg(feature = "enrolment")]
pub use enrolment::{
    client::{Enrolled, Enrolment},
    code::EnrolmentCode,
};
pub use keys::{ExportKey, Key, LoggedIn, SessionKey};
pub use limits::{MAX_NAME, MAX_PASSWORD};
pub use login::Login;
pub use messages::Invitation;
#[cfg(all(feature = "hybrid", feature = "ot"))]
pub use prepare::{Preparation, Prepared};
pub use realm::Realm;
pub use registration::{Registered, Registration};
pub use stretch::Stretch;
pub use suite::Suite;
#[cfg(feature = "tickets")]
pub use ticket::Ticket;

use keys::KeySchedule;
use transcript::Transcript;
