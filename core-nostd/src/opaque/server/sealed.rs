//! The keys of tickets and invitations, as a database holds them: of no use without the seeds.
//!
//! A sealed value is its format (1), its seed's name, a nonce, and a ChaCha20-Poly1305 ciphertext.

use chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit};

use super::Setup;
use crate::hash::kmac;
use crate::{Context, Error, Secret};

const FORMAT: u8 = 1;

/// What a sealed value belongs to. It opens under nothing else.
pub(super) struct Binding<'a> {
    pub label: &'a str,
    pub parts: &'a [&'a [u8]],
}

impl Binding<'_> {
    fn cipher(&self, setup: &Setup, seed: &[u8; 16]) -> Result<ChaCha20Poly1305, Error> {
        let key: Secret<32> = kmac(setup.seed(seed)?.expose(), self.label, self.parts);
        Ok(ChaCha20Poly1305::new(key.expose().into()))
    }

    pub fn seal<const N: usize>(
        &self,
        setup: &Setup,
        mut secret: Secret<N>,
        cx: &mut Context,
    ) -> Result<Vec<u8>, Error> {
        let (seed, nonce, body) = (setup.current_seed(), cx.nonce::<12>(), secret.expose_mut());
        let cipher = self.cipher(setup, &seed)?;
        let tag = cipher.encrypt_inout_detached(&nonce.into(), &[], body.as_mut_slice().into());
        Ok([&[FORMAT][..], &seed, &nonce, body, &tag.or(Err(Error::TooLong("key")))?].concat())
    }

    /// `None` if the value is damaged, of another sort, or bound to something else.
    pub fn open<const N: usize>(&self, setup: &Setup, sealed: &[u8]) -> Option<Secret<N>> {
        let (seed, rest) = sealed.strip_prefix(&[FORMAT])?.split_first_chunk()?;
        let (nonce, rest) = rest.split_first_chunk::<12>()?;
        let (body, tag) = rest.split_first_chunk()?;
        let (mut secret, tag) = (Secret::from(*body), tag.try_into().ok()?);
        let (cipher, body) = (self.cipher(setup, seed).ok()?, secret.expose_mut().as_mut_slice());
        cipher.decrypt_inout_detached(nonce.into(), &[], body.into(), tag).ok().map(|()| secret)
    }
}
