//! Velu's login client for C. The comments on public items become those of `include/velu.h`.

#![cfg_attr(target_os = "none", no_std)]
#![expect(unsafe_code, reason = "this crate is a foreign interface")]

mod account;
mod erase;
mod platform;
mod single;
mod state;
mod status;

mod client;

pub use account::{Account, Evaluator};
pub use client::*;
pub use erase::velu_wipe;
pub use platform::Platform;
pub use single::{Keys, VELU_STACK_BYTES, velu_login, velu_register};
pub use state::{State, VELU_BUFFER_BYTES};
pub use status::{Status, velu_status_text};

/// No input causes a panic, so this is reached only through a bug.
#[cfg(target_os = "none")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}
