//! An OT receiver's secrets.

use velu_core::Secret;
use velu_core::csidh::Element;
use velu_core::internal::ot::BRANCHES;
use velu_core::ot::Selection;

use crate::secrets::{Digest, Secrets, digest};

pub struct Choices {
    choices: Secret<4>,
    received: Element,
}

impl Choices {
    pub fn new(secrets: &mut Secrets) -> Self {
        Self { choices: secrets.take(), received: Element::ZERO }
    }

    pub fn digest(&self) -> Digest {
        digest(self.received.to_bytes().expose())
    }
}

impl Selection for Choices {
    fn choice(&self, transfer: usize) -> u32 {
        // Adding the transfer's number takes every branch, even when the secrets are all zeros.
        (u32::from(self.choices.expose()[transfer]) + transfer as u32) % BRANCHES as u32
    }

    fn accept(&mut self, _transfer: usize, message: &[u8]) {
        self.received += &Element::from_bytes(message);
    }
}
