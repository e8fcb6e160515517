//! Erasing the caller's memory.

use core::ffi::c_void;
use core::slice;

use zeroize::Zeroize;

/// Zeroes memory in a way that the compiler cannot remove. A null pointer is ignored.
///
/// # Safety
/// `bytes` is null, or points to `length` writable bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velu_wipe(bytes: *mut c_void, length: usize) {
    if !bytes.is_null() {
        // SAFETY: the caller's promise. The bytes need not be initialised.
        unsafe { slice::from_raw_parts_mut(bytes.cast::<core::mem::MaybeUninit<u8>>(), length) }
            .zeroize();
    }
}
