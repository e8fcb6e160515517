//! RFC 9497's OPRF, in its base mode over ristretto255-SHA512. It is not post-quantum.

use curve25519_dalek::Scalar;
use sha2::{Digest, Sha512};
use velu_asm::Guard;
use zeroize::Zeroizing;

use crate::ristretto255::{self, Element};
use crate::{Error, Secret};

const CONTEXT: &[u8] = b"OPRFV1-\x00-ristretto255-SHA512";

/// The length of a field, which has been checked to fit.
pub fn length(bytes: &[u8]) -> [u8; 2] {
    (bytes.len() as u16).to_be_bytes()
}

/// RFC 9380's `expand_message_xmd`, for one block and a tag of the OPRF's.
fn hash_to_bytes(parts: &[&[u8]], purpose: &str) -> Secret<64> {
    let finish = |hash: Sha512| {
        let tag = [purpose.as_bytes(), CONTEXT, &[(purpose.len() + CONTEXT.len()) as u8]];
        Secret::from(<[u8; 64]>::from(tag.iter().fold(hash, Digest::chain_update).finalize()))
    };
    let message = parts.iter().fold(Sha512::new_with_prefix([0; 128]), Digest::chain_update);
    let first = finish(message.chain_update([0, 64, 0]));
    finish(Sha512::new_with_prefix(first.expose()).chain_update([1]))
}

/// `DeriveKeyPair`. It would try again after a zero, which comes once in 2^252.
pub fn derive_scalar(seed: &Secret<32>, info: &[u8]) -> Zeroizing<Scalar> {
    let wide = hash_to_bytes(&[seed.expose(), &length(info), info, &[0]], "DeriveKeyPair");
    Zeroizing::new(Scalar::from_bytes_mod_order_wide(wide.expose()))
}

/// A multiple of an element from the wire, which is checked first. With the server's key, this is
/// `BlindEvaluate`.
pub fn multiply(scalar: &Scalar, element: &[u8; 32]) -> Result<Secret<32>, Error> {
    ristretto255::multiply(scalar.as_bytes(), Element::Encoded(element)).ok_or(Error::Element)
}

/// The two things that the OPRF needs of an input, so that the input need not be kept.
#[derive(Clone)]
pub struct Prehashed {
    uniform: Secret<64>,
    /// `Finalize`, as far as the end of the input.
    finalizer: Sha512,
}

impl Prehashed {
    /// The input is shorter than 64 KiB.
    pub fn new(input: &[u8]) -> Self {
        Self {
            uniform: hash_to_bytes(&[input], "HashToGroup-"),
            finalizer: Sha512::new_with_prefix(length(input)).chain_update(input),
        }
    }
}

/// The client, between `Blind` and `Finalize`.
pub struct Blinded {
    blind: Zeroizing<Scalar>,
    finalizer: Sha512,
    /// The blinded element.
    pub request: [u8; 32],
}

impl Blinded {
    /// `blind` is an integer to be reduced.
    #[inline(never)]
    pub fn new(input: &Prehashed, blind: &Secret<64>) -> Self {
        let _guard = Guard::enter();
        let blind = Zeroizing::new(Scalar::from_bytes_mod_order_wide(blind.expose()));
        let blinded = ristretto255::multiply(blind.as_bytes(), Element::Derived(&input.uniform));
        let request = *blinded.expect("any bytes derive an element").expose();
        Self { blind, finalizer: input.finalizer.clone(), request }
    }

    /// The OPRF's output.
    #[inline(never)]
    pub fn finalize(&self, evaluated: &[u8; 32]) -> Result<Secret<64>, Error> {
        let _guard = Guard::enter();
        let unblinded = multiply(&Zeroizing::new(self.blind.invert()), evaluated)?;
        let parts = [&[0, 32][..], unblinded.expose(), b"Finalize"];
        let output = parts.iter().fold(self.finalizer.clone(), Digest::chain_update).finalize();
        Ok(<[u8; 64]>::from(output).into())
    }
}
