//! What the back ends need to know of a prime.

use super::element::Routines;
use super::limbs::Limbs;
use super::wide::vector::Block;
use crate::Array;

pub(crate) trait Modulus: Copy + 'static {
    /// An integer of the prime's length, in machine words.
    type Words: Array<usize>;
    /// One item for each 512 bits.
    type Blocks<T: Copy + Send + Sync>: Array<T>;
    /// The routines of [`Backend::Assembly`](crate::Backend::Assembly).
    type Assembly: Routines<Self>;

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

/// Makes a type the prime of the caller's module `constants`.
macro_rules! prime {
    ($name:ident, bits: $bits:literal, assembly: $assembly:ty) => {
        const _: () = {
            use $crate::montgomery::limbs::{Limbs, bytes, words};
            use $crate::montgomery::wide::vector::{Block, in_every_lane};

            impl $crate::montgomery::modulus::Modulus for $name {
                type Words = [usize; $bits / usize::BITS as usize];
                type Blocks<T: Copy + Send + Sync> = [T; $bits / 512];
                type Assembly = $assembly;

                const ZERO: Limbs<Self> = Limbs(words(&[]));
                const ONE: Limbs<Self> = Limbs(words(&[1]));
                const P: Limbs<Self> = Limbs(words(&constants::P));
                const R: Limbs<Self> = Limbs(words(&constants::R));
                const R_SQUARED: Limbs<Self> = Limbs(words(&constants::R_SQUARED));
                const MINUS_P_INVERSE: u64 = constants::MINUS_P_INVERSE;

                const WIDE_P: &[u64] = &constants::WIDE_P;
                const WIDE_R_SQUARED: &[u64] = &constants::WIDE_R_SQUARED;
                const WIDE_ZERO: Self::Blocks<Block> = in_every_lane(&[]);
                const WIDE_ONE: Self::Blocks<Block> = in_every_lane(&constants::WIDE_R);
            }

            impl $crate::Prime for $name {
                type Bytes = [u8; $bits / 8];

                const MODULUS: Self::Bytes = bytes(&constants::P);
                const ZEROS: Self::Bytes = [0; _];
                const MAX_TERMS: usize = constants::MAX_TERMS;

                fn wide_is_quick() -> bool {
                    use $crate::montgomery::wide::Gate;

                    static GATE: Gate = Gate::new();
                    GATE.admits_ifma::<Self>()
                }
            }

            assert!(constants::MAX_TERMS <= $crate::MAX_TERMS);
        };
    };
}
