//! An account, with its suite, realm and preset.

use core::ffi::c_char;

use velu_core::opaque::{self, MAX_PASSWORD, Realm};
use velu_core::{Error, oprf};

use super::arguments::Arguments;
use super::stack;
use crate::account::Evaluator;
use crate::status::Status;

/// An OPRF and a key exchange. An account has one suite, and looks absent under any other.
#[repr(u32)]
pub enum Suite {
    /// That of `velu_login`. Prefer `hybrid` for new accounts.
    Default = 1,
    /// CSIKE and CSI-FiSh. Only a library built with the feature `isogeny` has it.
    Isogeny = 2,
    /// RFC 9807, which is not post-quantum. Only a library built with the feature `rfc9807` has it.
    Rfc9807 = 3,
    /// The same, with its key exchange over Curve25519.
    Rfc9807Curve25519 = 4,
    /// A curve OPRF, the isogeny OPRF and CPaceOQUAKE+.
    Hybrid = 5,
    /// The same without the isogeny OPRF.
    Compact = 6,
}

/// Argon2id's preset. Under another than its registration's, a login is denied.
#[repr(u32)]
pub enum Stretch {
    /// 32 KiB, on the stack.
    Device = 0,
    /// 8 KiB, as `--argon2 small`. It is not memory-hard.
    Small = 1,
}

/// An account. Zero it, and then set what you need. Text and passwords are used byte for byte, so
/// give them in Unicode's normal form C.
#[repr(C)]
pub struct Credentials {
    /// 1 to 255 bytes of UTF-8 without control characters, and then a zero.
    pub name: *const c_char,
    /// Any bytes.
    pub password: *const u8,
    /// From 1 to 1024.
    pub password_length: usize,
    /// The server's `--realm`, in `hybrid` and `compact`. Null is the empty realm.
    pub realm: *const c_char,
    /// A `velu_suite`.
    pub suite: u32,
    /// A `velu_stretch`.
    pub stretch: u32,
    /// A `velu_evaluator`. Suites without the isogeny OPRF ignore which.
    pub evaluator: u32,
    /// Zeros, for later versions.
    pub reserved: [usize; 4],
}

/// Credentials that are within their limits.
pub(super) struct Checked {
    pub credentials: opaque::Credentials,
    pub suite: opaque::Suite,
    pub evaluator: oprf::Evaluator,
    pub stack: usize,
}

impl Credentials {
    /// # Safety
    /// The pointer, and those in the credentials, are null or valid.
    #[inline(never)]
    pub(super) unsafe fn read(
        given: *const Self,
        arguments: &Arguments,
    ) -> Result<Checked, Status> {
        arguments.check(given.cast(), size_of::<Self>())?;
        // SAFETY: the caller's promise.
        let given = unsafe { given.read_unaligned() };
        let stretch = match given.stretch {
            _ if given.reserved != [0; 4] => return Err(Status::BadArgument),
            code if code == Stretch::Device as u32 => opaque::Stretch::DEVICE,
            code if code == Stretch::Small as u32 => opaque::Stretch::SMALL,
            _ => return Err(Status::BadArgument),
        };
        let code = given.suite.try_into().or(Err(Status::NoSuite))?;
        let suite = opaque::Suite::from_code(code).or(Err(Status::NoSuite))?;
        let evaluator = Evaluator::read(given.evaluator)?;
        let is_ot = evaluator == oprf::Evaluator::Ot;
        let is_built = (is_ot && cfg!(feature = "ot")) || (!is_ot && cfg!(feature = "opus"));
        if given.password_length > MAX_PASSWORD {
            return Err(Status::BadPassword);
        }
        let realm = if given.realm.is_null() { c"".as_ptr() } else { given.realm };
        // SAFETY: the caller's promise.
        let (name, realm, password) = unsafe {
            (
                arguments.text(given.name, Status::BadName)?,
                arguments.text(realm, Status::BadRealm)?,
                arguments.bytes(given.password, given.password_length)?,
            )
        };
        let stack = stack::needed(suite, given.stretch == Stretch::Small as u32);
        let realm = Realm::new(realm).map_err(Status::detailed)?;
        match opaque::Credentials::in_realm(suite, realm, name, password) {
            Ok(_) if suite.prf_length().is_some() && !is_built => Err(Status::Unsupported),
            Ok(made) => {
                Ok(Checked { credentials: made.stretched(stretch), suite, evaluator, stack })
            }
            Err(Error::Unsupported(_)) => Err(Status::NoSuite),
            Err(error) => Err(Status::detailed(error)),
        }
    }
}
