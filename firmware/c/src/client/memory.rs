//! The caller's memory: opening it, lending it to one call at a time, and erasing it.

use core::mem::MaybeUninit;

use velu_core::Secret;
use velu_core::internal::field;

use super::arguments::Arguments;
use super::connection::Connection;
use super::stack::{VELU_SMALL_STACK_BYTES, erase_stack};
use crate::erase::velu_wipe;
use crate::platform::is_written;
use crate::status::Status;

/// One connection to the server: 8 KiB on a 32-bit processor, best kept in a `static`. It starts as
/// all zeros, its contents are private, and it must not move while it is open.
///
/// Any failure or misuse ends the connection and erases every secret in the client. Each later call
/// gives the same status, until `velu_open` or `velu_close`. The exception is a client that a call
/// cannot use at all, because it is null, misaligned, too small, not zeroed, moved or in use: that is
/// untouched, so check what `velu_open` gives.
///
/// No call keeps a pointer, and each is safe if every pointer is null or valid until it returns,
/// no output overlaps another argument, and no other thread uses the client meanwhile.
#[repr(C)]
pub struct Client {
    mark: u64,
    opaque: [usize; 2046],
}

/// What a client really holds.
#[repr(C)]
struct Layout {
    /// Zero, or else one of the marks below and the client's address.
    mark: u64,
    /// Why the connection ended.
    status: Status,
    retry_after: u32,
    connection: MaybeUninit<Connection>,
}

const _: () = {
    let clients = if cfg!(feature = "isogeny") { 2 } else { 1 };
    assert!(size_of::<Layout>() <= clients * size_of::<Client>());
    assert!(align_of::<Layout>() <= align_of::<Client>());
};

const OPEN: u64 = u64::from_le_bytes(*b"veluopen");
const BUSY: u64 = u64::from_le_bytes(*b"velubusy");
const ENDED: u64 = u64::from_le_bytes(*b"veluover");

/// A pointer that is neither null nor misaligned.
#[derive(Clone, Copy)]
struct Place(*mut Layout);

impl Place {
    /// # Safety
    /// The pointer is null, or valid and unused by other threads for as long as the place is used.
    unsafe fn new(client: *mut Client) -> Result<Self, Status> {
        match client {
            _ if client.is_null() => Err(Status::NullArgument),
            _ if !client.is_aligned() => Err(Status::MisalignedState),
            _ => Ok(Self(client.cast())),
        }
    }

    /// With the address, so that a copy, which would repeat its random numbers, is not open.
    fn mark(self) -> u64 {
        // SAFETY: promised to `new`. No reference to the mark is ever made.
        match unsafe { (*self.0).mark } {
            0 => 0,
            mark => mark ^ self.0.addr() as u64,
        }
    }

    fn set_mark(self, mark: u64) {
        // SAFETY: as in `mark`.
        unsafe { (*self.0).mark = mark ^ self.0.addr() as u64 }
    }

    fn erase(self) {
        // SAFETY: promised to `new`.
        unsafe { velu_wipe(self.0.cast(), size_of::<Layout>()) }
    }

    fn end(self, status: Status, retry_after: u32) -> Status {
        self.erase();
        // SAFETY: promised to `new`.
        unsafe { ((*self.0).status, (*self.0).retry_after) = (status, retry_after) };
        self.set_mark(ENDED);
        status
    }
}

/// The addresses of a client.
pub(super) fn arguments(client: *mut Client) -> Arguments {
    Arguments(client.addr()..client.addr().saturating_add(size_of::<Layout>()))
}

/// An open client, which one call is using.
pub(super) struct Lease(Place);

impl Lease {
    /// # Safety
    /// As for `Place::new`.
    #[inline(never)]
    pub unsafe fn take(client: *mut Client) -> Result<Self, Status> {
        // SAFETY: the caller's promise.
        let place = unsafe { Place::new(client) }?;
        match place.mark() {
            OPEN => place.set_mark(BUSY),
            // SAFETY: `end` wrote a status beside that mark.
            ENDED => return Err(unsafe { (*place.0).status }),
            0 => return Err(Status::NotOpen),
            _ => return Err(Status::StateInUse),
        }
        Ok(Self(place))
    }

    pub fn connection(&mut self) -> &mut Connection {
        // SAFETY: `velu_open` put it there, and the mark keeps every other lease out.
        unsafe { (*self.0.0).connection.assume_init_mut() }
    }

    /// Gives the client back, or ends it after a failure.
    #[inline(never)]
    pub fn settle(mut self, result: Result<Status, Status>) -> Status {
        let connection = self.connection();
        match (result, result.is_err() && connection.outcome_is_unknown()) {
            (Ok(status), _) => {
                self.0.set_mark(OPEN);
                status
            }
            (Err(_), true) => self.0.end(Status::OutcomeUnknown, 0),
            (Err(status), false) => {
                let wait = if status == Status::Throttled { connection.retry_after() } else { 0 };
                self.0.end(status, wait)
            }
        }
    }
}

/// Runs a call that handles secrets, and then erases the stack that it has used.
///
/// # Safety
/// As for `Place::new`.
#[inline(always)]
pub(super) unsafe fn with_secrets(
    client: *mut Client,
    call: impl FnOnce(&mut Connection, &Arguments) -> Result<(), Status>,
) -> Status {
    // SAFETY: the caller's promise.
    let mut lease = match unsafe { Lease::take(client) } {
        Ok(lease) => lease,
        Err(status) => return status,
    };
    let result = below(|| call(lease.connection(), &arguments(client)));
    erase_stack(lease.connection().stack);
    lease.settle(result.map(|()| Status::Ok))
}

/// Keeps a call's secrets out of the frame of its caller, who erases what lies below that.
#[inline(never)]
pub(super) fn below<T>(call: impl FnOnce() -> T) -> T {
    call()
}

/// Readies a client for a fresh stream to the server. It is all zeros, or has failed or been closed.
///
/// `size` is `sizeof *client`; a library with the `isogeny` suite needs an array of two, and its
/// size. `seed` is 32 new bytes from a cryptographic random generator; wipe them afterwards.
///
/// # Safety
/// As `velu_client` says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velu_open(client: *mut Client, size: usize, seed: *const u8) -> Status {
    // SAFETY: the caller's promise.
    let place = match unsafe { Place::new(client) } {
        Ok(_) if size < size_of::<u64>() => return Status::TooSmall,
        Ok(place) => place,
        Err(status) => return status,
    };
    if !matches!(place.mark(), 0 | ENDED) {
        // SAFETY: the caller's promise.
        return unsafe { with_secrets(client, |_, _| Err(Status::WrongOrder)) };
    }
    if size < size_of::<Layout>() {
        return Status::TooSmall;
    }
    let result = below(|| {
        // SAFETY: the caller's promise.
        let seed = Secret::from(*field(unsafe { arguments(client).bytes(seed, 32) }?, 0));
        // SAFETY: the caller's promise, and the mark shows that no call is using it.
        Connection::open(unsafe { &mut (*place.0).connection }, &seed);
        is_written(seed.expose()).then_some(()).ok_or(Status::NoEntropy)
    });
    erase_stack(VELU_SMALL_STACK_BYTES);
    place.set_mark(OPEN);
    result.map_or_else(|status| place.end(status, 0), |()| Status::Ok)
}

/// Ends the connection at any point, and leaves the client all zeros. It gives
/// `VELU_STATUS_OUTCOME_UNKNOWN` if that abandons a record which the server may have stored, so
/// call it when the link fails too. If a task is killed inside a call, `velu_wipe` its client.
///
/// # Safety
/// As `velu_client` says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velu_close(client: *mut Client) -> Status {
    // SAFETY: the caller's promise.
    let place = match unsafe { Place::new(client) } {
        Ok(place) => place,
        Err(status) => return status,
    };
    let status = match place.mark() {
        OPEN if Lease(place).connection().outcome_is_unknown() => Status::OutcomeUnknown,
        OPEN | ENDED => Status::Ok,
        0 => return Status::Ok,
        _ => return Status::StateInUse,
    };
    place.erase();
    status
}

/// After `VELU_STATUS_THROTTLED`, the seconds that the server says to wait; otherwise 0. Anyone on
/// the link can forge that, so wait no longer than you can afford to.
///
/// # Safety
/// As `velu_client` says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velu_retry_after(client: *const Client) -> u32 {
    // SAFETY: the caller's promise, and nothing is written.
    unsafe {
        let place = Place::new(client.cast_mut()).ok().filter(|place| place.mark() == ENDED);
        place.map_or(0, |place| (*place.0).retry_after)
    }
}
