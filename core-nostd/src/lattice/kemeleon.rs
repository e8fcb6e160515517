//! Kemeleon (Günther, Stebila and Veitch), without rejection and at t = 132: an ML-KEM key's
//! polynomials as uniform bytes. Both directions are constant-time.
//!
//! A polynomial is the integer whose digits in base q are its coefficients. A random multiple of
//! q^256 is added, to fill 391 bytes.

use crypto_bigint::{Limb, NonZero, U320, Uint};
use velu_asm::ct::Mask;
use zeroize::Zeroizing;

use super::vector::{Q, digits, pack, unpack};
use crate::secret::wipe;
use crate::{Context, Secret};

/// The length of a polynomial in an ML-KEM key.
pub const PACKED_BYTES: usize = 384;
/// The length of its encoding.
pub const ENCODED_BYTES: usize = 391;

type Integer = Uint<{ (ENCODED_BYTES + 1) / Limb::BYTES }>;

/// ⌊2^3128 / q^256⌋. Every smaller multiple leaves room for any polynomial, and leaving out the one
/// more that some have room for keeps an encoding within 2^-132 of uniform.
const MULTIPLES: NonZero<U320> = NonZero::<U320>::new_unwrap(U320::from_be_hex(
    "000000000000000000000000000000000000000000000017dbf2ed10a13b10710cb76d16ab95a0d3",
));
const PAIR: Limb = Limb::from_u32(Q * Q);

/// A uniform multiple, to within 2^-187, as a little-endian integer.
pub fn random_multiple(cx: &mut Context) -> Secret<{ U320::BYTES }> {
    let wide = Zeroizing::new(U320::from_le_slice(cx.secret::<{ U320::BYTES }>().expose()));
    Secret::concat(&[&wide.rem(&MULTIPLES).to_le_bytes()])
}

/// Encodes a polynomial, whose coefficients are below q.
#[inline(never)]
pub fn encode(
    polynomial: &[u8; PACKED_BYTES],
    multiple: &Secret<{ U320::BYTES }>,
    encoded: &mut [u8; ENCODED_BYTES],
) {
    let mut value: Zeroizing<Integer> = U320::from_le_slice(multiple.expose()).resize().into();
    for &pair in polynomial.as_chunks().0.iter().rev() {
        let [low, high] = unpack(pair);
        let mut carry = Limb::from_u32(high.wrapping_mul(Q).wrapping_add(low));
        for limb in value.as_mut_limbs() {
            (*limb, carry) = limb.carrying_mul_add(PAIR, Limb::ZERO, carry);
        }
    }
    let limbs = value.as_limbs().iter().flat_map(|limb| limb.0.to_le_bytes());
    encoded.iter_mut().zip(limbs).for_each(|(to, from)| *to = from);
}

/// Any bytes stand for a polynomial.
///
/// The integer is divided by q² again and again, in digits of 24 bits. Each digit of a quotient may
/// be one too small, so that a remainder is below 1.4q² and the next digit below 1.4 · 2^24.
#[inline(never)]
pub fn decode(encoded: &[u8; ENCODED_BYTES], polynomial: &mut [u8; PACKED_BYTES]) {
    const BY_PAIR: u64 = (1 << 50) / (Q * Q) as u64;

    let mut value = [0u32; ENCODED_BYTES.div_ceil(3)];
    encoded
        .iter()
        .enumerate()
        .for_each(|(i, &byte)| value[i / 3] |= u32::from(byte) << (8 * (i % 3)));
    for (done, pair) in polynomial.as_chunks_mut().0.iter_mut().enumerate() {
        // Each division takes off more than 23 bits.
        let (length, mut rest) = ((8 * ENCODED_BYTES - 23 * done).div_ceil(24), 0u32);
        for digit in value[..length].iter_mut().rev() {
            let top = (rest << 6).wrapping_add(*digit >> 18);
            let quotient = (u64::from(top).wrapping_mul(BY_PAIR) >> 32) as u32;
            rest = (rest << 24).wrapping_add(*digit).wrapping_sub(quotient.wrapping_mul(Q * Q));
            *digit = quotient;
        }
        let over = !Mask::less(rest, Q * Q);
        value[0] = value[0].wrapping_add(over.bit());
        *pair = pack(digits(rest.wrapping_sub(over.select(Q * Q, 0))));
    }
    wipe(&mut value);
}

#[cfg(test)]
mod tests {
    use num_bigint::BigUint;

    use super::*;
    use crate::lattice::{ml_kem_768, vector};

    fn integer(polynomial: &[u8]) -> BigUint {
        let digits = polynomial.as_chunks().0.iter().flat_map(|&pair| unpack(pair));
        digits.rev().fold(BigUint::ZERO, |value, digit| value * Q + digit)
    }

    #[test]
    fn any_bytes_decode_to_their_digits_and_encode_again() {
        let (cx, modulus) = (&mut Context::seeded(1), BigUint::from(Q).pow(256));
        let multiples = BigUint::from_bytes_le(&MULTIPLES.to_le_bytes());
        assert_eq!(multiples, (BigUint::from(1u8) << (8 * ENCODED_BYTES)) / &modulus);

        let mut largest = [0; ENCODED_BYTES];
        largest.copy_from_slice(&(&multiples * &modulus - 1u8).to_bytes_le());
        let random: Vec<_> = (0..50).map(|_| cx.nonce()).collect();
        for bytes in random.into_iter().chain([[0; _], [0xff; _], largest]) {
            let (mut polynomial, mut encoded) = ([0; PACKED_BYTES], [0; ENCODED_BYTES]);
            decode(&bytes, &mut polynomial);
            assert!(vector::is_canonical_vartime(&polynomial));
            assert_eq!(integer(&polynomial), BigUint::from_bytes_le(&bytes) % &modulus);

            let multiple = random_multiple(cx);
            encode(&polynomial, &multiple, &mut encoded);
            let multiple = BigUint::from_bytes_le(multiple.expose());
            assert!(multiple < multiples && multiple.bits() > 110);
            assert_eq!(
                BigUint::from_bytes_le(&encoded),
                integer(&polynomial) + multiple * &modulus
            );
        }
    }

    /// The start of the first vector in appendix E.1.1 of draft-vos-cfrg-pqpake-03.
    #[test]
    fn encodes_the_draft_s_key() {
        let seed = "f9977a57ce9d3a29bc4ea75165418069778d67ea4252d769c01e1c0432ae6afd\
                    299bb671bad040d6566e536acf8281ff95ef912e9b529db896643341e7bb93e7";
        let mut key = [0; ml_kem_768::KEY_BYTES];
        ml_kem_768::KEM.public_key(&Secret::concat(&[&hex::decode(seed).unwrap()]), &mut key);
        let m: BigUint = "1461349808863529180497329162631953944652".parse().unwrap();
        let (mut multiple, mut encoded) = (m.to_bytes_le(), [0; ENCODED_BYTES]);
        multiple.resize(U320::BYTES, 0);
        encode(key.first_chunk().unwrap(), &Secret::concat(&[&multiple]), &mut encoded);
        assert_eq!(hex::encode(&encoded[..16]), "5ea2b05e499be19c3d1d4ea212d6dc5f");
        assert_eq!(hex::encode(&encoded[384..]), "373753211f142e");
    }
}
