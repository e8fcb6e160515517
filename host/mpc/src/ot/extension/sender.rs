//! The extension's sender, which is the base OTs' receiver.

use std::mem;

use velu_aes::{Block, Generator};
use velu_asm::ct::{Mask, Public};
use velu_core::internal::Compose;
use velu_core::internal::aborted;
use velu_core::wire::Reader;
use velu_core::{Context, Error, Outbox, Secret, Step};
use zeroize::Zeroizing;

use super::matrix::{Check, Matrix, apply_pads, xor};
use super::plan::{KAPPA, Progress, TILE, base_batch, base_width};
use crate::kind::Kind;
use crate::ot::stream::Stream;
use crate::ot::{self, Batch, Offer, Renew, Selection};

/// The sending side, over base OTs whose receiver is `B`.
pub struct Sender<B> {
    base: Option<B>,
    chunks: Chunks,
}

/// The sender's secret s, and the seed of each column that it chose.
struct Seeds {
    s: Secret<{ KAPPA / 8 }>,
    /// How many bits of s are in one base OT's choice.
    width: usize,
    generators: Vec<Generator>,
}

impl Seeds {
    fn bits(&self, first: usize, count: usize) -> u32 {
        u32::from(self.s.expose()[first / 8]) >> (first % 8) & ((1 << count) - 1)
    }

    /// Adds `source` to `target` if bit `column` of s is set.
    fn add_if_chosen(&self, column: usize, target: &mut [u8], source: &[u8]) {
        let mask = Mask::from_bit(self.bits(column, 1)).select(0xff, 0) as u8;
        target.iter_mut().zip(source).for_each(|(target, source)| *target ^= mask & source);
    }
}

impl Selection for Seeds {
    fn choice(&self, transfer: usize) -> u32 {
        self.bits(transfer * self.width, self.width)
    }

    fn accept(&mut self, _transfer: usize, message: &[u8]) {
        self.generators.extend(message.as_chunks().0.iter().map(Generator::new));
    }
}

enum State {
    Between,
    ExpectColumns { next: usize },
    SendChallenge,
    ExpectProof(Block),
    SendMessages,
    Over,
}

struct Chunks {
    state: State,
    progress: Progress,
    seeds: Seeds,
    /// The matrix q of the current chunk.
    matrix: Matrix,
    stream: Stream,
    /// A buffer for a tile's first messages, or for its second ones.
    messages: Zeroizing<Vec<u8>>,
}

impl<B: ot::Receiver> ot::Sender for Sender<B> {
    const CHOICE_BITS: usize = 1;

    fn new(batch: Batch, cx: &mut Context) -> Result<Self, Error> {
        let (width, generators) = (const { base_width(B::CHOICE_BITS) }, Vec::with_capacity(KAPPA));
        let chunks = Chunks {
            state: State::Between,
            progress: Progress::new(&batch)?,
            seeds: Seeds { s: cx.secret(), width, generators },
            matrix: Matrix::new(),
            stream: Stream::default(),
            messages: vec![0; TILE * batch.message_bytes].into(),
        };
        Ok(Self { base: Some(B::new(base_batch(&batch, width), cx)?), chunks })
    }

    fn next(
        &mut self,
        offer: &dyn Offer,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Step<()>, Error> {
        if let Some(base) = &mut self.base {
            match base.next(&self.chunks.seeds, outbox, cx).inspect_err(|_| self.end())? {
                Step::Done(()) => self.base = None,
                step => return Ok(step),
            }
        }
        self.chunks.next(offer, outbox, cx)
    }

    fn receive(&mut self, _: &dyn Offer, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        match &mut self.base {
            Some(base) => {
                base.receive(&mut self.chunks.seeds, message, cx).inspect_err(|_| self.end())
            }
            None => self.chunks.receive(message),
        }
    }
}

impl<B> Sender<B> {
    /// Ends the extension after an error in its base OTs.
    fn end(&mut self) {
        (self.base, self.chunks.state) = (None, State::Over);
    }
}

impl<B> Renew for Sender<B> {
    fn renew(&mut self, transfers: usize) -> Result<(), Error> {
        self.chunks.progress.renew(transfers)
    }
}

impl Chunks {
    fn next(
        &mut self,
        offer: &dyn Offer,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Step<()>, Error> {
        loop {
            match self.state {
                State::Between if self.progress.next_chunk() => {
                    self.matrix.reshape(self.progress.chunk.len());
                    self.stream.begin(KAPPA * self.matrix.column_bytes());
                    self.state = State::ExpectColumns { next: 0 };
                }
                State::Between => return Ok(Step::Done(())),
                State::SendChallenge => {
                    let challenge = cx.nonce();
                    outbox.start(Kind::Challenge).put(&challenge);
                    self.state = State::ExpectProof(challenge);
                    return Ok(Step::Send);
                }
                State::SendMessages if self.stream.wants_more() => self.push_tile(offer),
                State::SendMessages if self.stream.send(Kind::Padded, outbox) => {
                    return Ok(Step::Send);
                }
                State::SendMessages => self.state = State::Between,
                State::ExpectColumns { .. } | State::ExpectProof(_) => return Ok(Step::Receive),
                State::Over => return Err(Error::OutOfTurn),
            }
        }
    }

    /// Any error is final. A failed check may have told the receiver a little about s.
    fn receive(&mut self, message: &[u8]) -> Result<(), Error> {
        self.state = match mem::replace(&mut self.state, State::Over) {
            State::ExpectColumns { mut next } => {
                self.stream.receive(Kind::Columns, message)?;
                while self.stream.has(self.matrix.column_bytes()) {
                    self.take_column(next);
                    next += 1;
                }
                if next < KAPPA { State::ExpectColumns { next } } else { State::SendChallenge }
            }
            State::ExpectProof(challenge) => {
                self.verify(&challenge, message)?;
                self.stream.begin(self.progress.padded_bytes(self.progress.chunk.len()));
                State::SendMessages
            }
            _ => return Err(Error::OutOfTurn),
        };
        Ok(())
    }

    /// Makes one column of q: the chosen seed's column, plus u if that seed was the second.
    fn take_column(&mut self, index: usize) {
        let (u, q) = (self.stream.pop(self.matrix.column_bytes()), self.matrix.column(index));
        self.seeds.generators[index].fill(q);
        self.seeds.add_if_chosen(index, q.as_flattened_mut(), u);
    }

    /// The consistency check. The universal hash R is linear, so an honest receiver's R(t) is
    /// R(q) ⊕ s·R(r) in every column.
    fn verify(&mut self, challenge: &Block, proof: &[u8]) -> Result<(), Error> {
        let mut reader = Reader::open(proof, Kind::Consistency)?;
        let (choices, digest) = (reader.array::<16>()?, reader.last::<32>()?);
        let mut check = Check::new(challenge);
        let expected = Check::digest((0..KAPPA).map(|index| {
            let mut hash = check.hash(self.matrix.column(index));
            self.seeds.add_if_chosen(index, &mut hash, choices);
            hash
        }));
        let passed = Mask::equal_bytes(expected.expose(), digest).reveal(Public::Verdict);
        passed.then_some(()).ok_or(aborted("the OT receiver failed the consistency check"))
    }

    /// Queues the tile's first messages under H(j, q_j), and its second ones under H(j, q_j ⊕ s).
    fn push_tile(&mut self, offer: &dyn Offer) {
        let (tile, length) = (self.progress.tile(), self.progress.message_bytes);
        let rows = self.matrix.rows(tile.start - self.progress.chunk.start);
        let messages = &mut self.messages[..tile.len() * length];
        for choice in 0..2 {
            for (transfer, message) in tile.clone().zip(messages.chunks_mut(length)) {
                offer.message(transfer, choice, message);
            }
            apply_pads(rows, self.progress.earlier + tile.start as u64, messages, length);
            self.stream.push(messages);
            if choice == 0 {
                rows.iter_mut().for_each(|row| xor(row, self.seeds.s.expose()));
            }
        }
        self.progress.next = tile.end;
    }
}
