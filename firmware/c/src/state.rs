//! The caller's memory, while an exchange borrows it.

use velu_firmware::Buffers;

use crate::Status;
use crate::erase::velu_wipe;

/// The size of the buffers, which hold one message in each direction.
pub const VELU_BUFFER_BYTES: usize = 12800;

/// The memory of one exchange, best kept in a `static`. Its contents are private. It starts as all
/// zeros, and every exchange leaves it so. If a task is killed in mid-exchange, `velu_wipe` it.
#[repr(C)]
pub struct State {
    in_use: u64,
    buffers: [u8; VELU_BUFFER_BYTES],
}

const _: () = assert!(
    size_of::<Buffers>() <= VELU_BUFFER_BYTES && align_of::<Buffers>() <= align_of::<State>()
);

/// A state that is marked as in use. Dropping the lease wipes it, mark and all.
pub(crate) struct Lease(*mut State);

impl Lease {
    /// # Safety
    /// The pointer is null, or valid and unused by other threads for as long as the lease lives.
    // Never inlined, so that no copy of the buffers stays in the frame of an exchange.
    #[inline(never)]
    pub unsafe fn take(state: *mut State) -> Result<Self, Status> {
        if state.is_null() {
            return Err(Status::NullArgument);
        }
        if !state.is_aligned() {
            return Err(Status::MisalignedState);
        }
        // SAFETY: the caller's promise. If a callback has called us, another lease has borrowed
        // the buffers, so nothing but the mark is touched before it is known to be clear.
        unsafe {
            if (*state).in_use != 0 {
                return Err(Status::StateInUse);
            }
            (*state).in_use = 1;
            Self::place(state).write(Buffers::new());
        }
        Ok(Self(state))
    }

    fn place(state: *mut State) -> *mut Buffers {
        state.wrapping_byte_add(core::mem::offset_of!(State, buffers)).cast()
    }

    pub fn buffers(&mut self) -> &mut Buffers {
        // SAFETY: `take` put them there, and the mark keeps every other lease out.
        unsafe { &mut *Self::place(self.0) }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // SAFETY: promised to `take`.
        unsafe { velu_wipe(self.0.cast(), size_of::<State>()) }
    }
}
