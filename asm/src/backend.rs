//! The choice between assembly and the portable twin.

use core::sync::atomic::{AtomicBool, Ordering};

/// An implementation of the fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// This processor's assembly: the default wherever it runs.
    Assembly,
    /// Plain Rust.
    Portable,
}

/// Whether the portable twin is linked. Firmware leaves it out unless asked, to save flash.
const HAS_TWIN: bool = !cfg!(velu_assembly) || cfg!(any(target_arch = "x86_64", feature = "twin"));

static TWIN_SELECTED: AtomicBool = AtomicBool::new(false);

#[cfg(all(velu_assembly, target_arch = "x86_64"))]
fn assembly_runs() -> bool {
    cpufeatures::new!(mulx_adx, "bmi2", "adx");
    // Valgrind executes ADX instructions but hides them from CPUID.
    cfg!(feature = "valgrind") || mulx_adx::get()
}

#[cfg(not(all(velu_assembly, target_arch = "x86_64")))]
fn assembly_runs() -> bool {
    cfg!(velu_assembly)
}

/// The back end that arithmetic uses now.
#[inline]
pub fn backend() -> Backend {
    if HAS_TWIN && (TWIN_SELECTED.load(Ordering::Relaxed) || !assembly_runs()) {
        Backend::Portable
    } else {
        Backend::Assembly
    }
}

/// Chooses the back end for the whole program. False if this build or processor lacks it.
#[must_use]
pub fn select(wanted: Backend) -> bool {
    TWIN_SELECTED.store(wanted == Backend::Portable, Ordering::Relaxed);
    backend() == wanted
}
