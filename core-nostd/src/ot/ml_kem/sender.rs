//! The sender. A server has stack to spare, so it takes the `ml-kem` crate, which is quicker there.

use std::collections::VecDeque;

use ml_kem::EncapsulationKey512;
use zeroize::Zeroizing;

use super::branch::{Branch, KEY_BYTES, VECTOR_BYTES};
use crate::lattice::vector;
use crate::ot::limits::{BRANCHES, CHOICE_BITS, MAX_MESSAGE_BYTES, MAX_TRANSFERS, check_limits};
use crate::ot::{self, Batch, Offer};
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, Outbox, Secret, Step};

/// Checks a request, and gives each branch's ML-KEM key.
pub fn branch_keys(
    batch: &Batch,
    transfer: usize,
    request: &[u8],
) -> Result<[[u8; KEY_BYTES]; BRANCHES], Error> {
    let mut reader = Reader::open_numbered(request, Kind::OtRequest, transfer)?;
    let rho = reader.array::<32>()?;
    let (vectors, _) = reader.last::<{ BRANCHES * VECTOR_BYTES }>()?.as_chunks();
    if !vectors.iter().all(|vector| vector::is_canonical_vartime(vector)) {
        return Err(Error::KemKey);
    }
    Ok(core::array::from_fn(|j| {
        let others = vectors[..j].iter().chain(&vectors[j + 1..]);
        let mut sum = Branch { batch, transfer, choice: j as u32 }.offset(rho, others);
        vector::add(&mut *sum, &vectors[j]);
        let mut key = [0; KEY_BYTES];
        key[..VECTOR_BYTES].copy_from_slice(&*sum);
        key[VECTOR_BYTES..].copy_from_slice(rho);
        key
    }))
}

/// Answers each request as it arrives, while the receiver computes the next, but sends nothing
/// until the batch is complete: a device that is still sending cannot listen.
pub struct Sender {
    batch: Batch,
    received: usize,
    replies: VecDeque<Vec<u8>>,
    failed: bool,
}

impl ot::Sender for Sender {
    const CHOICE_BITS: usize = CHOICE_BITS;

    fn new(batch: Batch, _: &mut Context) -> Result<Self, Error> {
        check_limits(&batch, MAX_TRANSFERS)?;
        Ok(Self { batch, received: 0, replies: VecDeque::new(), failed: false })
    }

    fn next(
        &mut self,
        _: &dyn Offer,
        outbox: &mut Outbox,
        _: &mut Context,
    ) -> Result<Step<()>, Error> {
        if self.failed {
            return Err(Error::OutOfTurn);
        }
        if self.received < self.batch.transfers {
            return Ok(Step::Receive);
        }
        let transfer = self.received - self.replies.len();
        let Some(reply) = self.replies.pop_front() else { return Ok(Step::Done(())) };
        outbox.start(Kind::OtReply).put_u16(transfer).put(&reply);
        Ok(Step::Send)
    }

    fn receive(
        &mut self,
        offer: &dyn Offer,
        request: &[u8],
        cx: &mut Context,
    ) -> Result<(), Error> {
        let (batch, transfer) = (&self.batch, self.received);
        if std::mem::replace(&mut self.failed, true) || transfer == batch.transfers {
            return Err(Error::OutOfTurn);
        }
        let mut reply = Vec::new();
        for (choice, key) in (0..).zip(branch_keys(batch, transfer, request)?) {
            let key = EncapsulationKey512::new(&key.into()).map_err(|_| Error::KemKey)?;
            let (ciphertext, shared) =
                key.encapsulate_deterministic(cx.secret::<32>().expose().into());
            let mut buffer = Secret::<MAX_MESSAGE_BYTES>::zero();
            let message = &mut buffer.expose_mut()[..batch.message_bytes];
            offer.message(transfer, choice, message);
            Branch { batch, transfer, choice }.apply_pad(&Zeroizing::new(shared), message);
            reply.extend_from_slice(&ciphertext);
            reply.extend_from_slice(message);
        }
        self.replies.push_back(reply);
        (self.received, self.failed) = (self.received + 1, false);
        Ok(())
    }
}
