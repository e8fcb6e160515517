//! A ticket in a file: the same bytes that a device keeps in flash.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};
use velu_core::TicketFault;
use velu_core::opaque::Ticket;
use velu_net::internal::file;
use zeroize::Zeroizing;

/// Enough of a file to tell a ticket from something longer.
fn read_start(path: &Path) -> io::Result<Zeroizing<Vec<u8>>> {
    let mut bytes = Zeroizing::new(Vec::with_capacity(2 * Ticket::MAX_BYTES));
    File::open(path)?.take(Ticket::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn read(path: &Path) -> Result<Ticket> {
    let bytes = read_start(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ticket::from_bytes(&bytes).with_context(|| format!("cannot use {}", path.display()))
}

/// Finds out, before any login, whether a ticket can be saved there. It replaces only an older one.
pub fn check_writable(path: &Path) -> Result<()> {
    let failed = || format!("cannot write {}", path.display());
    match file::check_vacant(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
        result => return result.with_context(failed),
    }
    let old = path.is_file().then(|| read_start(path)).transpose().with_context(failed)?;
    // A damaged one may go, but not a text that happens to start as a ticket does.
    let is_ticket = |old: &[u8]| match Ticket::from_bytes(old) {
        Err(TicketFault::Absent) => old.is_empty(),
        Err(TicketFault::Version(format)) if format >= b'\t' => false,
        _ => old.len() <= Ticket::MAX_BYTES,
    };
    if !old.is_some_and(|old| is_ticket(&old)) {
        bail!(
            "{} exists and is not a ticket, so it was left as it is; choose another name",
            path.display()
        );
    }
    file::check_writable(path).with_context(failed)
}

/// With mode 0600. The old ticket stays until the new one is whole.
pub fn write(path: &Path, ticket: &[u8]) -> Result<()> {
    file::overwrite(path, &[ticket]).with_context(|| format!("cannot write {}", path.display()))
}
