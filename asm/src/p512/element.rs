//! An element of the field, over any back end's routines.

use core::marker::PhantomData;

use super::constants;
use super::limbs::{BYTES, Limbs};
use crate::ct::Mask;
use crate::{Arithmetic, Field, FieldVector, MAX_TERMS};

/// What a back end supplies. Products are divided by its radix R, an even power of two.
pub(super) trait Routines: Copy {
    const R: Limbs = Limbs::from_words(constants::R);
    const R_SQUARED: Limbs = Limbs::from_words(constants::R_SQUARED);

    fn add(a: &Limbs, b: &Limbs) -> Limbs;
    fn sub(a: &Limbs, b: &Limbs) -> Limbs;
    fn mul(a: &Limbs, b: &Limbs) -> Limbs;
    fn mul_assign(a: &mut Limbs, b: &Limbs);
    fn square(a: &Limbs) -> Limbs;
    /// The slices have the same length, from 1 to [`MAX_TERMS`].
    fn dot(a: &[Fp<Self>], b: &[Fp<Self>]) -> Limbs;

    #[inline(always)]
    fn add_into(result: &mut Limbs, a: &Limbs, b: &Limbs) {
        *result = Self::add(a, b);
    }

    #[inline(always)]
    fn sub_into(result: &mut Limbs, a: &Limbs, b: &Limbs) {
        *result = Self::sub(a, b);
    }

    #[inline(always)]
    fn mul_into(result: &mut Limbs, a: &Limbs, b: &Limbs) {
        *result = Self::mul(a, b);
    }

    /// Brings a result below p, where it may not be already.
    #[inline(always)]
    fn canonical(a: &Limbs) -> Limbs {
        *a
    }

    #[inline(always)]
    fn is_zero(a: &Limbs) -> Mask {
        a.is_zero()
    }

    #[inline(always)]
    fn assign_if(a: &mut Limbs, b: &Limbs, mask: Mask) {
        a.assign_if(b, mask);
    }

    #[inline(always)]
    fn swap_if(a: &mut Limbs, b: &mut Limbs, mask: Mask) {
        a.swap_if(b, mask);
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Fp<A>(pub(super) Limbs, PhantomData<A>);

impl<A> Fp<A> {
    #[inline(always)]
    pub(super) const fn new(limbs: Limbs) -> Self {
        Self(limbs, PhantomData)
    }
}

pub(super) const P: Limbs = Limbs::from_words(constants::P);

/// Brings an integer below 2p to below p.
#[inline(always)]
pub(super) fn subtract_p_once(value: &Limbs) -> Limbs {
    let (mut reduced, below) = value.overflowing_sub(&P);
    reduced.assign_if(value, below);
    reduced
}

impl<A: Routines> Field for Fp<A> {
    type Bytes = [u8; BYTES];

    const MODULUS: [u8; BYTES] = P.to_bytes();

    fn from_bytes(bytes: &[u8; BYTES]) -> (Self, Mask) {
        let mut integer = Limbs::from_bytes(bytes);
        let (_, canonical) = integer.overflowing_sub(&P);
        integer.assign_if(&Limbs::ZERO, !canonical);
        (Self::new(A::mul(&integer, &A::R_SQUARED)), canonical)
    }

    fn to_bytes(&self) -> [u8; BYTES] {
        A::canonical(&A::mul(&self.0, &Limbs::ONE)).to_bytes()
    }

    fn legendre_vartime(&self) -> i8 {
        // R is a square, so Montgomery form does not change the symbol.
        self.0.jacobi_vartime(P)
    }
}

impl<A: Routines> Arithmetic for Fp<A> {
    type Masks = Mask;

    const ZERO: Self = Self::new(Limbs::ZERO);
    const ONE: Self = Self::new(A::R);

    #[inline(always)]
    fn add(&self, other: &Self) -> Self {
        Self::new(A::add(&self.0, &other.0))
    }

    #[inline(always)]
    fn sub(&self, other: &Self) -> Self {
        Self::new(A::sub(&self.0, &other.0))
    }

    #[inline(always)]
    fn mul(&self, other: &Self) -> Self {
        Self::new(A::mul(&self.0, &other.0))
    }

    #[inline(always)]
    fn square(&self) -> Self {
        Self::new(A::square(&self.0))
    }

    #[inline(always)]
    fn set_sum(&mut self, a: &Self, b: &Self) {
        A::add_into(&mut self.0, &a.0, &b.0);
    }

    #[inline(always)]
    fn set_difference(&mut self, a: &Self, b: &Self) {
        A::sub_into(&mut self.0, &a.0, &b.0);
    }

    #[inline(always)]
    fn set_product(&mut self, a: &Self, b: &Self) {
        A::mul_into(&mut self.0, &a.0, &b.0);
    }

    #[inline]
    fn is_zero(&self) -> Mask {
        A::is_zero(&self.0)
    }

    #[inline]
    fn assign_if(&mut self, other: &Self, mask: Mask) {
        A::assign_if(&mut self.0, &other.0, mask);
    }

    #[inline]
    fn swap_if(&mut self, other: &mut Self, mask: Mask) {
        A::swap_if(&mut self.0, &mut other.0, mask);
    }
}

impl<A: Routines> FieldVector for Fp<A> {
    type Scalar = Self;

    #[inline(always)]
    fn gather(mut element: impl FnMut(usize) -> Self) -> Self {
        element(0)
    }

    #[inline(always)]
    fn extract(&self, _: usize) -> Self {
        *self
    }

    #[inline(always)]
    fn mul_assign(&mut self, other: &Self) {
        A::mul_assign(&mut self.0, &other.0);
    }

    #[inline(always)]
    fn dot(a: &[Self], b: &[Self]) -> Self {
        assert!(a.len() == b.len() && (1..=MAX_TERMS).contains(&a.len()));
        Self::new(A::dot(a, b))
    }
}
