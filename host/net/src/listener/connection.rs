//! A server's end of a connection, which holds no thread and no buffer while it waits.

use std::future::poll_fn;
use std::mem;
use std::pin::{Pin, pin};
use std::task::{Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::time::{sleep, timeout};
use velu_core::wire::MAX_FRAME;
use velu_core::{Context, Outbox, Party, Step};

use super::cpu::on_many_cores;
use super::foreign;
use super::frames::Frames;
use super::pool::share_thread;
use super::seat::Seat;
use crate::framed::Fault;
use crate::refusal::{reason, screen};
use crate::timeouts::{self, Backlog};
use crate::{Error, Peer, Result, Security, refusal};

const MAX_PACE: Duration = Duration::from_secs(86_400);

pub(super) trait AsyncStream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> AsyncStream for S {}

/// The messages of one client of a [`Listener`](super::Listener).
pub struct AsyncConnection {
    stream: Box<dyn AsyncStream>,
    frames: Frames,
    security: Security,
    seat: Seat,
    timeout: Duration,
    backlog: Backlog,
    is_fresh: bool,
    speaks_http: bool,
    /// Once it has been evicted, and has had one more message to send: whether that left.
    last_word: Option<bool>,
}

impl AsyncConnection {
    pub(super) fn new(stream: Box<dyn AsyncStream>, security: Security, seat: Seat) -> Self {
        Self {
            stream,
            frames: Frames::default(),
            security,
            seat,
            timeout: timeouts::MESSAGE,
            backlog: Backlog::new(timeouts::MESSAGE),
            is_fresh: true,
            speaks_http: false,
            last_word: None,
        }
    }

    /// Whether it came over TLS.
    pub fn security(&self) -> Security {
        self.security
    }

    /// Sets the wait for one whole message from the client, which is 60 s at first. It starts when
    /// the slowest link would have carried all that has been sent.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout;
    }

    /// Sets the time in which the slowest link carries 48,000 bytes: 60 s at first, and at most a day.
    pub fn set_pace(&mut self, period: Duration) {
        self.backlog = Backlog::new(period.min(MAX_PACE));
    }

    /// Sends a message. The client must make room for it within the same wait.
    pub async fn send(&mut self, message: &[u8]) -> Result<()> {
        let (limit, eviction) = (self.backlog.and(self.timeout), self.seat.eviction.clone());
        if self.last_word.is_some() {
            return Err(Error::Evicted);
        }
        // The message may tell of something that has been done, so "busy" must not take its place.
        let written = {
            let mut write = pin!(self.write(message, limit));
            match poll_fn(|cx| Poll::Ready(write.as_mut().poll(cx))).await {
                Poll::Ready(written) => Some(written),
                Poll::Pending => eviction.unless(write).await,
            }
        };
        if let Some(Ok(())) = written {
            eviction.unless(share_thread()).await;
        }
        if eviction.has_happened() {
            self.last_word = Some(matches!(written, Some(Ok(()))));
        }
        let Err(fault) = written.ok_or(Error::Evicted)? else { return Ok(()) };
        let last = self.next_message(timeouts::REFUSAL).await;
        Err(last.ok().and_then(reason).unwrap_or(fault.about(Peer::Client, limit)))
    }

    /// Waits for the next message. A client that trickles bytes gets no more time for that.
    pub async fn receive(&mut self) -> Result<Vec<u8>> {
        screen(self.next_message(self.backlog.and(self.timeout)).await?)
    }

    /// The same where the client is free to leave: `None` if it has, or has gone quiet.
    pub async fn receive_unless_over(&mut self) -> Result<Option<Vec<u8>>> {
        match self.next_message(self.backlog.and(self.timeout)).await {
            Err(Error::Closed(_) | Error::TimedOut { .. }) => Ok(None),
            result => result.map(Some),
        }
    }

    /// Waits for a time, unless the connection loses its place.
    pub async fn pause(&mut self, time: Duration) -> Result<()> {
        self.seat.eviction.unless(sleep(time)).await.ok_or(Error::Evicted)
    }

    /// Runs a party to its end.
    pub async fn run<P: Party>(
        &mut self,
        party: &mut P,
        cx: &mut Context<'_>,
    ) -> Result<P::Output> {
        let mut outbox = Outbox::new();
        loop {
            // No output is held across a wait, so it need not be `Send`.
            let sends = match on_many_cores(u32::MAX, || party.next(&mut outbox, cx))? {
                Step::Done(output) => return Ok(output),
                step => matches!(step, Step::Send),
            };
            if sends {
                self.send(outbox.message()).await?;
                if self.last_word.is_some() {
                    return Err(Error::Evicted);
                }
            } else {
                let message = self.receive().await?;
                on_many_cores(u32::MAX, || party.receive(&message, cx))?;
            }
        }
    }

    /// Tells the client why its exchange has failed, and closes.
    pub async fn refuse(self, error: &Error) {
        self.close_with(&refusal(error)).await;
    }

    /// Sends a last message, and closes in a way that does not lose it.
    pub async fn close_with(mut self, message: &[u8]) {
        if self.last_word == Some(false) {
            return;
        }
        let is_written = if self.speaks_http {
            self.write_bytes(foreign::HTTP_REPLY, timeouts::LINGER).await
        } else {
            self.write(message, timeouts::MESSAGE).await
        };
        if is_written.is_ok() && !self.seat.eviction.has_happened() {
            let linger = async {
                if self.stream.shutdown().await.is_ok() {
                    while self.read().await.is_ok() {
                        share_thread().await;
                    }
                }
            };
            let _ = timeout(timeouts::LINGER, linger).await;
        }
    }

    async fn write(&mut self, message: &[u8], limit: Duration) -> Result<(), Fault> {
        let frame = self.frames.encode(message)?;
        self.backlog.add(frame.len());
        self.write_bytes(&frame, limit).await
    }

    async fn write_bytes(&mut self, bytes: &[u8], limit: Duration) -> Result<(), Fault> {
        let write = async {
            self.stream.write_all(bytes).await?;
            self.stream.flush().await
        };
        Ok(timeout(limit, write).await.or(Err(Fault::TimedOut))??)
    }

    async fn next_message(&mut self, limit: Duration) -> Result<Vec<u8>> {
        let (eviction, about) =
            (self.seat.eviction.clone(), |fault: Fault| fault.about(Peer::Client, limit));
        let receive = async {
            share_thread().await;
            loop {
                if let Some(message) = self.frames.decode() {
                    self.backlog.clear();
                    return message.map_err(about).inspect(|_| self.seat.meter.note_message());
                }
                self.read().await.map_err(|fault| about(self.frames.interrupted_by(fault)))?;
                if mem::take(&mut self.is_fresh)
                    && let Some(error) = foreign::judge(self.frames.unread())
                {
                    // Whoever ends it as a frame is answered with one.
                    self.speaks_http = matches!(error, Error::OtherProtocol(foreign::HTTP))
                        && self.frames.unread().last() != Some(&0);
                    return Err(error);
                }
                share_thread().await;
            }
        };
        let received = eviction.unless(timeout(limit, receive)).await.ok_or(Error::Evicted)?;
        received.unwrap_or(Err(about(Fault::TimedOut)))
    }

    /// Replaces whatever is unread with the stream's next bytes.
    async fn read(&mut self) -> Result<(), Fault> {
        poll_fn(|cx| {
            let mut chunk = [0; MAX_FRAME];
            let mut chunk = ReadBuf::new(&mut chunk);
            ready!(Pin::new(&mut self.stream).poll_read(cx, &mut chunk))?;
            self.frames.fill(chunk.filled()).into()
        })
        .await
    }
}
