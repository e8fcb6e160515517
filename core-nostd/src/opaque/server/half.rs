//! What a suite supplies to an exchange: the server's half of its registration and its handshake.

use super::{Record, Setup};
use crate::opaque::envelope::mask_envelope;
use crate::opaque::messages::ServerProof;
use crate::opaque::rfc9807::Profile;
use crate::opaque::{Key, KeySchedule, Transcript};
use crate::wire::Reader;
use crate::{Context, Error, Outbox, Refusal, Secret};

/// The error for a record that passed its checks when it was stored, and does not now.
pub(in crate::opaque) const DAMAGED: Error = Error::Refused(Refusal::Unavailable);

/// The server's half of a suite. `request` is what follows the name in the client's first message.
pub(in crate::opaque) trait ServerHalf {
    /// Appends the answer to a registration request, which has the server's public key.
    fn answer_registration(
        &self,
        setup: &Setup,
        user: &str,
        request: Reader,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<(), Error>;

    /// Checks the public key at the start of an upload.
    fn check_upload(&self, setup: &Setup, upload: &[u8]) -> Result<(), Error>;

    /// A public key that no client holds, for the record of an unknown name.
    fn fake_public_key(&self, setup: &Setup, cx: &mut Context) -> Result<Vec<u8>, Error>;

    /// Checks a login request, and returns the handshake's first step. That step runs after the
    /// isogeny OPRF, or at once in a suite without it.
    fn start_login(&self, request: Reader) -> Result<FirstStep, Error>;
}

/// What one step of a handshake works with. Every step writes one message.
pub(in crate::opaque) struct Turn<'a, 'hook> {
    pub setup: &'a Setup,
    pub profile: &'a Profile,
    pub user: &'a str,
    pub record: &'a Record,
    pub transcript: &'a mut Transcript,
    pub outbox: &'a mut Outbox,
    pub cx: &'a mut Context<'hook>,
}

pub(in crate::opaque) type FirstStep = Box<dyn FnOnce(Turn) -> Result<Next, Error> + Send>;
/// A step that takes the client's answer.
pub(in crate::opaque) type LaterStep = Box<dyn FnOnce(&[u8], Turn) -> Result<Next, Error> + Send>;

/// What follows the message in the outbox.
pub(in crate::opaque) enum Next {
    Expect(LaterStep),
    Accept(Key),
}

impl Turn<'_, '_> {
    /// A fresh nonce, and the envelope masked under it.
    pub fn masked_envelope(&mut self) -> Result<([u8; 32], Secret<64>), Error> {
        let ((masking_key, envelope), nonce) = (self.record.secrets()?, self.cx.nonce());
        Ok((nonce, mask_envelope(envelope, masking_key, &nonce, &self.transcript.hash())))
    }

    /// Records the message in the outbox, and names the step that takes its answer.
    pub fn expect(
        self,
        step: impl FnOnce(&[u8], Turn) -> Result<Next, Error> + Send + 'static,
    ) -> Next {
        self.transcript.add(self.outbox.message());
        Next::Expect(Box::new(step))
    }

    /// Checks the client's proof, and writes the server's.
    pub fn confirm(self, keys: KeySchedule, client_mac: &[u8; 32]) -> Result<Next, Error> {
        keys.client_mac.check_tag(client_mac)?;
        ServerProof { mac: keys.server_mac.expose() }.write(self.outbox);
        Ok(Next::Accept(keys.session_key))
    }
}
