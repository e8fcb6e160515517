//! Binds the generated assembly, which offers the same five routines on every architecture.
//!
//! Results are returned by value, so the compiler can have them written straight to their destination.
//! On a Cortex-M the radix is 2^544 and an element is below p + 2^482.

use core::arch::naked_asm;

#[cfg(target_arch = "arm")]
use {
    super::constants,
    crate::ct::Mask,
    crate::montgomery::{element::subtract_p_once, modulus::Modulus},
};

use super::P512;
use crate::montgomery::element::{Fp, Routines};
use crate::montgomery::limbs;

type Limbs = limbs::Limbs<P512>;

/// A function whose body is assembly.
macro_rules! naked {
    ($abi:literal $name:ident($($argument:tt)*) $(-> $result:ty)?: $($body:tt)*) => {
        #[unsafe(naked)]
        #[cfg_attr(velu_ram_code, unsafe(link_section = concat!(".data.velu_ram_code.p512_", stringify!($name))))]
        unsafe extern $abi fn $name($($argument)*) $(-> $result)? {
            naked_asm!($($body)*)
        }
    };
}

/// `listing` makes a function of a file. `into` is a jump that gives one a place for its result as
/// a first argument, and `in_place` points `mul`'s result at its first operand.
macro_rules! routines {
    ($abi:literal, into: $into:literal, in_place: $in_place:literal) => {
        listing!(add(a: &Limbs, b: &Limbs) -> Limbs);
        listing!(sub(a: &Limbs, b: &Limbs) -> Limbs);
        listing!(mul(a: &Limbs, b: &Limbs) -> Limbs, reduces);
        listing!(square(a: &Limbs) -> Limbs, reduces);
        listing!(dot(a: *const Limbs, b: *const Limbs, terms: usize) -> Limbs, reduces);
        naked!($abi add_into(result: &mut Limbs, a: &Limbs, b: &Limbs): $into, sym add);
        naked!($abi sub_into(result: &mut Limbs, a: &Limbs, b: &Limbs): $into, sym sub);
        naked!($abi mul_into(result: &mut Limbs, a: &Limbs, b: &Limbs): $into, sym mul);
        naked!($abi mul_assign(a: &mut Limbs, b: &Limbs): $in_place, sym mul);
    };
}

core::cfg_select! {
    target_arch = "x86_64" => {
        macro_rules! listing {
            ($name:ident $arguments:tt -> Limbs $(, reduces)?) => {
                naked!("sysv64" $name $arguments -> Limbs:
                    include_str!(concat!("x86_64/", stringify!($name), ".s")), options(raw));
            };
        }
        routines!("sysv64", into: "jmp {}", in_place: "mov rdx, rsi\nmov rsi, rdi\njmp {}");
    }
    target_arch = "aarch64" => {
        macro_rules! listing {
            ($name:ident $arguments:tt -> Limbs $(, reduces)?) => {
                naked!("C" $name $arguments -> Limbs:
                    include_str!(concat!("aarch64/", stringify!($name), ".s")), options(raw));
            };
        }
        routines!("C", into: "mov x8, x0\nmov x0, x1\nmov x1, x2\nb {}", in_place: "mov x8, x0\nb {}");
    }
    target_arch = "arm" => {
        // The Cortex-M4's instructions are a subset of the M33's.
        macro_rules! listing {
            ($name:ident $arguments:tt -> Limbs, reduces) => {
                naked!("C" $name $arguments -> Limbs: ".cpu cortex-m4",
                    include_str!(concat!("armv8m/", stringify!($name), ".s")), reduce = sym reduce);
            };
            ($name:ident $arguments:tt $(-> $result:ty)?) => {
                naked!("C" $name $arguments $(-> $result)?: ".cpu cortex-m4",
                    include_str!(concat!("armv8m/", stringify!($name), ".s")), options(raw));
            };
        }
        routines!("C", into: "b.w {}", in_place: "mov r2, r1\nmov r1, r0\nb.w {}");
        listing!(assign_if(a: &mut Limbs, b: &Limbs, mask: usize));
        listing!(swap_if(a: &mut Limbs, b: &mut Limbs, mask: usize));
        // Only the products come here, and they jump.
        listing!(reduce());
    }
    target_arch = "riscv32" => {
        macro_rules! listing {
            ($name:ident $arguments:tt -> Limbs $(, reduces)?) => {
                naked!("C" $name $arguments -> Limbs:
                    ".option push\n.option arch, +m, +c /* {product} {reduce} */",
                    include_str!(concat!("rv32/", stringify!($name), ".s")),
                    ".option pop", product = sym product, reduce = sym reduce);
            };
        }
        routines!("C", into: "tail {}", in_place: "mv a2, a1\nmv a1, a0\ntail {}");
        // Only the other routines call these, and with a convention of their own.
        listing!(product() -> Limbs);
        listing!(reduce() -> Limbs);
    }
}

/// Only [`Prime::run`](crate::Prime::run) uses this type, after it has checked the processor.
#[derive(Clone, Copy)]
pub(crate) struct Assembly;

impl Routines<P512> for Assembly {
    #[cfg(target_arch = "arm")]
    const R: Limbs = limbs::Limbs(limbs::words(&constants::LONG_R));
    #[cfg(target_arch = "arm")]
    const R_SQUARED: Limbs = limbs::Limbs(limbs::words(&constants::LONG_R_SQUARED));

    #[inline(always)]
    fn add(a: &Limbs, b: &Limbs) -> Limbs {
        // SAFETY: the processor was checked, and the routine reads only its two operands.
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
        // SAFETY: as for `add`; the routine reads all its input before it writes to `a`.
        unsafe { mul_assign(a, b) }
    }

    #[inline(always)]
    fn square(a: &Limbs) -> Limbs {
        // SAFETY: as for `add`.
        unsafe { square(a) }
    }

    #[inline(always)]
    fn dot(a: &[Fp<P512, Self>], b: &[Fp<P512, Self>]) -> Limbs {
        // SAFETY: `Fp` is transparent over `Limbs`, and `FieldVector::dot`, the one caller, has checked
        // that both slices hold `a.len()` elements and that there is at least one.
        unsafe { dot(a.as_ptr().cast(), b.as_ptr().cast(), a.len()) }
    }

    #[inline(always)]
    fn add_into(result: &mut Limbs, a: &Limbs, b: &Limbs) {
        // SAFETY: as for `add`.
        unsafe { add_into(result, a, b) }
    }

    #[inline(always)]
    fn sub_into(result: &mut Limbs, a: &Limbs, b: &Limbs) {
        // SAFETY: as for `add`.
        unsafe { sub_into(result, a, b) }
    }

    #[inline(always)]
    fn mul_into(result: &mut Limbs, a: &Limbs, b: &Limbs) {
        // SAFETY: as for `add`.
        unsafe { mul_into(result, a, b) }
    }

    #[cfg(target_arch = "arm")]
    #[inline(never)]
    fn canonical(a: &Limbs) -> Limbs {
        subtract_p_once(a)
    }

    #[cfg(target_arch = "arm")]
    #[inline(never)]
    fn is_zero(a: &Limbs) -> Mask {
        a.is_zero() | a.equals(&P512::P)
    }

    #[cfg(target_arch = "arm")]
    #[inline(always)]
    fn assign_if(a: &mut Limbs, b: &Limbs, mask: Mask) {
        // SAFETY: as for `add`.
        unsafe { assign_if(a, b, mask.word()) }
    }

    #[cfg(target_arch = "arm")]
    #[inline(always)]
    fn swap_if(a: &mut Limbs, b: &mut Limbs, mask: Mask) {
        // SAFETY: as for `add`.
        unsafe { swap_if(a, b, mask.word()) }
    }
}
