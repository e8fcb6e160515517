//! Fields whose primes have a special shape: those of X25519, of the Costello-Hisil-Smith curve
//! and of SIDH. They share one element type, and one choice of back end.

#[cfg(velu_assembly)]
#[macro_use]
mod binding;
mod element;
mod inverse;
mod p127;
mod p25519;
mod p747;
mod words;

use element::Element;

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
}

/// F(p²) for p = 2^127 − 1 and i² = −1, as the real part and then the imaginary one. Each part is
/// in range if it is at most p.
pub trait Field127: Residue<4> {
    /// The complex conjugate, which is the p-th power.
    fn conjugate(&self) -> Self;
}

/// One back end's fields.
pub trait Fields {
    /// The field of X25519.
    type P25519: Field25519;
    /// The field of the Costello-Hisil-Smith curve.
    type P127: Field127;
    /// The integers modulo 2^260 · 3^153 · 5^105 − 1, for SIDH. Integers below it are in range.
    type P747: Residue<12>;
}

/// A computation over these fields, written once for every back end.
pub trait Job {
    /// What it computes.
    type Output;
    /// Computes it with `B`'s arithmetic.
    fn run<B: Fields>(self) -> Self::Output;
}

/// Runs a job on the current [`backend`](crate::backend()).
///
/// This is the only way to the assembly, so it never runs on a processor that lacks it.
#[inline]
pub fn run<J: Job>(job: J) -> J::Output {
    #[cfg(velu_assembly)]
    if crate::backend() == crate::Backend::Assembly {
        return job.run::<Assembly>();
    }
    job.run::<Portable>()
}

#[cfg(velu_assembly)]
enum Assembly {}

#[cfg(velu_assembly)]
impl Fields for Assembly {
    type P25519 = Element<p25519::Assembly, 4>;
    type P127 = Element<p127::Assembly, 4>;
    type P747 = Element<p747::Assembly, 12>;
}

enum Portable {}

impl Fields for Portable {
    type P25519 = Element<p25519::Portable, 4>;
    type P127 = Element<p127::Portable, 4>;
    type P747 = Element<p747::Portable, 12>;
}

/// The little-endian words of `8 * N` bytes.
pub fn words_from_bytes<const N: usize>(bytes: &[u8]) -> [u64; N] {
    let (words, _) = bytes.as_chunks();
    core::array::from_fn(|i| u64::from_le_bytes(words[i]))
}

/// The reverse of [`words_from_bytes`].
pub fn words_to_bytes(words: &[u64], bytes: &mut [u8]) {
    for (bytes, word) in bytes.as_chunks_mut().0.iter_mut().zip(words) {
        *bytes = word.to_le_bytes();
    }
}
