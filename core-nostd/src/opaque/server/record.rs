//! What the server keeps for each account.

use zeroize::Zeroizing;

use crate::opaque::Suite;
use crate::opaque::envelope::Envelope;
use crate::opaque::rfc9807::RECORD_BYTES;
use crate::opaque::suite::Protocol;
use crate::opaque::suites::isogeny::handshake;
use crate::{Error, xwing};

/// The lengths in a client's upload, which is its public key, a masking key and an envelope.
#[derive(Clone, Copy)]
pub(in crate::opaque) struct Layout {
    pub public_key: usize,
    pub masking_key: usize,
    pub upload: usize,
}

impl Layout {
    pub fn of(suite: Suite) -> Result<Self, Error> {
        let post_quantum = |public_key: usize| Self {
            public_key,
            masking_key: 32,
            upload: public_key + 32 + size_of::<Envelope>(),
        };
        Ok(match suite.protocol()? {
            Protocol::Kems => post_quantum(xwing::PUBLIC_KEY_BYTES),
            Protocol::Signed => post_quantum(handshake::PUBLIC_KEY_BYTES),
            Protocol::ThreeDh(_) => Self { public_key: 32, masking_key: 64, upload: RECORD_BYTES },
        })
    }
}

/// RFC 9807's registration record, with its suite and the name of its seed. With that seed, it
/// allows offline guessing.
#[derive(Clone)]
pub struct Record {
    pub(super) suite: Suite,
    pub(super) seed: [u8; 16],
    /// The client's public key, the masking key and the envelope.
    pub(in crate::opaque) upload: Zeroizing<Vec<u8>>,
}

impl Record {
    /// The first byte of an encoding.
    const FORMAT: u8 = 1;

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
        [&[Self::FORMAT, self.suite as u8][..], &self.seed, &self.upload].concat().into()
    }

    /// `None` if the bytes are damaged, or from a later version.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (suite, rest) = bytes.strip_prefix(&[Self::FORMAT])?.split_first()?;
        let (suite, (seed, upload)) = (Suite::from_code(*suite).ok()?, rest.split_first_chunk()?);
        (upload.len() == Layout::of(suite).ok()?.upload).then(|| Self {
            suite,
            seed: *seed,
            upload: upload.to_vec().into(),
        })
    }
}
