//! Continued-fraction differential addition chains.
//!
//! A chain starts from (1, 2, 3). In state (a, b, a + b), a clear bit keeps b and a set bit keeps
//! a; the other is the difference for the next addition.

/// A chain of `length` additions, each chosen by one of `bits`, lowest first.
#[derive(Clone, Copy)]
pub struct Chain {
    pub bits: u16,
    pub length: usize,
}

impl Chain {
    /// The first of the shortest chains that end at `prime`.
    pub fn shortest(prime: usize) -> Self {
        // Any b below the prime fixes the way back to (1, 2), as in Euclid's algorithm.
        let back_from = |mut b: usize| {
            let (mut a, mut chain) = (prime - b, Self { bits: 0, length: 0 });
            while (a, b) != (1, 2) {
                if chain.length == 16 {
                    return None;
                }
                let kept_a = a < b - a;
                (a, b) = (a.min(b - a), a.max(b - a));
                chain =
                    Self { bits: chain.bits << 1 | u16::from(kept_a), length: chain.length + 1 };
            }
            Some(chain)
        };
        let chains = (prime / 2 + 1..prime).filter_map(back_from);
        chains.min_by_key(|chain| (chain.length, chain.bits)).expect("a chain")
    }
}
