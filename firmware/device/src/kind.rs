//! The first byte of every message between a host and its device.

/// What such a message is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// A host's greeting, with a nonce.
    Hello = 0x40,
    /// A device's greeting: an [`Info`](crate::Info).
    Info = 0x41,
    /// A [`Command`](crate::Command).
    Command = 0x42,
    /// A device's request for the server's next message. A byte follows if that is to be a receipt.
    Ready = 0x43,
    /// A command's result, and then its [`Cost`](crate::Cost).
    Answer = 0x44,
    /// A device's report of failure: a refusal's code or zero, and then text.
    Failure = 0x45,
}

impl Kind {
    /// The kind of a message, if it is one of these.
    pub fn of(message: &[u8]) -> Option<Self> {
        [Self::Hello, Self::Info, Self::Command, Self::Ready, Self::Answer, Self::Failure]
            .into_iter()
            .find(|&kind| message.first() == Some(&kind.into()))
    }
}

impl From<Kind> for u8 {
    fn from(kind: Kind) -> Self {
        kind as Self
    }
}

#[test]
fn errors_carry_the_core_s_kind_of_the_same_name() {
    extern crate std;
    use std::format;

    use Kind::*;
    for kind in [Hello, Info, Command, Ready, Answer, Failure] {
        let deprecated = velu_core::wire::Kind::of(&[kind.into()]).unwrap();
        assert_eq!(format!("{deprecated:?}"), format!("{kind:?}"));
    }
}
