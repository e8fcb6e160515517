//! Key schedules that never leave the registers, several side by side.
//!
//! AESKEYGENASSIST is microcoded on many processors. As Gueron, Lindell, Nof and Pinkas (2015)
//! observe, AESENCLAST does the same job on a word that has been copied to all four columns.

use std::arch::x86_64::*;
use std::mem::transmute;

use crate::{Block, Key};

#[inline(always)]
fn is_able() -> bool {
    is_x86_feature_detected!("aes") && is_x86_feature_detected!("avx2")
}

/// Runs `work` with AES-NI and AVX2 enabled, or gives it back on a processor without them.
#[inline(always)]
pub fn try_run<F: FnOnce()>(work: F) -> Option<F> {
    #[target_feature(enable = "aes,avx2")]
    fn run(work: impl FnOnce()) {
        work();
    }
    if !is_able() {
        return Some(work);
    }
    // SAFETY: the processor has both features.
    unsafe { run(work) };
    None
}

/// Encrypts each group of blocks under its key. Without AES-NI and AVX2 it only returns false.
#[inline(always)]
pub fn try_encrypt<const KEYS: usize, const BLOCKS: usize>(
    keys: [&Key; KEYS],
    blocks: &mut [[Block; BLOCKS]; KEYS],
) -> bool {
    let able = is_able();
    if able {
        // SAFETY: the processor has both features.
        unsafe { encrypt(keys, blocks) };
    }
    able
}

#[inline]
#[target_feature(enable = "aes,avx2")]
fn encrypt<const KEYS: usize, const BLOCKS: usize>(
    keys: [&Key; KEYS],
    blocks: &mut [[Block; BLOCKS]; KEYS],
) {
    let rotated = _mm_set1_epi32(0x0c0f_0e0d);
    let zero = _mm_setzero_si128();
    let (mut even, mut odd, mut states) = ([zero; KEYS], [zero; KEYS], [[zero; BLOCKS]; KEYS]);
    for k in 0..KEYS {
        // SAFETY: any bytes are a vector.
        [even[k], odd[k]] = unsafe { transmute::<Key, [__m128i; 2]>(*keys[k]) };
        for b in 0..BLOCKS {
            // SAFETY: as above.
            let block = unsafe { transmute::<Block, __m128i>(blocks[k][b]) };
            states[k][b] = _mm_xor_si128(block, even[k]);
        }
    }
    let mut constant = _mm_set1_epi32(1);
    for _ in 0..6 {
        for k in 0..KEYS {
            even[k] = next_key(even[k], _mm_shuffle_epi8(odd[k], rotated), constant);
            for state in &mut states[k] {
                *state = _mm_aesenc_si128(_mm_aesenc_si128(*state, odd[k]), even[k]);
            }
            odd[k] = next_key(odd[k], _mm_shuffle_epi32::<0xff>(even[k]), zero);
        }
        constant = _mm_slli_epi32::<1>(constant);
    }
    for k in 0..KEYS {
        let last = next_key(even[k], _mm_shuffle_epi8(odd[k], rotated), constant);
        for b in 0..BLOCKS {
            let state = _mm_aesenclast_si128(_mm_aesenc_si128(states[k][b], odd[k]), last);
            // SAFETY: any vector is bytes.
            blocks[k][b] = unsafe { transmute::<__m128i, Block>(state) };
        }
    }
}

/// The running sums of `older`'s four words, each plus SubWord(`word`) and the round constant.
#[inline]
#[target_feature(enable = "aes,avx2")]
fn next_key(older: __m128i, word: __m128i, constant: __m128i) -> __m128i {
    let pairs = _mm_xor_si128(older, _mm_slli_si128::<4>(older));
    let sums = _mm_xor_si128(pairs, _mm_slli_si128::<8>(pairs));
    _mm_xor_si128(sums, _mm_aesenclast_si128(word, constant))
}
