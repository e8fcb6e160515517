//! Exponent vectors, which name an element of the class group by its small prime ideals.

/// How many small primes there are: 3, 5, …, 373 and 587.
pub const PRIME_COUNT: usize = 74;

/// How often to step along each prime's ideal. A negative count takes kernels from the twist.
pub type Exponents<T> = [T; PRIME_COUNT];
