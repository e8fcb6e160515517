//! Velu in firmware, independent of any board.
//!
//! [`run`] drives a client over a byte stream that reaches the server, such as a TCP socket:
//!
//! ```
//! use velu_firmware::velu_core::opaque::{Credentials, LoggedIn, Login, Suite};
//! use velu_firmware::velu_core::{Context, oprf::Evaluator, rand_core::CryptoRng};
//! use velu_firmware::{Buffers, Error};
//!
//! fn log_in<S: embedded_io::Read + embedded_io::Write>(
//!     socket: &mut S,
//!     buffers: &mut Buffers,
//!     entropy: &mut impl CryptoRng,
//! ) -> Result<LoggedIn, Error<S::Error>> {
//!     let mut cx = Context::new(entropy);
//!     // This suite needs the feature `hybrid`.
//!     let credentials = Credentials::for_suite(Suite::Hybrid, "sensor-7", b"correct horse")?;
//!     let mut login = Login::new(&credentials, Evaluator::Ot, &mut cx)?;
//!     velu_firmware::run(&mut login, socket, buffers, &mut cx)
//! }
//! ```
//!
//! `velu_core::conversation::Client` is a login and then its session, as one party for [`run`].
//! The features `enrolment` and `tickets` add `Enrolment` and `Resumption`, which are parties too.
//! [`resume`] runs a further party on a stream that is already in use.
//! With the `async` feature, `run_async` and `resume_async` do the same over `embedded-io-async`.
//! The feature `reconnect` adds a driver that also connects, keeps a ticket and retries, and `trigger`
//! a pin for an oscilloscope.
//!
//! [`serve`] is the command loop behind `velu --device`, for anything that implements [`Board`].

#![no_std]
#![forbid(unsafe_code)]

mod agreement;
#[cfg(feature = "async")]
mod asynchronous;
mod blocking;
mod board;
mod buffers;
mod commands;
mod entropy;
mod error;
mod exchanges;
#[cfg(any(feature = "csidh-1024", feature = "csidh-2048"))]
mod large;
mod log;
#[cfg(feature = "reconnect")]
pub mod reconnect;
mod session;
#[cfg(feature = "trigger")]
mod trigger;

#[cfg(feature = "async")]
pub use asynchronous::{resume_async, run_async};
pub use blocking::{resume, run};
pub use board::{Board, NoEntropy, Unit};
pub use buffers::Buffers;
pub use commands::serve;
pub use entropy::Conditioner;
pub use error::Error;
#[cfg(feature = "trigger")]
pub use trigger::Trigger;
pub use velu_core;
