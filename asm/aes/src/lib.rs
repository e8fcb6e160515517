//! AES-256 as garbling and OT extension use it: as a generator, and under keys that each encrypt
//! only a few blocks, where the key schedule is most of the work.
//!
//! The `aes` crate does all of it, except that second use on a processor with AES-NI. This crate is
//! shared with `velu-mpc` and may change.

mod block;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code, reason = "vector instructions")]
mod x86_64;

use aes::Aes256Enc;
use aes::cipher::{Array, BlockCipherEncrypt, KeyInit};
pub use block::{Block, Key};

/// Runs a loop compiled for the same vector instructions as [`encrypt_under_each`], so that blocks
/// can stay in registers between the two. `work` must be `#[inline(always)]`.
#[inline(always)]
pub fn accelerated(work: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    let Some(work) = x86_64::try_run(work) else { return };
    work();
}

/// Encrypts the i-th group of blocks under the i-th key.
#[inline(always)]
pub fn encrypt_under_each<const KEYS: usize, const BLOCKS: usize>(
    keys: [&Key; KEYS],
    blocks: &mut [[Block; BLOCKS]; KEYS],
) {
    #[cfg(target_arch = "x86_64")]
    if x86_64::try_encrypt(keys, blocks) {
        return;
    }
    // A copy, since lending `blocks` would keep them in memory on the path above too.
    let mut copy = *blocks;
    keys.into_iter().zip(&mut copy).for_each(|(key, blocks)| encrypt_under(key, blocks));
    *blocks = copy;
}

#[inline(never)]
fn encrypt_under(key: &Key, blocks: &mut [Block]) {
    encrypt(&Aes256Enc::new(key.into()), blocks);
}

fn encrypt(cipher: &Aes256Enc, blocks: &mut [Block]) {
    cipher.encrypt_blocks(Array::cast_slice_from_core_mut(blocks));
}

/// The encryptions of 0, 1, 2, …, as little-endian blocks. It is zeroed on drop.
pub struct Generator {
    cipher: Aes256Enc,
    counter: u64,
}

impl Generator {
    /// A generator whose counter starts at 0.
    pub fn new(seed: &Key) -> Self {
        Self { cipher: Aes256Enc::new(seed.into()), counter: 0 }
    }

    /// Writes the next blocks.
    pub fn fill(&mut self, blocks: &mut [Block]) {
        for (block, counter) in blocks.iter_mut().zip(self.counter..) {
            *block = u128::from(counter).to_le_bytes();
        }
        self.counter += blocks.len() as u64;
        encrypt(&self.cipher, blocks);
    }
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use super::*;

    #[test]
    fn gives_the_example_in_fips_197() {
        let mut blocks = [[from_fn(|i| 0x11 * i as u8)]];
        encrypt_under_each([&from_fn(|i| i as u8)], &mut blocks);
        assert_eq!(u128::from_be_bytes(blocks[0][0]), 0x8ea2b7ca516745bfeafc49904b496089);
    }

    #[test]
    fn agrees_with_the_aes_crate() {
        let mut generator = Generator::new(&[1; 32]);
        for _ in 0..100 {
            let (mut keys, mut blocks) = ([[0; 32]; 4], [[[0; 16]; 3]; 4]);
            generator.fill(keys.as_flattened_mut().as_chunks_mut().0);
            generator.fill(blocks.as_flattened_mut());
            let mut expected = blocks;
            for (key, blocks) in keys.iter().zip(&mut expected) {
                encrypt_under(key, blocks);
            }
            encrypt_under_each(keys.each_ref(), &mut blocks);
            assert_eq!(blocks, expected);
        }
    }

    #[test]
    fn the_generator_goes_on_where_it_stopped() {
        let (mut whole, mut parts) = ([[0; 16]; 20], [[0; 16]; 20]);
        Generator::new(&[2; 32]).fill(&mut whole);
        let mut generator = Generator::new(&[2; 32]);
        parts.chunks_mut(7).for_each(|part| generator.fill(part));
        assert!(whole == parts && whole[0] != whole[7]);
    }
}
