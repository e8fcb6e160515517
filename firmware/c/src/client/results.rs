//! What an operation leaves for the caller.

use core::ffi::c_char;

use velu_core::internal::session::export_into;
use velu_core::opaque::{Key, Ticket};

use super::arguments::Arguments;
use super::connection::Held;
use super::memory::{Client, arguments, below, with_secrets};
use super::stack::{VELU_SMALL_STACK_BYTES, erase_stack};
use crate::status::Status;

/// The most bytes in a ticket, in any version. Keep this much flash for one, and its length.
pub const VELU_MAX_TICKET: usize = 160;
const _: () = assert!(VELU_MAX_TICKET == Ticket::MAX_BYTES);

/// What `velu_get` can give.
#[repr(u32)]
pub enum Item {
    /// After a login or a resumption, the key that the server holds too: 32 bytes, or 64 in RFC 9807.
    SessionKey = 1,
    /// A name for that key which is safe to show: 16 bytes.
    Fingerprint = 2,
    /// A key that only the password opens, and that the server never learns: 32 bytes, or 64 in
    /// RFC 9807. A resumption gives none.
    ExportKey = 3,
    /// The reply to a message, until the next operation starts.
    Reply = 4,
    /// The ticket, until the next operation starts. Whoever copies it can resume as the account.
    Ticket = 5,
}

/// Copies a `velu_item` out, between operations, and sets `*length` to its length. The rest of the
/// buffer is zeroed, and all of it after a failure. After `VELU_STATUS_TOO_SMALL`, `*length` is what
/// would have been enough, but that ends the connection like any failure. `VELU_MAX_DATA` bytes hold any
/// reply, and `VELU_MAX_TICKET` any ticket.
///
/// # Safety
/// As `velu_client` says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velu_get(
    client: *mut Client,
    item: u32,
    bytes: *mut u8,
    capacity: usize,
    length: *mut usize,
) -> Status {
    let arguments = arguments(client);
    // SAFETY: the caller's promise.
    unsafe {
        let (bytes, length) = (arguments.buffer(bytes, capacity), arguments.count(length));
        with_secrets(client, |connection, _| {
            let (bytes, length, _) = (bytes?, length?, connection.idle()?);
            let (session_key, fingerprint) = (connection.session_key.as_ref(), &mut None);
            let held = |wanted| {
                connection.link.message.message().get(1..).filter(|_| connection.held == wanted)
            };
            let value = match item {
                _ if item == Item::SessionKey as u32 => session_key.map(Key::expose),
                _ if item == Item::Fingerprint as u32 => {
                    session_key.map(|key| &fingerprint.insert(key.fingerprint())[..])
                }
                _ if item == Item::ExportKey as u32 => {
                    connection.export_key.as_ref().map(Key::expose)
                }
                _ if item == Item::Reply as u32 => held(Held::Reply),
                _ if item == Item::Ticket as u32 => held(Held::Ticket),
                _ => return Err(Status::BadArgument),
            };
            let value = value.ok_or(Status::WrongOrder)?;
            *length = value.len();
            bytes.get_mut(..value.len()).ok_or(Status::TooSmall)?.copy_from_slice(value);
            Ok(())
        })
    }
}

/// Derives `length` bytes from the session key, for another protocol. The server gets the same from
/// the same label, context and length; under any others the keys are unrelated. `label` is UTF-8.
/// After a failure, `key` is all zeros.
///
/// # Safety
/// As `velu_client` says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velu_export(
    client: *mut Client,
    label: *const c_char,
    context: *const u8,
    context_length: usize,
    key: *mut u8,
    length: usize,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        let key = arguments(client).buffer(key, length);
        with_secrets(client, |connection, arguments| {
            let key = Some(key?).filter(|key| !key.is_empty()).ok_or(Status::BadArgument)?;
            let label = arguments.text(label, Status::BadArgument)?;
            let context = arguments.bytes(context, context_length)?;
            let session_key = connection.session_key.as_ref().ok_or(Status::WrongOrder)?;
            export_into(session_key, label, context, key);
            Ok(())
        })
    }
}

/// Checks a stored ticket without a connection. Unless `seconds` is null, it is set to how long the
/// ticket had left when it was issued, or to 0 after a failure. It needs `VELU_SMALL_STACK_BYTES`.
///
/// # Safety
/// Each pointer is null or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velu_check_ticket(
    ticket: *const u8,
    length: usize,
    seconds: *mut u32,
) -> Status {
    let result = below(|| {
        // SAFETY: the caller's promise.
        let ticket = Ticket::from_bytes(unsafe { Arguments(0..0).bytes(ticket, length) }?);
        let ticket = ticket.map_err(|fault| Status::detailed(fault.into()))?;
        Ok(ticket.lifetime().as_secs() as u32)
    });
    erase_stack(VELU_SMALL_STACK_BYTES);
    if !seconds.is_null() {
        // SAFETY: the caller's promise.
        unsafe { seconds.write_unaligned(result.unwrap_or(0)) };
    }
    result.err().unwrap_or(Status::Ok)
}
