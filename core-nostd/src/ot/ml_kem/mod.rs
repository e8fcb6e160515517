//! Masny and Rindal's endemic OT (2019), one out of four, over ML-KEM-512.
//!
//! The receiver sends a matrix seed ρ and four vectors r_j. Branch j's public key is ρ with
//! r_j + H(j, the other three). The receiver can solve that for one real key; the other keys are
//! then out of its control, and the four vectors are uniform whichever it chose.
//!
//! It holds against a cheating receiver. A batch has at most 4,096 transfers of 128 bytes.

pub(crate) mod branch;
mod receiver;
#[cfg(feature = "server")]
pub(crate) mod sender;

pub use receiver::Receiver;
#[cfg(feature = "server")]
pub use sender::Sender;
