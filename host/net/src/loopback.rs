//! A server in the same process.

use std::collections::VecDeque;

use velu_core::{Context, Party};

use crate::transport::advance;
use crate::{Error, Result, Transport, refusal_with_wait};

/// A transport whose far end is a party. If that party fails, its refusal is what arrives.
pub struct Loopback<P: Party> {
    party: P,
    cx: Context<'static>,
    replies: VecDeque<Vec<u8>>,
    outcome: Option<Result<P::Output, velu_core::Error>>,
}

impl<P: Party> Loopback<P> {
    /// The party must be one that listens first.
    pub fn new(party: P, cx: Context<'static>) -> Self {
        Self { party, cx, replies: VecDeque::new(), outcome: None }
    }

    /// How the far party ended, if it has.
    pub fn outcome(self) -> Option<Result<P::Output, velu_core::Error>> {
        self.outcome
    }

    fn deliver(&mut self, message: &[u8]) -> Result<Option<P::Output>, velu_core::Error> {
        self.party.receive(message, &mut self.cx)?;
        advance(&mut self.party, &mut self.replies, &mut self.cx)
    }
}

impl<P: Party> Transport for Loopback<P> {
    type Error = Error;

    fn send(&mut self, message: &[u8]) -> Result<()> {
        if self.outcome.is_none() {
            self.outcome = self.deliver(message).transpose();
            if let Some(Err(error)) = self.outcome {
                self.replies.push_back(refusal_with_wait(&error.into(), self.party.retry_after()));
            }
        }
        Ok(())
    }

    fn receive(&mut self) -> Result<Vec<u8>> {
        self.replies.pop_front().ok_or(Error::Deadlock)
    }
}
