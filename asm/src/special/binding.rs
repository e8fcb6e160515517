//! Turns a generated listing into a function on words.
//!
//! The functions are safe to call because only [`super::run`] names a type that uses them, after
//! it has checked the processor.

/// A routine that is called. Its result is returned by value, so that the compiler has it written
/// straight to its destination.
macro_rules! called {
    ($name:ident($($operand:ident),+): $words:ty) => {
        #[cfg(target_arch = "x86_64")]
        called!(@ "sysv64", "x86_64", "", $name($($operand),+): $words);
        #[cfg(target_arch = "aarch64")]
        called!(@ "C", "aarch64", "", $name($($operand),+): $words);
        // The Cortex-M4's instructions are a subset of the M33's.
        #[cfg(velu_fpu)]
        called!(@ "C", "armv8m", ".cpu cortex-m4\n.fpu fpv4-sp-d16", $name($($operand),+): $words);
        #[cfg(all(target_arch = "arm", not(velu_fpu)))]
        called!(@ "C", "armv8m_no_fpu", ".cpu cortex-m4", $name($($operand),+): $words);
        #[cfg(target_arch = "riscv32")]
        called!(@ "C", "rv32", ".option push\n.option arch, +m, +c", $name($($operand),+): $words, ".option pop");
    };
    (@ $abi:literal, $folder:literal, $prelude:literal, $name:ident($($operand:ident),+): $words:ty $(, $end:literal)?) => {
        #[inline(always)]
        pub(super) fn $name($($operand: &$words),+) -> $words {
            #[repr(C)]
            struct Returned($words);

            #[unsafe(naked)]
            extern $abi fn $name($($operand: &$words),+) -> Returned {
                core::arch::naked_asm!(
                    $prelude,
                    include_str!(concat!($folder, "/", stringify!($name), ".s")),
                    $($end,)?
                    options(raw),
                )
            }
            $name($($operand),+).0
        }
    };
}

/// A template for x86-64 that has its last operand in registers, and the address of any other.
#[cfg(target_arch = "x86_64")]
macro_rules! inline_product {
    (mul) => { inline_product!(@ mul(a, b), b, a.as_ptr(), readonly); };
    (square) => { inline_product!(@ square(b), b, core::mem::MaybeUninit::<usize>::uninit(), nomem); };
    (@ $name:ident($($operand:ident),+), $b:ident, $a:expr, $memory:ident) => {
        #[inline(always)]
        pub(super) fn $name($($operand: &[u64; 4]),+) -> [u64; 4] {
            let (r0, r1, r2, r3);
            // SAFETY: the processor was checked. The template reads at most four words at `a`,
            // and writes only the registers that are named here.
            unsafe {
                core::arch::asm!(
                    include_str!(concat!("x86_64/", stringify!($name), ".s")),
                    a = inout(reg) $a => _,
                    b0 = inout(reg) $b[0] => _, b1 = inout(reg) $b[1] => _,
                    b2 = inout(reg) $b[2] => _, b3 = inout(reg) $b[3] => _,
                    r0 = out(reg) r0, r1 = out(reg) r1, r2 = out(reg) r2, r3 = out(reg) r3,
                    t0 = out(reg) _, t1 = out(reg) _, t2 = out(reg) _, t3 = out(reg) _,
                    out("rdx") _,
                    options(pure, $memory, nostack),
                );
            }
            [r0, r1, r2, r3]
        }
    };
}

/// A template for x86-64 that has both its operands in registers, and may need some more.
#[cfg(target_arch = "x86_64")]
macro_rules! inline_sum {
    ($name:ident $(, $scratch:ident)*) => {
        #[inline(always)]
        pub(super) fn $name(a: &[u64; 4], b: &[u64; 4]) -> [u64; 4] {
            let [mut r0, mut r1, mut r2, mut r3] = *a;
            // SAFETY: the template writes only the registers that are named here.
            unsafe {
                core::arch::asm!(
                    include_str!(concat!("x86_64/", stringify!($name), ".s")),
                    r0 = inout(reg) r0, r1 = inout(reg) r1, r2 = inout(reg) r2, r3 = inout(reg) r3,
                    b0 = in(reg) b[0], b1 = in(reg) b[1], b2 = in(reg) b[2], b3 = in(reg) b[3],
                    $($scratch = out(reg) _,)*
                    options(pure, nomem, nostack),
                );
            }
            [r0, r1, r2, r3]
        }
    };
}

/// The routines that x86-64 does with CMOV, whatever the field.
#[cfg(target_arch = "x86_64")]
macro_rules! conditional_moves {
    () => {
        #[inline(always)]
        fn division_steps(zeta: &mut isize, [mut f, mut g]: [i64; 2]) -> [i64; 2] {
            // SAFETY: the template writes only the registers that are named here.
            unsafe {
                core::arch::asm!(
                    include_str!("../x86_64/division_steps.s"),
                    f = inout(reg) f, g = inout(reg) g, zeta = inout(reg) *zeta, zero = in(reg) 0u64,
                    addend = out(reg) _, sum = out(reg) _, swap = out(reg) _,
                    options(pure, nomem, nostack),
                );
            }
            [f, g]
        }

        /// Left to itself the compiler selects in vector registers, whose loads must then wait
        /// until the narrower stores of the same words have left the processor.
        #[inline(always)]
        fn select(mask: crate::ct::Mask, set: &[u64; 4], clear: &[u64; 4]) -> [u64; 4] {
            let [mut r0, mut r1, mut r2, mut r3] = *clear;
            // SAFETY: the template writes only the registers that are named here.
            unsafe {
                core::arch::asm!(
                    "test {mask}, {mask}",
                    "cmovnz {0}, {4}", "cmovnz {1}, {5}", "cmovnz {2}, {6}", "cmovnz {3}, {7}",
                    inout(reg) r0, inout(reg) r1, inout(reg) r2, inout(reg) r3,
                    in(reg) set[0], in(reg) set[1], in(reg) set[2], in(reg) set[3],
                    mask = in(reg) mask.word(),
                    options(pure, nomem, nostack),
                );
            }
            [r0, r1, r2, r3]
        }
    };
}

/// Implements methods of [`Routines`](super::element::Routines) by the routines of those names.
macro_rules! forward {
    ($words:ty: $($name:ident($($operand:ident),+)),+) => {$(
        #[inline(always)]
        fn $name($($operand: &$words),+) -> $words {
            routines::$name($($operand),+)
        }
    )+};
}
