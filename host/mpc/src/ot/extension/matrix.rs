//! A chunk's bit matrix: made and checked by columns, and then read by rows.

use std::array::from_fn;

use bytemuck::{bytes_of, cast, cast_mut};
use polyval::Polyval;
use polyval::universal_hash::UniversalHash;
use velu_aes::{Block, Key, accelerated, encrypt_under_each};
use velu_core::Secret;
use velu_core::internal::hash::Xof;
use wide::u64x2;
use zeroize::{Zeroize, Zeroizing};

use super::plan::{KAPPA, TILE};

/// The blocks in a column of so many rows. The last holds no transfers: its random choices hide the
/// others in the consistency check.
pub fn height(rows: usize) -> usize {
    rows.div_ceil(128) + 1
}

pub fn xor(target: &mut [u8], source: &[u8]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target ^= source);
}

/// The universal hash: a polynomial over GF(2^128), at the sender's challenge.
pub struct Check(Polyval);

impl Check {
    pub fn new(challenge: &Block) -> Self {
        Self(Polyval::new(challenge.into()))
    }

    pub fn hash(&mut self, column: &[Block]) -> Block {
        self.0.update_padded(column.as_flattened());
        self.0.finalize_reset().into()
    }

    /// One hash of all 256 columns' hashes, which the receiver sends in their place.
    pub fn digest(hashes: impl Iterator<Item = Block>) -> Secret<32> {
        hashes.fold(Xof::new("velu ot extension check"), |xof, hash| xof.and(&hash)).finish()
    }
}

pub struct Matrix {
    /// The bits, column by column.
    words: Zeroizing<Vec<u8>>,
    height: usize,
    tile: Box<Zeroizing<[[u64; 4]; TILE]>>,
    rows: Box<Zeroizing<[Key; TILE]>>,
}

impl Matrix {
    pub fn new() -> Self {
        let (tile, rows) = (Box::new([[0; 4]; TILE].into()), Box::new([[0; 32]; TILE].into()));
        Self { words: Vec::new().into(), height: 0, tile, rows }
    }

    /// Sizes the matrix for a chunk of `rows` transfers.
    pub fn reshape(&mut self, rows: usize) {
        self.height = height(rows);
        if self.words.len() < KAPPA * self.column_bytes() {
            self.words.zeroize();
            self.words.resize(KAPPA * 16 * self.height, 0);
        }
    }

    pub fn column_bytes(&self) -> usize {
        16 * self.height
    }

    pub fn column(&mut self, index: usize) -> &mut [Block] {
        &mut self.words.as_chunks_mut().0[index * self.height..][..self.height]
    }

    /// The tile that starts at row `first`. Bit i of a row is from column i.
    pub fn rows(&mut self, first: usize) -> &mut [Key; TILE] {
        let (words, tile) = (self.words.as_chunks().0, &mut **self.tile);
        for (index, column) in words.chunks_exact(2 * self.height).take(KAPPA).enumerate() {
            tile[index % 64][index / 64] = u64::from_le_bytes(column[first / TILE]);
        }
        // Four 64 × 64 transpositions side by side, by swapping ever smaller quadrants.
        accelerated(
            #[inline(always)]
            || {
                swap_quadrants::<32>(tile);
                swap_quadrants::<16>(tile);
                swap_quadrants::<8>(tile);
                swap_quadrants::<4>(tile);
                swap_quadrants::<2>(tile);
                swap_quadrants::<1>(tile);
            },
        );
        for (row, words) in self.rows.iter_mut().zip(tile) {
            row.copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
        }
        &mut self.rows
    }
}

#[inline(always)]
fn swap_quadrants<const SIZE: usize>(tile: &mut [[u64; 4]; TILE]) {
    let low_halves = u64::MAX / ((1 << SIZE) + 1);
    for [upper, lower] in tile.as_chunks_mut::<SIZE>().0.as_chunks_mut().0 {
        for (upper, lower) in upper.iter_mut().zip(lower) {
            let swapped: [u64; 4] = from_fn(|i| (upper[i] >> SIZE ^ lower[i]) & low_halves);
            *upper = from_fn(|i| upper[i] ^ swapped[i] << SIZE);
            *lower = from_fn(|i| lower[i] ^ swapped[i]);
        }
    }
}

/// Adds H(j, row) to each message of `length` bytes, with j counting from `first`. H is AES-256
/// under the row, of j and a counter.
pub fn apply_pads(rows: &[Key; TILE], first: u64, messages: &mut [u8], length: usize) {
    accelerated(
        #[inline(always)]
        || pad_each(rows, first, messages, length),
    );
}

#[inline(always)]
fn pad_each(rows: &[Key; TILE], first: u64, messages: &mut [u8], length: usize) {
    const LANES: usize = 4;
    let groups = rows.as_chunks::<LANES>().0.iter().zip(messages.chunks_mut(LANES * length));
    for ((keys, messages), first) in groups.zip((first..).step_by(LANES)) {
        for offset in (0..length).step_by(32) {
            let block = |lane: usize, half: usize| {
                u64x2::from_array([
                    (first + lane as u64).to_le(),
                    ((offset / 16 + half) as u64).to_le(),
                ])
            };
            let mut pads: [[u64x2; 2]; LANES] = from_fn(|lane| [block(lane, 0), block(lane, 1)]);
            encrypt_under_each::<LANES, 2>(keys.each_ref(), cast_mut(&mut pads));
            for (message, pad) in messages.chunks_mut(length).zip(&pads) {
                match message[offset..].first_chunk_mut::<32>() {
                    Some(whole) => {
                        let [low, high]: [u64x2; 2] = cast(*whole);
                        *whole = cast([low ^ pad[0], high ^ pad[1]]);
                    }
                    None => xor(&mut message[offset..], bytes_of(pad)),
                }
            }
        }
    }
}
