//! ML-KEM's ring at the edges of its bounds, and the rounds of BLAKE2b and Argon2.
//!
//! The traces' check compares this result between processors, so it also tests the Cortex-M
//! assembly against the plain Rust.

use core::array;

use velu_asm::blake::{blake2b_rounds, permute_argon2_block};
use velu_asm::ct::Mask;
use velu_asm::ring::{self, Coefficients, Factor, Q};
use velu_core::internal::hash::Xof;

use crate::{Digest, Secrets};

/// Every coefficient is q − 1 or its negative, with one sign throughout in the first round.
fn extreme(secrets: &mut Secrets, round: usize) -> Coefficients {
    let signs = secrets.take::<256>();
    let sign = |i: usize| Mask::from_bit((signs.expose()[i * round.min(1)] >> 1).into());
    Coefficients(array::from_fn(|i| sign(i).select((Q - 1) as u32, (1 - Q) as u32) as i16))
}

pub(crate) fn kernels(secrets: &mut Secrets) -> Digest {
    let mut hash = Xof::new("");
    for round in 0..4 {
        let [mut a, mut b, mut sum] = [(); 3].map(|()| extreme(secrets, round));
        ring::transform(&mut a);
        ring::transform(&mut b);
        ring::scale(&mut sum, Factor::INVERSE_OF_DIVISOR);
        (0..6).for_each(|_| ring::add_product(&mut sum, &a, &b));
        let mut ended = Coefficients(sum.0);
        ring::scale(&mut ended, Factor::DIVISOR);
        ring::transform_sum_back(&mut sum);
        for Coefficients(result) in [a, ended, sum] {
            hash =
                hash.and(result.map(|value| ring::canonical(value).to_le_bytes()).as_flattened());
        }
    }
    let mut block = array::from_fn(|_| u64::from_le_bytes(*secrets.take().expose()));
    permute_argon2_block(&mut block);
    blake2b_rounds(block.as_chunks_mut().0.first_chunk_mut().expect("a block has 128 words"));
    hash.and(block.map(u64::to_le_bytes).as_flattened()).finish()
}
