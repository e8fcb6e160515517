//! Decides once whether vector instructions are used: only if the variable `VELU_IFMA` allows it,
//! and they give the scalar code's answers.
//!
//! The variable and the warning go through the C library. So every program on a host has both,
//! and none has to link `std`.

use core::ffi::CStr;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;

use super::vector::Vector;
use super::{ifma, known_answers};
use crate::Characteristic;

const UNDECIDED: u8 = 0;
const OPEN: u8 = 1;
const SHUT: u8 = 2;

const BAD_SETTING: &str = "warning: VELU_IFMA must be `on` or `off`; AVX-512 IFMA stays off\n";
const WRONG_ANSWER: &str = "warning: Velu's AVX-512 IFMA code gave a wrong answer in its \
    self-test, and stays off; please report this with the processor's model\n";

/// The decision for one prime.
pub(crate) struct Gate(AtomicU8);

impl Gate {
    pub const fn new() -> Self {
        Self(AtomicU8::new(UNDECIDED))
    }

    pub fn admits_ifma<P: Characteristic>(&self) -> bool {
        crate::backend() == crate::Backend::Assembly
            && ifma::is_available()
            && self.admits::<P, ifma::Ifma>()
    }

    /// Whether `V` may be used. The processor must have its instructions.
    pub(super) fn admits<P: Characteristic, V: Vector>(&self) -> bool {
        if self.0.load(Relaxed) == UNDECIDED {
            let (state, warning) = match setting() {
                Some(false) => (SHUT, None),
                None => (SHUT, Some(BAD_SETTING)),
                Some(true) if known_answers::pass::<P, V>() => (OPEN, None),
                Some(true) => (SHUT, Some(WRONG_ANSWER)),
            };
            // Of threads that come here together, the first to finish decides and warns.
            if self.0.compare_exchange(UNDECIDED, state, Relaxed, Relaxed).is_ok() {
                warning.into_iter().for_each(warn);
            }
        }
        self.0.load(Relaxed) == OPEN
    }
}

/// Whether `VELU_IFMA` says on or off, if it says either. Unset or empty, it is on.
fn setting() -> Option<bool> {
    // SAFETY: the name ends in a zero, and so does a value. The value stays until the environment
    // is changed, which no thread may do while another runs.
    let value = unsafe {
        let value = libc::getenv(c"VELU_IFMA".as_ptr());
        if value.is_null() { c"" } else { CStr::from_ptr(value) }
    };
    match value.to_bytes() {
        b"" | b"on" => Some(true),
        b"off" => Some(false),
        _ => None,
    }
}

/// Writes to standard error. If that fails, there is nobody to tell.
fn warn(line: &str) {
    // SAFETY: the pointer and the length are those of one string.
    unsafe { libc::write(2, line.as_ptr().cast(), line.len() as _) };
}
