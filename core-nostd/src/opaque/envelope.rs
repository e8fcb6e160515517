//! RFC 9807's envelope, which every suite uses: a nonce that derives the client's keys, and a tag
//! over the server's.

use core::marker::PhantomData;

use velu_asm::ct::Mask;

use super::{Key, Stretch};
use crate::hash::kmac;
use crate::sponge::sha3_256;
use crate::wire::{Compose, Kind};
use crate::{Context, Error, Outbox, Secret};

/// A suite's symmetric functions. Its keys and tags have `N` bytes.
pub trait Kdf<const N: usize> {
    fn extract(parts: [&[u8]; 2]) -> Secret<64>;
    fn expand<const M: usize>(key: &[u8], nonce: &[u8], label: &str) -> Secret<M>;
    /// A MAC. It must resist collisions in its key too, so that a tag commits to one password.
    fn mac(key: &[u8], parts: &[&[u8]]) -> Secret<N>;
}

pub struct RandomizedPassword<K, const N: usize>(Secret<64>, PhantomData<K>);

/// What an envelope yields.
#[derive(Clone)]
pub(super) struct Contents {
    /// The seed of the client's keys.
    pub seed: Secret<32>,
    pub export_key: Key,
}

impl<K: Kdf<N>, const N: usize> RandomizedPassword<K, N> {
    pub(super) fn new(oprf_output: &Secret<64>, stretch: Stretch) -> Result<Self, Error> {
        let stretched = stretch.apply(oprf_output)?;
        Ok(Self(K::extract([oprf_output.expose(), stretched.expose()]), PhantomData))
    }

    fn expand<const M: usize>(&self, nonce: &[u8], label: &str) -> Secret<M> {
        K::expand(self.0.expose(), nonce, label)
    }

    pub(super) fn masking_key(&self) -> Secret<N> {
        self.expand(&[], "MaskingKey")
    }

    pub(super) fn contents(&self, nonce: &[u8; 32]) -> Contents {
        let export_key = Key::new(&self.expand::<N>(nonce, "ExportKey"));
        Contents { seed: self.expand(nonce, "PrivateKey"), export_key }
    }

    /// `parts` are the nonce, and then the cleartext credentials.
    pub(super) fn tag(&self, parts: &[&[u8]]) -> Secret<N> {
        K::mac(self.expand::<N>(parts[0], "AuthKey").expose(), parts)
    }

    /// Masks or unmasks what the server returns of a record.
    pub fn mask<const M: usize>(masking_key: &[u8], nonce: &[u8], bytes: &[u8]) -> Secret<M> {
        K::expand(masking_key, nonce, "CredentialResponsePad").xor(bytes)
    }
}

/// The post-quantum suites' functions.
pub struct Kmac;

impl Kdf<32> for Kmac {
    fn extract([output, stretched]: [&[u8]; 2]) -> Secret<64> {
        kmac(output, "velu opaque randomized password", &[stretched])
    }

    fn expand<const M: usize>(key: &[u8], nonce: &[u8], label: &str) -> Secret<M> {
        kmac(key, label, &[nonce])
    }

    fn mac(key: &[u8], parts: &[&[u8]]) -> Secret<32> {
        kmac(key, "velu opaque envelope tag", parts)
    }
}

/// The post-quantum suites' envelope: the nonce, then the tag.
pub type Envelope = [u8; 64];
pub type Password = RandomizedPassword<Kmac, 32>;

/// Whom an envelope is between. The server's key is long, so only a hash is kept.
pub(super) fn cleartext_credentials(server_key: &[u8], name: &[u8]) -> [u8; 32] {
    sha3_256(&[server_key, name])
}

/// Masks or unmasks an envelope. The pad depends on the whole OPRF transcript, so any change to that
/// fails the login, whatever the password.
pub fn mask_envelope(
    envelope: &[u8],
    masking_key: &[u8],
    nonce: &[u8; 32],
    oprf_transcript: &[u8; 32],
) -> Secret<64> {
    Password::mask(masking_key, [*nonce, *oprf_transcript].as_flattened(), envelope)
}

impl Password {
    pub(super) fn store(&self, nonce: &[u8; 32], credentials: &[u8; 32]) -> (Secret<64>, Contents) {
        (Secret::concat(&[nonce, self.tag(&[nonce, credentials]).expose()]), self.contents(nonce))
    }

    /// Opens a masked envelope, and tells in secret whether it was sound. If not, the seed is
    /// random: a key that followed from the password would show in ML-KEM's timing.
    pub(super) fn recover(
        &self,
        masked: &Envelope,
        masking_nonce: &[u8; 32],
        oprf_transcript: &[u8; 32],
        credentials: &[u8; 32],
        cx: &mut Context,
    ) -> (Contents, Mask) {
        let envelope =
            mask_envelope(masked, self.masking_key().expose(), masking_nonce, oprf_transcript);
        let (expected, mut contents) =
            self.store(crate::secret::field(envelope.expose(), 0), credentials);
        let sound = Mask::equal_bytes(expected.expose(), envelope.expose());
        (!sound).copy(contents.seed.expose_mut(), cx.secret::<32>().expose());
        (contents, sound)
    }
}

/// What a post-quantum suite uploads, but for the client's public key.
#[derive(Clone)]
pub(super) struct Record {
    masking_key: Secret<32>,
    envelope: Secret<64>,
    pub contents: Contents,
}

impl Record {
    pub fn new(password: &Password, credentials: &[u8; 32], cx: &mut Context) -> Self {
        let (envelope, contents) = password.store(&cx.nonce(), credentials);
        Self { masking_key: password.masking_key(), envelope, contents }
    }

    /// Begins the upload, and gives the export key.
    pub fn write(&self, public_key: &[u8], outbox: &mut Outbox) -> Key {
        outbox.start(Kind::Upload).put(public_key);
        outbox.put(self.masking_key.expose()).put(self.envelope.expose());
        self.contents.export_key.clone()
    }
}
