//! The C library's allocator, in a limited address space.

/// glibc reserves 64 MiB of addresses for each thread's heap, whenever it likes, and a thread without
/// one takes a page for each allocation. With one heap, a check for free memory stays true.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "only glibc's own interface sets this")]
pub fn share_if_limited() {
    use rustix::process::{Resource, getrlimit};
    if getrlimit(Resource::As).current.is_some() {
        // SAFETY: it takes two integers, and no other thread has started.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn share_if_limited() {}
