//! Removes a prime from a point's order, by multiplying along that prime's differential addition chain.
//!
//! A chain starts from (1, 2, 3). In state (a, b, a + b), a set bit keeps a and a clear one keeps b;
//! the other is the difference for the next addition.
//!
//! A chain breaks down if one of its differences is at infinity. The point's order is then below the
//! prime and there is nothing to remove, so the point stays as it is.

use core::ops::RangeInclusive;

use velu_asm::ct::Mask;
use velu_asm::{Arithmetic, Masks};

use super::tables::Prime;
use crate::montgomery::{Curve, Point};

/// A prime that is secret, and its chain.
#[derive(Clone, Copy)]
pub(super) struct HiddenPrime {
    pub value: u32,
    bits: u32,
    length: u32,
    /// Public bounds on `length`.
    shortest: u32,
    longest: u32,
}

impl HiddenPrime {
    /// The prime with a secret index, which lies in the public range `among`.
    pub fn select(primes: &[Prime], index: u32, among: RangeInclusive<usize>) -> Self {
        let mut found = Self { value: 0, bits: 0, length: 0, shortest: u32::MAX, longest: 0 };
        for (i, prime) in among.clone().zip(&primes[among]) {
            let (this, length) = (Mask::equal(i as u32, index), u32::from(prime.length));
            found = Self {
                value: this.select(prime.value.into(), found.value),
                bits: this.select(prime.chain.into(), found.bits),
                length: this.select(length, found.length),
                shortest: found.shortest.min(length),
                longest: found.longest.max(length),
            };
        }
        found
    }
}

/// Removes each SIMD lane's prime. A lane without one keeps its point.
#[inline(never)]
pub(super) fn remove_hidden<F: Arithmetic>(
    curve: &Curve<F>,
    point: &mut Point<F>,
    primes: &[Option<HiddenPrime>],
) {
    let Some(shortest) = primes.iter().flatten().map(|prime| prime.shortest).min() else { return };
    let longest = primes.iter().flatten().map(|prime| prime.longest).fold(0, u32::max);
    let bits = |lane: usize| primes[lane].map_or(0, |prime| prime.bits);
    let length = |lane: usize| primes[lane].map_or(0, |prime| prime.length);

    let (mut first, mut second) = (*point, curve.double(point));
    let mut third = second.add(point, point);
    let mut result = Point::INFINITY;
    // The three points change roles by changing references, which saves moving them.
    let (mut a, mut b, mut sum) = (&mut first, &mut second, &mut third);
    for i in 0..=longest {
        if i >= shortest {
            result.assign_if(sum, Masks::from_fn(|lane| Mask::equal(i, length(lane))));
        }
        if i < longest {
            a.swap_if(b, Masks::from_fn(|lane| Mask::from_bit(bits(lane) >> i)));
            a.replace_difference(sum, b);
            (a, b, sum) = (b, sum, a);
        }
    }
    let broken = result.x().is_zero();
    point.assign_if(
        &result,
        Masks::from_fn(|lane| primes[lane].map_or(Mask::FALSE, |_| !broken.get(lane))),
    );
}

/// A point with its X and Z, which it needs when it serves as a difference.
struct Term<F> {
    point: Point<F>,
    x: F,
    z: F,
}

impl<F: Arithmetic> Term<F> {
    const INFINITY: Self = Self { point: Point::INFINITY, x: F::ONE, z: F::ZERO };

    #[inline(always)]
    fn set(&mut self, point: &Point<F>) {
        self.point = *point;
        self.x.set_sum(&point.t, &point.y);
        self.z.set_difference(&point.t, &point.y);
    }

    #[inline(never)]
    fn become_sum(&mut self, p: &Point<F>, q: &Point<F>, difference: &Self) {
        let (u, v) = (p.y.mul(&q.t), p.t.mul(&q.y));
        let (plus, minus) = (u.add(&v), u.sub(&v));
        let (plus, minus) = (plus.square(), minus.square());
        self.x.set_product(&plus, &difference.z);
        self.z.set_product(&minus, &difference.x);
        self.point.set_xz(&self.x, &self.z);
    }
}

/// Removes a public prime, in the lanes where the secret `wanted` is set.
#[inline(never)]
pub(super) fn remove_known<F: Arithmetic>(
    curve: &Curve<F>,
    point: &mut Point<F>,
    prime: &Prime,
    wanted: F::Masks,
) {
    let mut terms = [Term::INFINITY; 4];
    let [mut a, mut b, mut sum, mut spare] = terms.each_mut();
    a.set(point);
    b.set(&curve.double(point));
    sum.become_sum(&b.point, &a.point, a);
    for i in 0..prime.length {
        let (kept, difference) = if prime.chain >> i & 1 == 1 { (a, b) } else { (b, a) };
        spare.become_sum(&sum.point, &kept.point, difference);
        (a, b, sum, spare) = (kept, sum, spare, difference);
    }
    let broken = sum.x.is_zero();
    point.assign_if(&sum.point, Masks::from_fn(|lane| wanted.get(lane) & !broken.get(lane)));
}
