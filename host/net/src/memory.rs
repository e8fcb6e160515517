//! Refusing work that this process has no memory for. A failed allocation would abort it.

use std::hint::black_box;
use std::io::{self, ErrorKind};

/// What is kept free beside each request, for whatever is too small to count.
const MARGIN: usize = 4 << 20;
/// What the allocator adds to a small block, at most.
pub const BLOCK: usize = 32;

/// Fails unless so many more bytes can be allocated now.
pub fn check(bytes: usize) -> io::Result<()> {
    let mut probe = Vec::<u8>::new();
    let reserved = probe.try_reserve_exact(bytes.saturating_add(MARGIN));
    black_box(&probe);
    reserved.map_err(|_| lack_of(bytes))
}

/// The error for an allocation of so many bytes that has failed.
pub fn lack_of(bytes: usize) -> io::Error {
    let mib = bytes.div_ceil(1 << 20);
    let cause = format!("it needs {mib} MiB more memory, which this process cannot get");
    io::Error::new(ErrorKind::OutOfMemory, cause)
}

/// [`check`] for many small allocations, which asks the system only now and then.
#[derive(Default)]
pub struct Headroom {
    checked: usize,
}

impl Headroom {
    /// Fails unless so many more bytes can be allocated now.
    pub fn take(&mut self, bytes: usize) -> io::Result<()> {
        if bytes > self.checked {
            self.checked = bytes.max(MARGIN);
            check(self.checked)?;
        }
        self.checked -= bytes;
        Ok(())
    }

    /// Appends a value that holds so many bytes on the heap.
    pub fn push<T>(&mut self, list: &mut Vec<T>, value: T, bytes: usize) -> io::Result<()> {
        if list.len() == list.capacity() {
            let more = list.len().max(16);
            list.try_reserve_exact(more).map_err(|_| lack_of(more * size_of::<T>()))?;
            self.checked = self.checked.saturating_sub(more * size_of::<T>());
        }
        self.take(bytes)?;
        list.push(value);
        Ok(())
    }
}
