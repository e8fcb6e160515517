//! The torsion subgroups from which the parties pick their kernels.

use super::extension::Words;

/// The x of P, Q and P − Q, which also determine their curve.
pub(super) type Basis = [Words; 3];

/// One party's subgroup of the first curve, y² = x³ + x.
pub(super) struct Torsion {
    pub degree: usize,
    /// Keys are below this power of two, the largest that is not above the subgroup's exponent.
    pub key_bits: usize,
    /// Entry n splits a walk of n isogenies: it is how many come first, from a multiple of the
    /// kernel point.
    pub strategy: &'static [u8],
    pub basis: Basis,
}
