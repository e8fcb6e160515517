//! Who logs in, and how.

use core::ffi::{CStr, c_char};
use core::slice;

use velu_core::opaque::{Credentials, Invitation, MAX_PASSWORD};
use velu_core::oprf::{self, Window};

use crate::status::Status;

/// How to evaluate the OPRF. An account opens through any of them.
#[repr(u32)]
pub enum Evaluator {
    /// Little computing, and 400 KB on the link.
    Ot = 0,
    /// No lattices and 35 KB on the link, for about twenty times the computing.
    Opus = 1,
}

impl Evaluator {
    pub(crate) fn read(code: u32) -> Result<oprf::Evaluator, Status> {
        match code {
            _ if code == Self::Ot as u32 => Ok(oprf::Evaluator::Ot),
            _ if code == Self::Opus as u32 => Ok(oprf::Evaluator::Opus(Window::Four)),
            _ => Err(Status::Unsupported),
        }
    }
}

/// A name and a password. Both are used byte for byte, so give text in Unicode's normal form C.
#[repr(C)]
pub struct Account {
    /// 1 to 255 bytes of UTF-8 without control characters, and then a zero.
    pub name: *const c_char,
    /// Any bytes.
    pub password: *const u8,
    /// From 1 to 1024.
    pub password_length: usize,
    /// A `velu_evaluator`.
    pub evaluator: u32,
    /// For a registration, the 16 bytes that `velu user invite` prints in hex. It may be null.
    pub invitation: *const u8,
}

/// An account that is within its limits.
pub(crate) struct Checked {
    pub credentials: Credentials,
    pub evaluator: oprf::Evaluator,
    pub invitation: Invitation,
}

impl Account {
    /// # Safety
    /// The pointer, and those in the account, are null or valid.
    pub(crate) unsafe fn read(account: *const Self) -> Result<Checked, Status> {
        // SAFETY: the caller's promise.
        let account = unsafe { account.as_ref() }
            .filter(|account| !account.name.is_null() && !account.password.is_null())
            .ok_or(Status::NullArgument)?;
        let evaluator = Evaluator::read(account.evaluator)?;
        // A length that came from a negative number must not become a slice.
        if account.password_length > MAX_PASSWORD {
            return Err(Status::BadPassword);
        }
        // SAFETY: the caller's promise, and neither pointer is null.
        let (name, password) = unsafe {
            (
                CStr::from_ptr(account.name),
                slice::from_raw_parts(account.password, account.password_length),
            )
        };
        // SAFETY: the caller's promise.
        let invitation = unsafe { account.invitation.cast::<[u8; 16]>().as_ref() };
        Ok(Checked {
            credentials: Credentials::new(name.to_str().or(Err(Status::BadName))?, password)?,
            evaluator,
            invitation: invitation.copied().unwrap_or_default().into(),
        })
    }
}
