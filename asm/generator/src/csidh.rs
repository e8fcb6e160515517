//! The three sizes of CSIDH: each one's small primes, and what is asked of its key plan.

use std::sync::LazyLock;

use num_bigint::BigUint;

use crate::chains::Chain;
use crate::ratios::{self, Ratios};

/// One size. The modulus is four times the product of the primes, less one.
pub struct Csidh {
    /// The bits of an encoded element.
    pub bits: usize,
    pub primes: Vec<usize>,
    /// Each prime's shortest chain.
    pub chains: Vec<Chain>,
    /// Two sampled keys may be equal with chance 2^-`key_bits` at most, so there are more keys than that.
    pub key_bits: f64,
    pub ratios: Ratios,
    pub limits: Limits,
}

/// The lengths of `velu-core`'s arrays, which a device keeps on its stack.
#[derive(Clone, Copy)]
pub struct Limits {
    pub batches: usize,
    pub babies: usize,
    pub giants: usize,
}

/// The odd primes up to 373, and 587.
pub static CSIDH_512: LazyLock<Csidh> = LazyLock::new(|| {
    let limits = Limits { batches: 16, babies: 5, giants: 30 };
    Csidh::new(512, odd_primes(373).chain([587]), 256.0, ratios::RATIOS_512, limits)
});

/// highctidh's: the odd primes up to 733, and 983.
pub static CSIDH_1024: LazyLock<Csidh> = LazyLock::new(|| {
    let limits = Limits { batches: 32, babies: 7, giants: 40 };
    Csidh::new(1024, odd_primes(733).chain([983]), 256.0, ratios::RATIOS_1024, limits)
});

/// highctidh's: the odd primes up to 1459 without 5, and 3413.
pub static CSIDH_2048: LazyLock<Csidh> = LazyLock::new(|| {
    let limits = Limits { batches: 40, babies: 7, giants: 48 };
    let primes = odd_primes(1459).filter(|&prime| prime != 5).chain([3413]);
    Csidh::new(2048, primes, 220.0, ratios::RATIOS_2048, limits)
});

/// The sizes whose class groups nobody knows.
pub fn larger() -> [&'static Csidh; 2] {
    [&CSIDH_1024, &CSIDH_2048]
}

fn odd_primes(up_to: usize) -> impl Iterator<Item = usize> {
    (3..=up_to).filter(|candidate| (2..*candidate).all(|divisor| candidate % divisor != 0))
}

impl Csidh {
    fn new(
        bits: usize,
        primes: impl Iterator<Item = usize>,
        key_bits: f64,
        ratios: Ratios,
        limits: Limits,
    ) -> Self {
        let primes: Vec<_> = primes.collect();
        let chains = primes.iter().map(|&prime| Chain::shortest(prime)).collect();
        Self { bits, primes, chains, key_bits, ratios, limits }
    }

    pub fn modulus(&self) -> BigUint {
        self.primes.iter().product::<BigUint>() * 4u8 - 1u8
    }

    /// The file of its key plan, in `parameters/`.
    pub fn key_batches(&self) -> String {
        format!("key-batches-{}.txt", self.bits)
    }
}
