//! The receiver, which needs no allocator.

use ml_kem::{Decapsulate, DecapsulationKey512, KeyExport, SharedKey};
use velu_asm::ct::Mask;
use zeroize::Zeroizing;

use super::branch::{Branch, CIPHERTEXT_BYTES, VECTOR_BYTES, Vector};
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

/// In a frame of its own, which does not lie under that of the key's generation.
#[inline(never)]
fn decapsulate(
    key: &DecapsulationKey512,
    ciphertext: &Secret<CIPHERTEXT_BYTES>,
) -> Zeroizing<SharedKey> {
    Zeroizing::new(key.decapsulate(ciphertext.expose().into()))
}

impl Receiver {
    fn key(&self, transfer: usize) -> DecapsulationKey512 {
        let seed =
            Xof::new("velu ot key").and(self.seed.expose()).and(&(transfer as u16).to_le_bytes());
        DecapsulationKey512::from_seed((*seed.finish::<64>().expose()).into())
    }

    #[inline(never)]
    fn public_key(&self, transfer: usize) -> (Zeroizing<Vector>, [u8; 32]) {
        let key = self.key(transfer).encapsulation_key().to_bytes();
        (
            Zeroizing::new(core::array::from_fn(|i| key[i])),
            core::array::from_fn(|i| key[VECTOR_BYTES + i]),
        )
    }

    #[inline(never)]
    fn request(&self, branch: Branch, outbox: &mut Outbox, cx: &mut Context) {
        let (mut own, rho) = self.public_key(branch.transfer);
        let mut others = Zeroizing::new([[0; VECTOR_BYTES]; BRANCHES - 1]);
        others.iter_mut().for_each(|other| vector::sample(other, |bytes| cx.fill(bytes)));
        vector::subtract(&mut *own, &*branch.offset(&rho, others.iter()));

        outbox.start(Kind::OtRequest).put_u16(branch.transfer).put(&rho);
        for j in 0..BRANCHES {
            let mut vector = own.clone();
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
        let shared = decapsulate(&self.key(branch.transfer), &ciphertext);
        branch.apply_pad(&shared, message);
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
