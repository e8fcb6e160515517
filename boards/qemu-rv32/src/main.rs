//! QEMU's `virt` machine with an RV32IMC core, in machine mode.

#![no_std]
#![no_main]

use core::arch::{asm, global_asm};

use velu_board_support::emulated::{self, Machine};

/// The guard below the stack is more than all of RAM, so no frame can step over it.
const GUARD_BYTES: usize = 1 << 20;

global_asm!(
    // As on a Cortex-M, the first stack pointer is a word of the image.
    ".section .vector_table, \"a\"",
    "2: .word _stack_start",
    ".section .text.start, \"ax\"",
    ".global _start",
    "_start:",
    "lw sp, 2b",
    "la t0, 1f",
    "csrw mtvec, t0",
    // The guard is a PMP region whose size is a power of two, locked and without permissions.
    "la t0, _stack_end - {below}",
    "srli t0, t0, 2",
    "csrw pmpaddr0, t0",
    "li t0, 0x98",
    "csrw pmpcfg0, t0",
    "tail {main}",
    // A trap. The stack may be exhausted, so it is started afresh.
    ".p2align 2",
    "1:",
    "csrr a0, mcause",
    "csrr a1, mtval",
    "la a2, _stack_end",
    "la sp, _stack_start",
    "tail {trap}",
    below = const GUARD_BYTES / 2 + 1,
    main = sym main,
    trap = sym trap,
);

/// This machine's 16550 UART, whose registers are bytes.
const DATA: *mut u8 = 0x1000_0000 as *mut u8;
const STATUS: *const u8 = 0x1000_0005 as *const u8;
const RX_READY: u8 = 1;
const TX_EMPTY: u8 = 1 << 5;

fn uart_is(state: u8) -> bool {
    // SAFETY: the UART's line status, which does not affect memory.
    unsafe { STATUS.read_volatile() & state != 0 }
}

struct Board;

impl Machine for Board {
    const NAME: &'static str = "qemu-rv32";
    /// An action at 2048 bits takes more than 2^32 instructions.
    const PER_TICK: u32 = 16;

    fn ticks() -> u32 {
        loop {
            let (high, low, again): (u32, u32, u32);
            // SAFETY: reads a counter that machine mode may always read.
            unsafe {
                asm!(
                    "csrr {}, minstreth", "csrr {}, minstret", "csrr {}, minstreth",
                    out(reg) high, out(reg) low, out(reg) again,
                    options(nostack, preserves_flags),
                );
            }
            if high == again {
                return ((u64::from(high) << 32 | u64::from(low)) / u64::from(Self::PER_TICK))
                    as u32;
            }
        }
    }

    /// It works from reset.
    fn start_uart() {}

    fn uart_read() -> Option<u8> {
        // SAFETY: the UART's data register, which does not affect memory.
        uart_is(RX_READY).then(|| unsafe { DATA.read_volatile() })
    }

    fn uart_write(byte: u8) {
        while !uart_is(TX_EMPTY) {}
        // SAFETY: as for reading.
        unsafe { DATA.write_volatile(byte) };
    }
}

extern "C" fn main() -> ! {
    emulated::run::<Board>()
}

extern "C" fn trap(mcause: u32, address: usize, stack_end: usize) -> ! {
    const REFUSED_LOAD_OR_STORE: [u32; 2] = [5, 7];
    let overflowed = REFUSED_LOAD_OR_STORE.contains(&mcause)
        && (stack_end - GUARD_BYTES..stack_end).contains(&address);
    let cause = if overflowed { "the stack overflowed" } else { "the processor faulted" };
    defmt::error!("{=str} (mcause {=u32}, mtval {=usize:#010x})", cause, mcause, address);
    emulated::stop(cause)
}
