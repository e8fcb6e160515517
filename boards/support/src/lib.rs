//! What Velu's boards share.

#![no_std]

#[cfg(all(feature = "emulated", feature = "real"))]
compile_error!("a real board must not take seeds from a host; build each board in its own folder");

#[cfg(target_arch = "arm")]
mod copy;
#[cfg(feature = "emulated")]
pub mod emulated;
#[cfg(target_arch = "arm")]
pub mod fault;
#[cfg(feature = "real")]
pub mod real;
pub mod stack;

use static_cell::ConstStaticCell;
use velu_firmware::Buffers;

// A real board's memory map looks for this symbol, and then has a larger stack.
#[cfg(all(feature = "real", feature = "csidh-2048"))]
core::arch::global_asm!(".globl _velu_csidh_2048", ".set _velu_csidh_2048, 1");

/// The link's buffers, in static memory.
///
/// # Panics
/// On a second call.
pub fn buffers() -> &'static mut Buffers {
    static BUFFERS: ConstStaticCell<Buffers> = ConstStaticCell::new(Buffers::new());
    BUFFERS.take()
}
