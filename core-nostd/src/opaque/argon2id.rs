//! Argon2id (RFC 9106) in one lane, with one block beside its memory. The `argon2` crate takes
//! 8 KB beside it, which is as much again as the smallest preset.

use core::iter::from_fn;

use velu_asm::blake::permute_argon2_block;
use zeroize::Zeroize;

use super::blake2b::blake2b;
use crate::Secret;

pub type Block = [u64; 128];

const VERSION: u32 = 0x13;
const TYPE: u32 = 2;
const SLICES: usize = 4;

/// BLAKE2b of some bytes between two runs of words.
#[inline(never)]
fn hash(before: &[u32], bytes: &Secret<64>, after: &[u32]) -> Secret<64> {
    let (before, mut after) = (&mut before.iter().copied(), after.iter().copied());
    let mut bytes = bytes.expose().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
    blake2b(&mut from_fn(|| before.next().or_else(|| bytes.next()).or_else(|| after.next())))
}

/// H′ of H0 and an index, for one of the first two blocks.
fn begin_block(h0: &Secret<64>, index: u32, block: &mut Block) {
    let mut link = hash(&[1024], h0, &[index, 0]);
    // Each hash but the last is half overwritten by the next.
    for start in (0..=block.len() - 8).step_by(4) {
        if start > 0 {
            link = hash(&[], &link, &[]);
        }
        let words = block[start..].iter_mut().zip(link.expose().as_chunks().0);
        words.for_each(|(word, bytes)| *word = u64::from_le_bytes(*bytes));
    }
}

/// H′ of the last block.
#[inline(never)]
fn tag(block: &Block) -> Secret<64> {
    let half = |i: usize| (block[i / 2] >> (32 * (i % 2))) as u32;
    blake2b(&mut (0..=2 * block.len()).map(|i| i.checked_sub(1).map_or(64, half)))
}

/// Visits a block's words, four for each turn of a loop even in code that is built for size.
#[inline(always)]
fn each_word(mut visit: impl FnMut(usize)) {
    for first in 0..32 {
        visit(4 * first);
        visit(4 * first + 1);
        visit(4 * first + 2);
        visit(4 * first + 3);
    }
}

#[inline(never)]
fn xor(target: &mut Block, other: &Block) {
    each_word(
        #[inline(always)]
        |i| target[i] ^= other[i],
    );
}

/// XORs G of two blocks onto a third. `r` is room to work in.
#[inline(never)]
fn compress_onto(target: &mut Block, x: &Block, y: &Block, r: &mut Block) {
    each_word(
        #[inline(always)]
        |i| {
            r[i] = x[i] ^ y[i];
            target[i] ^= r[i];
        },
    );
    permute_argon2_block(r);
    xor(target, r);
}

/// The tag of a password under a salt of 16 zeros. `memory` holds zeros, and is left so. It has a
/// multiple of four blocks, from 8 to 512. Each of the three parts has a frame of its own.
pub fn one_lane_vartime(password: &Secret<64>, memory: &mut [Block], passes: u32) -> Secret<64> {
    begin(password, memory, passes);
    fill_vartime(memory, passes);
    let tag = tag(&memory[memory.len() - 1]);
    memory.as_flattened_mut().zeroize();
    tag
}

#[inline(never)]
fn begin(password: &Secret<64>, memory: &mut [Block], passes: u32) {
    let header = [1, 64, memory.len() as u32, passes, VERSION, TYPE, 64];
    let h0 = hash(&header, password, &[16, 0, 0, 0, 0, 0, 0]);
    (0..2).for_each(|index| begin_block(&h0, index, &mut memory[index as usize]));
}

#[inline(never)]
fn fill_vartime(memory: &mut [Block], passes: u32) {
    let (blocks, segment) = (memory.len(), memory.len() / SLICES);
    let mut r = [0; 128];
    for pass in 0..passes {
        for index in if pass == 0 { 2 } else { 0 }..blocks {
            let (slice, offset) = (index / segment, index % segment);
            let (previous, last) = ((index + blocks - 1) % blocks, blocks - 1);
            let is_independent = pass == 0 && slice < SLICES / 2;
            // The last block is not yet in use, so it holds this segment's addresses.
            if is_independent && (offset == 0 || index == 2) {
                let position = [0, 0, slice as u64, blocks as u64, passes.into(), TYPE.into(), 1];
                memory[last][..position.len()].copy_from_slice(&position);
                for _ in 0..2 {
                    r.copy_from_slice(&memory[last]);
                    permute_argon2_block(&mut r);
                    xor(&mut memory[last], &r);
                }
            }
            let draw = if is_independent { memory[last][offset] } else { memory[previous][0] };
            if is_independent && offset + 1 == segment {
                memory[last].fill(0);
            }

            let (start, reach) = match pass {
                0 => (0, index - 1),
                _ => ((slice + 1) * segment, blocks - segment + offset - 1),
            };
            let square = u64::from(draw as u32).pow(2) >> 32;
            let back = ((reach as u64 * square) >> 32) as usize;
            let (before, rest) = memory.split_at_mut(index);
            let (target, after) = rest.split_first_mut().expect("the index is a block's");
            // No block refers to itself.
            let other = |at: usize| before.get(at).unwrap_or_else(|| &after[at - index - 1]);
            let reference = other((start + reach - 1 - back) % blocks);
            compress_onto(target, other(previous), reference, &mut r);
        }
    }
    r.zeroize();
}
