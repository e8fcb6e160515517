//! Faults on a Cortex-M, and making a stack overflow one.
//!
//! Armv8-M checks the stack pointer itself, once cortex-m-rt's `set-msplim` feature has set its
//! limit. Armv7-M needs [`guard_stack_with_mpu`].

use core::arch::naked_asm;

use cortex_m::peripheral::{MPU, SCB};

/// The guard is 1 MiB: more than all of RAM, so no frame is large enough to step over it.
const GUARD_LOG2: u32 = 20;

/// Forbids all access to the addresses below the stack, with an Armv7-M MPU.
///
/// # Panics
/// Unless the stack ends at a multiple of 1 MiB, as it does at the bottom of RAM.
pub fn guard_stack_with_mpu() {
    /// The region's attributes and size, which `cortex_m` names only when it is built for Armv7-M.
    const RASR: *mut u32 = 0xe000_eda0 as *mut u32;
    const ENABLE: u32 = 1;
    const NEVER_EXECUTE: u32 = 1 << 28;
    const DEFAULT_MAP_ELSEWHERE: u32 = 1 << 2;
    unsafe extern "C" {
        static _stack_end: u32;
    }

    let end = (&raw const _stack_end).addr() as u32;
    assert!(end.is_multiple_of(1 << GUARD_LOG2));
    // SAFETY: nothing else uses the MPU, and the program has nothing in the region. Its access
    // permissions are left at zero, which means none.
    unsafe {
        let mpu = &*MPU::PTR;
        mpu.rnr.write(0);
        mpu.rbar.write(end - (1 << GUARD_LOG2));
        RASR.write_volatile(NEVER_EXECUTE | (GUARD_LOG2 - 1) << 1 | ENABLE);
        mpu.ctrl.write(DEFAULT_MAP_ELSEWHERE | ENABLE);
    }
    cortex_m::asm::dsb();
    cortex_m::asm::isb();
}

/// The handler that every fault escalates to. The stack may be exhausted, so it is started afresh.
// SAFETY: the name is that of cortex-m-rt's vector, and the abandoned frames are never resumed.
#[unsafe(naked)]
#[unsafe(export_name = "HardFault")]
extern "C" fn hard_fault() -> ! {
    naked_asm!("ldr r0, =_stack_start", "mov sp, r0", "b {}", ".ltorg", sym report)
}

extern "C" fn report() -> ! {
    // The MPU refused an access or an exception's frame; or the stack pointer passed its limit.
    const DACCVIOL: u32 = 1 << 1;
    const MSTKERR: u32 = 1 << 4;
    const STKOF: u32 = 1 << 20;

    // SAFETY: reading the fault status changes nothing.
    let status = unsafe { (*SCB::PTR).cfsr.read() };
    let overflowed = status & (DACCVIOL | MSTKERR | STKOF) != 0;
    let cause = if overflowed { "the stack overflowed" } else { "the processor faulted" };
    defmt::error!("{=str} (CFSR {=u32:#010x})", cause, status);
    #[cfg(feature = "emulated")]
    crate::emulated::stop(cause);
    #[cfg(not(feature = "emulated"))]
    restart()
}

/// Restarts a real board, which tells the host that its command is lost.
#[cfg(not(feature = "emulated"))]
pub(crate) fn restart() -> ! {
    // Time for a probe to fetch the last log.
    cortex_m::asm::delay(20_000_000);
    SCB::sys_reset()
}
