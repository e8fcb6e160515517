//! IKNP's OT extension with κ = 256, one out of two, over any base OT `B` run the other way round.
//!
//! The receiver expands 256 pairs of seeds into columns t and t′, and sends u = t ⊕ t′ ⊕ r, where r
//! holds its choices. The sender has one seed of each pair, as its secret s chose, and so gets
//! q = t ⊕ s·r. Row j of q is row j of t, plus s if r_j is set. Hashes of q_j and q_j ⊕ s pad the two
//! messages.
//!
//! A receiver that used different choices in different columns would learn s. So before any message
//! is sent, it must show that a universal hash of the sender's choosing maps every column of t as
//! it should. This is Keller, Orsini and Scholl's check, by columns as in Roy's SoftSpokenOT (2022).
//!
//! Transfers go in chunks, each checked by itself, so memory does not grow with a batch.
//!
//! `B::CHOICE_BITS` must be 1, 2, 4 or 8; any other fails to compile.

mod matrix;
mod plan;
mod receiver;
mod sender;

pub use receiver::Receiver;
pub use sender::Sender;
