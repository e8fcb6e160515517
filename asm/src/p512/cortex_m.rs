//! Binds the generated assembly for a Cortex-M, where the radix is 2^544 and an element is below
//! p + 2^482.
//!
//! Results are returned by value, so the compiler has them written straight to their destination.

use core::arch::naked_asm;

use super::constants;
use super::element::{Fp, Routines, subtract_p_once};
use super::limbs::Limbs;
use crate::ct::Mask;

macro_rules! routine {
    ($name:ident($($argument:tt)*) $(-> $result:ty)?, $($operand:tt)*) => {
        #[unsafe(naked)]
        #[cfg_attr(velu_ram_code, unsafe(link_section = concat!(".data.velu_ram_code.p512_", stringify!($name))))]
        unsafe extern "C" fn $name($($argument)*) $(-> $result)? {
            // The Cortex-M4's instructions are a subset of the M33's.
            naked_asm!(".cpu cortex-m4", include_str!(concat!("armv8m/", stringify!($name), ".s")), $($operand)*)
        }
    };
}

routine!(add(a: &Limbs, b: &Limbs) -> Limbs, options(raw));
routine!(sub(a: &Limbs, b: &Limbs) -> Limbs, options(raw));
routine!(assign_if(a: &mut Limbs, b: &Limbs, mask: usize), options(raw));
routine!(swap_if(a: &mut Limbs, b: &mut Limbs, mask: usize), options(raw));
routine!(mul(a: &Limbs, b: &Limbs) -> Limbs, reduce = sym reduce);
routine!(square(a: &Limbs) -> Limbs, reduce = sym reduce);
routine!(dot(a: *const Limbs, b: *const Limbs, terms: usize) -> Limbs, reduce = sym reduce);
// Only those three come here, and they jump.
routine!(reduce(), options(raw));

/// Points `mul`'s result at `a`; `mul` reads all its input before it writes.
#[unsafe(naked)]
#[cfg_attr(velu_ram_code, unsafe(link_section = ".data.velu_ram_code.p512_mul_assign"))]
unsafe extern "C" fn mul_assign(a: &mut Limbs, b: &Limbs) {
    naked_asm!("mov r2, r1", "mov r1, r0", "b.w {mul}", mul = sym mul)
}

#[derive(Clone, Copy)]
pub(super) struct Assembly;

impl Routines for Assembly {
    const R: Limbs = Limbs::from_words(constants::LONG_R);
    const R_SQUARED: Limbs = Limbs::from_words(constants::LONG_R_SQUARED);

    #[inline(always)]
    fn add(a: &Limbs, b: &Limbs) -> Limbs {
        // SAFETY: the target has these instructions, and the routine touches only its operands.
        unsafe { add(a, b) }
    }

    #[inline(always)]
    fn sub(a: &Limbs, b: &Limbs) -> Limbs {
        // SAFETY: as for `add`.
        unsafe { sub(a, b) }
    }

    #[inline(always)]
    fn mul(a: &Limbs, b: &Limbs) -> Limbs {
        // SAFETY: as for `add`.
        unsafe { mul(a, b) }
    }

    #[inline(always)]
    fn mul_assign(a: &mut Limbs, b: &Limbs) {
        // SAFETY: as for `add`; the result goes to `a`.
        unsafe { mul_assign(a, b) }
    }

    #[inline(always)]
    fn square(a: &Limbs) -> Limbs {
        // SAFETY: as for `add`.
        unsafe { square(a) }
    }

    #[inline(always)]
    fn dot(a: &[Fp<Self>], b: &[Fp<Self>]) -> Limbs {
        // SAFETY: `Fp` is transparent over `Limbs`, and `FieldVector::dot`, the one caller, has checked
        // that both slices hold `a.len()` elements and that there is at least one.
        unsafe { dot(a.as_ptr().cast(), b.as_ptr().cast(), a.len()) }
    }

    #[inline(never)]
    fn canonical(a: &Limbs) -> Limbs {
        subtract_p_once(a)
    }

    #[inline(always)]
    fn assign_if(a: &mut Limbs, b: &Limbs, mask: Mask) {
        // SAFETY: as for `add`.
        unsafe { assign_if(a, b, mask.word()) }
    }

    #[inline(always)]
    fn swap_if(a: &mut Limbs, b: &mut Limbs, mask: Mask) {
        // SAFETY: as for `add`.
        unsafe { swap_if(a, b, mask.word()) }
    }
}
