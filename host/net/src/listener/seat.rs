//! What a listener knows of one connection.

use std::sync::Arc;

use super::places::Eviction;
use super::work::Meter;
use crate::client::Client;

/// A connection's standing with its listener. Clones share it.
#[derive(Clone)]
pub struct Seat {
    /// Whom it counts against.
    pub client: Client,
    /// The loss of its place, or of any other that is taken with this, ends the connection.
    pub eviction: Arc<Eviction>,
    /// Its work.
    pub meter: Arc<Meter>,
}
