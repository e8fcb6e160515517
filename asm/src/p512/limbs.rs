//! 512-bit integers in machine words.

use crate::ct::Mask;
use crate::word;

/// Bytes in an encoded element.
pub const BYTES: usize = 64;
const WORD: usize = size_of::<usize>();
pub(super) const LIMBS: usize = BYTES / WORD;

/// Least significant word first.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Limbs(pub(super) [usize; LIMBS]);

impl Limbs {
    pub(super) const ZERO: Self = Self([0; LIMBS]);
    pub(super) const ONE: Self = Self::from_words([1, 0, 0, 0, 0, 0, 0, 0]);

    pub(super) const fn from_words(words: [u64; 8]) -> Self {
        let mut limbs = [0; LIMBS];
        let mut i = 0;
        while i < LIMBS {
            limbs[i] = (words[i * WORD / 8] >> (i * WORD % 8 * 8)) as usize;
            i += 1;
        }
        Self(limbs)
    }

    pub(super) fn from_bytes(bytes: &[u8; BYTES]) -> Self {
        let (words, _) = bytes.as_chunks::<WORD>();
        Self(core::array::from_fn(|i| usize::from_le_bytes(words[i])))
    }

    pub(super) const fn to_bytes(self) -> [u8; BYTES] {
        let mut bytes = [0; BYTES];
        let mut i = 0;
        while i < BYTES {
            bytes[i] = (self.0[i / WORD] >> (i % WORD * 8)) as u8;
            i += 1;
        }
        bytes
    }

    #[inline]
    pub(super) fn wrapping_add(&self, other: &Self) -> Self {
        self.chain(other, word::add).0
    }

    /// The difference modulo 2^512, and whether `self < other`.
    #[inline]
    pub(super) fn overflowing_sub(&self, other: &Self) -> (Self, Mask) {
        let (difference, borrow) = self.chain(other, word::sub);
        (difference, Mask::from_bit(borrow as u32))
    }

    #[inline(always)]
    fn chain(
        &self,
        other: &Self,
        link: impl Fn(usize, usize, usize) -> (usize, usize),
    ) -> (Self, usize) {
        let (mut result, mut carry) = (Self::ZERO, 0);
        for i in 0..LIMBS {
            (result.0[i], carry) = link(self.0[i], other.0[i], carry);
        }
        (result, carry)
    }

    #[inline]
    pub(super) fn is_zero(&self) -> Mask {
        Mask::zero(self.0.iter().fold(0, |all, limb| all | limb))
    }

    #[cfg(all(velu_assembly, target_arch = "arm"))]
    #[inline]
    pub(super) fn equals(&self, other: &Self) -> Mask {
        Mask::zero(self.0.iter().zip(&other.0).fold(0, |all, (a, b)| all | (a ^ b)))
    }

    #[inline]
    pub(super) fn assign_if(&mut self, other: &Self, mask: Mask) {
        for (a, b) in self.0.iter_mut().zip(&other.0) {
            *a ^= mask.word() & (*a ^ b);
        }
    }

    #[inline]
    pub(super) fn swap_if(&mut self, other: &mut Self, mask: Mask) {
        for (a, b) in self.0.iter_mut().zip(&mut other.0) {
            let difference = mask.word() & (*a ^ *b);
            *a ^= difference;
            *b ^= difference;
        }
    }

    /// The Jacobi symbol of `self` over an odd modulus, by the binary algorithm.
    pub(super) fn jacobi_vartime(mut self, mut modulus: Self) -> i8 {
        let (mut a, mut n) = (&mut self.0[..], &mut modulus.0[..]);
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
        match (*n == Self::ONE.0[..n.len()], negated) {
            (false, _) => 0,
            (true, false) => 1,
            (true, true) => -1,
        }
    }
}
