//! Messages, and the frames that carry them over a byte stream. `docs/protocol.md` specifies both.

pub(crate) mod duplex;
pub(crate) mod frame;
mod kind;
pub(crate) mod message;
#[cfg(feature = "server")]
mod vectorised;

pub use frame::{Decoder, Encoder, FrameError, MAX_FRAME, VERSION};
pub use kind::Kind;
pub(crate) use message::Compose;
pub use message::{MAX_MESSAGE, Outbox, Reader, retry_after};
