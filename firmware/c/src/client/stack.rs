//! How much stack a call takes, and erasing the compiler's copies of secrets from it.
//!
//! Each depth is the most that was measured at any opt-level, by `scripts/c-stack --unerased`.

use velu_core::internal::opaque::stretch;
use velu_core::opaque::{Stretch, Suite};
use velu_core::{Error, Secret};

/// The stack that any call on a `velu_client` needs on a microcontroller, but in the `isogeny`
/// suite, which needs `VELU_STACK_BYTES`. Add your own frames, and your interrupts'.
pub const VELU_CLIENT_STACK_BYTES: usize = 49152;

/// The same for `hybrid` and `compact` with `VELU_STRETCH_SMALL`, and for a resumed session.
pub const VELU_SMALL_STACK_BYTES: usize = 28672;

/// All but Argon2id, in `hybrid` and `compact` and in any session.
pub(super) const SHALLOW: usize = 26624;
/// What Argon2id takes besides its memory.
const ARGON2: usize = 3072;

/// How deep the steps of a login or a registration go, apart from Argon2id.
pub(super) fn depth(suite: Suite) -> usize {
    match suite {
        Suite::Hybrid | Suite::Compact => SHALLOW,
        Suite::Isogeny => 60 * 1024,
        _ => 46 * 1024,
    }
}

/// The presets erase their own stack, so that no other step need go as deep.
pub(super) const DEVICE: Stretch = Stretch::new(|input| erased(Stretch::DEVICE, 32, input));
pub(super) const SMALL: Stretch = Stretch::new(|input| erased(Stretch::SMALL, 8, input));

#[inline(always)]
fn erased(preset: Stretch, kib: usize, input: &Secret<64>) -> Result<Secret<64>, Error> {
    let output = stretch(core::hint::black_box(preset), input);
    erase_stack(kib * 1024 + ARGON2);
    output
}

/// Zeroes that much stack below the caller's frame, and the scratch registers. It moves the stack
/// pointer as it goes, so that a stack's guard still sees an overflow.
///
/// cbindgen:ignore
#[cfg(all(target_os = "none", any(target_arch = "arm", target_arch = "riscv32")))]
#[unsafe(naked)]
// SAFETY: it keeps to the calling convention. It has a name so that a benchmark can leave it out.
#[unsafe(export_name = "velu_private_erase_stack")]
pub(super) extern "C" fn erase_stack(bytes: usize) {
    #[cfg(target_arch = "arm")]
    core::arch::naked_asm!(
        "mov r12, sp",
        "movs r1, #0",
        "movs r2, #0",
        "movs r3, #0",
        "2:",
        ".rept 8",
        "push {{r1, r2, r3}}",
        ".endr",
        "subs r0, #96",
        "bgt 2b",
        "mov sp, r12",
        "bx lr",
    );
    #[cfg(target_arch = "riscv32")]
    core::arch::naked_asm!(
        "mv t0, sp",
        "2:",
        "addi sp, sp, -64",
        ".irp offset, 0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60",
        "sw zero, \\offset(sp)",
        ".endr",
        "addi a0, a0, -64",
        "bgtz a0, 2b",
        "mv sp, t0",
        ".irp register, a1, a2, a3, a4, a5, a6, a7, t1, t2, t3, t4, t5, t6",
        "li \\register, 0",
        ".endr",
        "ret",
    );
}

/// Elsewhere the frames have not been measured, and stack is plentiful.
#[cfg(not(all(target_os = "none", any(target_arch = "arm", target_arch = "riscv32"))))]
pub(super) fn erase_stack(_: usize) {
    zeroize::zeroize_stack::<{ 60 * 1024 }>();
}
