//! Bytes in, bytes out, and one slice of work.

use super::memory::{Client, Lease, arguments};
use crate::status::Status;

/// Computes at most one slice of the operation, and says what comes next: `VELU_STATUS_AGAIN`,
/// `VELU_STATUS_WANT_WRITE`, `VELU_STATUS_WANT_READ`, `VELU_STATUS_OK` once the operation is
/// complete, or a failure. The client has no clock, so time out yourself, with `velu_close`.
///
/// # Safety
/// As `velu_client` says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velu_step(client: *mut Client) -> Status {
    // SAFETY: the caller's promise.
    let mut lease = match unsafe { Lease::take(client) } {
        Ok(lease) => lease,
        Err(status) => return status,
    };
    let connection = lease.connection();
    let result =
        connection.check_started().and_then(|()| connection.step()).map(|()| connection.need());
    lease.settle(result)
}

/// Draws out up to `capacity` bytes for the server, and sets `*length` to how many; 0 if there are
/// none just now. They are given once, so ask for no more than the link will take. It computes
/// nothing, and needs little stack.
///
/// # Safety
/// As `velu_client` says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velu_output(
    client: *mut Client,
    bytes: *mut u8,
    capacity: usize,
    length: *mut usize,
) -> Status {
    let arguments = arguments(client);
    // SAFETY: the caller's promise.
    let (length, bytes, lease) = unsafe {
        (arguments.count(length), arguments.buffer(bytes, capacity), Lease::take(client))
    };
    let mut lease = match lease {
        Ok(lease) => lease,
        Err(status) => return status,
    };
    let result = length.and_then(|length| {
        *length = lease.connection().link.output(bytes?);
        Ok(Status::Ok)
    });
    lease.settle(result)
}

/// Takes bytes from the server, up to the end of one message, and sets `*taken` to how many; 0 if
/// none are wanted just now. Offer the rest again at the next `VELU_STATUS_WANT_READ`. It needs
/// little time or stack.
///
/// # Safety
/// As `velu_client` says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velu_input(
    client: *mut Client,
    bytes: *const u8,
    length: usize,
    taken: *mut usize,
) -> Status {
    let arguments = arguments(client);
    // SAFETY: the caller's promise.
    let (taken, bytes, lease) =
        unsafe { (arguments.count(taken), arguments.bytes(bytes, length), Lease::take(client)) };
    let mut lease = match lease {
        Ok(lease) => lease,
        Err(status) => return status,
    };
    let result = taken.and_then(|taken| {
        let mut rest = bytes?;
        lease.connection().link.input(&mut rest)?;
        *taken = length - rest.len();
        Ok(Status::Ok)
    });
    lease.settle(result)
}
