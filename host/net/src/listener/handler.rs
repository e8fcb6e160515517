//! What a listener asks of its server.

use std::net::SocketAddr;

use velu_core::Refusal;
use velu_core::wire::Encoder;

use super::incoming::Incoming;
use crate::{Error, refusal};

/// What a server does with its connections.
pub trait Handler: Send + Sync + 'static {
    /// Serves one connection, which keeps its place until this ends. The future is polled on the
    /// pool, so it may compute and use a database. It must await whatever depends on its peer, and
    /// put any other long wait in [`block_in_place`](super::block_in_place).
    ///
    /// If its place goes to another client, it is polled once more, when its connection gives
    /// [`Error::Evicted`], and is then dropped.
    fn serve(&self, incoming: Incoming) -> impl Future<Output = ()> + Send;

    /// The few bytes that a connection beyond the limits gets: a frame with [`Refusal::Busy`].
    fn busy_reply(&self) -> Vec<u8> {
        Encoder::new().encode(&refusal(&Refusal::Busy.into())).unwrap_or_default().to_vec()
    }

    /// Hears of each such connection, on the thread that called [`Listener::run`](super::Listener::run).
    fn turned_away(&self, _peer: SocketAddr) {}

    /// Hears there of each connection from a proxy that had no sound header.
    fn rejected(&self, _proxy: SocketAddr, _error: Error) {}
}
