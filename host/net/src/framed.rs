//! Frames over a byte stream, with a deadline for each.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::ops::Range;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use velu_core::wire::{Decoder, Encoder, FrameError, MAX_FRAME};

use crate::{Error, Peer};

/// A byte stream whose reads can time out.
pub trait Stream: Read + Write + Send {
    /// Limits the wait of each later read.
    fn set_timeout(&mut self, timeout: Duration) -> io::Result<()>;

    /// Tells the other end that nothing more will come, where there is a way to.
    fn stop_writing(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for TcpStream {
    fn set_timeout(&mut self, timeout: Duration) -> io::Result<()> {
        self.set_read_timeout(Some(timeout))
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

/// Both directions of a link's frames, without I/O.
pub(crate) struct Frames {
    encoder: Encoder,
    decoder: Decoder,
    chunk: [u8; MAX_FRAME],
    unread: Range<usize>,
}

impl Default for Frames {
    fn default() -> Self {
        let (encoder, decoder) = Default::default();
        Self { encoder, decoder, chunk: [0; MAX_FRAME], unread: 0..0 }
    }
}

impl Frames {
    pub fn encode(&mut self, message: &[u8]) -> Result<&[u8], Fault> {
        self.encoder.encode(message).map_err(Fault::Frame)
    }

    /// The next message, or `None` if the [`buffer`](Self::buffer) must be filled again.
    pub fn decode(&mut self) -> Option<Result<Vec<u8>, Fault>> {
        let mut input = &self.chunk[self.unread.clone()];
        let outcome = self.decoder.feed(&mut input);
        self.unread.start = self.unread.end - input.len();
        Some(outcome?.map(|()| self.decoder.message().to_vec()).map_err(Fault::Frame))
    }

    /// Where the stream's next bytes go, in place of any that are unread.
    pub fn buffer(&mut self) -> &mut [u8] {
        self.unread = 0..0;
        &mut self.chunk
    }

    /// Takes the result of a read into the buffer.
    pub fn filled(&mut self, length: usize) -> Result<(), Fault> {
        self.unread = 0..length;
        if length == 0 { Err(Fault::Closed) } else { Ok(()) }
    }

    /// What a failed read means for the message that was awaited.
    pub fn interrupted_by(&self, fault: Fault) -> Fault {
        match fault {
            Fault::Closed if self.decoder.is_mid_frame() => Fault::Frame(FrameError::Truncated),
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
    /// It is boxed because it holds three frames.
    pub fn new(stream: Box<S>) -> Box<Self> {
        Box::new(Self { frames: Frames::default(), bytes_sent: 0, bytes_received: 0, stream })
    }

    /// Writes one message.
    pub fn send(&mut self, message: &[u8]) -> Result<(), Fault> {
        let frame = self.frames.encode(message)?;
        self.bytes_sent += frame.len() as u64;
        Ok(self.stream.write_all(frame)?)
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
        let length = match self.stream.read(self.frames.buffer()) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(()),
            result => result?,
        };
        self.bytes_received += length as u64;
        self.frames.filled(length)
    }
}
