//! The sender.

use std::mem;

use ml_kem::EncapsulationKey768;
use zeroize::Zeroizing;

use super::branch::{Branch, transfers_in_part};
use crate::lattice::ml_kem_768::{CIPHERTEXT_BYTES, KEY_BYTES, VECTOR_BYTES};
use crate::lattice::vector;
use crate::ot::limits::{BRANCHES, CHOICE_BITS, MAX_MESSAGE_BYTES, MAX_TRANSFERS, check_limits};
use crate::ot::{self, Batch, Offer};
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, Outbox, Secret, Step};

/// Answers each request as it arrives, while the receiver computes the next, but sends nothing
/// until the batch is complete: a device that is still sending cannot listen. It asks its [`Offer`]
/// for no message until the transfers are prepared, and then serves one set of choices.
pub struct Sender {
    batch: Batch,
    /// Each branch's shared secret, in a vector that never grows.
    secrets: Vec<Secret<32>>,
    stage: Stage,
}

enum Stage {
    Prepare { ciphertexts: Vec<[u8; CIPHERTEXT_BYTES]>, sent: usize },
    ExpectCorrections,
    Transfer { corrections: Vec<u8>, part: usize },
    Over,
}

impl Sender {
    /// Steps the preparation alone. It is done once the receiver's choices are due.
    pub(crate) fn prepare(&mut self, outbox: &mut Outbox) -> Result<Step<()>, Error> {
        let Stage::Prepare { ciphertexts, sent } = &mut self.stage else {
            return Err(Error::OutOfTurn);
        };
        if ciphertexts.len() < BRANCHES * self.batch.transfers {
            return Ok(Step::Receive);
        }
        let Some(ciphertext) = ciphertexts.get(*sent) else {
            self.stage = Stage::ExpectCorrections;
            return Ok(Step::Done(()));
        };
        outbox.start(Kind::OtCiphertext).put_u16(*sent).put(ciphertext);
        *sent += 1;
        Ok(Step::Send)
    }

    /// Takes the request that [`prepare`](Self::prepare) has asked for.
    pub(crate) fn take_request(&mut self, request: &[u8], cx: &mut Context) -> Result<(), Error> {
        let (batch, transfer) = (&self.batch, self.secrets.len() / BRANCHES);
        let mut ciphertexts = match mem::replace(&mut self.stage, Stage::Over) {
            Stage::Prepare { ciphertexts, .. } if transfer < batch.transfers => ciphertexts,
            _ => return Err(Error::OutOfTurn),
        };
        let mut reader = Reader::open_numbered(request, Kind::OtKey, transfer)?;
        let (rho, t, s) = (reader.array::<32>()?, reader.array::<VECTOR_BYTES>()?, reader.last()?);
        if !vector::is_canonical_vartime(t) {
            return Err(Error::KemKey);
        }
        for choice in 0..BRANCHES as u32 {
            let branch = Branch { batch, transfer, choice };
            let mut sum = branch.offset(rho, &branch.mask(rho, t, s));
            vector::add(sum.expose_mut(), t);
            let key = Secret::<KEY_BYTES>::concat(&[sum.expose(), rho]);
            // Fresh randomness for each: half a ciphertext in common would let one bad key open all.
            // A server has stack to spare, and the crate is quicker there than our own.
            let key = EncapsulationKey768::new(key.expose().into()).or(Err(Error::KemKey))?;
            let (ciphertext, shared) =
                key.encapsulate_deterministic(cx.secret::<32>().expose().into());
            let (ciphertext, shared) = (ciphertext.0, Secret::from(Zeroizing::new(shared).0));
            ciphertexts.push(ciphertext);
            self.secrets.push(shared);
        }
        self.stage = Stage::Prepare { ciphertexts, sent: 0 };
        Ok(())
    }

    fn take_corrections(&mut self, message: &[u8]) -> Result<(), Error> {
        self.stage = Stage::Over;
        let mut reader = Reader::open(message, Kind::OtCorrections)?;
        let corrections = reader.bytes(self.batch.transfers.div_ceil(4))?.to_vec();
        reader.end().map(|()| self.stage = Stage::Transfer { corrections, part: 0 })
    }
}

impl ot::Sender for Sender {
    const CHOICE_BITS: usize = CHOICE_BITS;

    fn new(batch: Batch, _: &mut Context) -> Result<Self, Error> {
        check_limits(&batch, MAX_TRANSFERS)?;
        let stage = Stage::Prepare { ciphertexts: Vec::new(), sent: 0 };
        Ok(Self { batch, secrets: Vec::with_capacity(BRANCHES * batch.transfers), stage })
    }

    fn next(
        &mut self,
        offer: &dyn Offer,
        outbox: &mut Outbox,
        _: &mut Context,
    ) -> Result<Step<()>, Error> {
        let (corrections, part) = match &mut self.stage {
            Stage::Prepare { .. } => {
                let step = self.prepare(outbox)?;
                return Ok(if matches!(step, Step::Send) { step } else { Step::Receive });
            }
            Stage::ExpectCorrections => return Ok(Step::Receive),
            Stage::Transfer { corrections, part } => (corrections, part),
            Stage::Over => return Err(Error::OutOfTurn),
        };
        let (batch, transfers) = (&self.batch, transfers_in_part(&self.batch, *part));
        if transfers.is_empty() {
            return Ok(Step::Done(()));
        }
        outbox.start(Kind::OtMessages).put_u16(*part);
        for transfer in transfers {
            let correction = corrections[transfer / 4] >> (CHOICE_BITS * (transfer % 4));
            for j in 0..BRANCHES {
                let mut buffer = Secret::<MAX_MESSAGE_BYTES>::zero();
                let message = &mut buffer.expose_mut()[..batch.message_bytes];
                offer.message(transfer, j as u32, message);
                let choice = j ^ (usize::from(correction) % BRANCHES);
                let shared = &self.secrets[BRANCHES * transfer + choice];
                Branch { batch, transfer, choice: choice as u32 }.apply_pad(shared, message);
                outbox.put(message);
            }
        }
        *part += 1;
        Ok(Step::Send)
    }

    fn receive(&mut self, _: &dyn Offer, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        match self.stage {
            Stage::ExpectCorrections => self.take_corrections(message),
            // Past the preparation, this ends the batch.
            _ => self.take_request(message, cx),
        }
    }
}
