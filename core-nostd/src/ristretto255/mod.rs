//! Multiples in the group ristretto255 (RFC 9496), on `velu-asm`'s field. A scalar is little-endian
//! and below 2^255.

mod constants;
mod edwards;
mod encoding;

use edwards::Addend;
#[cfg(feature = "compact")]
pub use encoding::sqrt_ratio;
use encoding::{decode, encode, map};
use velu_asm::ct::Public;
use velu_asm::special::{self, Fields, words_from_bytes, words_to_bytes};

use crate::Secret;

/// How an element is given.
pub enum Element<'a> {
    /// Its encoding, which is public and has yet to be checked.
    Encoded(&'a [u8; 32]),
    /// The uniform bytes that it is derived from.
    Derived(&'a Secret<64>),
}

/// The encoding of a multiple. `None` only for bytes that encode no element, or the identity.
pub fn multiply(scalar: &[u8; 32], element: Element) -> Option<Secret<32>> {
    special::run(Multiple(scalar, element))
}

struct Multiple<'a>(&'a [u8; 32], Element<'a>);

impl special::Job for Multiple<'_> {
    type Output = Option<Secret<32>>;

    #[inline(never)]
    fn run<B: Fields>(self) -> Self::Output {
        let mut point = match self.1 {
            Element::Encoded(bytes) => {
                let (point, is_valid) = decode::<B::P25519>(words_from_bytes(bytes));
                if !is_valid.reveal(Public::Wire) || *bytes == [0; 32] {
                    return None;
                }
                point
            }
            Element::Derived(uniform) => {
                let mut point = map(words_from_bytes(uniform.expose()));
                point.add(&Addend::new(&map(words_from_bytes(&uniform.expose()[32..]))), true);
                point
            }
        };
        point.multiply(self.0);
        let mut encoded = Secret::zero();
        words_to_bytes(&encode(&point), encoded.expose_mut());
        point.wipe();
        Some(encoded)
    }
}

#[cfg(test)]
mod tests {
    use curve25519_dalek::ristretto::CompressedRistretto;
    use curve25519_dalek::{RistrettoPoint, Scalar};

    use super::*;
    use crate::Context;

    /// Small numbers, those around p and 2^256, and random ones.
    fn inputs(cx: &mut Context) -> Vec<[u8; 32]> {
        let filled = |first: u8, middle: u8, last: u8| {
            *Secret::concat(&[&[first], &[middle; 30], &[last]]).expose()
        };
        let edges = |i: u8| {
            [filled(i, 0, 0), filled(i, 0, 0x80), filled(!i, 0xff, 0x7f), filled(!i, 0xff, 0xff)]
        };
        (0..40).flat_map(edges).chain((0..400).map(|_| cx.nonce())).collect()
    }

    #[test]
    fn multiples_of_derived_elements_are_curve25519_dalek_s() {
        let cx = &mut Context::seeded(1);
        let inputs = inputs(cx);
        for (mut scalar, half) in inputs.iter().copied().zip(inputs.iter().rev()) {
            scalar[31] &= 0x7f;
            let uniform = Secret::concat(&[half, &cx.nonce::<32>()]);
            let point = RistrettoPoint::from_uniform_bytes(uniform.expose());
            let expected = (Scalar::from_bytes_mod_order(scalar) * point).compress().0;
            assert_eq!(*multiply(&scalar, Element::Derived(&uniform)).unwrap().expose(), expected);
        }
    }

    #[test]
    fn the_same_encodings_are_refused_as_by_curve25519_dalek() {
        let (cx, mut accepted) = (&mut Context::seeded(2), 0);
        for bytes in inputs(cx) {
            let scalar = Scalar::from_bytes_mod_order(cx.nonce());
            let point = CompressedRistretto(bytes).decompress().filter(|_| bytes != [0; 32]);
            let ours = multiply(scalar.as_bytes(), Element::Encoded(&bytes));
            accepted += usize::from(ours.is_some());
            assert_eq!(
                ours.map(|ours| *ours.expose()),
                point.map(|point| (scalar * point).compress().0)
            );
        }
        assert!(accepted > 15);
    }
}
