//! X25519 (RFC 7748).

use velu_asm::Arithmetic;
use velu_asm::special::{self, Field25519, Fields, Residue, words_from_bytes, words_to_bytes};

use crate::Secret;
use crate::ladder::FixedCurve;

const BASE_POINT: [u8; 32] = {
    let mut u = [0; 32];
    u[0] = 9;
    u
};

/// The shared secret, which is all zeros if `u` has small order.
pub fn x25519(scalar: &Secret<32>, u: &[u8; 32]) -> Secret<32> {
    special::run(X25519(scalar, u))
}

pub(crate) fn public_key(scalar: &Secret<32>) -> [u8; 32] {
    *x25519(scalar, &BASE_POINT).expose()
}

/// Refuses the result for a public key of small order. Whether it is one depends on that key alone.
#[cfg(any(feature = "compact", feature = "rfc9807", feature = "tickets"))]
pub(crate) fn contributory(shared: Secret<32>) -> Result<Secret<32>, crate::Error> {
    use velu_asm::ct::{Mask, Public};

    let small_order = Mask::equal_bytes(shared.expose(), &[0; 32]).reveal(Public::Wire);
    if small_order { Err(crate::Error::SmallOrder) } else { Ok(shared) }
}

enum Curve25519 {}

impl<F: Field25519> FixedCurve<F> for Curve25519 {
    #[inline(always)]
    fn add_a24_times(value: &F, other: &F) -> F {
        value.add_a24_times(other)
    }
}

struct X25519<'a>(&'a Secret<32>, &'a [u8; 32]);

impl special::Job for X25519<'_> {
    type Output = Secret<32>;

    #[inline(never)]
    fn run<B: Fields>(self) -> Secret<32> {
        let mut bytes = self.0.clone();
        bytes.expose_mut()[0] &= 0xf8;
        bytes.expose_mut()[31] = bytes.expose()[31] & 0x7f | 0x40;
        let mut u = words_from_bytes(self.1);
        u[3] &= u64::MAX >> 1;
        let u = B::P25519::from_words(u);

        let affine = if let Some([x, z]) = u.vector_ladder(bytes.expose()) {
            z.invert().mul(&x)
        } else {
            // The lowest three bits are clear, which leaves only doublings for those.
            let mut point = Curve25519::ladder(&u, bytes.expose(), 3..255);
            Curve25519::clear_cofactor(&mut point);
            point.affine()
        };
        words_to_bytes(&affine.to_words(), bytes.expose_mut());
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Context;

    fn bytes(text: &str) -> [u8; 32] {
        hex::decode(text).unwrap().try_into().unwrap()
    }

    fn iterated(times: usize) -> [u8; 32] {
        let step = |(k, u): ([u8; 32], _), _| (*x25519(&k.into(), &u).expose(), k);
        (0..times).fold((BASE_POINT, BASE_POINT), step).0
    }

    #[test]
    fn rfc_7748() {
        for [scalar, u, result] in [
            [
                "a546e36bf0527c9d3b16154b82465edd62144c0ac1fc5a18506a2244ba449ac4",
                "e6db6867583030db3594c1a424b15f7c726624ec26b3353b10a903a6d0ab1c4c",
                "c3da55379de9c6908e94ea4df28d084f32eccf03491c71f754b4075577a28552",
            ],
            [
                "4b66e9d4d1b4673c5ad22691957d6af5c11b6421e0ea01d42ca4169e7918ba0d",
                "e5210f12786811d3f4b7959d0538ae2c31dbe7106fc03c3efc4cd549c715a493",
                "95cbde9476e8907d7aade45cb4b873f88b595a68799fa152e6f8f7647aac7957",
            ],
        ] {
            assert_eq!(*x25519(&bytes(scalar).into(), &bytes(u)).expose(), bytes(result));
        }
        let once = "422c8e7a6227d7bca1350b3e2bb7279f7897b87bb6854b783c60e80311ae3079";
        let thousand = "684cf59ba83309552800ef566f2f4d3c1c3887c49360e3875f2eb94d99532c51";
        assert_eq!([iterated(1), iterated(1000)], [once, thousand].map(bytes));
    }

    #[test]
    #[ignore = "takes a minute"]
    fn rfc_7748_a_million_times() {
        let expected = "7c3911e0ab2586fd864497297e575e6f3bc601c0883c30df5f4dd2d24f665424";
        assert_eq!(iterated(1_000_000), bytes(expected));
    }

    #[test]
    fn agrees_with_x25519_dalek() {
        let mut cx = Context::seeded(25519);
        // The numbers just above 0, and around p and 2^256, and then random ones.
        let edge =
            |i: u8| core::array::from_fn(|at| if at == 0 { i } else { 0u8.wrapping_sub(i >> 7) });
        for i in 0..756 {
            let (scalar, u) = (cx.secret(), u8::try_from(i).map_or_else(|_| cx.nonce(), edge));
            assert_eq!(*x25519(&scalar, &u).expose(), x25519_dalek::x25519(*scalar.expose(), u));
        }
    }
}
