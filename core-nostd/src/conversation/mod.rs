//! A login and then its session, as one [`Party`](crate::Party) on each side.
//!
//! After the login, the [`Client`] asks its [`Script`] what to do: send data and take the reply,
//! get a ticket, change the password, or end. Everything after the login goes through the
//! [`channel`](crate::channel). The feature `tickets` adds `Resumption`, which opens a session with a
//! ticket instead, and `server` adds the `Server` that answers both.
//!
//! ```
//! use velu_core::conversation::{Client, FollowUp, Once};
//! use velu_core::opaque::Credentials;
//! use velu_core::oprf::Evaluator;
//! # let cx = &mut velu_core::Context::from_seed(&[7; 32].into());
//!
//! let (credentials, mut buffer) = (Credentials::new("sensor-7", b"correct horse")?, [0; 64]);
//! let mut script = Once::new(FollowUp::Send(b"21.5"), &mut buffer);
//! let mut client = Client::new(&credentials, Evaluator::Ot, &mut script, cx)?;
//! // Any transport runs `client` to its end. The answer is then in `script.reply()`.
//! # Ok::<(), velu_core::Error>(())
//! ```

mod client;
#[cfg(feature = "tickets")]
pub(crate) mod resumption;
mod script;
#[cfg(feature = "server")]
mod server;
#[cfg(all(test, feature = "server"))]
mod tests;

pub use client::{Client, Finished};
#[cfg(feature = "tickets")]
pub use resumption::{Resumed, Resumption};
#[cfg(feature = "tickets")]
pub use script::WithTicket;
pub use script::{FollowUp, Once, Script};
#[cfg(feature = "server")]
pub use server::{Application, Phase, Server};
