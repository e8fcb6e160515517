//! What a server derives for one account from a seed. Records depend on these maps, so they never
//! change.

use velu_asm::ct::{Mask, Public, declassify};

use crate::hash::kmac;
use crate::opaque::Suite;
use crate::pake::{VERIFIER_BYTES, Verifier};
use crate::ristretto_oprf::{derive_scalar, multiply};
use crate::secret::field;
use crate::x25519::{contributory, x25519};
use crate::{Error, Secret, xwing};

/// The length of a sealed verifier: a tag, and the verifier under a pad that the tag selects.
pub const SEALED_BYTES: usize = 32 + VERIFIER_BYTES;

/// What stands in for the sealed verifier of a name that has none. Its tag is wrong, and it opens to
/// a fixed function of the seed, the suite and the name.
pub const FAKE: &[u8; SEALED_BYTES] = &[0; _];

/// The keys of one name in one suite, under one seed.
pub struct AccountKeys(Secret<32>);

impl AccountKeys {
    pub fn new(seed: &Secret<32>, suite: Suite, user: &str) -> Self {
        Self(kmac(seed.expose(), "velu pake account 1", &[&[suite as u8], user.as_bytes()]))
    }

    fn derive<const N: usize>(&self, label: &str, data: &[u8]) -> Secret<N> {
        kmac(self.0.expose(), label, &[data])
    }

    /// Answers RFC 9497's OPRF.
    pub fn evaluate(&self, blinded: &[u8; 32]) -> Result<[u8; 32], Error> {
        let key = derive_scalar(&self.derive("velu pake curve oprf 1", &[]), b"velu");
        Ok(*multiply(&key, blinded)?.expose())
    }

    /// The key of the isogeny OPRF.
    #[cfg(feature = "server")]
    pub fn prf_key(&self, length: crate::prf::Length) -> crate::prf::Key {
        crate::prf::Key::new(self.derive("velu pake isogeny oprf 1", &[]), length)
    }

    fn tag(&self, verifier: &Verifier) -> Secret<32> {
        self.derive("velu pake record tag 1", verifier.0.expose())
    }

    fn apply_pad(&self, tag: &[u8], bytes: &[u8]) -> Secret<VERIFIER_BYTES> {
        self.derive("velu pake record pad 1", tag).xor(bytes)
    }

    /// Checks an uploaded verifier, and seals it.
    #[inline(never)]
    pub fn seal(&self, upload: &[u8; VERIFIER_BYTES]) -> Result<[u8; SEALED_BYTES], Error> {
        let verifier = Verifier((*upload).into());
        xwing::check(verifier.public_key())?;
        contributory(x25519(
            &Secret::zero(),
            field(verifier.public_key(), xwing::PUBLIC_KEY_BYTES - 32),
        ))?;
        let tag = self.tag(&verifier);
        let padded = self.apply_pad(tag.expose(), upload);
        let mut sealed = *Secret::concat(&[tag.expose(), padded.expose()]).expose();
        declassify(&mut sealed, Public::Wire);
        Ok(sealed)
    }

    /// The verifier, and whether these keys sealed it. The work is the same either way.
    #[inline(never)]
    pub fn open(&self, sealed: &[u8; SEALED_BYTES]) -> (Verifier, Mask) {
        let (tag, padded) = sealed.split_at(32);
        let verifier = Verifier(self.apply_pad(tag, padded));
        let sound = Mask::equal_bytes(tag, self.tag(&verifier).expose());
        (verifier, sound)
    }
}
