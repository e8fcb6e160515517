//! The shortest continued-fraction differential addition chain for each prime.
//!
//! A chain starts from (1, 2, 3). In state (a, b, a + b), a clear bit keeps b and a set bit keeps
//! a; the other is the difference for the next addition.

use std::sync::LazyLock;

use crate::csidh512::{COUNT, PRIMES};

/// A chain of `length` additions, each chosen by one of `bits`, lowest first.
#[derive(Clone, Copy)]
pub struct Chain {
    pub bits: u16,
    pub length: usize,
}

impl Chain {
    fn end(self) -> usize {
        let step = |(a, b), i: usize| (if self.bits >> i & 1 == 1 { a } else { b }, a + b);
        let (a, b) = (0..self.length).fold((1, 2), step);
        a + b
    }
}

pub static SHORTEST: LazyLock<[Chain; COUNT]> = LazyLock::new(|| {
    let all =
        || (0..15).flat_map(|length| (0..1 << length).map(move |bits| Chain { bits, length }));
    PRIMES.map(|prime| all().find(|chain| chain.end() == prime).expect("a chain"))
});

/// The length of chain that hides which of the primes `first..=last` is used.
pub fn covering_length(first: usize, last: usize) -> usize {
    SHORTEST[first..=last].iter().map(|chain| chain.length).fold(0, usize::max)
}
