//! How long each end of a connection waits.

use std::time::Duration;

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
