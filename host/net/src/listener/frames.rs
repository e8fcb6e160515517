//! The frames of a connection that may be idle for long.

use velu_core::internal::Numbered;
use velu_core::wire::{Decoder, Encoder};
use zeroize::Zeroizing;

use crate::framed::Fault;

/// Both directions of a link's frames, without I/O. Between two messages it holds no buffer, which
/// is what makes an idle session small.
#[derive(Default)]
pub(crate) struct Frames {
    sent: u16,
    received: u16,
    /// While part of a frame has arrived.
    decoder: Option<Box<Decoder>>,
    unread: Vec<u8>,
}

impl Frames {
    pub fn encode(&mut self, message: &[u8]) -> Result<Zeroizing<Vec<u8>>, Fault> {
        let mut encoder = Encoder::starting_at(self.sent);
        let frame = encoder.encode(message).map_err(Fault::Frame)?.to_vec();
        self.sent = encoder.next_number();
        Ok(frame.into())
    }

    /// The next message, or `None` if more bytes are needed.
    pub fn decode(&mut self) -> Option<Result<Vec<u8>, Fault>> {
        let mut input = Some(&self.unread[..]).filter(|unread| !unread.is_empty())?;
        let new = || Box::new(Decoder::starting_at(self.received));
        let mut decoder = self.decoder.take().unwrap_or_else(new);
        let outcome = decoder.feed(&mut input).map(|fed| fed.map(|()| decoder.message().to_vec()));
        (self.unread, self.received) = (input.to_vec(), decoder.next_number());
        self.decoder = decoder.is_mid_frame().then_some(decoder);
        Some(outcome?.map_err(Fault::Frame))
    }

    /// What has been read, and not yet decoded.
    pub fn unread(&self) -> &[u8] {
        &self.unread
    }

    /// Takes the bytes of one read, in place of any that are unread.
    pub fn fill(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        self.unread = bytes.into();
        if bytes.is_empty() { Err(Fault::Closed) } else { Ok(()) }
    }

    /// What a failed read means for the message that was awaited.
    pub fn interrupted_by(&self, fault: Fault) -> Fault {
        fault.amid_frame(self.decoder.is_some())
    }
}
