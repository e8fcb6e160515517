//! The extension's receiver, which is the base OTs' sender.

use std::mem;

use velu_aes::{Block, Generator, Key};
use velu_asm::ct::Mask;
use velu_core::internal::Compose;
use velu_core::wire::Reader;
use velu_core::{Context, Error, Outbox, Step};
use zeroize::Zeroizing;

use super::matrix::{Check, Matrix, apply_pads, height, xor};
use super::plan::{CHUNK, KAPPA, Progress, SEED_BYTES, TILE, base_batch, base_width};
use crate::kind::Kind;
use crate::ot::stream::Stream;
use crate::ot::{self, Batch, Offer, Renew, Selection};

/// The receiving side, over base OTs whose sender is `B`.
pub struct Receiver<B> {
    base: Option<(B, Seeds)>,
    chunks: Chunks,
}

/// Both seeds of every column.
struct Seeds(Zeroizing<Vec<[Key; 2]>>);

impl Offer for Seeds {
    fn message(&self, transfer: usize, choice: u32, message: &mut [u8]) {
        let (seeds, _) = message.as_chunks_mut::<SEED_BYTES>();
        let pairs = &self.0[transfer * seeds.len()..];
        for (bit, (seed, pair)) in seeds.iter_mut().zip(pairs).enumerate() {
            *seed = pair[choice as usize >> bit & 1];
        }
    }
}

enum State {
    Between,
    SendColumns { next: usize },
    ExpectChallenge,
    SendProof(Block),
    ExpectMessages,
    Over,
}

struct Chunks {
    state: State,
    progress: Progress,
    generators: Vec<[Generator; 2]>,
    /// The matrix t of the current chunk.
    matrix: Matrix,
    /// The vector r of choice bits.
    choices: Zeroizing<Vec<Block>>,
    /// A buffer for one column of u.
    column: Vec<Block>,
    stream: Stream,
    selected: Zeroizing<Vec<u8>>,
}

impl<B: ot::Sender> ot::Receiver for Receiver<B> {
    const CHOICE_BITS: usize = 1;

    fn new(batch: Batch, cx: &mut Context) -> Result<Self, Error> {
        let mut seeds = Seeds(vec![[[0; SEED_BYTES]; 2]; KAPPA].into());
        cx.fill(seeds.0.as_flattened_mut().as_flattened_mut());
        let chunks = Chunks {
            state: State::Between,
            progress: Progress::new(&batch)?,
            generators: seeds.0.iter().map(|pair| pair.each_ref().map(Generator::new)).collect(),
            matrix: Matrix::new(),
            choices: Vec::with_capacity(height(CHUNK)).into(),
            column: Vec::new(),
            stream: Stream::default(),
            selected: vec![0; TILE * batch.message_bytes].into(),
        };
        let base = B::new(base_batch(&batch, const { base_width(B::CHOICE_BITS) }), cx)?;
        Ok(Self { base: Some((base, seeds)), chunks })
    }

    fn next(
        &mut self,
        selection: &dyn Selection,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Step<()>, Error> {
        if let Some((base, seeds)) = &mut self.base {
            match base.next(seeds, outbox, cx).inspect_err(|_| self.end())? {
                Step::Done(()) => self.base = None,
                step => return Ok(step),
            }
        }
        self.chunks.next(selection, outbox, cx)
    }

    fn receive(
        &mut self,
        selection: &mut dyn Selection,
        message: &[u8],
        cx: &mut Context,
    ) -> Result<(), Error> {
        match &mut self.base {
            Some((base, seeds)) => base.receive(seeds, message, cx).inspect_err(|_| self.end()),
            None => self.chunks.receive(selection, message),
        }
    }
}

impl<B> Receiver<B> {
    /// Ends the extension after an error in its base OTs.
    fn end(&mut self) {
        (self.base, self.chunks.state) = (None, State::Over);
    }
}

impl<B> Renew for Receiver<B> {
    fn renew(&mut self, transfers: usize) -> Result<(), Error> {
        self.chunks.progress.renew(transfers)
    }
}

impl Chunks {
    fn next(
        &mut self,
        selection: &dyn Selection,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Step<()>, Error> {
        loop {
            match &mut self.state {
                State::Between if self.progress.next_chunk() => self.begin_chunk(selection, cx),
                State::Between => return Ok(Step::Done(())),
                State::SendColumns { next } if self.stream.wants_more() => {
                    let index = mem::replace(next, *next + 1);
                    self.push_column(index);
                }
                State::SendColumns { .. } if self.stream.send(Kind::Columns, outbox) => {
                    return Ok(Step::Send);
                }
                State::SendColumns { .. } => self.state = State::ExpectChallenge,
                &mut State::SendProof(challenge) => {
                    self.prove(&challenge, outbox);
                    return Ok(Step::Send);
                }
                State::ExpectChallenge | State::ExpectMessages => return Ok(Step::Receive),
                State::Over => return Err(Error::OutOfTurn),
            }
        }
    }

    fn receive(&mut self, selection: &mut dyn Selection, message: &[u8]) -> Result<(), Error> {
        self.state = match mem::replace(&mut self.state, State::Over) {
            State::ExpectChallenge => {
                State::SendProof(*Reader::open(message, Kind::Challenge)?.last()?)
            }
            State::ExpectMessages => {
                self.stream.receive(Kind::Padded, message)?;
                while self.open_tile(selection) {}
                if self.stream.is_complete() { State::Between } else { State::ExpectMessages }
            }
            _ => return Err(Error::OutOfTurn),
        };
        Ok(())
    }

    fn begin_chunk(&mut self, selection: &dyn Selection, cx: &mut Context) {
        let chunk = self.progress.chunk.clone();
        self.choices.clear();
        for first in chunk.clone().step_by(128) {
            let bit = |transfer| u128::from(selection.choice(transfer) & 1);
            let bits = (first..chunk.end.min(first + 128)).rfold(0, |bits, j| bits << 1 | bit(j));
            self.choices.push(bits.to_le_bytes());
        }
        self.choices.push(*cx.secret().expose());
        self.column.resize(self.choices.len(), [0; 16]);
        self.matrix.reshape(chunk.len());
        self.stream.begin(KAPPA * self.matrix.column_bytes());
        self.state = State::SendColumns { next: 0 };
    }

    /// Queues one column of u = t ⊕ t′ ⊕ r.
    fn push_column(&mut self, index: usize) {
        let ([own, other], t) = (&mut self.generators[index], self.matrix.column(index));
        own.fill(t);
        other.fill(&mut self.column);
        let u = self.column.as_flattened_mut();
        xor(u, t.as_flattened());
        xor(u, self.choices.as_flattened());
        self.stream.push(u);
    }

    fn prove(&mut self, challenge: &Block, outbox: &mut Outbox) {
        let mut check = Check::new(challenge);
        let digest = Check::digest((0..KAPPA).map(|index| check.hash(self.matrix.column(index))));
        outbox.start(Kind::Consistency).put(&check.hash(&self.choices)).put(digest.expose());
        self.stream.begin(self.progress.padded_bytes(self.progress.chunk.len()));
        self.state = State::ExpectMessages;
    }

    /// Delivers the next tile's messages, if they have all arrived.
    fn open_tile(&mut self, selection: &mut dyn Selection) -> bool {
        let (tile, length) = (self.progress.tile(), self.progress.message_bytes);
        let padded_bytes = self.progress.padded_bytes(tile.len());
        if tile.is_empty() || !self.stream.has(padded_bytes) {
            return false;
        }
        let first = tile.start - self.progress.chunk.start;
        let choices = u64::from_le_bytes(self.choices.as_flattened().as_chunks().0[first / TILE]);
        let (zeros, ones) = self.stream.pop(padded_bytes).split_at(padded_bytes / 2);
        let selected = &mut self.selected[..zeros.len()];
        selected.copy_from_slice(zeros);
        for (row, (message, one)) in
            selected.chunks_mut(length).zip(ones.chunks(length)).enumerate()
        {
            Mask::from_bit((choices >> row) as u32).copy(message, one);
        }
        let index = self.progress.earlier + tile.start as u64;
        apply_pads(self.matrix.rows(first), index, selected, length);
        self.progress.next = tile.end;
        tile.zip(selected.chunks(length)).for_each(|(j, message)| selection.accept(j, message));
        true
    }
}
