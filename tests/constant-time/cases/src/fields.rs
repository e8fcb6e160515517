//! Every operation of every field, on words that make carries run, stop and coincide.

use core::array;

use velu_asm::ct::Mask;
use velu_asm::special::{self, Field127, Field25519, Fields, Residue};
use velu_asm::{Array, Field, Job, MAX_TERMS, P512, P1024, P2048, Prime};
use velu_core::Secret;
use velu_core::internal::hash::Xof;

use crate::{Digest, Secrets};

/// The traces' check compares this result between processors, so it also tests their answers.
pub(crate) fn operations(secrets: &mut Secrets) -> Digest {
    let (first, second) = (P512::run(Operations(secrets)), special::run(Operations(secrets)));
    Xof::new("").and(first.expose()).and(second.expose()).finish()
}

/// The same for CSIDH-1024 and CSIDH-2048.
pub(crate) fn large_operations(secrets: &mut Secrets) -> Digest {
    let (first, second) = (P1024::run(Operations(secrets)), P2048::run(Operations(secrets)));
    Xof::new("").and(first.expose()).and(second.expose()).finish()
}

struct Operations<'a>(&'a mut Secrets);

impl Operations<'_> {
    /// Secret bytes. Each word is one of a few edges, or arbitrary; in every fourth round, all ones.
    #[inline(never)]
    fn operand<const N: usize>(&mut self, round: usize) -> Secret<N> {
        let mut bytes = self.0.take::<N>();
        for word in bytes.expose_mut().as_chunks_mut().0 {
            let drawn = u32::from_le_bytes(*word);
            let kind = if round % 4 == 3 { drawn & 1 } else { drawn >> 1 & 7 };
            let edges = (0..).zip([0, u32::MAX, u32::MAX, u32::MAX - 1, 1, 1 << 31]);
            let pick = |word, (i, edge)| Mask::equal(kind, i).select(edge, word);
            *word = edges.fold(drawn, pick).to_le_bytes();
        }
        bytes
    }

    /// Hashes every operation's result, for operands whose words have only the `allowed` bits.
    fn residues<F: Residue<N>, const N: usize>(
        &mut self,
        rounds: usize,
        allowed: [u64; N],
        more: fn(&F, &F) -> F,
    ) -> Digest {
        let (mut hash, mut bytes) = (Xof::new(""), [0; 96]);
        for round in 0..rounds {
            let [a, b] = [round, round / 4].map(|round| {
                let words = special::words_from_bytes::<N>(self.operand::<96>(round).expose());
                F::from_words(array::from_fn(|i| words[i] & allowed[i]))
            });
            let inverse = if round == 0 { a.invert() } else { a };
            for result in [a.add(&b), a.sub(&b), a.mul(&b), a.square(), more(&a, &b), inverse] {
                special::words_to_bytes(&result.to_words(), &mut bytes);
                hash = hash.and(&bytes[..8 * N]);
            }
        }
        hash.finish()
    }
}

impl special::Job for Operations<'_> {
    type Output = Digest;

    fn run<B: Fields>(mut self) -> Digest {
        const ALL: u64 = u64::MAX;
        let below_p747 = array::from_fn(|i| if i < 11 { ALL } else { ALL >> 22 });
        let digests = [
            self.residues::<B::P25519, 4>(200, [ALL; 4], Field25519::add_a24_times),
            self.residues::<B::P127, 4>(200, [ALL, ALL >> 1, ALL, ALL >> 1], |a, _| a.conjugate()),
            self.residues::<B::P747, 12>(20, below_p747, |a, _| *a),
        ];
        digests.iter().fold(Xof::new(""), |hash, digest| hash.and(digest.expose())).finish()
    }
}

impl<P: Prime> Job<P> for Operations<'_> {
    type Output = Digest;

    fn run<F: Field<Bytes = P::Bytes>>(mut self) -> Digest {
        // The routines see x · 2^bits, so a product by 2^-bits gives them the words of x. And p ≡ 3
        // modulo 4, so shifting it gives (p − 1) / 2, which is −1/2.
        let (length, modulus) = (P::Bytes::LEN, P::MODULUS);
        let byte = |i: usize| modulus.as_ref().get(i).copied().unwrap_or(0);
        let (minus_half, _) = F::from_bytes(&Array::from_fn(|i| byte(i) >> 1 | byte(i + 1) << 7));
        let unscale = (0..(8 * length).ilog2()).fold(minus_half, |power, _| power.square());
        let below_top = (1 << byte(length - 1).ilog2()) - 1;
        let mut hash = Xof::new("");
        for round in 0..6400 / length {
            let operands: [_; 2 * MAX_TERMS] = array::from_fn(|_| {
                let mut bytes = P::ZEROS;
                for part in bytes.as_mut().chunks_mut(64) {
                    part.copy_from_slice(self.operand::<64>(round).expose());
                }
                // Negated, the smaller ones give sums that need every final subtraction.
                bytes.as_mut()[length - 1] &= if round % 3 == 0 { 0 } else { below_top };
                let element = F::from_bytes(&bytes).0.mul(&unscale);
                if round % 3 == 0 { F::ZERO.sub(&element) } else { element }
            });
            let (a, b) = operands.split_at(MAX_TERMS);
            let (terms, mut product) = (..=round % P::MAX_TERMS, a[0]);
            product.mul_assign(&b[0]);
            let dot = F::dot(&a[terms], &b[terms]);
            for result in [a[0].add(&b[0]), a[0].sub(&b[0]), a[0].square(), product, dot] {
                hash = hash.and(result.to_bytes().as_ref());
            }
        }
        hash.finish()
    }
}
