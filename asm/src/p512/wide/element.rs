//! A vector of eight field elements, each in ten limbs of 52 bits.
//!
//! An element is x · 2^520 modulo p, below 2p, with every limb below 2^52. The nine spare bits
//! keep products below 2p without a final subtraction.

use core::marker::PhantomData;

use super::super::element::Fp;
use super::super::portable::Portable;
use super::super::{BYTES, constants};
use super::kernels;
use super::vector::{LIMB_BITS, LIMB_MASK, LIMBS, Row, Rows, SIMD_LANES, Vector};
use crate::ct::Mask;
use crate::{Arithmetic, Field, FieldVector, MAX_TERMS};

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Wide<V>(pub(super) Rows, PhantomData<V>);

impl<V> Wide<V> {
    #[inline(always)]
    pub(super) const fn new(rows: Rows) -> Self {
        Self(rows, PhantomData)
    }

    const fn splat(limbs: [u64; LIMBS]) -> Self {
        let mut rows = [[0; SIMD_LANES]; LIMBS];
        let mut i = 0;
        while i < LIMBS {
            rows[i] = [limbs[i]; SIMD_LANES];
            i += 1;
        }
        Self::new(rows)
    }
}

fn row_of(masks: [Mask; SIMD_LANES]) -> Row {
    masks.map(|mask| mask.word() as isize as u64)
}

impl<V: Vector> Arithmetic for Wide<V> {
    type Masks = [Mask; SIMD_LANES];

    const ZERO: Self = Self::splat([0; LIMBS]);
    const ONE: Self = Self::splat(constants::WIDE_R);

    fn add(&self, other: &Self) -> Self {
        V::enter(
            #[inline(always)]
            || Self::new(kernels::add::<V>(&self.0, &other.0)),
        )
    }

    fn sub(&self, other: &Self) -> Self {
        V::enter(
            #[inline(always)]
            || Self::new(kernels::sub::<V>(&self.0, &other.0)),
        )
    }

    fn mul(&self, other: &Self) -> Self {
        V::enter(
            #[inline(always)]
            || Self::new(kernels::dot::<V>([(&self.0, &other.0)].into_iter())),
        )
    }

    fn square(&self) -> Self {
        V::enter(
            #[inline(always)]
            || Self::new(kernels::square::<V>(&self.0)),
        )
    }

    fn is_zero(&self) -> [Mask; SIMD_LANES] {
        core::array::from_fn(|lane| {
            let equals = |limbs: [u64; LIMBS]| {
                let difference =
                    self.0.iter().zip(limbs).fold(0, |all, (row, limb)| all | row[lane] ^ limb);
                Mask::equal(difference as u32 | (difference >> 32) as u32, 0)
            };
            equals([0; LIMBS]) | equals(constants::WIDE_P)
        })
    }

    fn assign_if(&mut self, other: &Self, mask: [Mask; SIMD_LANES]) {
        let mask = row_of(mask);
        V::enter(
            #[inline(always)]
            || kernels::swap_if::<V>(&mut self.0, &mut { other.0 }, &mask),
        );
    }

    fn swap_if(&mut self, other: &mut Self, mask: [Mask; SIMD_LANES]) {
        let mask = row_of(mask);
        V::enter(
            #[inline(always)]
            || kernels::swap_if::<V>(&mut self.0, &mut other.0, &mask),
        );
    }
}

impl<V: Vector> FieldVector for Wide<V> {
    type Scalar = Fp<Portable>;

    fn gather(mut element: impl FnMut(usize) -> Self::Scalar) -> Self {
        let mut integers = Self::ZERO;
        for lane in 0..SIMD_LANES {
            let mut bytes = [0; BYTES + 2];
            bytes[..BYTES].copy_from_slice(&element(lane).to_bytes());
            for (i, row) in integers.0.iter_mut().enumerate() {
                let window = core::array::from_fn(|k| bytes[i * LIMB_BITS / 8 + k]);
                row[lane] = u64::from_le_bytes(window) >> (i * LIMB_BITS % 8) & LIMB_MASK;
            }
        }
        integers.mul(&Self::splat(constants::WIDE_R_SQUARED))
    }

    fn extract(&self, lane: usize) -> Self::Scalar {
        // Leaving Montgomery form gives at most p, and p decodes as the zero that it is.
        let integers = self.mul(&Self::splat([1, 0, 0, 0, 0, 0, 0, 0, 0, 0]));
        let mut bytes = [0; BYTES];
        for (i, row) in integers.0.iter().enumerate() {
            let window = (row[lane] << (i * LIMB_BITS % 8)).to_le_bytes();
            bytes[i * LIMB_BITS / 8..]
                .iter_mut()
                .zip(window)
                .for_each(|(byte, bits)| *byte |= bits);
        }
        Fp::from_bytes(&bytes).0
    }

    fn mul_assign(&mut self, other: &Self) {
        *self = self.mul(other);
    }

    fn dot(a: &[Self], b: &[Self]) -> Self {
        assert!(a.len() == b.len() && (1..=MAX_TERMS).contains(&a.len()));
        let pairs = a.iter().zip(b).map(|(a, b)| (&a.0, &b.0));
        V::enter(
            #[inline(always)]
            || Self::new(kernels::dot::<V>(pairs)),
        )
    }
}
