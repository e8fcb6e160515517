//! The steps, over a platform's callbacks.

use embedded_io::{Read, Write};
use velu_core::internal::Duplex;

use super::connection::Connection;
use super::memory::{Client, Lease};
use crate::platform::{Link, Platform};
use crate::status::Status;

/// The most bytes in one call of `read` or `write`. They are on the stack only between steps.
const CHUNK: usize = 1024;

/// Runs the operation that has been started to its end, and blocks meanwhile. It calls `hook` after
/// every step, and never reads beyond the message that is due. Of the stated stack, the callbacks
/// have all but 2 KiB.
///
/// # Safety
/// As `velu_client` says, and the callbacks do as `velu_platform` says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velu_run(client: *mut Client, platform: *const Platform) -> Status {
    // SAFETY: the caller's promise.
    let (lease, link) = unsafe { (Lease::take(client), Link::without_entropy(platform)) };
    let mut lease = match lease {
        Ok(lease) => lease,
        Err(status) => return status,
    };
    let result = link.and_then(|mut link| run(lease.connection(), &mut link));
    lease.settle(result)
}

#[inline(always)]
fn run(connection: &mut Connection, link: &mut Link) -> Result<Status, Status> {
    connection.check_started()?;
    loop {
        match connection.need() {
            Status::Again => connection.step().map(|()| link.report_progress())?,
            Status::WantWrite | Status::WantRead => transfer(&mut connection.link, link)?,
            done => return Ok(done),
        }
    }
}

/// Sends or receives one frame.
#[inline(never)]
fn transfer(frames: &mut Duplex, link: &mut Link) -> Result<(), Status> {
    let mut chunk = [0; CHUNK];
    while frames.is_sending() {
        let length = frames.output(&mut chunk);
        link.write_all(&chunk[..length]).or(Err(Status::LinkFailed))?;
    }
    while frames.wanted() > 0 {
        match link.read(&mut chunk[..frames.wanted().min(CHUNK)]).or(Err(Status::LinkFailed))? {
            0 => return Err(Status::LinkClosed),
            length => frames.input(&mut &chunk[..length])?,
        }
    }
    Ok(())
}
