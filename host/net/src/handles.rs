//! A server's parties between requests, for a transport such as HTTP that holds no connection.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use velu_core::{Context, Error, Party, Refusal};

use crate::refusal_with_wait;
use crate::transport::advance;

/// A random name for a waiting party. The client returns it with its next messages.
pub type Handle = [u8; 16];

/// Where a party stands after a request.
pub enum Progress<P: Party> {
    /// It waits under this handle.
    Waiting(Handle),
    /// It has succeeded.
    Done(P, P::Output),
    /// It has failed, and the last reply says so. There is no party if the handle named none.
    Failed(Option<P>, Error),
}

/// Parties that wait for their clients. Each step consumes its handle, so no client can rewind a
/// party and get a guess that nobody counts. The parties never leave this process's memory.
pub struct Handles<P> {
    // Boxed, so that the table keeps no copy of a party's secrets.
    waiting: Mutex<HashMap<Handle, (Box<P>, Instant)>>,
    capacity: usize,
    lifetime: Duration,
}

impl<P: Party> Handles<P> {
    /// Holds up to `capacity` parties, each for `lifetime` after its last step.
    pub fn new(capacity: usize, lifetime: Duration) -> Self {
        Self { waiting: Mutex::default(), capacity, lifetime }
    }

    /// Gives a new party its client's first messages, and returns its replies.
    pub fn start(
        &self,
        party: P,
        messages: &[impl AsRef<[u8]>],
        cx: &mut Context,
    ) -> (Vec<Vec<u8>>, Progress<P>) {
        if self.waiting().len() >= self.capacity {
            return Self::fail(Vec::new(), Some(party), Error::Refused(Refusal::Busy));
        }
        self.deliver(Box::new(party), messages, cx)
    }

    /// The same for the party under a handle. One that is used, expired or unknown is
    /// [`Error::OutOfTurn`].
    pub fn step(
        &self,
        handle: &Handle,
        messages: &[impl AsRef<[u8]>],
        cx: &mut Context,
    ) -> (Vec<Vec<u8>>, Progress<P>) {
        let found = self.waiting().remove(handle);
        match found {
            Some((party, _)) => self.deliver(party, messages, cx),
            None => Self::fail(Vec::new(), None, Error::OutOfTurn),
        }
    }

    /// The table, without the parties that have expired.
    fn waiting(&self) -> MutexGuard<'_, HashMap<Handle, (Box<P>, Instant)>> {
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        waiting.retain(|_, (_, since)| now.duration_since(*since) < self.lifetime);
        waiting
    }

    fn deliver(
        &self,
        mut party: Box<P>,
        messages: &[impl AsRef<[u8]>],
        cx: &mut Context,
    ) -> (Vec<Vec<u8>>, Progress<P>) {
        let mut replies = Vec::new();
        for message in messages {
            let received = party.receive(message.as_ref(), cx);
            match received.and_then(|()| advance(&mut *party, &mut replies, cx)) {
                Ok(None) => {}
                Ok(Some(output)) => return (replies, Progress::Done(*party, output)),
                Err(error) => return Self::fail(replies, Some(*party), error),
            }
        }
        let handle = cx.nonce();
        self.waiting().insert(handle, (party, Instant::now()));
        (replies, Progress::Waiting(handle))
    }

    fn fail(
        mut replies: Vec<Vec<u8>>,
        party: Option<P>,
        error: Error,
    ) -> (Vec<Vec<u8>>, Progress<P>) {
        replies.push(refusal_with_wait(&error.into(), party.as_ref().and_then(P::retry_after)));
        (replies, Progress::Failed(party, error))
    }
}
