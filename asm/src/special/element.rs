//! An element of any of the special fields.

use core::marker::PhantomData;

use super::{Residue, words};
use crate::Arithmetic;
use crate::ct::Mask;

/// What a field's back ends have in common. An element may have several representations.
pub(super) trait Form<const N: usize>: Sized {
    const ONE: [u64; N];

    fn decode<R: Routines<N>>(words: [u64; N]) -> [u64; N] {
        words
    }
    fn encode<R: Routines<N>>(a: &[u64; N]) -> [u64; N];
    fn is_zero<R: Routines<N>>(a: &[u64; N]) -> Mask {
        words::is_zero(&Self::encode::<R>(a))
    }
    fn invert<R: Routines<N, Form = Self>>(a: &Element<R, N>) -> Element<R, N>;
}

/// What one back end supplies for one field.
pub(super) trait Routines<const N: usize>: Copy {
    type Form: Form<N>;

    fn add(a: &[u64; N], b: &[u64; N]) -> [u64; N];
    fn sub(a: &[u64; N], b: &[u64; N]) -> [u64; N];
    fn mul(a: &[u64; N], b: &[u64; N]) -> [u64; N];
    fn square(a: &[u64; N]) -> [u64; N] {
        Self::mul(a, a)
    }

    #[inline(always)]
    fn add_product(a: &[u64; N], b: &[u64; N]) -> [u64; N] {
        Self::add(a, b)
    }

    #[inline(always)]
    fn sub_product(a: &[u64; N], b: &[u64; N]) -> [u64; N] {
        Self::sub(a, b)
    }

    /// Twenty of an inversion's division steps.
    #[cfg(target_pointer_width = "64")]
    #[inline(always)]
    fn division_steps(zeta: &mut isize, fg: [i64; 2]) -> [i64; 2] {
        super::division::division_steps(zeta, fg)
    }

    /// `set` if the mask is set, and otherwise `clear`.
    #[inline(always)]
    fn select(mask: Mask, set: &[u64; N], clear: &[u64; N]) -> [u64; N] {
        let mut words = *clear;
        words::assign_if(&mut words, set, mask);
        words
    }
}

#[derive(Clone, Copy)]
pub(super) struct Element<R, const N: usize>(pub(super) [u64; N], PhantomData<R>);

impl<R, const N: usize> Element<R, N> {
    #[inline(always)]
    pub(super) const fn new(words: [u64; N]) -> Self {
        Self(words, PhantomData)
    }
}

impl<R: Routines<N>, const N: usize> Residue<N> for Element<R, N> {
    #[inline]
    fn from_words(words: [u64; N]) -> Self {
        Self::new(R::Form::decode::<R>(words))
    }

    #[inline]
    fn to_words(&self) -> [u64; N] {
        R::Form::encode::<R>(&self.0)
    }

    #[inline(always)]
    fn add_product(&self, product: &Self) -> Self {
        Self::new(R::add_product(&self.0, &product.0))
    }

    #[inline(always)]
    fn sub_product(&self, product: &Self) -> Self {
        Self::new(R::sub_product(&self.0, &product.0))
    }

    #[inline(always)]
    fn select(mask: Mask, set: &Self, clear: &Self) -> Self {
        Self::new(R::select(mask, &set.0, &clear.0))
    }

    #[inline(always)]
    fn invert(&self) -> Self {
        R::Form::invert(self)
    }
}

impl<R: Routines<N>, const N: usize> Arithmetic for Element<R, N> {
    type Masks = Mask;

    const ZERO: Self = Self::new([0; N]);
    const ONE: Self = Self::new(R::Form::ONE);

    #[inline(always)]
    fn add(&self, other: &Self) -> Self {
        Self::new(R::add(&self.0, &other.0))
    }

    #[inline(always)]
    fn sub(&self, other: &Self) -> Self {
        Self::new(R::sub(&self.0, &other.0))
    }

    #[inline(always)]
    fn mul(&self, other: &Self) -> Self {
        Self::new(R::mul(&self.0, &other.0))
    }

    #[inline(always)]
    fn square(&self) -> Self {
        Self::new(R::square(&self.0))
    }

    #[inline]
    fn is_zero(&self) -> Mask {
        R::Form::is_zero::<R>(&self.0)
    }

    #[inline(always)]
    fn assign_if(&mut self, other: &Self, mask: Mask) {
        *self = Self::select(mask, other, self);
    }

    #[inline(always)]
    fn swap_if(&mut self, other: &mut Self, mask: Mask) {
        let old = *self;
        self.assign_if(other, mask);
        other.assign_if(&old, mask);
    }
}
