//! An element as words in memory.

use num_bigint::BigUint;

use crate::assembly::listing::Listing;

pub const N: usize = 16;

/// Puts a constant of `N` words after a routine's last instruction.
pub fn constant(s: &mut Listing, label: u32, name: &str, value: &BigUint) {
    s.comment(name);
    emit!(s, ".p2align 2");
    s.label(label);
    let words = value.to_u32_digits();
    assert_eq!(words.len(), N);
    words.iter().for_each(|word| emit!(s, ".word {word:#010x}"));
}
