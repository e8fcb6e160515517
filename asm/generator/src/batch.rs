//! One of CTIDH's batches, whose isogenies do not show which of its primes they use.

/// A run of isogenies whose degrees are among the primes with indices `first..=last`.
#[derive(Clone, Copy, PartialEq)]
pub struct Batch {
    pub first: usize,
    pub last: usize,
    pub steps: usize,
}
