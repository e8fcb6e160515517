//! Random numbers that repeat, CSIDH-512's prime and bad curves, and other small helpers.

use std::path::Path;

use chacha20::ChaCha8Rng;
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

pub fn modulus() -> num_bigint::BigUint {
    let is_prime = |n: &u32| (2..*n).all(|d| !n.is_multiple_of(d));
    (3..=373).filter(is_prime).product::<num_bigint::BigUint>() * 587u32 * 4u32 - 1u32
}

pub fn encode(value: &num_bigint::BigUint) -> [u8; 64] {
    let mut bytes = value.to_bytes_le();
    bytes.resize(64, 0);
    bytes.try_into().unwrap()
}

/// A curve of each kind that must be rejected, with the word for it.
pub fn bad_curves() -> [([u8; 64], &'static str); 5] {
    [
        (encode(&modulus()), "not canonical"),
        ([0xff; 64], "not canonical"),
        (encode(&2u8.into()), "singular"),
        (encode(&(modulus() - 2u8)), "singular"),
        (encode(&1u8.into()), "ordinary"),
    ]
}
