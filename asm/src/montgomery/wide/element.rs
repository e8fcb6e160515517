//! A vector of eight field elements, each in limbs of 52 bits.
//!
//! An element is x times the radix modulo p, below 2p, with every limb below 2^52. Nine spare bits
//! or more keep products below 2p without a final subtraction.

use core::marker::PhantomData;

use super::super::element::Fp;
use super::super::portable::Portable;
use super::kernels;
use super::kernels::Rows;
use super::vector::{LIMB_BITS, LIMB_MASK, Row, SIMD_LANES, Vector};
use crate::ct::Mask;
use crate::{Arithmetic, Array, Characteristic, Field, FieldVector};

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Wide<P: Characteristic, V>(pub(super) Rows<P>, PhantomData<V>);

impl<P: Characteristic, V> Wide<P, V> {
    #[inline(always)]
    const fn new(rows: Rows<P>) -> Self {
        Self(rows, PhantomData)
    }

    /// These limbs in every lane, with zeros above the last.
    fn splat(limbs: &[u64]) -> Self {
        let mut rows = P::WIDE_ZERO;
        rows.as_mut()
            .as_flattened_mut()
            .iter_mut()
            .zip(limbs)
            .for_each(|(row, &limb)| row.fill(limb));
        Self::new(rows)
    }

    /// One lane's limbs, least significant first.
    pub(super) fn limbs(&self, lane: usize) -> impl DoubleEndedIterator<Item = u64> {
        self.0.as_ref().as_flattened().iter().map(move |row| row[lane])
    }
}

fn row_of(masks: [Mask; SIMD_LANES]) -> Row {
    masks.map(|mask| mask.word() as isize as u64)
}

impl<P: Characteristic, V: Vector> Arithmetic for Wide<P, V> {
    type Masks = [Mask; SIMD_LANES];

    const ZERO: Self = Self::new(P::WIDE_ZERO);
    const ONE: Self = Self::new(P::WIDE_ONE);

    fn add(&self, other: &Self) -> Self {
        V::enter(
            #[inline(always)]
            || Self::new(kernels::add::<P, V>(self.0.as_ref(), other.0.as_ref())),
        )
    }

    fn sub(&self, other: &Self) -> Self {
        V::enter(
            #[inline(always)]
            || Self::new(kernels::sub::<P, V>(self.0.as_ref(), other.0.as_ref())),
        )
    }

    fn mul(&self, other: &Self) -> Self {
        V::enter(
            #[inline(always)]
            || Self::new(kernels::dot::<P, V>([(&self.0, &other.0)].into_iter())),
        )
    }

    fn square(&self) -> Self {
        V::enter(
            #[inline(always)]
            || Self::new(kernels::square::<P, V>(&self.0)),
        )
    }

    fn is_zero(&self) -> [Mask; SIMD_LANES] {
        core::array::from_fn(|lane| {
            let equals_p_times = |times: u64| {
                let limbs = self.limbs(lane).zip(P::WIDE_P);
                let difference = limbs.fold(0, |all, (limb, p)| all | limb ^ (times * p));
                Mask::equal(difference as u32 | (difference >> 32) as u32, 0)
            };
            equals_p_times(0) | equals_p_times(1)
        })
    }

    fn assign_if(&mut self, other: &Self, mask: [Mask; SIMD_LANES]) {
        let mask = row_of(mask);
        V::enter(
            #[inline(always)]
            || kernels::swap_if::<V>(self.0.as_mut(), { other.0 }.as_mut(), &mask),
        );
    }

    fn swap_if(&mut self, other: &mut Self, mask: [Mask; SIMD_LANES]) {
        let mask = row_of(mask);
        V::enter(
            #[inline(always)]
            || kernels::swap_if::<V>(self.0.as_mut(), other.0.as_mut(), &mask),
        );
    }
}

impl<P: Characteristic, V: Vector> FieldVector for Wide<P, V> {
    type Scalar = Fp<P, Portable>;

    fn gather(mut element: impl FnMut(usize) -> Self::Scalar) -> Self {
        let mut integers = Self::ZERO;
        for lane in 0..SIMD_LANES {
            let bytes = element(lane).to_bytes();
            for (i, row) in integers.0.as_mut().as_flattened_mut().iter_mut().enumerate() {
                let byte = |k: usize| bytes.as_ref().get(i * LIMB_BITS / 8 + k).copied();
                let window = core::array::from_fn(|k| byte(k).unwrap_or(0));
                row[lane] = u64::from_le_bytes(window) >> (i * LIMB_BITS % 8) & LIMB_MASK;
            }
        }
        integers.mul(&Self::splat(P::WIDE_R_SQUARED))
    }

    fn extract(&self, lane: usize) -> Self::Scalar {
        // Leaving Montgomery form gives at most p, and p decodes as the zero that it is.
        let integers = self.mul(&Self::splat(&[1]));
        let mut bytes = P::Bytes::splat(0);
        for (i, limb) in integers.limbs(lane).enumerate() {
            let window = (limb << (i * LIMB_BITS % 8)).to_le_bytes();
            bytes.as_mut()[i * LIMB_BITS / 8..]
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
        assert!(a.len() == b.len() && (1..=P::MAX_TERMS).contains(&a.len()));
        let pairs = a.iter().zip(b).map(|(a, b)| (&a.0, &b.0));
        V::enter(
            #[inline(always)]
            || Self::new(kernels::dot::<P, V>(pairs)),
        )
    }
}
