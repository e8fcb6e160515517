//! The threads that work on every core, and the memory that they need.

use std::io;

use velu_net::internal::memory;

/// What a worker's share of one batch takes.
const BYTES_PER_WORKER: usize = 8 << 20;

/// Starts them, once. Left until their first work, a failure to start would be a panic.
pub fn start_workers() -> io::Result<()> {
    rayon::ThreadPoolBuilder::new().build_global().map_err(io::Error::other)
}

/// Fails unless the workers can run, with so many bytes for each of so many items.
pub fn check_memory(items: usize, bytes_each: usize) -> io::Result<()> {
    let workers = rayon::current_num_threads().min(items);
    memory::check(items.saturating_mul(bytes_each).saturating_add(workers * BYTES_PER_WORKER))
}
