//! Starting an operation. Each of these copies what it is given, and sends nothing yet.

use core::ffi::c_char;

use velu_core::Error;
use velu_core::channel::MAX_DATA;
use velu_core::internal::field;
use velu_core::internal::session::{Opening, Order, invite, promise_more};
use velu_core::opaque::{Login, Suite, Ticket};
use velu_core::wire::Kind;

use super::arguments::Arguments;
use super::connection::{Connection, Phase};
use super::credentials::{Checked, Credentials};
use super::memory::{Client, with_secrets};
use super::operations::{Call, register};
use super::stack::VELU_CLIENT_STACK_BYTES;
use crate::status::Status;

/// The most bytes in a message of a session, or in its reply.
pub const VELU_MAX_DATA: usize = 4066;
const _: () = assert!(VELU_MAX_DATA == MAX_DATA);

/// A flag for a login or a resumption: another operation will follow at once. That saves a round
/// trip, since the server's acceptance, or its refusal, then comes with that operation's reply.
pub const VELU_MORE_FOLLOWS: u32 = 1;

fn more_follows(flags: u32) -> Result<bool, Status> {
    (flags <= VELU_MORE_FOLLOWS).then_some(flags != 0).ok_or(Status::BadArgument)
}

fn fresh(connection: &Connection) -> Result<(), Status> {
    (connection.idle()? == Phase::Fresh).then_some(()).ok_or(Status::WrongOrder)
}

/// The suite of the session's login.
fn logged_in(connection: &Connection) -> Result<Suite, Status> {
    match connection.idle()? {
        Phase::LoggedIn(suite) => Ok(suite),
        Phase::Resumed => Err(Status::NeedsLogin),
        _ => Err(Status::WrongOrder),
    }
}

fn started<T>(result: Result<T, Error>) -> Result<(), Status> {
    result.map(drop).map_err(Status::detailed)
}

/// # Safety
/// As `velu_client` says.
unsafe fn account(
    connection: &mut Connection,
    arguments: &Arguments,
    credentials: *const Credentials,
) -> Result<Checked, Status> {
    // SAFETY: the caller's promise.
    let account = unsafe { Credentials::read(credentials, arguments) }?;
    connection.stack = connection.stack.max(account.stack);
    Ok(account)
}

/// Starts to make an account, on a fresh connection. It presumes a trusted server and link.
/// `invitation` is null, or the 16 bytes that `velu user invite` prints in hex.
///
/// # Safety
/// As `velu_client` says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velu_start_registration(
    client: *mut Client,
    credentials: *const Credentials,
    invitation: *const u8,
) -> Status {
    let invitation = if invitation.is_null() { const { &[0; 16] }.as_ptr() } else { invitation };
    // SAFETY: the caller's promise.
    unsafe {
        with_secrets(client, |connection, arguments| {
            fresh(connection)?;
            let invitation = (*field(arguments.bytes(invitation, 16)?, 0)).into();
            let account = &account(connection, arguments, credentials)?;
            let made = register(&account.credentials, account.evaluator, connection);
            started(made.map(|registration| invite(registration, invitation)))
        })
    }
}

/// Starts to make an account over any link, on a fresh connection. `code` is the text that
/// `velu user invite --suite` prints, for the same suite as the credentials.
///
/// # Safety
/// As `velu_client` says.
#[unsafe(no_mangle)]
#[cfg_attr(not(feature = "compact"), expect(unused_variables, reason = "no suite can enrol"))]
pub unsafe extern "C" fn velu_start_enrolment(
    client: *mut Client,
    credentials: *const Credentials,
    code: *const c_char,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        with_secrets(client, |connection, arguments| {
            fresh(connection)?;
            let account = &account(connection, arguments, credentials)?;
            let code = arguments.text(code, Status::BadCode)?;
            #[cfg(not(feature = "compact"))]
            return Err(Status::NoSuite);
            #[cfg(feature = "compact")]
            {
                use velu_core::internal::opaque::Introduction;
                connection.evaluator = account.evaluator;
                let make = |_: &mut velu_core::Context| {
                    Introduction::new(&account.credentials, &code.parse()?)
                };
                started(connection.begin(Phase::Finished, make))
            }
        })
    }
}

/// Starts to prepare the OTs of a `hybrid` login, on a fresh connection. They are nearly all of its
/// bytes, and need no name or password. The connection's login then uses them, whatever its evaluator.
///
/// # Safety
/// As `velu_client` says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velu_start_preparation(client: *mut Client) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        with_secrets(client, |connection, _| {
            fresh(connection)?;
            if cfg!(all(feature = "hybrid", feature = "ot")) {
                connection.stack = VELU_CLIENT_STACK_BYTES;
            }
            #[cfg(not(all(feature = "hybrid", feature = "ot")))]
            return Err(Status::NoSuite);
            #[cfg(all(feature = "hybrid", feature = "ot"))]
            started(
                connection.begin(Phase::Prepared, |cx| Ok(velu_core::opaque::Preparation::new(cx))),
            )
        })
    }
}

/// Starts a login, on a fresh connection or after a preparation. `flags` is 0 or `VELU_MORE_FOLLOWS`.
///
/// # Safety
/// As `velu_client` says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velu_start_login(
    client: *mut Client,
    credentials: *const Credentials,
    flags: u32,
) -> Status {
    // SAFETY: the caller's promise. The slot holds what the phase says.
    unsafe {
        with_secrets(client, |connection, arguments| {
            let (phase, more) = (connection.idle()?, more_follows(flags)?);
            let Checked { credentials, suite, evaluator, .. } =
                &account(connection, arguments, credentials)?;
            let made = match phase {
                Phase::Fresh => connection
                    .begin(Phase::LoggedIn(*suite), |cx| Login::new(credentials, *evaluator, cx)),
                #[cfg(all(feature = "hybrid", feature = "ot"))]
                Phase::Prepared if *suite == Suite::Hybrid => {
                    prepared_login(credentials, connection)
                }
                #[cfg(all(feature = "hybrid", feature = "ot"))]
                Phase::Prepared => return Err(Status::NoSuite),
                _ => return Err(Status::WrongOrder),
            };
            started(made.map(|login| more.then(|| promise_more(login))))
        })
    }
}

/// # Safety
/// The slot holds prepared OTs.
#[cfg(all(feature = "hybrid", feature = "ot"))]
#[inline(never)]
unsafe fn prepared_login<'a>(
    credentials: &velu_core::opaque::Credentials,
    connection: &'a mut Connection,
) -> Result<&'a mut Login, Error> {
    // SAFETY: the caller's promise. The login takes their place, or else the client is erased.
    let prepared = unsafe { connection.slot.place().assume_init_read() };
    connection
        .begin(Phase::LoggedIn(Suite::Hybrid), |cx| Login::prepared(credentials, prepared, cx))
}

/// Starts a session with a ticket, on a fresh connection. The ticket does not change, and serves
/// again. `flags` is 0 or `VELU_MORE_FOLLOWS`.
///
/// # Safety
/// As `velu_client` says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velu_start_resumption(
    client: *mut Client,
    ticket: *const u8,
    length: usize,
    flags: u32,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        with_secrets(client, |connection, arguments| {
            fresh(connection)?;
            connection.more = more_follows(flags)?;
            let ticket = arguments.bytes(ticket, length)?;
            started(
                connection.begin(Phase::Resumed, |_| Ok(Opening::new(Ticket::from_bytes(ticket)?))),
            )
        })
    }
}

/// Starts to send up to `VELU_MAX_DATA` bytes in a session, and to take the reply.
///
/// # Safety
/// As `velu_client` says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velu_start_message(
    client: *mut Client,
    data: *const u8,
    length: usize,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        with_secrets(client, |connection, arguments| match connection.idle()? {
            _ if length > MAX_DATA => Err(Status::TooLong),
            phase @ (Phase::LoggedIn(_) | Phase::Resumed) => {
                started(Call::begin(Kind::Data, arguments.bytes(data, length)?, phase, connection))
            }
            _ => Err(Status::WrongOrder),
        })
    }
}

/// Starts to get a ticket, in the session of a login. Each login gets at most one.
///
/// # Safety
/// As `velu_client` says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velu_start_ticket(client: *mut Client) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        with_secrets(client, |connection, _| {
            let suite = logged_in(connection)?;
            let session_key = connection.session_key.clone().ok_or(Status::WrongOrder)?;
            started(
                connection.begin(Phase::LoggedIn(suite), |_| Ok(Order::Ask(suite, session_key))),
            )
        })
    }
}

/// Starts to give the account these credentials, which have its name, in the session of a login.
/// That ends the account's tickets, changes its export key, and is the connection's last operation.
///
/// # Safety
/// As `velu_client` says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velu_start_password_change(
    client: *mut Client,
    credentials: *const Credentials,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        with_secrets(client, |connection, arguments| {
            logged_in(connection)?;
            let account = &account(connection, arguments, credentials)?;
            started(register(&account.credentials, account.evaluator, connection))
        })
    }
}
