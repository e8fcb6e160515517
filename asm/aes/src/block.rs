//! What AES-256 takes.

/// An AES-256 key.
pub type Key = [u8; 32];
/// An AES block.
pub type Block = [u8; 16];
