//! What the server keeps for each account.

use zeroize::Zeroizing;

use crate::opaque::Suite;
use crate::opaque::envelope::Envelope;
use crate::opaque::record_header::{header, split_header};
use crate::opaque::rfc9807::RECORD_BYTES;
use crate::opaque::suite::Protocol;
use crate::opaque::suites::isogeny::handshake;
use crate::opaque::suites::pake::account::SEALED_BYTES;
use crate::pake::VERIFIER_BYTES;
use crate::{Error, xwing};

/// The lengths in a client's upload, which is its public key, a masking key and an envelope, or
/// else a verifier.
#[derive(Clone, Copy)]
pub(in crate::opaque) struct Layout {
    pub public_key: usize,
    pub masking_key: usize,
    pub upload: usize,
    /// What a record holds of it.
    pub stored: usize,
}

impl Layout {
    pub fn of(suite: Suite) -> Result<Self, Error> {
        let whole = |public_key, masking_key, upload| Self {
            public_key,
            masking_key,
            upload,
            stored: upload,
        };
        let post_quantum = |key: usize| whole(key, 32, key + 32 + size_of::<Envelope>());
        Ok(match suite.protocol()? {
            Protocol::Kems => post_quantum(xwing::PUBLIC_KEY_BYTES),
            Protocol::Signed => post_quantum(handshake::PUBLIC_KEY_BYTES),
            Protocol::ThreeDh(_) => whole(32, 64, RECORD_BYTES),
            Protocol::Pake => Self { stored: SEALED_BYTES, ..whole(0, 0, VERIFIER_BYTES) },
        })
    }
}

/// RFC 9807's registration record or a sealed verifier, with its suite and the name of its seed. With
/// that seed, it allows offline guessing.
#[derive(Clone)]
pub struct Record {
    pub(super) suite: Suite,
    pub(super) seed: [u8; 16],
    /// The client's public key, the masking key and the envelope; or the sealed verifier.
    pub(in crate::opaque) upload: Zeroizing<Vec<u8>>,
}

impl Record {
    /// The masking key and the envelope.
    pub(super) fn secrets(&self) -> Result<(&[u8], &[u8]), Error> {
        let layout = Layout::of(self.suite)?;
        Ok(self.upload[layout.public_key..].split_at(layout.masking_key))
    }

    /// The suite that it opens in.
    pub fn suite(&self) -> Suite {
        self.suite
    }

    /// The fingerprint of the seed that it was made under.
    pub fn seed(&self) -> &[u8; 16] {
        &self.seed
    }

    /// The encoding, which every later version reads.
    pub fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        [&header(self.suite, &self.seed)[..], &self.upload].concat().into()
    }

    /// `None` if the bytes are damaged, or from a later version.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (suite, seed, upload) = split_header(bytes)?;
        (upload.len() == Layout::of(suite).ok()?.stored).then(|| Self {
            suite,
            seed: *seed,
            upload: upload.to_vec().into(),
        })
    }
}
