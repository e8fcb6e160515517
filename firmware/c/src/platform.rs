//! The firmware's callbacks, as a stream, a seed and a progress hook.

use core::ffi::{c_int, c_void};

use embedded_io::{ErrorKind, ErrorType, Read, Write};
use velu_core::Secret;

use crate::Status;

/// What the client needs from the firmware. Every callback runs on the caller's thread and stack,
/// and must return: no `longjmp`, no exception.
#[repr(C)]
pub struct Platform {
    /// Passed to every callback.
    pub user: *mut c_void,
    /// Waits for bytes from the server. Returns how many it stored, from 1 to `length`; 0 at the
    /// stream's end; or a negative number on failure. It should time out: the client has no clock.
    pub read:
        Option<unsafe extern "C" fn(user: *mut c_void, bytes: *mut u8, length: usize) -> c_int>,
    /// Sends bytes without waiting for more. Returns how many it took, from 1 to `length`, or a
    /// negative number on failure.
    pub write:
        Option<unsafe extern "C" fn(user: *mut c_void, bytes: *const u8, length: usize) -> c_int>,
    /// Fills `bytes` from a cryptographic random generator. Returns 0 on success. `velu_run` does
    /// not use it.
    pub entropy:
        Option<unsafe extern "C" fn(user: *mut c_void, bytes: *mut u8, length: usize) -> c_int>,
    /// Called between the pieces of every long computation, to feed a watchdog or show progress.
    /// It may be null.
    pub hook: Option<unsafe extern "C" fn(user: *mut c_void)>,
}

/// Whether a seed is more than the zeros that a broken generator leaves.
pub(crate) fn is_written(seed: &[u8; 32]) -> bool {
    seed.iter().fold(0, |all, byte| all | byte) != 0
}

type Fill = unsafe extern "C" fn(*mut c_void, *mut u8, usize) -> c_int;

/// A platform whose callbacks are present, and may be called with its `user`.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    user: *mut c_void,
    read: Fill,
    write: unsafe extern "C" fn(*mut c_void, *const u8, usize) -> c_int,
    entropy: Option<Fill>,
    hook: Option<unsafe extern "C" fn(*mut c_void)>,
}

// SAFETY: a context's hook must be `Send`, but a link never leaves the call that made it.
unsafe impl Send for Link {}

impl Link {
    /// # Safety
    /// The pointer is null or valid, and the callbacks do as `Platform` says.
    pub unsafe fn new(platform: *const Platform) -> Result<Self, Status> {
        // SAFETY: the caller's promise.
        let link = unsafe { Self::without_entropy(platform) }?;
        link.entropy.and(Some(link)).ok_or(Status::NullArgument)
    }

    /// # Safety
    /// As for `new`.
    pub unsafe fn without_entropy(platform: *const Platform) -> Result<Self, Status> {
        // SAFETY: the caller's promise.
        match unsafe { platform.as_ref() } {
            Some(&Platform { user, read: Some(read), write: Some(write), entropy, hook }) => {
                Ok(Self { user, read, write, entropy, hook })
            }
            _ => Err(Status::NullArgument),
        }
    }

    /// A seed from the `entropy` callback. One that reports success and writes nothing fails too.
    pub fn seed(&self) -> Result<Secret<32>, Status> {
        let (entropy, mut seed) = (self.entropy.ok_or(Status::NullArgument)?, Secret::zero());
        let bytes = seed.expose_mut();
        // SAFETY: promised to `new`.
        let status = unsafe { entropy(self.user, bytes.as_mut_ptr(), bytes.len()) };
        if status == 0 && is_written(bytes) { Ok(seed) } else { Err(Status::NoEntropy) }
    }

    pub fn hook(self) -> impl FnMut() + Send {
        move || self.report_progress()
    }

    pub fn report_progress(&self) {
        if let Some(hook) = self.hook {
            // SAFETY: promised to `new`.
            unsafe { hook(self.user) }
        }
    }
}

impl ErrorType for Link {
    type Error = ErrorKind;
}

impl Read for Link {
    fn read(&mut self, bytes: &mut [u8]) -> Result<usize, ErrorKind> {
        // SAFETY: promised to `new`.
        let count = unsafe { (self.read)(self.user, bytes.as_mut_ptr(), bytes.len()) };
        usize::try_from(count).ok().filter(|&count| count <= bytes.len()).ok_or(ErrorKind::Other)
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        // SAFETY: promised to `new`.
        let count = unsafe { (self.write)(self.user, bytes.as_ptr(), bytes.len()) };
        let possible = |count: &usize| (1..=bytes.len()).contains(count);
        usize::try_from(count).ok().filter(possible).ok_or(ErrorKind::Other)
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        Ok(())
    }
}
