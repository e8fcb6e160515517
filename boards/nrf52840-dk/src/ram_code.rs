//! The hot routines, which `memory.x` links for RAM and stores in flash.

/// Copies them to RAM. It must come before any arithmetic or hashing.
pub fn load() {
    unsafe extern "C" {
        static _ram_code_image: u8;
        static mut _ram_code_start: u8;
        static _ram_code_end: u8;
    }

    let start = &raw mut _ram_code_start;
    let length = (&raw const _ram_code_end).addr() - start.addr();
    // SAFETY: the linker script gives the image and its place this length, and nothing else is there.
    unsafe { start.copy_from_nonoverlapping(&raw const _ram_code_image, length) };
    // SAFETY: barriers change no state. These make the core fetch what was just written.
    unsafe { core::arch::asm!("dsb", "isb", options(nostack, preserves_flags)) };
}
