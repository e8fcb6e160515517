//! What every kind of OT offers to the protocols above it.

use crate::{Context, Error, Outbox, Step};

/// What both sides agree on before they start.
#[derive(Clone, Copy)]
pub struct Batch {
    /// Separates this batch's hashes from every other's.
    pub session: [u8; 32],
    /// How many transfers it has.
    pub transfers: usize,
    /// The length of every message.
    pub message_bytes: usize,
}

/// The receiver's secrets and results.
pub trait Selection {
    /// Which message a transfer is to deliver. It is a secret.
    fn choice(&self, transfer: usize) -> u32;
    /// Takes the message that a transfer has delivered.
    fn accept(&mut self, transfer: usize, message: &[u8]);
}

/// The sender's messages.
pub trait Offer {
    /// Writes what a transfer delivers for a choice.
    fn message(&self, transfer: usize, choice: u32, message: &mut [u8]);
}

/// The receiving side of a batch. After an error it answers only [`Error::OutOfTurn`].
pub trait Receiver: Sized {
    /// Each transfer delivers one of 2^`CHOICE_BITS` messages.
    const CHOICE_BITS: usize;

    /// Fails if the batch is beyond this OT's limits.
    fn new(batch: Batch, cx: &mut Context) -> Result<Self, Error>;

    /// As [`Party::next`](crate::Party::next).
    fn next(
        &mut self,
        selection: &dyn Selection,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Step<()>, Error>;

    /// As [`Party::receive`](crate::Party::receive).
    fn receive(
        &mut self,
        selection: &mut dyn Selection,
        message: &[u8],
        cx: &mut Context,
    ) -> Result<(), Error>;
}

/// The sending side of a batch. After an error it answers only [`Error::OutOfTurn`].
pub trait Sender: Sized {
    /// As for the matching [`Receiver`].
    const CHOICE_BITS: usize;

    /// Fails if the batch is beyond this OT's limits.
    fn new(batch: Batch, cx: &mut Context) -> Result<Self, Error>;

    /// As [`Party::next`](crate::Party::next).
    fn next(
        &mut self,
        offer: &dyn Offer,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Step<()>, Error>;

    /// As [`Party::receive`](crate::Party::receive).
    fn receive(&mut self, offer: &dyn Offer, message: &[u8], cx: &mut Context)
    -> Result<(), Error>;
}
