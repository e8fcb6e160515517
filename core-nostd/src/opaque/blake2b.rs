//! BLAKE2b-512 (RFC 7693) without a key, for Argon2id. On a Cortex-M the `blake2` crate takes
//! either 17 KB of flash or three times as long.

use velu_asm::blake::blake2b_rounds;
use zeroize::ZeroizeOnDrop;

use crate::Secret;

const BLOCK_BYTES: usize = 128;
const IV: [u64; 8] = [
    0x6a09_e667_f3bc_c908,
    0xbb67_ae85_84ca_a73b,
    0x3c6e_f372_fe94_f82b,
    0xa54f_f53a_5f1d_36f1,
    0x510e_527f_ade6_82d1,
    0x9b05_688c_2b3e_6c1f,
    0x1f83_d9ab_fb41_bd6b,
    0x5be0_cd19_137e_2179,
];
/// 64 bytes of output, no key, and a fanout and depth of 1.
const PARAMETERS: u64 = 0x0101_0040;

#[derive(ZeroizeOnDrop)]
struct Blake2b {
    chain: [u64; 8],
    /// The block that is being filled, and the vector of the last compression.
    words: [[u64; 16]; 2],
}

impl Blake2b {
    /// `length` counts the bytes up to the end of this block.
    fn compress(&mut self, length: usize, is_last: bool) {
        let (chain, rest) = self.words[1].split_at_mut(8);
        chain.copy_from_slice(&self.chain);
        rest.copy_from_slice(&IV);
        rest[4] ^= length as u64;
        rest[6] ^= u64::from(is_last).wrapping_neg();
        blake2b_rounds(&mut self.words);
        let [block, vector] = &mut self.words;
        (0..8).for_each(|i| self.chain[i] ^= vector[i] ^ vector[i + 8]);
        block.fill(0);
    }
}

/// The hash of a message of little-endian 32-bit words, as all of Argon2id's are here.
#[inline(never)]
pub fn blake2b(message: &mut dyn Iterator<Item = u32>) -> Secret<64> {
    let (mut state, mut length) = (Blake2b { chain: IV, words: [[0; 16]; 2] }, 0);
    state.chain[0] ^= PARAMETERS;
    for word in message {
        if length > 0 && length % BLOCK_BYTES == 0 {
            state.compress(length, false);
        }
        let word = u64::from(word);
        state.words[0][length % BLOCK_BYTES / 8] |= if length % 8 == 0 { word } else { word << 32 };
        length += 4;
    }
    state.compress(length, true);
    let mut hash = Secret::zero();
    let lanes = hash.expose_mut().as_chunks_mut().0.iter_mut().zip(&state.chain);
    lanes.for_each(|(bytes, word)| *bytes = word.to_le_bytes());
    hash
}

#[test]
fn agrees_with_the_blake2_crate() {
    use blake2::{Blake2b512, Digest};

    let bytes = crate::Context::seeded(1).nonce::<400>();
    for length in (0..=bytes.len()).step_by(4) {
        let mut words = bytes[..length].as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        assert_eq!(blake2b(&mut words).expose()[..], Blake2b512::digest(&bytes[..length])[..]);
    }
}
