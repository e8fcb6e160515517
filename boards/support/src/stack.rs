//! Peak stack, by painting the free part and later looking for the lowest word that changed.

use core::arch::asm;

const PAINT: u32 = 0xcccc_cccc;

unsafe extern "C" {
    /// The stack's highest and lowest addresses, from the linker script.
    static mut _stack_start: u32;
    static mut _stack_end: u32;
}

/// The most stack used since the last call, in bytes. The first call's answer means nothing.
#[inline(never)]
pub fn take_peak() -> u32 {
    let (mut word, top) = (&raw mut _stack_end, &raw mut _stack_start);
    let in_use: *mut u32;
    // SAFETY: only words between the stack's end and the stack pointer are touched. Nothing lives
    // there while this leaf function runs; an interrupt's frame is gone before it resumes.
    unsafe {
        #[cfg(target_arch = "riscv32")]
        asm!("mv {}, sp", out(reg) in_use, options(nomem, nostack, preserves_flags));
        #[cfg(not(target_arch = "riscv32"))]
        asm!("mov {}, sp", out(reg) in_use, options(nomem, nostack, preserves_flags));
        while word < in_use && word.read_volatile() == PAINT {
            word = word.add(1);
        }
        let peak = top.addr() - word.addr();
        while word < in_use {
            word.write_volatile(PAINT);
            word = word.add(1);
        }
        peak as u32
    }
}
