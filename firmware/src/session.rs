//! What a command has a device do after its login. Without the `channel` feature that is nothing.

#[cfg(feature = "channel")]
use velu_core::conversation::{FollowUp, Script};
#[cfg(feature = "channel")]
use velu_core::{Error, opaque::Credentials};

/// Data for the server, or its reply.
#[cfg(feature = "channel")]
type Data = zeroize::Zeroizing<heapless::Vec<u8, { velu_device::MAX_SEND }>>;

/// The script of a command's conversation. It owns its data, so that a reply can take the place of
/// its request, and needs no stack during the login.
#[allow(clippy::large_enum_variant, reason = "there is no allocator")]
pub(crate) enum Session {
    Empty,
    #[cfg(feature = "channel")]
    Send {
        data: Data,
        /// Whether the data has been replaced by the server's reply.
        replied: bool,
    },
    #[cfg(feature = "channel")]
    ChangePassword(Credentials),
}

impl Session {
    /// A session that sends this data, and keeps the reply.
    #[cfg(feature = "channel")]
    pub fn send(data: &[u8]) -> Result<Self, Error> {
        let copy = heapless::Vec::from_slice(data).or(Err(Error::TooLong("data")))?;
        Ok(Self::Send { data: copy.into(), replied: false })
    }

    /// The server's reply, which is empty unless one has come.
    pub fn reply(&self) -> &[u8] {
        match self {
            #[cfg(feature = "channel")]
            Self::Send { data, replied: true } => data,
            _ => &[],
        }
    }
}

#[cfg(feature = "channel")]
impl Script for Session {
    fn follow_up(&mut self) -> FollowUp<'_> {
        match self {
            Self::Empty | Self::Send { replied: true, .. } => FollowUp::End,
            Self::Send { data, replied: false } => FollowUp::Send(data),
            Self::ChangePassword(new) => FollowUp::ChangePassword(new),
        }
    }

    fn has_follow_up(&self) -> bool {
        !matches!(self, Self::Empty)
    }

    fn accept_reply(&mut self, reply: &[u8]) -> Result<(), Error> {
        let Self::Send { data, replied } = self else { return Err(Error::OutOfTurn) };
        *replied = true;
        data.clear();
        data.extend_from_slice(reply).or(Err(Error::TooLong("sealed message")))
    }
}
