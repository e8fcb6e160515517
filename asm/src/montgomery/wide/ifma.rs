//! The vector instructions of AVX-512 IFMA.

use core::arch::x86_64::{
    __m512i, _mm512_add_epi64, _mm512_and_si512, _mm512_madd52hi_epu64, _mm512_madd52lo_epu64,
    _mm512_srai_epi64, _mm512_sub_epi64,
};
use core::mem::transmute;

use super::vector::{LIMB_BITS, Row, Vector};

pub(super) fn is_available() -> bool {
    cpufeatures::new!(ifma, "avx512f", "avx512ifma");
    ifma::get()
}

/// Only the parent module names this type, after it has checked the processor.
#[derive(Clone, Copy)]
pub(super) struct Ifma(__m512i);

macro_rules! instructions {
    ($($name:ident($($operand:ident),*) = $intrinsic:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($operand: Self),*) -> Self {
            // SAFETY: the processor was checked.
            Self(unsafe { $intrinsic(self.0, $($operand.0),*) })
        }
    )*};
}

impl Vector for Ifma {
    #[inline(always)]
    fn enter<T>(kernel: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx512f,avx512ifma")]
        fn enabled<T>(kernel: impl FnOnce() -> T) -> T {
            kernel()
        }
        // SAFETY: the processor was checked.
        unsafe { enabled(kernel) }
    }

    #[inline(always)]
    fn load(row: &Row) -> Self {
        // SAFETY: both are 64 bytes, and every pattern is valid in either.
        Self(unsafe { transmute::<Row, __m512i>(*row) })
    }

    #[inline(always)]
    fn store(self) -> Row {
        // SAFETY: as for `load`.
        unsafe { transmute::<__m512i, Row>(self.0) }
    }

    instructions! {
        add(other) = _mm512_add_epi64;
        sub(other) = _mm512_sub_epi64;
        and(other) = _mm512_and_si512;
        carry() = _mm512_srai_epi64::<{ LIMB_BITS as u32 }>;
        add_low(a, b) = _mm512_madd52lo_epu64;
        add_high(a, b) = _mm512_madd52hi_epu64;
    }
}
