//! How much stack a call may take, and erasing the compiler's copies of secrets from it.
//!
//! `scripts/c-stack` checks both, at every opt-level.

use velu_core::opaque::Suite;

use crate::single::VELU_STACK_BYTES;

/// The stack that any call on a `velu_client` needs on a microcontroller, in `hybrid` and `compact`.
/// The other suites need `VELU_STACK_BYTES`. Add your own frames, and your interrupts'.
pub const VELU_CLIENT_STACK_BYTES: usize = 35840;

/// The same for a resumed session, and for `VELU_STRETCH_SMALL` in a library with `compact` alone.
pub const VELU_SMALL_STACK_BYTES: usize = 12800;

/// The most that the library's outermost frames take. They hold no secret.
const OUTERMOST: usize = 256;

/// The stack that a connection with these credentials needs.
pub(super) fn needed(suite: Suite, is_small: bool) -> usize {
    let has_others = cfg!(any(feature = "opus", feature = "ot", feature = "rfc9807"));
    match suite {
        Suite::Compact if is_small && !has_others => VELU_SMALL_STACK_BYTES,
        Suite::Hybrid | Suite::Compact => VELU_CLIENT_STACK_BYTES,
        _ => VELU_STACK_BYTES,
    }
}

/// Erases what has been used below the caller's frame, of a stack of that size.
#[inline(always)]
pub(super) fn erase_stack(size: usize) {
    erase_below((size - OUTERMOST) & !63);
}

/// Zeroes that many bytes below the stack pointer, in blocks of 64, and the scratch registers.
///
/// Blocks at the far end that only repeat one word are left alone, so a painted stack still shows
/// what the computing took. The stack pointer moves with the writes, so a guard sees any overflow.
///
/// cbindgen:ignore
#[cfg(all(target_os = "none", any(target_arch = "arm", target_arch = "riscv32")))]
// SAFETY: it keeps to the calling convention, and to the stack that the header asks for.
#[unsafe(naked)]
extern "C" fn erase_below(bytes: usize) {
    #[cfg(target_arch = "arm")]
    core::arch::naked_asm!(
        "mov r12, sp",
        "mov r1, sp",
        "subs r0, r1, r0",
        "ldr r1, [r0]",
        "movs r2, #0",
        "2:",
        ".irp offset, 0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60",
        "ldr r3, [r0, #\\offset]",
        "eors r3, r1",
        "orrs r2, r3",
        ".endr",
        "bne 3f",
        "adds r0, #64",
        "cmp r0, r12",
        "blo 2b",
        "3:",
        "mov r1, sp",
        "subs r0, r1, r0",
        "movs r1, #0",
        "movs r2, #0",
        "movs r3, #0",
        "4:",
        ".rept 4",
        "push {{r1, r2, r3}}",
        ".endr",
        "push {{r1, r2}}",
        "push {{r1, r2}}",
        "subs r0, #64",
        "bgt 4b",
        "mov sp, r12",
        "bx lr",
    );
    #[cfg(target_arch = "riscv32")]
    core::arch::naked_asm!(
        "mv t0, sp",
        "sub a0, sp, a0",
        "lw a1, 0(a0)",
        "li a2, 0",
        "2:",
        ".irp offset, 0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60",
        "lw a3, \\offset(a0)",
        "xor a3, a3, a1",
        "or a2, a2, a3",
        ".endr",
        "bnez a2, 3f",
        "addi a0, a0, 64",
        "bltu a0, sp, 2b",
        "3:",
        "addi sp, sp, -64",
        ".irp offset, 0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60",
        "sw zero, \\offset(sp)",
        ".endr",
        "bltu a0, sp, 3b",
        "mv sp, t0",
        ".irp register, a1, a2, a3, a4, a5, a6, a7, t1, t2, t3, t4, t5, t6",
        "li \\register, 0",
        ".endr",
        "ret",
    );
}

/// Elsewhere the frames have not been measured, and stack is plentiful.
#[cfg(not(all(target_os = "none", any(target_arch = "arm", target_arch = "riscv32"))))]
fn erase_below(_: usize) {
    zeroize::zeroize_stack::<{ 60 * 1024 }>();
}
