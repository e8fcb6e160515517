//! What the server tells its operator.

use std::net::SocketAddr;
use std::time::Duration;

use velu_core::opaque::server::{Attempt, Outcome};

use crate::Error;

/// The end of one exchange, or of a connection that failed outside any.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Event<'a> {
    /// Where it came from.
    pub peer: SocketAddr,
    /// What the client asked for, if it got that far.
    pub attempt: Option<&'a Attempt>,
    /// How it ended.
    pub result: Result<&'a Outcome, &'a Error>,
    /// The time since the client connected.
    pub elapsed: Duration,
}
