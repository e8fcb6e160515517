//! Wire labels, as pairs of vectors. Garbling is twice as slow on arrays of bytes.

use std::ops::BitXor;

use bytemuck::{cast, cast_ref};
use velu_aes::Key;
use velu_asm::ct::Mask;
use wide::u64x2;
use zeroize::DefaultIsZeroes;

/// A label of 256 bits. The lowest is its signal: the permutation bit of point-and-permute.
#[derive(Clone, Copy, Default)]
pub struct Label(pub [u64x2; 2]);

impl DefaultIsZeroes for Label {}

impl Label {
    #[inline(always)]
    pub fn from_bytes(bytes: &Key) -> Self {
        Self(cast(*bytes))
    }

    #[inline(always)]
    pub fn as_bytes(&self) -> &Key {
        cast_ref(&self.0)
    }

    #[inline(always)]
    pub fn signal(self) -> u8 {
        u64::from_le(self.0[0].to_array()[0]) as u8 & 1
    }

    /// This label if the lowest bit of `bit` is set, otherwise zeros.
    #[inline(always)]
    pub fn only_if(self, bit: u8) -> Self {
        let mask = u64x2::splat(Mask::from_bit(bit.into()).select(u32::MAX, 0) as i32 as u64);
        Self([self.0[0] & mask, self.0[1] & mask])
    }
}

impl BitXor for Label {
    type Output = Self;

    #[inline(always)]
    fn bitxor(self, other: Self) -> Self {
        Self([self.0[0] ^ other.0[0], self.0[1] ^ other.0[1]])
    }
}

/// What the garbler knows of a wire.
#[derive(Clone, Copy, Default)]
pub struct Wire {
    /// The wire's two labels, indexed by their signals.
    pub labels: [Label; 2],
    /// The signal of the label that stands for 0.
    pub flip: u8,
}

impl DefaultIsZeroes for Wire {}

impl Wire {
    /// The wire on which `label` stands for `value`. The other label differs from it by `random`,
    /// and in its signal.
    #[inline(always)]
    pub fn new(value: u8, label: Label, Label([low, high]): Label) -> Self {
        let difference = Label([low | u64x2::from_array([1u64.to_le(), 0]), high]);
        let first = label ^ difference.only_if(label.signal());
        Self { labels: [first, first ^ difference], flip: label.signal() ^ value }
    }

    #[inline(always)]
    pub fn difference(&self) -> Label {
        self.labels[0] ^ self.labels[1]
    }

    pub fn label(&self, value: u8) -> Label {
        self.labels[0] ^ self.difference().only_if(value ^ self.flip)
    }
}
