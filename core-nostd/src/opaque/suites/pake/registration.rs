//! The client of a registration, as far as its upload.

use core::ops::ControlFlow;

use super::handshake::Velu;
use super::password::{Hardened, Hardening};
use crate::opaque::messages::write_request;
use crate::opaque::{Credentials, Invitation, Key, Transcript};
use crate::wire::{Compose, Kind};
use crate::{Context, Error, Outbox, Party, Step};

/// The registration drops it after an error, and after its end.
pub struct Upload {
    hardening: Hardening,
    requested: bool,
}

impl Upload {
    pub fn new(hardening: Hardening) -> Self {
        Self { hardening, requested: false }
    }

    /// It is done when the outbox holds the verifier, and gives the export key.
    #[inline(never)]
    pub fn next(
        &mut self,
        (credentials, invitation): (&Credentials, &Invitation),
        transcript: &mut Transcript,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Step<Key>, Error> {
        if !core::mem::replace(&mut self.requested, true) {
            write_request(outbox, Kind::Register, credentials.suite, credentials.name());
            self.hardening
                .append_request(outbox.put(invitation.expose()).put(&credentials.realm.0));
            transcript.add(outbox.message());
            return Ok(Step::Send);
        }
        Ok(match transcript.next(&mut self.hardening, outbox, cx)? {
            ControlFlow::Continue(step) => step,
            ControlFlow::Break(hardened) => Step::Done(write_verifier(hardened, outbox, cx)),
        })
    }

    pub fn work(&mut self, cx: &mut Context) -> Result<bool, Error> {
        self.hardening.work(cx)
    }

    #[inline(never)]
    pub fn receive(
        &mut self,
        transcript: &mut Transcript,
        message: &[u8],
        cx: &mut Context,
    ) -> Result<(), Error> {
        if !self.requested {
            return Err(Error::OutOfTurn);
        }
        transcript.receive(&mut self.hardening, message, cx)
    }
}

#[inline(never)]
fn write_verifier(hardened: Hardened, outbox: &mut Outbox, cx: &mut Context) -> Key {
    outbox.start(Kind::Upload).put(hardened.material.verifier::<Velu>(&cx.secret()).0.expose());
    hardened.export_key
}
