//! A server's end of a connection, which holds no thread while it waits.

use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::time::timeout;
use velu_core::{Context, Outbox, Party, Step};

use super::pool::share_thread;
use crate::framed::{Fault, Frames};
use crate::refusal::{reason, screen};
use crate::{Error, Peer, Result, Security, refusal, timeouts};

pub(super) trait AsyncStream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> AsyncStream for S {}

/// The messages of one client of a [`Listener`](super::Listener).
pub struct AsyncConnection {
    stream: Box<dyn AsyncStream>,
    frames: Box<Frames>,
    security: Security,
    timeout: Duration,
}

impl AsyncConnection {
    pub(super) fn new(stream: Box<dyn AsyncStream>, security: Security) -> Self {
        Self { stream, frames: Box::default(), security, timeout: timeouts::MESSAGE }
    }

    /// Whether it came over TLS.
    pub fn security(&self) -> Security {
        self.security
    }

    /// Sets the wait for one whole message from the client, which is 60 s at first.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout;
    }

    /// Sends a message, which the client has 60 s to make room for.
    pub async fn send(&mut self, message: &[u8]) -> Result<()> {
        let Err(fault) = self.write(message).await else { return Ok(()) };
        let last = self.next_message(timeouts::REFUSAL).await;
        Err(last.ok().and_then(reason).unwrap_or(fault.about(Peer::Client, self.timeout)))
    }

    /// Waits for the next message. A client that trickles bytes gets no more time for that.
    pub async fn receive(&mut self) -> Result<Vec<u8>> {
        let message = self.next_message(self.timeout).await;
        screen(message.map_err(|fault| fault.about(Peer::Client, self.timeout))?)
    }

    /// The same where the client is free to leave: `None` if it has, or has gone quiet.
    pub async fn receive_unless_over(&mut self) -> Result<Option<Vec<u8>>> {
        match self.next_message(self.timeout).await {
            Err(Fault::Closed | Fault::TimedOut) => Ok(None),
            result => result.map(Some).map_err(|fault| fault.about(Peer::Client, self.timeout)),
        }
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
            let sends = match party.next(&mut outbox, cx)? {
                Step::Done(output) => return Ok(output),
                step => matches!(step, Step::Send),
            };
            if sends {
                self.send(outbox.message()).await?;
            } else {
                party.receive(&self.receive().await?, cx)?;
            }
        }
    }

    /// Tells the client why its exchange has failed, and closes.
    pub async fn refuse(self, error: &Error) {
        self.close_with(&refusal(error)).await;
    }

    /// Sends a last message, and closes in a way that does not lose it.
    pub async fn close_with(mut self, message: &[u8]) {
        if self.write(message).await.is_ok() {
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

    async fn write(&mut self, message: &[u8]) -> Result<(), Fault> {
        let (frame, stream) = (self.frames.encode(message)?, &mut self.stream);
        let write = async {
            stream.write_all(frame).await?;
            stream.flush().await
        };
        timeout(timeouts::MESSAGE, write).await.or(Err(Fault::TimedOut))??;
        share_thread().await;
        Ok(())
    }

    async fn next_message(&mut self, limit: Duration) -> Result<Vec<u8>, Fault> {
        let receive = async {
            loop {
                share_thread().await;
                if let Some(message) = self.frames.decode() {
                    return message;
                }
                self.read().await.map_err(|fault| self.frames.interrupted_by(fault))?;
            }
        };
        timeout(limit, receive).await.unwrap_or(Err(Fault::TimedOut))
    }

    /// Replaces whatever is unread with the stream's next bytes.
    async fn read(&mut self) -> Result<(), Fault> {
        let length = self.stream.read(self.frames.buffer()).await?;
        self.frames.filled(length)
    }
}
