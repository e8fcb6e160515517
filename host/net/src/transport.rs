//! Driving a party.

use velu_core::wire::Kind;
use velu_core::{Context, Outbox, Party, Refusal, Step};

/// A reliable, ordered carrier of whole messages.
pub trait Transport {
    /// Why a message was not carried. [`run`] returns the party's errors as this type too.
    type Error: From<velu_core::Error>;

    /// Sends a message, at the latest when [`receive`](Self::receive) is next called.
    fn send(&mut self, message: &[u8]) -> Result<(), Self::Error>;
    /// Waits for the next message.
    fn receive(&mut self) -> Result<Vec<u8>, Self::Error>;

    /// Whether an error of [`receive`](Self::receive) stands for the server's refusal of a bad message.
    fn is_rejection(&self, _error: &Self::Error) -> bool {
        false
    }
}

/// Runs a party to its end. A failure after it has sent a new record, and before it has heard whether
/// that was stored, is [`velu_core::Error::OutcomeUnknown`].
pub fn run<P: Party, T: Transport + ?Sized>(
    party: &mut P,
    transport: &mut T,
    cx: &mut Context,
) -> Result<P::Output, T::Error> {
    match drive(party, transport, cx) {
        Err(_) if party.outcome_is_unknown() => Err(velu_core::Error::OutcomeUnknown.into()),
        result => result,
    }
}

fn drive<P: Party, T: Transport + ?Sized>(
    party: &mut P,
    transport: &mut T,
    cx: &mut Context,
) -> Result<P::Output, T::Error> {
    let mut outbox = Outbox::new();
    loop {
        match party.next(&mut outbox, cx)? {
            Step::Send => transport.send(outbox.message())?,
            Step::Receive => match transport.receive() {
                // The party judges whether that settles its outcome. The error has the server's words.
                Err(error) if party.outcome_is_unknown() && transport.is_rejection(&error) => {
                    let _ = party.receive(&[Kind::Refusal as u8, Refusal::BadMessage as u8], cx);
                    return Err(error);
                }
                message => party.receive(&message?, cx)?,
            },
            Step::Done(output) => return Ok(output),
        }
    }
}

/// Runs a party until it waits or ends, and collects what it sends.
pub(crate) fn advance<P: Party>(
    party: &mut P,
    replies: &mut impl Extend<Vec<u8>>,
    cx: &mut Context,
) -> Result<Option<P::Output>, velu_core::Error> {
    let mut outbox = Outbox::new();
    loop {
        match party.next(&mut outbox, cx)? {
            Step::Send => replies.extend([outbox.message().to_vec()]),
            Step::Receive => return Ok(None),
            Step::Done(output) => return Ok(Some(output)),
        }
    }
}
