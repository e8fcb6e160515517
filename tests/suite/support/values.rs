//! Random numbers that repeat, CSIDH's primes and bad curves, and other small helpers.

use std::path::Path;

use chacha20::ChaCha8Rng;
use num_bigint::BigUint;
use rand_core::SeedableRng;
use velu_core::Context;

pub fn seeded(seed: u64) -> Context<'static> {
    Context::new(&mut ChaCha8Rng::seed_from_u64(seed))
}

/// A number below `bound`.
pub fn below(bound: usize, cx: &mut Context) -> usize {
    usize::from_le_bytes(cx.nonce()) % bound
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

#[track_caller]
pub fn assert_says(text: impl ToString, phrase: &str) {
    let text = text.to_string();
    assert!(text.contains(phrase), "{text:?} does not say {phrase:?}");
}

/// One of CSIDH's primes, from its definition.
pub fn prime(bits: usize) -> BigUint {
    let (up_to, without, last) = match bits {
        512 => (373, 0, 587u32),
        1024 => (733, 0, 983),
        _ => (1459, 5, 3413),
    };
    let is_prime = |n: &u32| *n != without && (2..*n).all(|d| !n.is_multiple_of(d));
    (3..=up_to).filter(is_prime).product::<BigUint>() * last * 4u32 - 1u32
}

pub fn encode_at(bits: usize, value: &BigUint) -> Vec<u8> {
    let mut bytes = value.to_bytes_le();
    bytes.resize(bits / 8, 0);
    bytes
}

pub fn encode(value: &BigUint) -> [u8; 64] {
    encode_at(512, value).try_into().unwrap()
}

/// A curve of each kind that must be rejected, with the word for it.
pub fn bad_curves_at(bits: usize) -> [(Vec<u8>, &'static str); 5] {
    [
        (encode_at(bits, &prime(bits)), "not canonical"),
        (vec![0xff; bits / 8], "not canonical"),
        (encode_at(bits, &2u8.into()), "singular"),
        (encode_at(bits, &(prime(bits) - 2u8)), "singular"),
        (encode_at(bits, &1u8.into()), "ordinary"),
    ]
}

pub fn bad_curves() -> [([u8; 64], &'static str); 5] {
    bad_curves_at(512).map(|(curve, cause)| (curve.try_into().unwrap(), cause))
}
