//! Fields whose primes have a special shape: those of X25519, of the Costello-Hisil-Smith curve
//! and of SIDH. They share one element type, and one choice of back end.

/// The inverse of an element that is an integer modulo `$p`, a prime of `$bits` bits.
macro_rules! inverse {
    ($value:expr, $p:expr, $bits:literal) => {
        core::cfg_select! {
            target_pointer_width = "64" => {
                const { &super::inverse::Modulus::<{ ($bits + 6usize).div_ceil(60) }>::new(&$p, $bits) }.invert($value)
            }
            _ => { super::power::invert($value, &$p) }
        }
    };
}

#[cfg(velu_assembly)]
#[macro_use]
mod binding;
#[cfg(target_pointer_width = "64")]
mod division;
mod element;
#[cfg(target_pointer_width = "64")]
mod inverse;
mod p127;
mod p25519;
mod p747;
#[cfg(not(target_pointer_width = "64"))]
mod power;
mod residue;
mod words;

use element::Element;
pub use residue::{Field127, Field25519, Residue};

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
    let _guard = crate::processor::Guard::enter();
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
