//! How long each end of a connection waits.

use std::time::Duration;

use velu_core::opaque::Suite;

pub(crate) const CONNECT: Duration = Duration::from_secs(10);
/// For a whole TLS handshake.
pub(crate) const HANDSHAKE: Duration = Duration::from_secs(10);
/// For one message, either way. A 16 MHz device needs about 30 s for an action.
pub(crate) const MESSAGE: Duration = Duration::from_secs(60);
/// For the refusal of a peer that has hung up, which has arrived if there is one.
pub(crate) const REFUSAL: Duration = Duration::from_millis(100);
/// For a refused peer to stop sending. Closing with bytes unread resets the connection, which could
/// lose the refusal.
pub(crate) const LINGER: Duration = Duration::from_secs(2);

/// How many times longer than usual a client of this suite may take over one message. A device
/// signs in the `isogeny` suite, which takes 22 actions.
pub fn timeout_factor(suite: Suite) -> u32 {
    suite.timeout_factor()
}
