//! The running hash of an exchange.

use core::ops::ControlFlow;

use crate::sponge::{Domain, RATE_256, Sponge};
use crate::{Context, Error, Outbox, Party, Step};

/// SHA3-256 of every message so far, in both directions, each after its length.
#[derive(Clone)]
pub struct Transcript(Sponge);

impl Default for Transcript {
    fn default() -> Self {
        Self(Sponge::new(RATE_256, Domain::Sha3))
    }
}

impl Transcript {
    /// Records a message.
    pub fn add(&mut self, message: &[u8]) {
        self.0.absorb(&(message.len() as u16).to_le_bytes());
        self.0.absorb(message);
    }

    /// The hash so far.
    pub fn hash(&self) -> [u8; 32] {
        let mut hash = [0; 32];
        self.0.clone().finish(&[], &mut hash);
        hash
    }

    /// Steps an inner party, and records what it sends.
    pub fn next<P: Party, T>(
        &mut self,
        inner: &mut P,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<ControlFlow<P::Output, Step<T>>, Error> {
        let step = inner.next(outbox, cx)?;
        if matches!(step, Step::Send) {
            self.add(outbox.message());
        }
        Ok(step.into_flow())
    }

    /// Records a message, and passes it to an inner party.
    pub fn receive(
        &mut self,
        inner: &mut impl Party,
        message: &[u8],
        cx: &mut Context,
    ) -> Result<(), Error> {
        self.add(message);
        inner.receive(message, cx)
    }
}
