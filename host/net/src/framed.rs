//! Frames over a byte stream, with a deadline for each.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::ops::Range;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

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
    /// What a failed read means for the message that was awaited.
    pub(crate) fn amid_frame(self, is_mid_frame: bool) -> Self {
        match self {
            Self::Closed if is_mid_frame => Self::Frame(FrameError::Truncated),
            fault => fault,
        }
    }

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

/// What a [batched](Framed::batch) link reads or writes at once.
const BATCH: usize = 1 << 18;

/// Frames over a blocking stream.
pub struct Framed<S: ?Sized> {
    encoder: Encoder,
    decoder: Decoder,
    /// The last read, and the part of it that is still to be decoded.
    input: Zeroizing<Vec<u8>>,
    unread: Range<usize>,
    /// The frames that wait for a flush, if they are batched.
    output: Option<Zeroizing<Vec<u8>>>,
    pub(crate) bytes_sent: u64,
    pub(crate) bytes_received: u64,
    /// The stream itself.
    pub stream: Box<S>,
}

impl<S: Stream + ?Sized> Framed<S> {
    /// It is boxed, so that the stream's type need not be known.
    pub fn new(stream: Box<S>) -> Box<Self> {
        Box::new(Self {
            encoder: Encoder::new(),
            decoder: Decoder::new(),
            input: vec![0; MAX_FRAME].into(),
            unread: 0..0,
            output: None,
            bytes_sent: 0,
            bytes_received: 0,
            stream,
        })
    }

    /// From now on, many frames share a system call, and the last of them wait for a flush.
    pub(crate) fn batch(&mut self) {
        self.input.resize(BATCH, 0);
        self.output.get_or_insert_with(|| Vec::with_capacity(BATCH).into());
    }

    /// Whether the next [`send`](Self::send) writes to the stream.
    pub(crate) fn will_write(&self) -> bool {
        self.output.as_ref().is_none_or(|output| output.len() + MAX_FRAME > BATCH)
    }

    /// Writes one message.
    pub fn send(&mut self, message: &[u8]) -> Result<(), Fault> {
        if self.will_write() {
            self.flush()?;
        }
        let frame = self.encoder.encode(message).map_err(Fault::Frame)?;
        self.bytes_sent += frame.len() as u64;
        match &mut self.output {
            Some(output) => output.extend_from_slice(frame),
            None => self.stream.write_all(frame)?,
        }
        Ok(())
    }

    pub(crate) fn is_flushed(&self) -> bool {
        self.output.as_ref().is_none_or(|output| output.is_empty())
    }

    /// Writes the frames that wait.
    pub(crate) fn flush(&mut self) -> Result<(), Fault> {
        let Some(output) = &mut self.output else { return Ok(()) };
        let written = self.stream.write_all(output);
        output.clear();
        Ok(written?)
    }

    /// The next message. A peer that trickles bytes gets no more time for that.
    pub fn receive(&mut self, deadline: Instant) -> Result<Vec<u8>, Fault> {
        loop {
            let mut input = &self.input[self.unread.clone()];
            let outcome = self.decoder.feed(&mut input);
            self.unread.start = self.unread.end - input.len();
            if let Some(outcome) = outcome {
                return outcome.map(|()| self.decoder.message().to_vec()).map_err(Fault::Frame);
            }
            self.read(deadline).map_err(|fault| fault.amid_frame(self.decoder.is_mid_frame()))?;
        }
    }

    /// Replaces whatever is unread with the stream's next bytes.
    pub fn read(&mut self, deadline: Instant) -> Result<(), Fault> {
        let left = deadline.saturating_duration_since(Instant::now());
        if left.is_zero() {
            return Err(Fault::TimedOut);
        }
        self.stream.set_timeout(left)?;
        let length = match self.stream.read(&mut self.input) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(()),
            result => result?,
        };
        self.bytes_received += length as u64;
        self.unread = 0..length;
        if length == 0 { Err(Fault::Closed) } else { Ok(()) }
    }
}
