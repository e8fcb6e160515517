//! The system calls through which the image instructs the tracer.

/// Starts a trace. The arguments are a slot and an [`Expect`].
pub const BEGIN: usize = 0x7e10;
/// Ends it.
pub const END: usize = 0x7e11;
/// Ends QEMU with status 1 if any trace was not as expected.
pub const JUDGE: usize = 0x7e12;

/// How a trace must relate to the one in its slot.
#[derive(Clone, Copy, PartialEq)]
pub enum Expect {
    /// It takes that one's place.
    Nothing,
    Same,
    Different,
}
