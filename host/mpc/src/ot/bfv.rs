//! The batched OT on SEAL's BFV (Büscher et al., 2020, section 3.1), one out of two.
//!
//! **It trusts the receiver.** One that encrypts anything but the same bit in all of a message's
//! slots learns about both messages, and the sender cannot tell.
//!
//! A slot holds two bytes. Messages lie end to end across as many ciphertexts as they need, and a
//! flight carries a bounded number of ciphertexts.

use std::ops::Range;

use velu_core::{Context, Error, Outbox, Step};
use velu_seal::KEY_BYTES;
use velu_seal::{Chooser, MAX_REPLIES, REPLY_BYTES, REQUEST_BYTES, Responder, SLOTS};
use zeroize::Zeroizing;

use super::stream::Stream;
use super::{Batch, MAX_MESSAGE_BYTES, Offer, Renew, Selection, TOO_LARGE};
use crate::kind::Kind;

/// The most ciphertexts in a flight.
const FLIGHT: usize = 16;

/// Which slots hold which message, and how far a party has come.
struct Packing {
    message_bytes: usize,
    transfers: usize,
    /// The ciphertexts of the current flight that are still to be answered, or opened.
    flight: Range<usize>,
    /// How many more ciphertexts the noise bound allows under this key.
    allowance: usize,
}

impl Packing {
    fn new(batch: Batch) -> Result<Self, Error> {
        if !(1..=MAX_MESSAGE_BYTES).contains(&batch.message_bytes) {
            return Err(TOO_LARGE);
        }
        let mut packing = Self {
            message_bytes: batch.message_bytes,
            transfers: 0,
            flight: 0..0,
            allowance: MAX_REPLIES,
        };
        packing.renew(batch.transfers)?;
        Ok(packing)
    }

    fn renew(&mut self, transfers: usize) -> Result<(), Error> {
        if self.flight.start < self.ciphertexts() {
            return Err(Error::OutOfTurn);
        }
        let slots = transfers.checked_mul(self.width()).ok_or(TOO_LARGE)?;
        self.allowance = self.allowance.checked_sub(slots.div_ceil(SLOTS)).ok_or(TOO_LARGE)?;
        (self.transfers, self.flight) = (transfers, 0..0);
        Ok(())
    }

    /// How many slots one message takes.
    fn width(&self) -> usize {
        self.message_bytes.div_ceil(2)
    }

    fn ciphertexts(&self) -> usize {
        (self.transfers * self.width()).div_ceil(SLOTS)
    }

    /// Moves on to the next flight, and gives its length.
    fn next_flight(&mut self) -> usize {
        self.flight.end = self.ciphertexts().min(self.flight.start + FLIGHT);
        self.flight.len()
    }

    /// Each transfer in a ciphertext, with the slots that it has there and which of its own they are.
    fn spans(
        &self,
        ciphertext: usize,
    ) -> impl Iterator<Item = (usize, Range<usize>, Range<usize>)> {
        let (width, first) = (self.width(), ciphertext * SLOTS);
        (first / width..(first + SLOTS).div_ceil(width).min(self.transfers)).map(move |transfer| {
            let origin = transfer * width;
            let (start, end) = (origin.max(first), (origin + width).min(first + SLOTS));
            (transfer, start - first..end - first, start - origin..end - origin)
        })
    }

    /// The paper's PackM, for both messages of each transfer in a ciphertext.
    fn pack(&self, ciphertext: usize, offer: &dyn Offer, sides: &mut [[u64; SLOTS]; 2]) {
        let mut message = self.message_buffer();
        for (choice, side) in (0..).zip(sides) {
            side.fill(0);
            for (transfer, slots, own) in self.spans(ciphertext) {
                offer.message(transfer, choice, &mut message[..self.message_bytes]);
                for (slot, &pair) in side[slots].iter_mut().zip(&message.as_chunks().0[own]) {
                    *slot = u16::from_le_bytes(pair).into();
                }
            }
        }
    }

    /// A buffer for one message, padded to whole slots.
    fn message_buffer(&self) -> Zeroizing<Vec<u8>> {
        vec![0; 2 * self.width()].into()
    }
}

/// The receiving side.
pub struct Receiver {
    failed: bool,
    packing: Packing,
    chooser: Chooser,
    key: Stream,
    requests: Stream,
    requested: usize,
    replies: Stream,
    choices: Box<Zeroizing<[u64; SLOTS]>>,
    message: Zeroizing<Vec<u8>>,
}

impl Receiver {
    /// The paper's PackB: each transfer's choice bit, in every slot of its message.
    fn choose(&mut self, ciphertext: usize, selection: &dyn Selection) {
        self.choices.fill(0);
        for (transfer, slots, _) in self.packing.spans(ciphertext) {
            self.choices[slots].fill((selection.choice(transfer) & 1).into());
        }
    }
}

impl Receiver {
    fn advance(
        &mut self,
        selection: &dyn Selection,
        outbox: &mut Outbox,
        _: &mut Context,
    ) -> Result<Step<()>, Error> {
        if self.key.send(Kind::BfvKey, outbox) {
            return Ok(Step::Send);
        }
        if self.packing.flight.is_empty() {
            let ciphertexts = self.packing.next_flight();
            self.requested = self.packing.flight.start;
            self.requests.begin(ciphertexts * REQUEST_BYTES);
            self.replies.begin(ciphertexts * REPLY_BYTES);
        }
        if self.requests.wants_more() {
            self.choose(self.requested, selection);
            self.requests.push(&self.chooser.request(&self.choices)?);
            self.requested += 1;
        }
        Ok(match self.requests.send(Kind::BfvRequest, outbox) {
            true => Step::Send,
            false if self.replies.is_complete() => Step::Done(()),
            false => Step::Receive,
        })
    }

    fn take(
        &mut self,
        selection: &mut dyn Selection,
        message: &[u8],
        _: &mut Context,
    ) -> Result<(), Error> {
        self.replies.receive(Kind::BfvReply, message)?;
        if !self.replies.has(REPLY_BYTES) {
            return Ok(());
        }
        let ciphertext = self.packing.flight.next().ok_or(Error::OutOfTurn)?;
        self.choose(ciphertext, selection);
        let opened = self.chooser.open(&self.choices, self.replies.pop(REPLY_BYTES))?;
        for (transfer, slots, own) in self.packing.spans(ciphertext) {
            let is_whole = own.end == self.packing.width();
            for (pair, &slot) in self.message.as_chunks_mut().0[own].iter_mut().zip(&opened[slots])
            {
                *pair = (slot as u16).to_le_bytes();
            }
            if is_whole {
                selection.accept(transfer, &self.message[..self.packing.message_bytes]);
            }
        }
        Ok(())
    }
}

impl super::Receiver for Receiver {
    const CHOICE_BITS: usize = 1;

    fn new(batch: Batch, _: &mut Context) -> Result<Self, Error> {
        let (packing, (chooser, public_key)) = (Packing::new(batch)?, Chooser::new()?);
        let [mut key, requests, replies] = <[Stream; 3]>::default();
        key.begin(KEY_BYTES);
        key.push(&public_key);
        let (choices, message) = (Box::new([0; SLOTS].into()), packing.message_buffer());
        Ok(Self {
            failed: false,
            packing,
            chooser,
            key,
            requests,
            requested: 0,
            replies,
            choices,
            message,
        })
    }

    fn next(
        &mut self,
        selection: &dyn Selection,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Step<()>, Error> {
        if self.failed {
            return Err(Error::OutOfTurn);
        }
        self.advance(selection, outbox, cx).inspect_err(|_| self.failed = true)
    }

    fn receive(
        &mut self,
        selection: &mut dyn Selection,
        message: &[u8],
        cx: &mut Context,
    ) -> Result<(), Error> {
        if self.failed {
            return Err(Error::OutOfTurn);
        }
        self.take(selection, message, cx).inspect_err(|_| self.failed = true)
    }
}

impl Renew for Receiver {
    fn renew(&mut self, transfers: usize) -> Result<(), Error> {
        self.packing.renew(transfers)
    }
}

/// The sending side. It answers each request as it arrives, and sends when the flight is complete.
pub struct Sender {
    failed: bool,
    packing: Packing,
    responder: Option<Responder>,
    incoming: Stream,
    replies: Stream,
    slots: Box<Zeroizing<[[u64; SLOTS]; 2]>>,
}

impl Sender {
    fn advance(
        &mut self,
        _: &dyn Offer,
        outbox: &mut Outbox,
        _: &mut Context,
    ) -> Result<Step<()>, Error> {
        if !self.incoming.is_complete() {
            return Ok(Step::Receive);
        }
        if self.replies.send(Kind::BfvReply, outbox) {
            return Ok(Step::Send);
        }
        let ciphertexts = self.packing.next_flight();
        self.incoming.begin(ciphertexts * REQUEST_BYTES);
        self.replies.begin(ciphertexts * REPLY_BYTES);
        Ok(if ciphertexts == 0 { Step::Done(()) } else { Step::Receive })
    }

    fn take(&mut self, offer: &dyn Offer, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        let Some(responder) = &mut self.responder else {
            self.incoming.receive(Kind::BfvKey, message)?;
            if self.incoming.is_complete() {
                self.responder = Some(Responder::new(self.incoming.pop(KEY_BYTES))?);
            }
            return Ok(());
        };
        self.incoming.receive(Kind::BfvRequest, message)?;
        if self.incoming.has(REQUEST_BYTES) {
            let ciphertext = self.packing.flight.next().ok_or(Error::OutOfTurn)?;
            self.packing.pack(ciphertext, offer, &mut self.slots);
            self.replies.push(&responder.reply(
                self.incoming.pop(REQUEST_BYTES),
                &self.slots,
                cx,
            )?);
        }
        Ok(())
    }
}

impl super::Sender for Sender {
    const CHOICE_BITS: usize = 1;

    fn new(batch: Batch, _: &mut Context) -> Result<Self, Error> {
        let (packing, [mut incoming, replies]) = (Packing::new(batch)?, <[Stream; 2]>::default());
        incoming.begin(KEY_BYTES);
        let slots = Box::new([[0; SLOTS]; 2].into());
        Ok(Self { failed: false, packing, responder: None, incoming, replies, slots })
    }

    fn next(
        &mut self,
        offer: &dyn Offer,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Step<()>, Error> {
        if self.failed {
            return Err(Error::OutOfTurn);
        }
        self.advance(offer, outbox, cx).inspect_err(|_| self.failed = true)
    }

    fn receive(
        &mut self,
        offer: &dyn Offer,
        message: &[u8],
        cx: &mut Context,
    ) -> Result<(), Error> {
        if self.failed {
            return Err(Error::OutOfTurn);
        }
        self.take(offer, message, cx).inspect_err(|_| self.failed = true)
    }
}

impl Renew for Sender {
    fn renew(&mut self, transfers: usize) -> Result<(), Error> {
        self.packing.renew(transfers)
    }
}
