//! What every stored record starts with: its format, its suite and the name of its seed.

use super::Suite;
use crate::Secret;
use crate::hash::kmac;

const FORMAT: u8 = 1;
pub const HEADER_BYTES: usize = 18;

/// A name for a seed that is safe to store beside the accounts.
pub fn fingerprint(seed: &Secret<32>) -> [u8; 16] {
    *kmac(seed.expose(), "velu seed fingerprint 1", &[]).expose()
}

pub fn header(suite: Suite, seed: &[u8; 16]) -> [u8; HEADER_BYTES] {
    *Secret::concat(&[&[FORMAT, suite as u8], seed]).expose()
}

/// The suite, the seed's name and the rest. `None` if the bytes are damaged, or from a later version.
pub fn split_header(record: &[u8]) -> Option<(Suite, &[u8; 16], &[u8])> {
    let (suite, rest) = record.strip_prefix(&[FORMAT])?.split_first()?;
    let (seed, rest) = rest.split_first_chunk()?;
    Some((Suite::from_code(*suite).ok()?, seed, rest))
}
