//! The interface that every field and back end offers.

use crate::Array;
use crate::ct::Mask;

/// The most products that [`FieldVector::dot`] sums in any field.
pub const MAX_TERMS: usize = 7;

/// A secret condition for each SIMD lane of a [`FieldVector`].
pub trait Masks: Copy {
    /// Gathers each lane's condition.
    fn from_fn(mask: impl FnMut(usize) -> Mask) -> Self;
    /// One lane's condition.
    fn get(&self, lane: usize) -> Mask;
}

impl Masks for Mask {
    #[inline(always)]
    fn from_fn(mut mask: impl FnMut(usize) -> Mask) -> Self {
        mask(0)
    }

    #[inline(always)]
    fn get(&self, _: usize) -> Mask {
        *self
    }
}

impl<const LANES: usize> Masks for [Mask; LANES] {
    #[inline(always)]
    fn from_fn(mask: impl FnMut(usize) -> Mask) -> Self {
        core::array::from_fn(mask)
    }

    #[inline(always)]
    fn get(&self, lane: usize) -> Mask {
        self[lane]
    }
}

/// What curve formulas need from a field. Everything is constant-time.
pub trait Arithmetic: Copy {
    /// A secret condition for each SIMD lane. A single element has one lane.
    type Masks: Masks;

    /// The additive identity.
    const ZERO: Self;
    /// The multiplicative identity.
    const ONE: Self;

    /// `self + other`.
    fn add(&self, other: &Self) -> Self;
    /// `self - other`.
    fn sub(&self, other: &Self) -> Self;
    /// `self * other`.
    fn mul(&self, other: &Self) -> Self;
    /// `self * self`.
    fn square(&self) -> Self;

    /// Becomes `a + b`. The compiler may make a result elsewhere and copy it, which this avoids.
    #[inline(always)]
    fn set_sum(&mut self, a: &Self, b: &Self) {
        *self = a.add(b);
    }
    /// Becomes `a - b`, in the same way.
    #[inline(always)]
    fn set_difference(&mut self, a: &Self, b: &Self) {
        *self = a.sub(b);
    }
    /// Becomes `a * b`, in the same way.
    #[inline(always)]
    fn set_product(&mut self, a: &Self, b: &Self) {
        *self = a.mul(b);
    }

    /// Which lanes are zero.
    fn is_zero(&self) -> Self::Masks;
    /// Becomes `other` where the mask is set.
    fn assign_if(&mut self, other: &Self, mask: Self::Masks);
    /// Changes places with `other` where the mask is set.
    fn swap_if(&mut self, other: &mut Self, mask: Self::Masks);
}

/// A vector of elements of a prime field, one in each SIMD lane. Every operation is lane by lane,
/// and constant-time.
pub trait FieldVector: Arithmetic {
    /// The field of one lane.
    type Scalar: Field;

    /// Makes a vector from each lane's element.
    fn gather(element: impl FnMut(usize) -> Self::Scalar) -> Self;
    /// One lane's element.
    fn extract(&self, lane: usize) -> Self::Scalar;

    /// `self *= other`, without a copy.
    fn mul_assign(&mut self, other: &Self);
    /// The sum of `a[i] * b[i]` with only one reduction. A reduction is half a multiplication's cost.
    ///
    /// # Panics
    /// Unless the slices have the same length, from 1 to the prime's [most](crate::Characteristic::MAX_TERMS).
    fn dot(a: &[Self], b: &[Self]) -> Self;
}

/// A prime field: a vector of one lane, with an encoding.
pub trait Field: FieldVector<Scalar = Self, Masks = Mask> {
    /// An integer of the modulus's length, little-endian.
    type Bytes: Array<u8>;

    /// The field's order.
    const MODULUS: Self::Bytes;

    /// Decodes an integer and tells whether it is below the modulus. If not, the element is zero.
    fn from_bytes(bytes: &Self::Bytes) -> (Self, Mask);
    /// The canonical encoding.
    fn to_bytes(&self) -> Self::Bytes;
    /// The Legendre symbol: 1, -1, or 0 for zero. Callers blind secrets first.
    fn legendre_vartime(&self) -> i8;
}
