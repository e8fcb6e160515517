//! Computations that are written once for every back end.

use super::modulus::Characteristic;
use crate::{Field, FieldVector};

/// A computation over a field, written once for every back end.
pub trait Job<P: Characteristic> {
    /// What it computes.
    type Output;
    /// Computes it with `F`'s arithmetic.
    fn run<F: Field<Bytes = P::Bytes>>(self) -> Self::Output;
}

/// [`SIMD_LANES`](crate::SIMD_LANES) computations over a field, written once for every back end.
pub trait WideJob<P: Characteristic> {
    /// Computes them with `F`'s arithmetic.
    fn run<F: FieldVector<Scalar: Field<Bytes = P::Bytes>>>(self);
}
