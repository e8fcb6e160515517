//! CSIDH-512's class group.

use num_bigint::BigUint;

use crate::files::rows;

/// How many small primes there are.
pub const COUNT: usize = 74;

/// The class number, and the logarithm of each prime's ideal.
pub fn structure() -> (BigUint, Vec<BigUint>) {
    let mut numbers = rows(include_str!("../parameters/class-group.txt"))
        .map(|row| BigUint::parse_bytes(row[1].as_bytes(), 16).expect("a number in hex"));
    (numbers.next().expect("the order"), numbers.collect())
}
