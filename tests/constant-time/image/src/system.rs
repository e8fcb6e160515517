//! System calls: Linux's, which QEMU carries out, and the tracer's, which it only shows to it.

use core::arch::naked_asm;
use core::fmt;

#[path = "../../tracer/src/calls.rs"]
mod calls;

pub use calls::Expect;

const WRITE: usize = if cfg!(target_arch = "arm") { 4 } else { 64 };
const EXIT: usize = if cfg!(target_arch = "arm") { 1 } else { 93 };

#[unsafe(naked)]
unsafe extern "C" fn call(first: usize, second: usize, third: usize, number: usize) {
    #[cfg(target_arch = "arm")]
    naked_asm!("push {{r7, lr}}", "mov r7, r3", "svc 0", "pop {{r7, pc}}");
    #[cfg(target_arch = "aarch64")]
    naked_asm!("mov x8, x3", "svc 0", "ret");
    #[cfg(target_arch = "riscv32")]
    naked_asm!("mv a7, a3", "ecall", "ret");
}

/// Has the tracer record `action` in a slot, or compare it with what that slot holds.
#[inline(never)]
pub fn trace<T>(slot: usize, expect: Expect, action: impl FnOnce() -> T) -> T {
    // SAFETY: Linux has no call of this number, so it does nothing.
    unsafe { call(slot, expect as usize, 0, calls::BEGIN) };
    let result = action();
    // SAFETY: as above.
    unsafe { call(0, 0, 0, calls::END) };
    result
}

/// Writes to standard output.
pub fn print(text: fmt::Arguments) {
    struct Stdout;
    impl fmt::Write for Stdout {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            // SAFETY: `write` only reads the text.
            unsafe { call(1, text.as_ptr().expose_provenance(), text.len(), WRITE) };
            Ok(())
        }
    }
    let _ = fmt::write(&mut Stdout, text);
}

/// Ends QEMU with a failure if any trace was not as expected.
pub fn judge() {
    // SAFETY: Linux has no call of this number, so it does nothing.
    unsafe { call(0, 0, 0, calls::JUDGE) };
}

pub fn exit(status: usize) -> ! {
    loop {
        // SAFETY: `exit` touches no memory.
        unsafe { call(status, 0, 0, EXIT) };
    }
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    print(format_args!("{info}\n"));
    exit(101)
}
