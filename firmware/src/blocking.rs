//! The blocking driver.

use embedded_io::{Read, Write};
use velu_core::internal::{Compose, is_followed};
use velu_core::{Context, Party, Step};

use crate::{Buffers, Error};

/// Runs a client to its end over a fresh stream to the server.
///
/// The stream is flushed only before a read, so one that buffers its writes sends a message while
/// the next is computed. It must not drop bytes that arrive while the client computes, and its
/// reads should time out: the client itself has no clock.
pub fn run<P: Party, S: Read + Write>(
    party: &mut P,
    stream: &mut S,
    buffers: &mut Buffers,
    cx: &mut Context,
) -> Result<P::Output, Error<S::Error>> {
    buffers.reset();
    resume(party, stream, buffers, cx)
}

/// As [`run`], over the stream and buffers on which a party has just succeeded. It is for the
/// parties of `velu_core::channel`, and for a login whose OTs were prepared there. It has nothing to
/// do with tickets: a resumption starts on a fresh stream, with [`run`].
pub fn resume<P: Party, S: Read + Write>(
    party: &mut P,
    stream: &mut S,
    buffers: &mut Buffers,
    cx: &mut Context,
) -> Result<P::Output, Error<S::Error>> {
    Link { stream, buffers }.drive(party, Pacing::ByStream, cx)
}

/// What keeps the server's messages from overrunning the receiver.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pacing {
    /// The stream's own flow control.
    ByStream,
    /// A host sends one message for each request.
    OnRequest,
    /// As `OnRequest`, but the board can take in a frame while it computes, so it asks early.
    OneAhead,
}

/// A stream, and the buffers that turn its bytes into messages.
pub(crate) struct Link<'a, S> {
    pub stream: &'a mut S,
    pub buffers: &'a mut Buffers,
}

impl<S: Read + Write> Link<'_, S> {
    /// Sends the message in the outbox.
    pub fn send(&mut self) -> Result<(), Error<S::Error>> {
        self.stream.write_all(self.buffers.frame()?).map_err(Error::Io)
    }

    /// Waits until the inbox holds a message.
    pub fn receive(&mut self) -> Result<(), Error<S::Error>> {
        self.stream.flush().map_err(Error::Io)?;
        let inbox = &mut self.buffers.inbox;
        while !inbox.poll()? {
            let read = self.stream.read(inbox.space());
            inbox.filled(read)?;
        }
        Ok(())
    }

    /// Asks the host for the next message from the server, and says if that is to be a receipt.
    fn request(&mut self, is_receipt: bool) -> Result<(), Error<S::Error>> {
        self.buffers.outbox.start(velu_device::Kind::Ready).put(if is_receipt {
            &[1]
        } else {
            &[]
        });
        self.send()?;
        self.stream.flush().map_err(Error::Io)
    }

    /// Runs a party to its end.
    pub fn drive<P: Party>(
        &mut self,
        party: &mut P,
        pacing: Pacing,
        cx: &mut Context,
    ) -> Result<P::Output, Error<S::Error>> {
        self.step_through(party, pacing, cx).map_err(|error| error.of(party))
    }

    #[inline(always)]
    fn step_through<P: Party>(
        &mut self,
        party: &mut P,
        pacing: Pacing,
        cx: &mut Context,
    ) -> Result<P::Output, Error<S::Error>> {
        let mut requested = false;
        loop {
            match party.next(&mut self.buffers.outbox, cx)? {
                Step::Send => self.send()?,
                Step::Receive => {
                    if pacing != Pacing::ByStream && !requested {
                        self.request(party.outcome_is_unknown())?;
                    }
                    self.receive()?;
                    requested =
                        pacing == Pacing::OneAhead && is_followed(self.buffers.inbox.message());
                    if requested {
                        self.request(false)?;
                    }
                    party.receive(self.buffers.inbox.message(), cx)?;
                }
                Step::Done(output) => return Ok(output),
            }
        }
    }
}
