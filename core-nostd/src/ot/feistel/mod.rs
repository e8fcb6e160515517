//! An endemic OT, one out of four, over ML-KEM-768, with McQuoid, Rosulek and Roy's Feistel network
//! (2021). All of its lattice work can be done before the receiver knows its choices.
//!
//! The receiver draws a random choice c, and sends its key (t, ρ) as ρ, T = t − H(c, r) and
//! s = r ⊕ H′(c, T). Branch j's key is T + H(j, s ⊕ H′(j, T)), and the sender encapsulates a pad to
//! each. That prepares the transfer. For its real choice x the receiver then sends x ⊕ c, and
//! message j comes under the pad of branch j ⊕ x ⊕ c.
//!
//! It holds against a cheating receiver. No message on the link has more than 1,400 bytes. A batch
//! has at most 4,096 transfers of 128 bytes, and at most as many as its receiver has room for.

mod branch;
pub(crate) mod receiver;
#[cfg(feature = "server")]
mod sender;
#[cfg(all(test, feature = "server"))]
mod tests;

pub use receiver::Receiver;
#[cfg(feature = "hybrid")]
pub(crate) use receiver::{Pads, Preparation};
#[cfg(feature = "server")]
pub use sender::Sender;
