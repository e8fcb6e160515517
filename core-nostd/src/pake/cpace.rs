//! CPACE-X25519-SHA512 (draft-irtf-cfrg-cpace), with an initiator and a responder and without
//! associated data, as appendix B of the draft wraps it.

use sha2::{Digest, Sha512};

use super::elligator::elligator2;
use super::kdf::{Agreed, Extract};
use crate::secret::field;
use crate::x25519::{contributory, x25519};
use crate::{Error, Secret};

const DSI: &[u8] = b"CPace255";
const HASH_BLOCK: usize = 128;

/// SHA-512 of `lv_cat`. Every field is shorter than 128 bytes, so its length takes one.
#[inline(never)]
fn hash_fields(fields: &[&[u8]]) -> Secret<64> {
    let hash = fields.iter().fold(Sha512::new(), |hash, field| {
        assert!(field.len() < 128, "passwords and contexts are hashes, or as short");
        hash.chain_update([field.len() as u8]).chain_update(field)
    });
    <[u8; 64]>::from(hash.finalize()).into()
}

/// `calculate_generator`.
fn generator(prs: &[u8], channel: &[u8], sid: &[u8]) -> Secret<32> {
    let padding = &[0; HASH_BLOCK][..HASH_BLOCK.saturating_sub(3 + DSI.len() + prs.len())];
    elligator2(field(hash_fields(&[DSI, prs, padding, channel, sid]).expose(), 0))
}

/// Either party's share, Ya or Yb.
pub fn share(prs: &[u8], public_context: &[u8], scalar: &Secret<32>) -> [u8; 32] {
    *x25519(scalar, generator(prs, &[], public_context).expose()).expose()
}

/// The key ISK. `shares` are Ya and Yb, and `theirs` is the one of them that was received.
pub fn finish(
    dst: &[u8; 32],
    public_context: &[u8],
    scalar: &Secret<32>,
    theirs: &[u8; 32],
    [ya, yb]: [&[u8; 32]; 2],
) -> Result<Agreed<64>, Error> {
    let k = contributory(x25519(scalar, theirs))?;
    Ok(Agreed {
        key: hash_fields(&[b"CPace255_ISK", public_context, k.expose(), ya, &[], yb, &[]]),
        th: *Extract::transcript(dst, "CPace").fields(&[public_context, ya, yb]).finish().expose(),
    })
}

/// The X25519 vector of draft-irtf-cfrg-cpace.
#[test]
fn the_generator_is_the_draft_s() {
    let sid = hex::decode("7e4b4791d6a8ef019b936c79fb7f2c57").unwrap();
    assert_eq!(
        hex::encode(generator(b"Password", b"oc\x0bB_responder\x0bA_initiator", &sid).expose()),
        "64e8099e3ea682cfdc5cb665c057ebb514d06bf23ebc9f743b51b82242327074"
    );
}
