//! The receiver, which needs no allocator.

use velu_asm::ct::Mask;
use zeroize::Zeroizing;

use super::branch::{Branch, CIPHERTEXT_BYTES, KEM, KEY_BYTES, VECTOR_BYTES};
use crate::hash::Xof;
use crate::lattice::vector;
use crate::ot::limits::{BRANCHES, CHOICE_BITS, MAX_MESSAGE_BYTES, MAX_TRANSFERS, check_limits};
use crate::ot::{self, Batch, Selection};
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, Outbox, Secret, Step};

/// Sends every request and then reads every reply. It keeps one seed for the whole batch, and
/// makes each transfer's key twice.
pub struct Receiver {
    batch: Batch,
    seed: Secret<32>,
    requested: usize,
    received: usize,
    failed: bool,
}

impl Receiver {
    #[inline(never)]
    fn key_seed(&self, transfer: usize) -> Secret<64> {
        Xof::new("velu ot key")
            .and(self.seed.expose())
            .and(&(transfer as u16).to_le_bytes())
            .finish()
    }

    #[inline(never)]
    fn request(&self, branch: Branch, outbox: &mut Outbox, cx: &mut Context) {
        let mut key = Secret::<KEY_BYTES>::zero();
        KEM.public_key(&self.key_seed(branch.transfer), key.expose_mut());
        let (own, rho) = key.expose_mut().split_at_mut(VECTOR_BYTES);
        let mut others = Zeroizing::new([[0; VECTOR_BYTES]; BRANCHES - 1]);
        others.iter_mut().for_each(|other| vector::sample(other, |bytes| cx.fill(bytes)));
        vector::subtract(own, &*branch.offset(rho, others.iter()));

        outbox.start(Kind::OtRequest).put_u16(branch.transfer).put(rho);
        for j in 0..BRANCHES {
            let mut vector = Zeroizing::new([0; VECTOR_BYTES]);
            vector.copy_from_slice(own);
            if let Some(other) = others.get(j) {
                Mask::less(j as u32, branch.choice).copy(&mut *vector, other);
            }
            if let Some(before) = j.checked_sub(1) {
                Mask::less(branch.choice, j as u32).copy(&mut *vector, &others[before]);
            }
            outbox.put(&*vector);
        }
    }

    #[inline(never)]
    fn open_reply(&self, branch: Branch, reply: &[u8]) -> Result<Secret<MAX_MESSAGE_BYTES>, Error> {
        let mut reader = Reader::open_numbered(reply, Kind::OtReply, branch.transfer)?;
        let (mut ciphertext, mut padded) = (Secret::<CIPHERTEXT_BYTES>::zero(), Secret::zero());
        let message = &mut padded.expose_mut()[..self.batch.message_bytes];
        for j in 0..BRANCHES {
            let chosen = Mask::equal(j as u32, branch.choice);
            chosen.copy(ciphertext.expose_mut(), reader.bytes(CIPHERTEXT_BYTES)?);
            chosen.copy(message, reader.bytes(message.len())?);
        }
        reader.end()?;
        // A spoiled ciphertext gives an unrelated secret, never an error.
        let shared = KEM.decapsulate(&self.key_seed(branch.transfer), ciphertext.expose());
        branch.apply_pad(shared.expose(), message);
        Ok(padded)
    }

    fn branch(&self, transfer: usize, selection: &dyn Selection) -> Branch<'_> {
        Branch { batch: &self.batch, transfer, choice: selection.choice(transfer) }
    }
}

impl ot::Receiver for Receiver {
    const CHOICE_BITS: usize = CHOICE_BITS;

    fn new(batch: Batch, cx: &mut Context) -> Result<Self, Error> {
        check_limits(&batch, MAX_TRANSFERS)?;
        Ok(Self { batch, seed: cx.secret(), requested: 0, received: 0, failed: false })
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
        if self.requested == self.batch.transfers {
            return Ok(if self.received < self.requested { Step::Receive } else { Step::Done(()) });
        }
        self.request(self.branch(self.requested, selection), outbox, cx);
        self.requested += 1;
        cx.report_progress();
        Ok(Step::Send)
    }

    fn receive(
        &mut self,
        selection: &mut dyn Selection,
        message: &[u8],
        cx: &mut Context,
    ) -> Result<(), Error> {
        let failed = core::mem::replace(&mut self.failed, true);
        if failed || self.requested < self.batch.transfers || self.received == self.requested {
            return Err(Error::OutOfTurn);
        }
        let opened = self.open_reply(self.branch(self.received, selection), message)?;
        selection.accept(self.received, &opened.expose()[..self.batch.message_bytes]);
        (self.received, self.failed) = (self.received + 1, false);
        cx.report_progress();
        Ok(())
    }
}
