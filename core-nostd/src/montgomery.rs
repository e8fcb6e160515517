//! x-only arithmetic on Montgomery curves y² = x³ + Ax² + x.
//!
//! Every formula starts by forming X − Z and X + Z, so points are kept that way. Their ratio is the
//! y-coordinate on the birational Edwards curve, which is also what the isogenies work with.

use velu_asm::ct::Mask;
use velu_asm::{Arithmetic, Field, FieldVector};

/// A point, up to sign, on a curve or its twist: `y = X − Z` and `t = X + Z`, where x = X / Z.
#[derive(Clone, Copy)]
pub(crate) struct Point<F> {
    pub y: F,
    pub t: F,
}

impl<F: Arithmetic> Point<F> {
    pub const INFINITY: Self = Self { y: F::ONE, t: F::ONE };

    #[inline(always)]
    pub fn from_xz(x: &F, z: &F) -> Self {
        Self { y: x.sub(z), t: x.add(z) }
    }

    /// The same in place, which saves a copy.
    #[inline(always)]
    pub fn set_xz(&mut self, x: &F, z: &F) {
        self.y.set_difference(x, z);
        self.t.set_sum(x, z);
    }

    /// 2X, which serves as X because the coordinates are projective.
    #[inline(always)]
    pub fn x(&self) -> F {
        self.t.add(&self.y)
    }

    /// 2Z, which serves as Z in the same way.
    #[inline(always)]
    pub fn z(&self) -> F {
        self.t.sub(&self.y)
    }

    /// Turns `p − q` into `p + q`. If the difference is at infinity or at x = 0, the result is
    /// (0 : 0), and so is whatever is computed from it.
    pub fn replace_difference(&mut self, p: &Self, q: &Self) {
        // Neighbouring operations are independent, so that a processor can overlap them.
        let (u, v) = (p.y.mul(&q.t), p.t.mul(&q.y));
        let (x, z) = (self.x(), self.z());
        let (plus, minus) = (u.add(&v), u.sub(&v));
        let (plus, minus) = (plus.square(), minus.square());
        self.set_xz(&plus.mul(&z), &minus.mul(&x));
    }

    /// `self + other`, given `self − other`.
    pub fn add(&self, other: &Self, difference: &Self) -> Self {
        let mut sum = *difference;
        sum.replace_difference(self, other);
        sum
    }

    pub fn assign_if(&mut self, other: &Self, mask: F::Masks) {
        self.y.assign_if(&other.y, mask);
        self.t.assign_if(&other.t, mask);
    }

    pub fn swap_if(&mut self, other: &mut Self, mask: F::Masks) {
        self.y.swap_if(&mut other.y, mask);
        self.t.swap_if(&mut other.t, mask);
    }
}

/// A curve, as `a : d = A + 2 : A − 2`.
#[derive(Clone, Copy)]
pub(crate) struct Curve<F> {
    pub a: F,
    pub d: F,
}

impl<F: Field> Curve<F> {
    pub fn coefficient(&self) -> F {
        let (numerator, denominator) = self.fraction();
        numerator.mul(&invert(&denominator))
    }

    pub fn is_singular(&self) -> Mask {
        self.a.is_zero() | self.d.is_zero()
    }
}

impl<F: FieldVector> Curve<F> {
    pub fn extract(&self, lane: usize) -> Curve<F::Scalar> {
        Curve { a: self.a.extract(lane), d: self.d.extract(lane) }
    }
}

impl<F: Arithmetic> Curve<F> {
    pub fn from_coefficient(coefficient: &F) -> Self {
        let two = F::ONE.add(&F::ONE);
        Self { a: coefficient.add(&two), d: coefficient.sub(&two) }
    }

    /// The coefficient A as a numerator and a denominator.
    pub fn fraction(&self) -> (F, F) {
        let sum = self.a.add(&self.d);
        (sum.add(&sum), self.a.sub(&self.d))
    }

    /// x³ + Ax² + x times a square: a square if x is on the curve, and not if it is on the twist.
    pub fn equation(&self, x: &F) -> F {
        let (a, c) = self.fraction();
        let cx = c.mul(x);
        cx.add(&a).mul(x).add(&c).mul(&cx)
    }

    pub fn double(&self, point: &Point<F>) -> Point<F> {
        let (yy, tt) = (point.y.square(), point.t.square());
        let (scaled, four_xz) = (yy.mul(&self.a.sub(&self.d)), tt.sub(&yy));
        Point::from_xz(&scaled.mul(&tt), &four_xz.mul(&self.a).add(&scaled).mul(&four_xz))
    }
}

/// 1 / `value`, as a power; zero for zero. The modulus must be 3 modulo 4.
fn invert<F: Field>(value: &F) -> F {
    let mut exponent = F::MODULUS;
    exponent.as_mut()[0] -= 2;
    let mut powers = [F::ONE; 16];
    for i in 1..powers.len() {
        powers[i] = powers[i - 1].mul(value);
    }
    let nibbles = exponent.as_ref().iter().rev().flat_map(|byte| [byte >> 4, byte & 15]);
    nibbles.fold(F::ONE, |power, nibble| {
        power.square().square().square().square().mul(&powers[usize::from(nibble)])
    })
}
