//! The caller's pointers, as slices and text.

use core::ffi::{CStr, c_char};
use core::ops::Range;
use core::slice;

use crate::status::Status;

/// The addresses of the client, where no argument may lie.
#[derive(Clone)]
pub(super) struct Arguments(pub Range<usize>);

impl Arguments {
    /// A length that came from a negative number must not become a slice.
    #[inline(never)]
    pub fn check(&self, bytes: *const u8, length: usize) -> Result<(), Status> {
        let end = bytes.addr().checked_add(length).filter(|_| length <= isize::MAX as usize);
        match end {
            _ if bytes.is_null() => Err(Status::NullArgument),
            Some(end) if end <= self.0.start || self.0.end <= bytes.addr() => Ok(()),
            _ => Err(Status::BadArgument),
        }
    }

    /// # Safety
    /// The pointer is null, or valid for that length until the call returns.
    pub unsafe fn bytes<'a>(&self, bytes: *const u8, length: usize) -> Result<&'a [u8], Status> {
        if length == 0 {
            return Ok(&[]);
        }
        // SAFETY: the caller's promise.
        self.check(bytes, length).map(|()| unsafe { slice::from_raw_parts(bytes, length) })
    }

    /// A buffer for a result, zeroed, so that it holds no key after a failure.
    ///
    /// # Safety
    /// As for `bytes`, and it is writable and overlaps no other argument.
    pub unsafe fn buffer<'a>(&self, bytes: *mut u8, length: usize) -> Result<&'a mut [u8], Status> {
        if length == 0 {
            return Ok(&mut []);
        }
        self.check(bytes, length)?;
        // SAFETY: the caller's promise.
        unsafe {
            bytes.write_bytes(0, length);
            Ok(slice::from_raw_parts_mut(bytes, length))
        }
    }

    /// A place for a count, zeroed.
    ///
    /// # Safety
    /// As for `buffer`.
    pub unsafe fn count<'a>(&self, count: *mut usize) -> Result<&'a mut usize, Status> {
        if !count.is_aligned() {
            return Err(Status::BadArgument);
        }
        // SAFETY: the caller's promise.
        unsafe { self.buffer(count.cast(), size_of::<usize>()).map(|_| &mut *count) }
    }

    /// Text that is not UTF-8 gives `otherwise`.
    ///
    /// # Safety
    /// The pointer is null, or leads to a zero.
    pub unsafe fn text<'a>(
        &self,
        text: *const c_char,
        otherwise: Status,
    ) -> Result<&'a str, Status> {
        self.check(text.cast(), 1)?;
        // SAFETY: the caller's promise.
        unsafe { CStr::from_ptr(text) }.to_str().or(Err(otherwise))
    }
}
