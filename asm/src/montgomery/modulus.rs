//! What the back ends need to know of a prime.

use super::limbs::{Length, Limbs};
use super::wide::vector::Block;
use crate::Array;

pub(crate) trait Modulus: Length {
    /// One item for each 512 bits.
    type Blocks<T: Copy + Send + Sync>: Array<T>;

    const ZERO: Limbs<Self>;
    const ONE: Limbs<Self>;
    const P: Limbs<Self>;
    /// 2^bits and its square, modulo p.
    const R: Limbs<Self>;
    const R_SQUARED: Limbs<Self>;
    /// −1/p modulo 2^64.
    const MINUS_P_INVERSE: u64;

    /// The same in limbs of 52 bits, whose radix has 8 bits more for each block.
    const WIDE_P: &[u64];
    const WIDE_R_SQUARED: &[u64];
    /// Zero and the radix, in every SIMD lane.
    const WIDE_ZERO: Self::Blocks<Block>;
    const WIDE_ONE: Self::Blocks<Block>;
}

/// What the users of a prime's field need to know of it.
#[expect(private_bounds, reason = "the limbs are nobody else's business")]
pub trait Characteristic: Modulus {
    /// An encoded element, little-endian.
    type Bytes: Array<u8>;

    /// The prime itself.
    const MODULUS: Self::Bytes;
    /// The encoding of zero.
    const ZEROS: Self::Bytes;
    /// The most products that [`FieldVector::dot`](crate::FieldVector::dot) sums.
    const MAX_TERMS: usize;
}
