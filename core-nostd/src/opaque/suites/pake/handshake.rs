//! Velu's configuration of CPaceOQUAKE+, and the messages that carry it.

use crate::hash::{Xof, kmac};
use crate::lattice::ml_kem_768::{self, KEM};
use crate::opaque::messages::message;
use crate::opaque::{Key, Realm, Transcript};
use crate::pake::{self, Agreed, CHALLENGE_BYTES, Configuration};
use crate::{Error, Secret};

/// X25519, ML-KEM-768 and X-Wing. The password is stretched already, so here that is one hash.
pub enum Velu {}

impl Configuration for Velu {
    /// Drawn at random, as the draft asks.
    const DST: [u8; 32] = *b"\x05\xdd\x8b\xc4\xc6\x1f\x7b\x76\x31\xce\x47\xef\xf8\xe8\x49\x26\
                             \x86\x6c\x21\x6e\x5c\x63\x2f\xe2\x66\xd5\xc5\xfc\xa5\x29\x0a\x45";
    const RANK: usize = 3;
    const CIPHERTEXT_BYTES: usize = ml_kem_768::CIPHERTEXT_BYTES;

    fn public_key(seed: &Secret<64>, key: &mut [u8]) {
        KEM.public_key(seed, key);
    }

    fn encapsulate(key: &[u8], m: &Secret<32>, ciphertext: &mut [u8]) -> Result<Secret<32>, Error> {
        KEM.encapsulate(key, m.expose(), ciphertext)
    }

    fn decapsulate(seed: &Secret<64>, ciphertext: &[u8]) -> Secret<32> {
        KEM.decapsulate(seed, ciphertext)
    }

    fn stretch(message: &[&[u8]], salt: &[u8]) -> Secret<64> {
        message
            .iter()
            .fold(Xof::new("velu pake stretch"), |xof, part| xof.and(part))
            .and(salt)
            .finish()
    }
}

/// OQUAKE's first message.
pub type Init = [u8; pake::init_bytes::<Velu>()];
/// OQUAKE's response.
pub type Response = [u8; pake::response_bytes::<Velu>()];

message!(Evaluated { element: [u8; 32] });
message!(Share { share: [u8; 32] });
message!(ShareAndKey { share: [u8; 32], init: Init });
message!(OquakeResponse { response: Response });
message!(PasswordChallenge { challenge: [u8; CHALLENGE_BYTES] });
// `more` is 1 if a sealed message follows at once, whose answer then stands for the acceptance.
message!(Confirmation { tag: [u8; 32], more: [u8; 1], more_tag: [u8; 16] });

/// What both sides of a PAKE must agree on in the open.
pub type PublicContext = [u8; 3 * 4 + 2 * 32];

/// `EncodePublicContext`, with the hash of every earlier message as sid, no U, and the realm as S.
pub fn public_context(transcript: &Transcript, realm: &Realm) -> PublicContext {
    let length = 32u32.to_be_bytes();
    *Secret::concat(&[&length, &transcript.hash(), &[0; 4], &length, &realm.0]).expose()
}

/// What both sides derive from the PAKE's result.
pub struct SessionKeys {
    /// The session key.
    pub key: Key,
    /// The tag with which the server accepts the login.
    pub acceptance: Secret<32>,
    /// The tag over the confirmation's flag, which the draft's own tag does not cover.
    pub more_tag: Secret<16>,
}

impl SessionKeys {
    /// `more` is the confirmation's flag.
    pub fn new(agreed: &Agreed, more: &[u8; 1]) -> Self {
        let derive = |label: &str| kmac(agreed.key.expose(), label, &[&agreed.th]);
        Self {
            key: Key::new(&derive("velu pake session key")),
            acceptance: derive("velu pake acceptance"),
            more_tag: kmac(agreed.key.expose(), "velu pake more", &[&agreed.th, more]),
        }
    }
}
