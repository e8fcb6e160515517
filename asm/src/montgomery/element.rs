//! An element of the field, over any back end's routines.

use core::marker::PhantomData;

use super::limbs::Limbs;
use super::modulus::Modulus;
use crate::ct::Mask;
use crate::{Arithmetic, Characteristic, Field, FieldVector};

/// What a back end supplies. Products are divided by its radix R, an even power of two.
pub(crate) trait Routines<P: Modulus>: Copy {
    const R: Limbs<P> = P::R;
    const R_SQUARED: Limbs<P> = P::R_SQUARED;

    fn add(a: &Limbs<P>, b: &Limbs<P>) -> Limbs<P>;
    fn sub(a: &Limbs<P>, b: &Limbs<P>) -> Limbs<P>;
    fn mul(a: &Limbs<P>, b: &Limbs<P>) -> Limbs<P>;
    fn mul_assign(a: &mut Limbs<P>, b: &Limbs<P>);
    fn square(a: &Limbs<P>) -> Limbs<P>;
    /// The slices have the same length, from 1 to [`Characteristic::MAX_TERMS`].
    fn dot(a: &[Fp<P, Self>], b: &[Fp<P, Self>]) -> Limbs<P>;

    #[inline(always)]
    fn add_into(result: &mut Limbs<P>, a: &Limbs<P>, b: &Limbs<P>) {
        *result = Self::add(a, b);
    }

    #[inline(always)]
    fn sub_into(result: &mut Limbs<P>, a: &Limbs<P>, b: &Limbs<P>) {
        *result = Self::sub(a, b);
    }

    #[inline(always)]
    fn mul_into(result: &mut Limbs<P>, a: &Limbs<P>, b: &Limbs<P>) {
        *result = Self::mul(a, b);
    }

    /// Brings a result below p, where it may not be already.
    #[inline(always)]
    fn canonical(a: &Limbs<P>) -> Limbs<P> {
        *a
    }

    #[inline(always)]
    fn is_zero(a: &Limbs<P>) -> Mask {
        a.is_zero()
    }

    #[inline(always)]
    fn assign_if(a: &mut Limbs<P>, b: &Limbs<P>, mask: Mask) {
        a.assign_if(b, mask);
    }

    #[inline(always)]
    fn swap_if(a: &mut Limbs<P>, b: &mut Limbs<P>, mask: Mask) {
        a.swap_if(b, mask);
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Fp<P: Modulus, A>(pub(crate) Limbs<P>, PhantomData<A>);

impl<P: Modulus, A> Fp<P, A> {
    #[inline(always)]
    pub(crate) const fn new(limbs: Limbs<P>) -> Self {
        Self(limbs, PhantomData)
    }
}

/// Brings an integer below 2p to below p.
#[inline(always)]
pub(crate) fn subtract_p_once<P: Modulus>(value: &Limbs<P>) -> Limbs<P> {
    let (mut reduced, below) = value.overflowing_sub(&P::P);
    reduced.assign_if(value, below);
    reduced
}

impl<P: Characteristic, A: Routines<P>> Field for Fp<P, A> {
    type Bytes = P::Bytes;

    const MODULUS: P::Bytes = P::MODULUS;

    fn from_bytes(bytes: &P::Bytes) -> (Self, Mask) {
        let mut integer = Limbs::<P>::from_bytes(bytes);
        let (_, canonical) = integer.overflowing_sub(&P::P);
        integer.assign_if(&P::ZERO, !canonical);
        (Self::new(A::mul(&integer, &A::R_SQUARED)), canonical)
    }

    fn to_bytes(&self) -> P::Bytes {
        A::canonical(&A::mul(&self.0, &P::ONE)).to_bytes()
    }

    fn legendre_vartime(&self) -> i8 {
        // R is a square, so Montgomery form does not change the symbol.
        self.0.jacobi_vartime(P::P)
    }
}

impl<P: Characteristic, A: Routines<P>> Arithmetic for Fp<P, A> {
    type Masks = Mask;

    const ZERO: Self = Self::new(P::ZERO);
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

impl<P: Characteristic, A: Routines<P>> FieldVector for Fp<P, A> {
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
        assert!(a.len() == b.len() && (1..=P::MAX_TERMS).contains(&a.len()));
        Self::new(A::dot(a, b))
    }
}
