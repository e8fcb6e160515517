//! The receiver, which needs no allocator. Its random choices are as secret as its real ones.

use core::ops::ControlFlow;

use velu_asm::ct::Mask;

use super::branch::{Branch, transfers_in_part};
use crate::hash::Xof;
use crate::lattice::ml_kem_768::{CIPHERTEXT_BYTES, KEM, KEY_BYTES, VECTOR_BYTES};
use crate::lattice::{ml_kem, vector};
use crate::ot::limits::{BRANCHES, CHOICE_BITS, MAX_MESSAGE_BYTES, check_limits};
use crate::ot::{self, Batch, Selection};
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, Outbox, Party, Secret, Step};

/// Prepared transfers: a random choice for each, and the secret of that branch. They serve one set
/// of real choices, so they cannot be copied.
pub(crate) struct Pads<const N: usize> {
    batch: Batch,
    choices: Secret<N>,
    secrets: [Secret<32>; N],
}

impl<const N: usize> Pads<N> {
    /// Moves the secrets out, and leaves zeros.
    #[cfg(feature = "hybrid")]
    pub fn take(&mut self) -> Self {
        let secrets = core::mem::replace(&mut self.secrets, [const { Secret::zero() }; N]);
        Self {
            batch: self.batch,
            choices: core::mem::replace(&mut self.choices, Secret::zero()),
            secrets,
        }
    }

    fn branch(&self, transfer: usize) -> Branch<'_> {
        let choice = u32::from(self.choices.expose()[transfer]) % BRANCHES as u32;
        Branch { batch: &self.batch, transfer, choice }
    }

    /// Writes x ⊕ c for every transfer, four to a byte.
    fn correct(&self, selection: &dyn Selection, outbox: &mut Outbox) {
        outbox.start(Kind::OtCorrections);
        for first in (0..self.batch.transfers).step_by(4) {
            let byte = (first..self.batch.transfers.min(first + 4)).fold(0, |byte, transfer| {
                let correction = selection.choice(transfer) ^ self.branch(transfer).choice;
                byte | (correction % BRANCHES as u32) << (CHOICE_BITS * (transfer - first))
            });
            outbox.put(&[byte as u8]);
        }
    }

    #[inline(never)]
    fn open(&self, selection: &mut dyn Selection, part: usize, bytes: &[u8]) -> Result<(), Error> {
        let mut reader = Reader::open_numbered(bytes, Kind::OtMessages, part)?;
        let (transfers, length) = (transfers_in_part(&self.batch, part), self.batch.message_bytes);
        let mut padded = reader.bytes(transfers.len() * BRANCHES * length)?;
        reader.end()?;
        for transfer in transfers {
            let (choice, mut buffer) =
                (selection.choice(transfer), Secret::<MAX_MESSAGE_BYTES>::zero());
            let message = &mut buffer.expose_mut()[..length];
            for j in 0..BRANCHES as u32 {
                Mask::equal(j, choice).copy(message, &padded[..length]);
                padded = &padded[length..];
            }
            self.branch(transfer).apply_pad(&self.secrets[transfer], message);
            selection.accept(transfer, message);
        }
        Ok(())
    }
}

/// Sends every request and then reads every ciphertext. It keeps one seed for the whole batch, and each
/// key's hash where that transfer's secret will be. Whoever drives it drops it after an error.
pub(crate) struct Preparation<const N: usize> {
    /// `None` once they have been handed over.
    pads: Option<Pads<N>>,
    seed: Secret<32>,
    /// The chosen one of the current transfer's ciphertexts.
    ciphertext: Secret<CIPHERTEXT_BYTES>,
    requests: usize,
    ciphertexts: usize,
}

fn key_seed(seed: &Secret<32>, transfer: usize) -> Secret<64> {
    Xof::new("velu feistel key").and(seed.expose()).and(&(transfer as u16).to_le_bytes()).finish()
}

/// Writes a request, and returns its key's hash.
#[inline(never)]
fn request(branch: Branch, seed: &Secret<32>, outbox: &mut Outbox, cx: &mut Context) -> Secret<32> {
    let (mut key, r) = (Secret::<KEY_BYTES>::zero(), cx.secret());
    KEM.public_key(&key_seed(seed, branch.transfer), key.expose_mut());
    let key_hash = ml_kem::key_hash(key.expose());
    let (t, rho) = key.expose_mut().split_at_mut(VECTOR_BYTES);
    vector::subtract(t, branch.offset(rho, &r).expose());
    let s = branch.mask(rho, t, r.expose());
    outbox.start(Kind::OtKey).put_u16(branch.transfer).put(rho).put(t).put(s.expose());
    key_hash
}

impl<const N: usize> Preparation<N> {
    pub fn new(batch: Batch, cx: &mut Context) -> Result<Self, Error> {
        Self::with_choices(batch, cx.secret(), cx)
    }

    /// The lowest two bits of each byte are a transfer's random choice.
    fn with_choices(batch: Batch, choices: Secret<N>, cx: &mut Context) -> Result<Self, Error> {
        check_limits(&batch, N)?;
        let pads = Some(Pads { batch, choices, secrets: [const { Secret::zero() }; N] });
        Ok(Self {
            pads,
            seed: cx.secret(),
            ciphertext: Secret::zero(),
            requests: 0,
            ciphertexts: 0,
        })
    }
}

impl<const N: usize> Party for Preparation<N> {
    type Output = Pads<N>;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Pads<N>>, Error> {
        let pads = self.pads.as_mut().ok_or(Error::OutOfTurn)?;
        if self.requests < pads.batch.transfers {
            pads.secrets[self.requests] =
                request(pads.branch(self.requests), &self.seed, outbox, cx);
            self.requests += 1;
            cx.report_progress();
            return Ok(Step::Send);
        }
        if self.ciphertexts < BRANCHES * self.requests {
            return Ok(Step::Receive);
        }
        self.pads.take().map(Step::Done).ok_or(Error::OutOfTurn)
    }

    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        let (transfer, j) = (self.ciphertexts / BRANCHES, self.ciphertexts % BRANCHES);
        let is_due =
            |pads: &&mut Pads<N>| self.requests == pads.batch.transfers && transfer < self.requests;
        let pads = self.pads.as_mut().filter(is_due).ok_or(Error::OutOfTurn)?;
        let reader = Reader::open_numbered(message, Kind::OtCiphertext, self.ciphertexts)?;
        let chosen = Mask::equal(j as u32, pads.branch(transfer).choice);
        chosen.copy(self.ciphertext.expose_mut(), reader.last::<CIPHERTEXT_BYTES>()?);
        if j == BRANCHES - 1 {
            let seed = key_seed(&self.seed, transfer);
            let kept = &mut pads.secrets[transfer];
            *kept = KEM.decapsulate_with(&seed, Some(kept), self.ciphertext.expose());
            cx.report_progress();
        }
        self.ciphertexts += 1;
        Ok(())
    }
}

/// A receiver with room for `N` transfers, each of which takes 33 bytes. It asks its [`Selection`]
/// for no choice until the transfers are prepared.
pub struct Receiver<const N: usize>(Stage<N>);

#[allow(clippy::large_enum_variant, reason = "there is no allocator")]
enum Stage<const N: usize> {
    Prepare(Preparation<N>),
    /// `parts` counts the sender's, and is `None` until the corrections have been sent.
    Transfer {
        pads: Pads<N>,
        parts: Option<usize>,
    },
    Over,
}

impl<const N: usize> Receiver<N> {
    pub(crate) fn prepared(pads: Pads<N>) -> Self {
        Self(Stage::Transfer { pads, parts: None })
    }
}

/// A receiver whose random choices are given, so that a check can vary them apart from its keys.
pub fn feistel_receiver<const N: usize>(
    batch: Batch,
    choices: Secret<N>,
    cx: &mut Context,
) -> Result<Receiver<N>, Error> {
    Ok(Receiver(Stage::Prepare(Preparation::with_choices(batch, choices, cx)?)))
}

impl<const N: usize> ot::Receiver for Receiver<N> {
    const CHOICE_BITS: usize = CHOICE_BITS;

    fn new(batch: Batch, cx: &mut Context) -> Result<Self, Error> {
        Ok(Self(Stage::Prepare(Preparation::new(batch, cx)?)))
    }

    fn next(
        &mut self,
        selection: &dyn Selection,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Step<()>, Error> {
        if let Stage::Prepare(preparation) = &mut self.0 {
            match preparation.next(outbox, cx)?.into_flow() {
                ControlFlow::Continue(step) => return Ok(step),
                ControlFlow::Break(pads) => *self = Self::prepared(pads),
            }
        }
        let Stage::Transfer { pads, parts } = &mut self.0 else { return Err(Error::OutOfTurn) };
        Ok(match *parts {
            None => {
                pads.correct(selection, outbox);
                *parts = Some(0);
                Step::Send
            }
            Some(part) if transfers_in_part(&pads.batch, part).is_empty() => Step::Done(()),
            Some(_) => Step::Receive,
        })
    }

    fn receive(
        &mut self,
        selection: &mut dyn Selection,
        message: &[u8],
        cx: &mut Context,
    ) -> Result<(), Error> {
        let result = match &mut self.0 {
            Stage::Prepare(preparation) => preparation.receive(message, cx),
            Stage::Transfer { pads, parts: Some(part) }
                if !transfers_in_part(&pads.batch, *part).is_empty() =>
            {
                pads.open(selection, *part, message).map(|()| *part += 1)
            }
            Stage::Transfer { .. } | Stage::Over => Err(Error::OutOfTurn),
        };
        result.inspect_err(|_| self.0 = Stage::Over)
    }
}
