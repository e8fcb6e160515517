//! Binds the generated assembly, which offers the same five routines on x86-64, AArch64 and RV32.
//!
//! Results are returned by value, so the compiler has them written straight to their destination.

use core::arch::naked_asm;

use super::element::{Fp, Routines};
use super::limbs::Limbs;

macro_rules! routines {
    ($abi:literal, $folder:literal, $prelude:literal, in_place: $($shim:literal),+) => {
        routines!(@ $abi, $folder, $prelude, add(a: &Limbs, b: &Limbs));
        routines!(@ $abi, $folder, $prelude, sub(a: &Limbs, b: &Limbs));
        routines!(@ $abi, $folder, $prelude, mul(a: &Limbs, b: &Limbs));
        routines!(@ $abi, $folder, $prelude, square(a: &Limbs));
        routines!(@ $abi, $folder, $prelude, dot(a: *const Limbs, b: *const Limbs, terms: usize));

        /// Points `mul`'s result at `a`; `mul` reads all its input before it writes.
        #[unsafe(naked)]
        unsafe extern $abi fn mul_assign(a: &mut Limbs, b: &Limbs) {
            naked_asm!($($shim),+, mul = sym mul)
        }
    };
    (@ $abi:literal, $folder:literal, $prelude:literal, $name:ident($($argument:tt)*)) => {
        #[unsafe(naked)]
        unsafe extern $abi fn $name($($argument)*) -> Limbs {
            #[cfg(target_arch = "riscv32")]
            naked_asm!(
                ".option push\n.option arch, +m, +c /* {product} {reduce} */",
                include_str!(concat!($folder, "/", stringify!($name), ".s")),
                ".option pop",
                product = sym product,
                reduce = sym reduce,
            );
            #[cfg(not(target_arch = "riscv32"))]
            naked_asm!(
                $prelude,
                include_str!(concat!($folder, "/", stringify!($name), ".s")),
                options(raw),
            );
        }
    };
}

#[cfg(target_arch = "x86_64")]
routines!("sysv64", "x86_64", "", in_place: "mov rdx, rsi", "mov rsi, rdi", "jmp {mul}");
#[cfg(target_arch = "aarch64")]
routines!("C", "aarch64", "", in_place: "mov x8, x0", "b {mul}");
#[cfg(target_arch = "riscv32")]
routines!("C", "rv32", "", in_place: "mv a2, a1", "mv a1, a0", "tail {mul}");
// Only the other routines call these, and with a convention of their own.
#[cfg(target_arch = "riscv32")]
routines!(@ "C", "rv32", "", product());
#[cfg(target_arch = "riscv32")]
routines!(@ "C", "rv32", "", reduce());

/// Only [`super::run`] names this type, after it has checked the processor.
#[derive(Clone, Copy)]
pub(super) struct Assembly;

impl Routines for Assembly {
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
}
