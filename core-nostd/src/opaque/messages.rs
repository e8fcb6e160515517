//! The encodings of OPAQUE's messages.

use super::Suite;
use super::limits::check_name;
use crate::wire::{Compose, Kind, Reader};
use crate::{Error, Outbox, Secret};

/// A one-time code that lets one name register. All zeros stands for none.
pub type Invitation = Secret<16>;

/// Starts a registration or login request.
pub fn write_request<'o>(
    outbox: &'o mut Outbox,
    kind: Kind,
    suite: Suite,
    name: &[u8],
) -> &'o mut Outbox {
    outbox.start(kind).put(&[suite as u8, name.len() as u8]).put(name)
}

/// The suite and the user's name in a registration or login request, and what follows them.
pub fn read_request(message: &[u8], kind: Kind) -> Result<(Suite, &str, Reader<'_>), Error> {
    let mut reader = Reader::open(message, kind)?;
    let [suite, length] = *reader.array()?;
    Ok((Suite::from_code(suite)?, check_name(reader.bytes(length.into())?)?, reader))
}

/// Declares a message whose fields are arrays, in their order on the wire.
macro_rules! message {
    ($name:ident { $($field:ident: $type:ty),+ $(,)? }) => {
        /// The fields of the message of this kind.
        pub struct $name<'a> {
            $(#[doc = concat!("Its `", stringify!($field), "`.")] pub $field: &'a $type,)+
        }

        #[allow(dead_code, reason = "a client only writes a message, or only reads it")]
        impl<'a> $name<'a> {
            /// Leaves the message in the outbox.
            pub fn write(&self, outbox: &mut $crate::Outbox) {
                use $crate::wire::Compose as _;
                outbox.start($crate::wire::Kind::$name)$(.put(self.$field))+;
            }

            /// Checks the message's kind and length.
            pub fn read(message: &'a [u8]) -> Result<Self, $crate::Error> {
                let mut reader = $crate::wire::Reader::open(message, $crate::wire::Kind::$name)?;
                let fields = Self { $($field: reader.array()?,)+ };
                reader.end().map(|()| fields)
            }
        }
    };
}
pub(super) use message;

message!(ServerProof { mac: [u8; 32] });
