//! Runs of bytes that are longer than a message, for the state machines in this module.

use velu_core::internal::Compose;
use velu_core::{Error, Outbox};

use crate::kind::Kind;
use crate::routine::{MAX_BODY, piece};

/// A queue of bytes that are on the wire, or about to be.
#[derive(Default)]
pub struct Stream {
    bytes: Vec<u8>,
    start: usize,
    /// How many more bytes belong to this run, beyond those queued.
    due: usize,
}

impl Stream {
    /// Begins a run of `length` bytes, in either direction.
    pub fn begin(&mut self, length: usize) {
        self.due = length;
    }

    pub fn is_complete(&self) -> bool {
        self.due == 0
    }

    fn queued(&self) -> usize {
        self.bytes.len() - self.start
    }

    /// Whether a sender must add more before it can send.
    pub fn wants_more(&self) -> bool {
        self.due > 0 && self.queued() < MAX_BODY
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.start));
        self.bytes.extend_from_slice(bytes);
        self.due -= bytes.len();
    }

    pub fn has(&self, length: usize) -> bool {
        self.queued() >= length
    }

    /// The queue must have that many.
    pub fn pop(&mut self, length: usize) -> &[u8] {
        self.start += length;
        &self.bytes[self.start - length..self.start]
    }

    /// Writes the next message, unless the queue is empty.
    pub fn send(&mut self, kind: Kind, outbox: &mut Outbox) -> bool {
        let length = self.queued().min(MAX_BODY);
        if length > 0 {
            outbox.start(kind).put(self.pop(length));
        }
        length > 0
    }

    pub fn receive(&mut self, kind: Kind, message: &[u8]) -> Result<(), Error> {
        if self.is_complete() {
            return Err(Error::OutOfTurn);
        }
        self.push(piece(message, kind, self.due)?);
        Ok(())
    }
}
