//! What each of the special fields offers.

use crate::Arithmetic;
use crate::ct::Mask;

/// A field element that is encoded in `N` words, least significant first.
pub trait Residue<const N: usize>: Arithmetic<Masks = Mask> {
    /// Decodes words that are in the range which the field states.
    fn from_words(words: [u64; N]) -> Self;
    /// The canonical encoding.
    fn to_words(&self) -> [u64; N];
    /// `self + product`, which may be quicker than `add`. Both must come from `mul` or `square`,
    /// whose results are smaller than an element can be.
    fn add_product(&self, product: &Self) -> Self;
    /// `self - product`, where both must come from `mul` or `square`.
    fn sub_product(&self, product: &Self) -> Self;
    /// `set` if the mask is set, and otherwise `clear`.
    fn select(mask: Mask, set: &Self, clear: &Self) -> Self;
    /// `1 / self`, and zero for zero.
    fn invert(&self) -> Self;
}

/// The integers modulo 2^255 − 19. Any four words are in range.
pub trait Field25519: Residue<4> {
    /// `self + 121666 * other`. That constant is Curve25519's (A + 2) / 4.
    fn add_a24_times(&self, other: &Self) -> Self;

    /// X and Z of a multiple of the point of Curve25519 with this x, if this back end and processor
    /// have a ladder in vector registers. The scalar is little-endian, even, and below 2^255.
    #[inline(always)]
    fn vector_ladder(&self, _scalar: &[u8; 32]) -> Option<[Self; 2]> {
        None
    }
}

/// F(p²) for p = 2^127 − 1 and i² = −1, as the real part and then the imaginary one. Each part is
/// in range if it is at most p.
pub trait Field127: Residue<4> {
    /// The complex conjugate, which is the p-th power.
    fn conjugate(&self) -> Self;
}
