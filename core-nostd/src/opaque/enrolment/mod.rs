//! A registration over a link that anyone can read and change, inside a session that its invitation keys.

pub(crate) mod client;
pub(super) mod code;
pub(super) mod handshake;
