//! Frames over a byte stream, with a deadline for each.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use velu_core::internal::Numbered;
use velu_core::wire::{Decoder, Encoder, FrameError, MAX_FRAME};
use zeroize::Zeroizing;

use crate::{Error, Peer};

/// A byte stream whose reads can time out.
pub trait Stream: Read + Write + Send {
    /// Limits the wait of each later read.
    fn set_timeout(&mut self, timeout: Duration) -> io::Result<()>;

    /// Limits the wait of each later write, where a link can be slow.
    fn set_send_timeout(&mut self, _timeout: Duration) -> io::Result<()> {
        Ok(())
    }

    /// Tells the other end that nothing more will come, where there is a way to.
    fn stop_writing(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for TcpStream {
    fn set_timeout(&mut self, timeout: Duration) -> io::Result<()> {
        self.set_read_timeout(Some(timeout))
    }

    fn set_send_timeout(&mut self, timeout: Duration) -> io::Result<()> {
        self.set_write_timeout(Some(timeout))
    }

    fn stop_writing(&mut self) -> io::Result<()> {
        self.shutdown(std::net::Shutdown::Write)
    }
}

impl Stream for UnixStream {
    fn set_timeout(&mut self, timeout: Duration) -> io::Result<()> {
        self.set_read_timeout(Some(timeout))
    }
}

/// Why no message arrived, or none left.
pub enum Fault {
    /// The bytes were no frame.
    Frame(FrameError),
    /// The deadline passed.
    TimedOut,
    /// The other end hung up.
    Closed,
    /// Any other failure of the stream.
    Io(io::Error),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => Self::TimedOut,
            ErrorKind::BrokenPipe | ErrorKind::ConnectionReset | ErrorKind::UnexpectedEof => {
                Self::Closed
            }
            _ => Self::Io(error),
        }
    }
}

impl Fault {
    /// As an error about `peer`, which had `timeout` to answer.
    pub(crate) fn about(self, peer: Peer, timeout: Duration) -> Error {
        match self {
            Self::Frame(error) => error.into(),
            Self::TimedOut => Error::TimedOut { peer, timeout },
            Self::Closed => Error::Closed(peer),
            Self::Io(cause) => Error::Link { peer, cause },
        }
    }
}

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
        match fault {
            Fault::Closed if self.decoder.is_some() => Fault::Frame(FrameError::Truncated),
            fault => fault,
        }
    }
}

/// Frames over a blocking stream.
pub struct Framed<S: ?Sized> {
    frames: Frames,
    pub(crate) bytes_sent: u64,
    pub(crate) bytes_received: u64,
    /// The stream itself.
    pub stream: Box<S>,
}

impl<S: Stream + ?Sized> Framed<S> {
    /// It is boxed, so that the stream's type need not be known.
    pub fn new(stream: Box<S>) -> Box<Self> {
        Box::new(Self { frames: Frames::default(), bytes_sent: 0, bytes_received: 0, stream })
    }

    /// Writes one message.
    pub fn send(&mut self, message: &[u8]) -> Result<(), Fault> {
        let frame = self.frames.encode(message)?;
        self.bytes_sent += frame.len() as u64;
        Ok(self.stream.write_all(&frame)?)
    }

    /// The next message. A peer that trickles bytes gets no more time for that.
    pub fn receive(&mut self, deadline: Instant) -> Result<Vec<u8>, Fault> {
        loop {
            if let Some(message) = self.frames.decode() {
                return message;
            }
            self.read(deadline).map_err(|fault| self.frames.interrupted_by(fault))?;
        }
    }

    /// Replaces whatever is unread with the stream's next bytes.
    pub fn read(&mut self, deadline: Instant) -> Result<(), Fault> {
        let left = deadline.saturating_duration_since(Instant::now());
        if left.is_zero() {
            return Err(Fault::TimedOut);
        }
        self.stream.set_timeout(left)?;
        let mut chunk = [0; MAX_FRAME];
        let length = match self.stream.read(&mut chunk) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(()),
            result => result?,
        };
        self.bytes_received += length as u64;
        self.frames.fill(&chunk[..length])
    }
}
