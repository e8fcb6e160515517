//! Oblivious transfer (OT): a receiver gets one of the sender's messages, and the sender does not
//! learn which.
//!
//! Every kind of OT is a [`Sender`] and a [`Receiver`]. Neither side holds a whole batch: the sender
//! asks an [`Offer`] for each message when it needs it, and the receiver hands each chosen message
//! to a [`Selection`] when it has it. An OT from outside this crate writes its messages with
//! [`Outbox::write`](crate::Outbox::write), and reads them with [`Reader`](crate::wire::Reader).

mod interface;
pub(crate) mod limits;

mod branch;

pub mod feistel;
pub mod ml_kem;

pub use interface::{Batch, Offer, Receiver, Selection, Sender};
