//! An entry of the table of small primes.

/// A small prime, and the differential addition chain that multiplies a point by it.
pub(crate) struct Prime {
    pub value: u16,
    /// A bit for each of the chain's `length` additions.
    pub chain: u16,
    pub length: u8,
}
