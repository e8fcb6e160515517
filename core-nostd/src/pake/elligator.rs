//! Elligator 2 (RFC 9380, section 6.7.1) onto Curve25519, for the u-coordinate alone.

use velu_asm::Arithmetic;
use velu_asm::special::{self, Fields, Residue, words_from_bytes, words_to_bytes};

use crate::Secret;
use crate::ristretto255::sqrt_ratio;

const A: u64 = 486_662;

/// The point that 255 bits stand for, in constant time. The highest bit of `r` is ignored.
pub fn elligator2(r: &[u8; 32]) -> Secret<32> {
    special::run(Elligator(r))
}

struct Elligator<'a>(&'a [u8; 32]);

impl special::Job for Elligator<'_> {
    type Output = Secret<32>;

    #[inline(never)]
    fn run<B: Fields>(self) -> Secret<32> {
        let mut words = words_from_bytes(self.0);
        words[3] &= u64::MAX >> 1;
        let (one, a) = (B::P25519::ONE, B::P25519::from_words([A, 0, 0, 0]));
        let (minus_a, square) = (B::P25519::ZERO.sub(&a), B::P25519::from_words(words).square());

        // −1/2 is no square, so the denominator is never zero. Nor is v, or the curve's equation at v.
        let v = minus_a.mul(&square.add(&square).add(&one).invert());
        let (on_curve, _) = sqrt_ratio(&v.add(&a).mul(&v).add(&one).mul(&v), &one);
        let mut u = Secret::zero();
        let point = B::P25519::select(on_curve, &v, &minus_a.sub(&v));
        words_to_bytes(&point.to_words(), u.expose_mut());
        u
    }
}

#[test]
fn agrees_with_the_definition() {
    use num_bigint::BigUint;

    let (cx, p): (_, BigUint) =
        (&mut crate::Context::seeded(1), (BigUint::from(1u8) << 255) - 19u8);
    let random: Vec<_> = (0..100).map(|_| cx.nonce()).collect();
    for bytes in random.into_iter().chain([[0; 32], [0xff; 32]]) {
        let r: BigUint = BigUint::from_bytes_le(&bytes) % (&p + 19u8);
        let v: BigUint = (&p - A) * (&r * &r * 2u8 + 1u8).modinv(&p).unwrap() % &p;
        let symbol = (&v * (&v * (&v + A) + 1u8)).modpow(&(&p >> 1), &p);
        let u = if symbol == 1u8.into() { v } else { (&p * 2u8 - v - A) % &p };
        assert_eq!(BigUint::from_bytes_le(elligator2(&bytes).expose()), u);
    }
}
