//! The numbers that define CSIDH-512.

use num_bigint::BigUint;

use crate::files::rows;

/// How many small primes there are.
pub const COUNT: usize = 74;

/// The odd primes up to 373, and 587.
pub const PRIMES: [usize; COUNT] = {
    let mut primes = [587; COUNT];
    let (mut found, mut candidate) = (0, 3);
    while found < COUNT - 1 {
        let mut divisor = 3;
        while candidate % divisor != 0 {
            divisor += 2;
        }
        if divisor == candidate {
            primes[found] = candidate;
            found += 1;
        }
        candidate += 2;
    }
    primes
};

pub fn modulus() -> BigUint {
    PRIMES.iter().product::<BigUint>() * 4u8 - 1u8
}

/// The class number, and the logarithm of each prime's ideal.
pub fn class_group() -> (BigUint, Vec<BigUint>) {
    let mut numbers = rows(include_str!("../parameters/class-group.txt"))
        .map(|row| BigUint::parse_bytes(row[1].as_bytes(), 16).expect("a number in hex"));
    (numbers.next().expect("the order"), numbers.collect())
}
