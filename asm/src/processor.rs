//! The processor's state around a computation on secrets.

/// While it lives, an AArch64 processor that has data-independent timing has that turned on. When
/// it goes, that is as it was, and no operand is left in a Cortex-M's floating-point registers.
pub struct Guard {
    #[cfg(target_arch = "aarch64")]
    previous: Option<u64>,
}

impl Guard {
    /// Every `run` holds one. So should other arithmetic on secrets.
    #[inline(always)]
    #[must_use]
    pub fn enter() -> Self {
        Self {
            #[cfg(target_arch = "aarch64")]
            previous: dit::is_available().then(|| dit::replace(dit::ON)),
        }
    }
}

impl Drop for Guard {
    #[inline(always)]
    fn drop(&mut self) {
        #[cfg(target_arch = "aarch64")]
        if let Some(previous) = self.previous {
            dit::replace(previous);
        }
        clear_fpu();
    }
}

/// Zeroes s0 to s15, where the Cortex-M assembly leaves operands; it restores the others itself.
/// On any other back end it does nothing.
///
/// Every `run` ends with this. A job calls it before it calls out to its user's code.
#[inline(always)]
pub fn clear_fpu() {
    #[cfg(velu_fpu)]
    {
        #[unsafe(naked)]
        extern "C" fn clear() {
            core::arch::naked_asm!(
                ".fpu fpv4-sp-d16",
                "movs r0, #0",
                ".irp pair, 0, 1, 2, 3, 4, 5, 6, 7",
                "vmov d\\pair, r0, r0",
                ".endr",
                "bx lr",
            )
        }
        clear();
    }
}

#[cfg(target_arch = "aarch64")]
mod dit {
    use core::arch::asm;

    pub const ON: u64 = 1 << 24;

    #[cfg(not(target_os = "none"))]
    pub fn is_available() -> bool {
        cpufeatures::new!(dit, "dit");
        dit::get()
    }

    #[cfg(target_os = "none")]
    pub fn is_available() -> bool {
        if cfg!(velu_no_dit) {
            return false;
        }
        let features: u64;
        // SAFETY: this register can be read at EL1 and above, and a build for EL0 has left by now.
        unsafe {
            asm!("mrs {}, id_aa64pfr0_el1", out(reg) features, options(pure, nomem, nostack))
        };
        features >> 48 & 0xf != 0
    }

    /// Sets the register DIT, and returns what it held.
    pub fn replace(value: u64) -> u64 {
        let previous;
        // SAFETY: both callers know that the processor has the register, which changes only timing.
        // Without `nomem`, no access to a secret moves across this.
        unsafe {
            asm!(
                "mrs {}, s3_3_c4_c2_5", "msr s3_3_c4_c2_5, {}", "isb",
                out(reg) previous, in(reg) value, options(nostack, preserves_flags),
            );
        }
        previous
    }
}
