//! Decoding, encoding and the map from uniform bytes (RFC 9496, section 4), under the RFC's names.

use velu_asm::ct::Mask;
use velu_asm::special::Residue;

use super::constants::{
    D, D_MINUS_ONE_SQ, INVSQRT_A_MINUS_D, ONE_MINUS_D_SQ, SQRT_AD_MINUS_ONE, SQRT_M1,
};
use super::edwards::Point;

/// A call, where `mul` is a hundred instructions in line on x86-64.
#[inline(never)]
fn mul<F: Residue<4>>(a: &F, b: &F) -> F {
    a.mul(b)
}

#[inline(never)]
fn is_negative<F: Residue<4>>(value: &F) -> Mask {
    Mask::from_bit(value.to_words()[0] as u32)
}

#[inline(never)]
fn negated_if<F: Residue<4>>(value: &F, mask: Mask) -> F {
    F::select(mask, &F::ZERO.sub(value), value)
}

fn abs<F: Residue<4>>(value: &F) -> F {
    negated_if(value, is_negative(value))
}

/// `value` squared so many times, and then times `factor`.
#[inline(never)]
fn shift<F: Residue<4>>(value: &F, squarings: usize, factor: &F) -> F {
    mul(&(0..squarings).fold(*value, |power, _| power.square()), factor)
}

/// The power (p − 5) / 8, which in binary is 250 ones and then 01.
#[inline(never)]
fn power<F: Residue<4>>(x: &F) -> F {
    // Each bit of 250 doubles the run of ones, and adds one if it is set.
    let run = (0..7).rev().fold(*x, |run, bit| {
        let doubled = shift(&run, 250 >> (bit + 1), &run);
        if 250 >> bit & 1 == 1 { shift(&doubled, 1, x) } else { doubled }
    });
    shift(&run, 2, x)
}

/// `SQRT_RATIO_M1`: whether u / v is a square, and its root, or else that of i · u / v.
#[inline(never)]
pub fn sqrt_ratio<F: Residue<4>>(u: &F, v: &F) -> (Mask, F) {
    let (i, v3) = (F::from_words(SQRT_M1), shift(v, 1, v));
    let r = mul(&mul(u, &v3), &power(&mul(u, &shift(&v3, 1, v))));
    let check = shift(&r, 1, v);
    let (correct, flipped) = (check.sub(u).is_zero(), check.add(u).is_zero());
    let flipped_i = check.add(&mul(u, &i)).is_zero();
    (correct | flipped, abs(&F::select(flipped | flipped_i, &mul(&r, &i), &r)))
}

/// The point, and whether the words were an element's encoding.
#[inline(never)]
pub fn decode<F: Residue<4>>(words: [u64; 4]) -> (Point<F>, Mask) {
    let s = F::from_words(words);
    let canonical = Mask::from_bit((s.to_words() == words).into()) & !is_negative(&s);
    let ss = mul(&s, &s);
    let (u1, u2) = (F::ONE.sub(&ss), F::ONE.add(&ss));
    let u2_sqr = mul(&u2, &u2);
    let v = F::ZERO.sub(&shift(&u1, 1, &F::from_words(D)).add(&u2_sqr));
    let (was_square, invsqrt) = sqrt_ratio(&F::ONE, &mul(&v, &u2_sqr));
    let den_x = mul(&invsqrt, &u2);
    let (x, y) = (abs(&mul(&s.add(&s), &den_x)), mul(&u1, &mul(&mul(&invsqrt, &den_x), &v)));
    let t = mul(&x, &y);
    (Point { x, y, z: F::ONE, t }, canonical & was_square & !is_negative(&t) & !y.is_zero())
}

#[inline(never)]
pub fn encode<F: Residue<4>>(Point { x, y, z, t }: &Point<F>) -> [u64; 4] {
    let (i, u1, u2) = (F::from_words(SQRT_M1), mul(&z.add(y), &z.sub(y)), mul(x, y));
    let (_, invsqrt) = sqrt_ratio(&F::ONE, &shift(&u2, 1, &u1));
    let (den1, den2) = (mul(&invsqrt, &u1), mul(&invsqrt, &u2));
    let z_inv = mul(&mul(&den1, &den2), t);
    let rotate = is_negative(&mul(t, &z_inv));
    let (x, y) = (F::select(rotate, &mul(y, &i), x), F::select(rotate, &mul(x, &i), y));
    let den_inv = F::select(rotate, &mul(&den1, &F::from_words(INVSQRT_A_MINUS_D)), &den2);
    let y = negated_if(&y, is_negative(&mul(&x, &z_inv)));
    abs(&mul(&den_inv, &z.sub(&y))).to_words()
}

/// `MAP`, of the low 255 bits.
#[inline(never)]
pub fn map<F: Residue<4>>(mut words: [u64; 4]) -> Point<F> {
    words[3] &= u64::MAX >> 1;
    let (t, d, minus_one) = (F::from_words(words), F::from_words(D), F::ZERO.sub(&F::ONE));
    let r = shift(&t, 1, &F::from_words(SQRT_M1));
    let u = mul(&r.add(&F::ONE), &F::from_words(ONE_MINUS_D_SQ));
    let v = mul(&minus_one.sub(&mul(&r, &d)), &r.add(&d));
    let (was_square, s) = sqrt_ratio(&u, &v);
    let s = F::select(was_square, &s, &F::ZERO.sub(&abs(&mul(&s, &t))));
    let c = F::select(was_square, &minus_one, &r);
    let n = mul(&mul(&c, &r.sub(&F::ONE)), &F::from_words(D_MINUS_ONE_SQ)).sub(&v);
    let (w0, w1, ss) =
        (mul(&s.add(&s), &v), mul(&n, &F::from_words(SQRT_AD_MINUS_ONE)), mul(&s, &s));
    let mut point = Point::IDENTITY;
    point.complete([&w0, &F::ONE.add(&ss), &w1, &F::ONE.sub(&ss)], true);
    point
}
