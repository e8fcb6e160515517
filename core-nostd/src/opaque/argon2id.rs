//! Argon2id (RFC 9106) in one lane, with one block beside its memory. The `argon2` crate takes
//! 8 KB beside it, which is as much again as the smallest preset.

use blake2::{Blake2b512, Digest};
use zeroize::Zeroize;

use crate::Secret;

pub type Block = [u64; 128];

const VERSION: u32 = 0x13;
const TYPE: u32 = 2;
const SLICES: usize = 4;

#[inline(never)]
fn hash(parts: &[&[u8]]) -> Secret<64> {
    let mut hash = Blake2b512::new();
    parts.iter().for_each(|part| hash.update(part));
    finish(hash)
}

fn finish(hash: Blake2b512) -> Secret<64> {
    let mut output = Secret::zero();
    hash.finalize_into(output.expose_mut().into());
    output
}

/// H′ of H0 and an index, for one of the first two blocks.
fn begin_block(h0: &Secret<64>, index: u32, block: &mut Block) {
    let mut link = hash(&[&1024u32.to_le_bytes(), h0.expose(), &index.to_le_bytes(), &[0; 4]]);
    // Each hash but the last is half overwritten by the next.
    for start in (0..=block.len() - 8).step_by(4) {
        let words = block[start..].iter_mut().zip(link.expose().as_chunks().0);
        words.for_each(|(word, bytes)| *word = u64::from_le_bytes(*bytes));
        link = hash(&[link.expose()]);
    }
}

/// H′ of the last block.
#[inline(never)]
fn tag(block: &Block) -> Secret<64> {
    let mut hash = Blake2b512::new_with_prefix(64u32.to_le_bytes());
    block.iter().for_each(|word| hash.update(word.to_le_bytes()));
    finish(hash)
}

/// GB, on four words of a block.
#[inline(always)]
fn mix(block: &mut Block, at: &[u8; 4]) {
    let sum = |a: u64, b: u64| {
        let product = u64::from(a as u32).wrapping_mul((b as u32).into());
        a.wrapping_add(b).wrapping_add(product << 1)
    };
    let index = |input: usize| usize::from(at[input] % 128);
    let (i, j, k, l) = (index(0), index(1), index(2), index(3));
    let a = sum(block[i], block[j]);
    let d = (block[l] ^ a).rotate_right(32);
    let c = sum(block[k], d);
    let b = (block[j] ^ c).rotate_right(24);
    let a = sum(a, b);
    let d = (d ^ a).rotate_right(16);
    let c = sum(c, d);
    (block[i], block[j], block[k], block[l]) = (a, (b ^ c).rotate_right(63), c, d);
}

/// For each GB of P on the rows and then on the columns, which words it takes.
static MIXES: [[u8; 4]; 128] = {
    let (mut mixes, mut n) = ([[0; 4]; 128], 0);
    while n < 4 * 128 {
        let (p, mix, input) = (n / 32, n / 4 % 8, n % 4);
        let v = 4 * input + (mix + mix / 4 * input) % 4;
        let word = if p < 8 { 16 * p + v } else { 2 * (p - 8) + v / 2 * 16 + v % 2 };
        mixes[n / 4][input] = word as u8;
        n += 1;
    }
    mixes
};

fn xor(target: &mut Block, other: &Block) {
    target.iter_mut().zip(other).for_each(|(word, other)| *word ^= other);
}

/// XORs G's result onto `target`, given the XOR of its two inputs, which is spoiled.
#[inline(never)]
fn compress_onto(target: &mut Block, r: &mut Block) {
    xor(target, r);
    for at in &MIXES {
        mix(r, at);
    }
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
    let header = [1, 64, memory.len() as u32, passes, VERSION, TYPE, 64].map(u32::to_le_bytes);
    let h0 = hash(&[header.as_flattened(), password.expose(), &16u32.to_le_bytes(), &[0; 24]]);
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
                    r.fill(0);
                    r.swap_with_slice(&mut memory[last]);
                    compress_onto(&mut memory[last], &mut r);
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
            r.copy_from_slice(&memory[previous]);
            xor(&mut r, &memory[(start + reach - 1 - back) % blocks]);
            compress_onto(&mut memory[index], &mut r);
        }
    }
    r.zeroize();
}
