//! A driver for a device that reports now and then, over a link that may fail.
//!
//! [`Driver::send`] connects and resumes with the device's ticket. If there is none, or the server
//! says that it has ended, it logs in and stores a new one. After a failure that may pass, it waits
//! and tries again, within its [`Limits`].
//!
//! ```
//! use core::time::Duration;
//! use embedded_hal::delay::DelayNs;
//! use velu_firmware::reconnect::{Connect, Driver, Stopped, Storage};
//! use velu_firmware::{Buffers, velu_core::Context};
//!
//! fn report<N: Connect>(
//!     driver: &mut Driver<N, impl DelayNs, impl Storage>,
//!     now: Duration,
//!     buffers: &mut Buffers,
//!     cx: &mut Context,
//! ) -> Result<bool, Stopped<N::Error>> {
//!     let mut reply = [0; 64];
//!     Ok(driver.send(b"21.5", &mut reply, now, buffers, cx)?.reply == b"recorded")
//! }
//! ```

#[cfg(feature = "reconnect-async")]
mod asynchronous;
mod blocking;
mod delivery;
mod limits;
mod storage;

#[cfg(feature = "reconnect-async")]
pub use asynchronous::ConnectAsync;
pub use blocking::Connect;
pub use delivery::{Delivered, Stopped};
pub use limits::Limits;
pub use storage::{InMemory, NotStored, Storage};
use velu_core::opaque::Credentials;
use velu_core::oprf::Evaluator;

/// A device's way to its server, for one account.
pub struct Driver<N, D, S> {
    /// What opens connections.
    pub network: N,
    /// What waits between them.
    pub delay: D,
    /// What keeps the ticket and the count of logins.
    pub storage: S,
    /// The account. Replace it after a change of password.
    pub credentials: Credentials,
    /// How a login evaluates the isogeny OPRF.
    pub evaluator: Evaluator,
    /// How often to try.
    pub limits: Limits,
    tickets_were_off: Option<core::time::Duration>,
}

impl<N, D, S> Driver<N, D, S> {
    /// One with the default limits.
    pub fn new(
        network: N,
        delay: D,
        storage: S,
        credentials: Credentials,
        evaluator: Evaluator,
    ) -> Self {
        Self {
            network,
            delay,
            storage,
            credentials,
            evaluator,
            limits: Limits::default(),
            tickets_were_off: None,
        }
    }
}
