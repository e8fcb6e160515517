//! The memory that work on every core needs.

use std::hint::black_box;
use std::io;

use velu_net::internal::memory;

/// How many items are in the workers' hands at once.
pub const AT_ONCE: usize = 2048;

const STACK_BYTES: usize = 2 << 20;
/// A worker that could reserve no heap of its own takes a page for each small allocation.
const BYTES_IN_HAND: usize = 16 << 10;

/// Fails unless the workers can run, with so many bytes for each of so many items.
pub fn check_memory(items: usize, bytes_each: usize) -> io::Result<()> {
    memory::check(STACK_BYTES * std::thread::available_parallelism().map_or(1, usize::from))?;
    // Each reserves its heap at its first allocation, which must not come after the check.
    rayon::broadcast(|_| drop(black_box(Box::new(0u8))));
    memory::check(items.saturating_mul(bytes_each) + items.min(AT_ONCE) * BYTES_IN_HAND)
}
