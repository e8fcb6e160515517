//! Oblivious transfer, behind the one interface of [`Sender`] and [`Receiver`].
//!
//! ```
//! use velu_mpc::ot::{self, Batch, Chosen, Pairs, extension, ml_kem};
//! # let cx = &mut velu_core::Context::from_seed(&[7; 32].into());
//!
//! let batch = Batch { session: cx.nonce(), transfers: 2, message_bytes: 3 };
//! let (offer, mut chosen) = (Pairs([b"onetwo", b"ONETWO"]), Chosen::new(&[true, false], 3));
//! let sender = ot::sender::<extension::Sender<ml_kem::Receiver>>(batch, &offer, cx);
//! let receiver = ot::receiver::<extension::Receiver<ml_kem::Sender>>(batch, &mut chosen, cx);
//! velu_mpc::local::run(sender, receiver, cx)?;
//! assert_eq!(chosen.messages(), b"ONEtwo");
//! # Ok::<(), velu_core::Error>(())
//! ```

#[cfg(feature = "seal")]
pub mod bfv;
pub mod extension;
mod stream;
#[cfg(test)]
mod tests;

use velu_core::internal::aborted;
#[doc(inline)]
pub use velu_core::ot::{Batch, Offer, Receiver, Selection, Sender, ml_kem};
use velu_core::{Context, Error, Outbox, Step};
use zeroize::Zeroizing;

use crate::{Link, Routine};

/// The longest message that the BFV OT and the extension carry.
pub const MAX_MESSAGE_BYTES: usize = 1 << 16;

/// What a build without SEAL says when it is asked for the BFV OT.
pub const NO_SEAL: Error = aborted("the BFV OT needs a build with `--features seal`");

const TOO_LARGE: Error = Error::Unsupported("size of this OT batch");

/// Every transfer's first message, end to end, and every transfer's second. Each must have the
/// batch's full length. For an OT with one choice bit.
pub struct Pairs<'a>(pub [&'a [u8]; 2]);

impl Offer for Pairs<'_> {
    fn message(&self, transfer: usize, choice: u32, message: &mut [u8]) {
        let side = self.0[choice as usize & 1];
        message.copy_from_slice(&side[transfer * message.len()..][..message.len()]);
    }
}

/// A choice for each transfer of a batch, and room for what they select.
pub struct Chosen<'a> {
    choices: &'a [bool],
    messages: Zeroizing<Vec<u8>>,
}

impl<'a> Chosen<'a> {
    /// For messages of `message_bytes` each.
    pub fn new(choices: &'a [bool], message_bytes: usize) -> Self {
        Self { choices, messages: vec![0; choices.len() * message_bytes].into() }
    }

    /// The selected messages, end to end.
    pub fn messages(&self) -> &[u8] {
        &self.messages
    }
}

impl Selection for Chosen<'_> {
    fn choice(&self, transfer: usize) -> u32 {
        self.choices[transfer].into()
    }

    fn accept(&mut self, transfer: usize, message: &[u8]) {
        self.messages[transfer * message.len()..][..message.len()].copy_from_slice(message);
    }
}

/// The sender of one batch, as a party.
pub fn sender<'a, S: Sender + 'a>(
    batch: Batch,
    offer: &'a dyn Offer,
    cx: &mut Context,
) -> Routine<'a, ()> {
    Routine::new(cx, async move |link| {
        send(&mut S::new(batch, &mut link.cx)?, &AnyOffer(offer), link).await
    })
}

/// Gives [`send`] a sized type. It is generic so that its future is `Send` if the offer is `Sync`.
struct AnyOffer<'a>(&'a dyn Offer);

impl Offer for AnyOffer<'_> {
    fn message(&self, transfer: usize, choice: u32, message: &mut [u8]) {
        self.0.message(transfer, choice, message);
    }
}

/// The receiver of one batch, as a party.
pub fn receiver<'a, R: Receiver + 'a>(
    batch: Batch,
    selection: &'a mut dyn Selection,
    cx: &mut Context,
) -> Routine<'a, ()> {
    Routine::new(cx, async move |link| {
        receive(&mut R::new(batch, &mut link.cx)?, selection, link).await
    })
}

/// An OT whose set-up serves any number of batches.
pub trait Renew {
    /// After a batch has ended, starts another with messages of the same length.
    fn renew(&mut self, transfers: usize) -> Result<(), Error>;
}

pub(crate) async fn send(
    sender: &mut impl Sender,
    offer: &impl Offer,
    link: &mut Link,
) -> Result<(), Error> {
    let mut outbox = Outbox::new();
    loop {
        let step = sender.next(offer, &mut outbox, &mut link.cx)?;
        match step {
            Step::Send => link.forward(&outbox).await?,
            Step::Receive => {
                let message = link.receive().await;
                sender.receive(offer, &message, &mut link.cx)?;
            }
            Step::Done(()) => return Ok(()),
        }
    }
}

pub(crate) async fn receive(
    receiver: &mut impl Receiver,
    selection: &mut dyn Selection,
    link: &mut Link,
) -> Result<(), Error> {
    let mut outbox = Outbox::new();
    loop {
        match receiver.next(selection, &mut outbox, &mut link.cx)? {
            Step::Send => link.forward(&outbox).await?,
            Step::Receive => receiver.receive(selection, &link.receive().await, &mut link.cx)?,
            Step::Done(()) => return Ok(()),
        }
    }
}
