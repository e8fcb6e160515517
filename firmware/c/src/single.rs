//! A registration or a login in the `default` suite, as one call.

use velu_core::opaque::{Login, Registration};
use velu_core::{Context, Party};

use crate::account::{self, Account};
use crate::platform::{self, Platform};
use crate::state::{self, State};
use crate::status::Status;

/// The stack that `velu_register` or `velu_login` needs on a microcontroller, with 4 KiB for the callbacks.
pub const VELU_STACK_BYTES: usize = 65536;

/// How much stack is overwritten afterwards, to remove the compiler's copies of secrets.
const WIPED_STACK: usize = VELU_STACK_BYTES - 4096;

/// What an exchange yields. Erase it with `velu_wipe` after use.
#[repr(C)]
#[derive(Default)]
pub struct Keys {
    /// The key that the server now holds too. Zeros after a registration.
    pub session_key: [u8; 32],
    /// A name for the session key that is safe to show. Zeros after a registration.
    pub fingerprint: [u8; 16],
    /// A key that only this password opens, the same every time. The server never learns it.
    pub export_key: [u8; 32],
}

/// Makes an account, over a fresh stream to the server. It presumes a trusted server and link.
///
/// # Safety
/// As for `velu_login`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velu_register(
    state: *mut State,
    platform: *const Platform,
    account: *const Account,
    keys: *mut Keys,
) -> Status {
    let start: Start<_> = |account, cx| {
        let registration = Registration::new(&account.credentials, account.evaluator, cx)?;
        Ok(registration.invited(&account.invitation))
    };
    // SAFETY: the caller's promise.
    unsafe {
        call(state, platform, account, keys, start, |registered, keys| {
            keys.export_key.copy_from_slice(registered.export_key.expose());
        })
    }
}

/// Logs in, over a fresh stream to the server. After any failure, `keys` is all zeros.
///
/// # Safety
/// Every pointer, here and in the structures, is null or valid until the call returns. Only the
/// callbacks may use `state` meanwhile, and `keys` overlaps nothing else.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velu_login(
    state: *mut State,
    platform: *const Platform,
    account: *const Account,
    keys: *mut Keys,
) -> Status {
    let start: Start<_> = |account, cx| Login::new(&account.credentials, account.evaluator, cx);
    // SAFETY: the caller's promise.
    unsafe {
        call(state, platform, account, keys, start, |logged_in, keys| {
            keys.session_key.copy_from_slice(logged_in.session_key.expose());
            keys.fingerprint = logged_in.session_key.fingerprint();
            keys.export_key.copy_from_slice(logged_in.export_key.expose());
        })
    }
}

type Start<P> = fn(&account::Checked, &mut Context) -> Result<P, velu_core::Error>;

/// Runs an exchange, and leaves no secret behind but the keys.
///
/// # Safety
/// As for `velu_login`.
unsafe fn call<P: Party>(
    state: *mut State,
    platform: *const Platform,
    account: *const Account,
    keys: *mut Keys,
    start: Start<P>,
    finish: fn(P::Output, &mut Keys),
) -> Status {
    if keys.is_null() {
        return Status::NullArgument;
    }
    // SAFETY: the caller's promise. No reference to the keys is held while a callback runs.
    let result = unsafe {
        keys.write(Keys::default());
        exchange(state, platform, account, start, |output| finish(output, &mut *keys))
    };
    // A call from a callback has used no stack to speak of, and may have none to spare.
    if result != Err(Status::StateInUse) {
        zeroize::zeroize_stack::<WIPED_STACK>();
    }
    result.err().unwrap_or(Status::Ok)
}

/// Runs an exchange. It is never inlined, so that every secret lies in the stack that its caller
/// wipes.
///
/// # Safety
/// As for `velu_login`.
#[inline(never)]
unsafe fn exchange<P: Party>(
    state: *mut State,
    platform: *const Platform,
    account: *const Account,
    start: Start<P>,
    finish: impl FnOnce(P::Output),
) -> Result<(), Status> {
    // SAFETY: the caller's promise.
    let (mut lease, mut link, account) = unsafe {
        (state::Lease::take(state)?, platform::Link::new(platform)?, Account::read(account)?)
    };
    let mut hook = link.hook();
    let cx = &mut Context::from_seed(&link.seed()?).with_hook(&mut hook);
    let mut started = start(&account, cx);
    let party = started.as_mut().map_err(|error| *error)?;
    finish(velu_firmware::run(party, &mut link, lease.buffers(), cx)?);
    Ok(())
}
