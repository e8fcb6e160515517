//! Integers of a prime's length, in machine words.

use crate::ct::Mask;
use crate::{Array, word};

const WORD: usize = size_of::<usize>();

/// The length of a prime.
pub(crate) trait Length: Copy + 'static {
    /// An integer of that length, in machine words.
    type Words: Array<usize>;
}

/// Least significant word first.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Limbs<P: Length>(pub P::Words);

/// A constant in machine words, with zeros above its last.
pub(crate) const fn words<const N: usize>(constant: &[u64]) -> [usize; N] {
    let (mut words, mut i) = ([0; N], 0);
    while i * WORD < constant.len() * 8 {
        words[i] = (constant[i * WORD / 8] >> (i * WORD % 8 * 8)) as usize;
        i += 1;
    }
    words
}

/// A constant in bytes, little-endian.
pub(crate) const fn bytes<const N: usize>(constant: &[u64]) -> [u8; N] {
    let (mut bytes, mut i) = ([0; N], 0);
    while i < N {
        bytes[i] = (constant[i / 8] >> (i % 8 * 8)) as u8;
        i += 1;
    }
    bytes
}

impl<P: Length> Limbs<P> {
    #[inline(always)]
    pub fn words(&self) -> &[usize] {
        self.0.as_ref()
    }

    pub fn from_bytes(bytes: &impl Array<u8>) -> Self {
        let (words, _) = bytes.as_ref().as_chunks::<WORD>();
        Self(Array::from_fn(|i| usize::from_le_bytes(words[i])))
    }

    pub fn to_bytes<B: Array<u8>>(self) -> B {
        let mut bytes = B::splat(0);
        for (bytes, word) in bytes.as_mut().as_chunks_mut().0.iter_mut().zip(self.words()) {
            *bytes = word.to_le_bytes();
        }
        bytes
    }

    #[inline]
    pub fn wrapping_add(&self, other: &Self) -> Self {
        self.chain(other, word::add).0
    }

    /// The difference modulo 2^bits, and whether `self < other`.
    #[inline]
    pub fn overflowing_sub(&self, other: &Self) -> (Self, Mask) {
        let (difference, borrow) = self.chain(other, word::sub);
        (difference, Mask::from_bit(borrow as u32))
    }

    #[inline(always)]
    fn chain(
        &self,
        other: &Self,
        link: impl Fn(usize, usize, usize) -> (usize, usize),
    ) -> (Self, usize) {
        let (mut result, mut carry) = (Self(Array::splat(0)), 0);
        for i in 0..P::Words::LEN {
            (result.0.as_mut()[i], carry) = link(self.words()[i], other.words()[i], carry);
        }
        (result, carry)
    }

    #[inline]
    pub fn is_zero(&self) -> Mask {
        Mask::zero(self.words().iter().fold(0, |all, limb| all | limb))
    }

    #[cfg(all(velu_assembly, target_arch = "arm"))]
    #[inline]
    pub fn equals(&self, other: &Self) -> Mask {
        Mask::zero(self.words().iter().zip(other.words()).fold(0, |all, (a, b)| all | (a ^ b)))
    }

    #[inline]
    pub fn assign_if(&mut self, other: &Self, mask: Mask) {
        for (a, b) in self.0.as_mut().iter_mut().zip(other.words()) {
            *a ^= mask.word() & (*a ^ b);
        }
    }

    #[inline]
    pub fn swap_if(&mut self, other: &mut Self, mask: Mask) {
        for (a, b) in self.0.as_mut().iter_mut().zip(other.0.as_mut()) {
            let difference = mask.word() & (*a ^ *b);
            *a ^= difference;
            *b ^= difference;
        }
    }

    /// The Jacobi symbol of `self` over an odd modulus, by the binary algorithm.
    pub fn jacobi_vartime(mut self, mut modulus: Self) -> i8 {
        let (mut a, mut n) = (self.0.as_mut(), modulus.0.as_mut());
        let mut negated = false;
        while a.iter().any(|&limb| limb != 0) {
            let twos = a[0].trailing_zeros().min(usize::BITS - 1);
            if twos > 0 {
                let mut above = 0;
                for limb in a.iter_mut().rev() {
                    (*limb, above) = (*limb >> twos | above, *limb << (usize::BITS - twos));
                }
                negated ^= twos % 2 == 1 && matches!(n[0] % 8, 3 | 5);
                continue;
            }
            if a.iter().rev().lt(n.iter().rev()) {
                (a, n) = (n, a);
                negated ^= a[0] % 4 == 3 && n[0] % 4 == 3;
            }
            // The larger has no top word, so neither has.
            if let [_, .., 0] = a {
                let length = a.len() - 1;
                (a, n) = (&mut a[..length], &mut n[..length]);
            }
            let mut borrow = 0;
            for (a, n) in a.iter_mut().zip(&*n) {
                (*a, borrow) = word::sub(*a, *n, borrow);
            }
        }
        match (n[0] == 1 && n[1..].iter().all(|&limb| limb == 0), negated) {
            (false, _) => 0,
            (true, false) => 1,
            (true, true) => -1,
        }
    }
}
