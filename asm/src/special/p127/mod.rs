//! F(p²) for p = 2^127 − 1. Each coordinate is from 0 to p inclusive, so zero has two forms.

use super::element::{Element, Form, Routines};
use super::{Field127, words};
use crate::Arithmetic;
use crate::ct::Mask;

type Words = [u64; 4];
type Coordinate = [u64; 2];

const P: Coordinate = [u64::MAX, u64::MAX >> 1];

#[inline(always)]
fn split(&[a, b, c, d]: &Words) -> [Coordinate; 2] {
    [[a, b], [c, d]]
}

#[inline(always)]
fn join([[a, b], [c, d]]: [Coordinate; 2]) -> Words {
    [a, b, c, d]
}

/// Adds two coordinates modulo p. The sum is at most 2p, and its bit 127 is worth 1.
#[inline(always)]
fn add(a: &Coordinate, b: &Coordinate) -> Coordinate {
    let ([low, high], _) = words::add(a, b);
    words::add(&[low, high & P[1]], &[high >> 63, 0]).0
}

#[inline(always)]
fn negate(a: &Coordinate) -> Coordinate {
    [a[0] ^ P[0], a[1] ^ P[1]]
}

#[inline(always)]
fn mul(a: &Coordinate, b: &Coordinate) -> Coordinate {
    let [[t0, t1], [t2, t3]] = words::mul(a, b);
    add(&[t0, t1 & P[1]], &[t2 << 1 | t1 >> 63, t3 << 1 | t2 >> 63])
}

impl<R: Routines<4, Form = Pairs>> Field127 for Element<R, 4> {
    #[inline(always)]
    fn conjugate(&self) -> Self {
        let [re, im] = split(&self.0);
        Self::new(join([re, negate(&im)]))
    }
}

pub(super) enum Pairs {}

impl Form<4> for Pairs {
    const ONE: Words = words::small(1);

    #[inline]
    fn encode<R>(a: &Words) -> Words {
        join(split(a).map(|part| words::subtract_once(&part, &P)))
    }

    /// Zero is 0 or p, so it has all its 127 bits alike.
    #[inline(always)]
    fn is_zero<R>(a: &Words) -> Mask {
        let unlike = |[low, high]: Coordinate| {
            let lowest = Mask::from_bit(low as u32).word64();
            low ^ lowest | high ^ lowest >> 1
        };
        let [re, im] = split(a);
        words::is_zero(&[unlike(re), unlike(im)])
    }

    /// The inverse is the conjugate divided by the norm.
    #[inline(never)]
    fn invert<R: Routines<4, Form = Self>>(a: &Element<R, 4>) -> Element<R, 4> {
        let conjugate = a.conjugate();
        inverse!(&a.mul(&conjugate), P, 127).mul(&conjugate)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Portable {}

impl Routines<4> for Portable {
    type Form = Pairs;

    fn add(a: &Words, b: &Words) -> Words {
        let (a, b) = (split(a), split(b));
        join([add(&a[0], &b[0]), add(&a[1], &b[1])])
    }

    fn sub(a: &Words, b: &Words) -> Words {
        Self::add(a, &join(split(b).map(|part| negate(&part))))
    }

    fn mul(a: &Words, b: &Words) -> Words {
        let ([a, b], [c, d]) = (split(a), split(b));
        join([add(&mul(&a, &c), &negate(&mul(&b, &d))), add(&mul(&a, &d), &mul(&b, &c))])
    }
}

/// RV32 has no assembly for this field.
#[cfg(all(velu_assembly, target_arch = "riscv32"))]
pub(super) type Assembly = Portable;

#[cfg(all(velu_assembly, not(target_arch = "riscv32")))]
#[derive(Clone, Copy)]
pub(super) enum Assembly {}

#[cfg(all(velu_assembly, not(target_arch = "riscv32")))]
impl Routines<4> for Assembly {
    type Form = Pairs;

    forward!(Words: add(a, b), sub(a, b), mul(a, b), square(a));
    #[cfg(target_arch = "x86_64")]
    conditional_moves!();
}

#[cfg(all(velu_assembly, any(target_arch = "aarch64", target_arch = "arm")))]
mod routines {
    called!(add(a, b): [u64; 4]);
    called!(sub(a, b): [u64; 4]);
    called!(mul(a, b): [u64; 4]);
    called!(square(a): [u64; 4]);
}

#[cfg(all(velu_assembly, target_arch = "x86_64"))]
mod routines {
    inline_sum!(add);
    inline_sum!(sub);
    inline_product!(mul);
    inline_product!(square);
}
