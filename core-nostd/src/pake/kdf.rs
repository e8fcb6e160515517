//! HKDF-SHA-256, with a configuration's tag before every label, and the transcript hash TH.

use hkdf::Hkdf;
use hmac::{Hmac, KeyInit, Mac};

use crate::Secret;
use crate::sha256::Sha256;

/// A PAKE's key and its transcript hash.
pub struct Agreed<const N: usize = 32> {
    /// The key.
    pub key: Secret<N>,
    /// The hash of the public context and of every message.
    pub th: [u8; 32],
}

/// `KDF.Extract`, while its input is being given.
pub struct Extract(Hmac<Sha256>);

impl Extract {
    #[inline(never)]
    fn salted(salt: &[u8]) -> Self {
        Self(Hmac::new_from_slice(salt).expect("HMAC takes any key"))
    }

    /// The input starts with the tag and the label.
    pub fn new(salt: &[u8], dst: &[u8; 32], label: &str) -> Self {
        Self::salted(salt).and(&[dst, label.as_bytes()])
    }

    /// `TH`, whose fields are given to [`fields`](Self::fields).
    pub fn transcript(dst: &[u8; 32], label: &str) -> Self {
        // HMAC pads a key with zeros to a block, as here.
        let padding = &[0; 29][label.len()..];
        Self::salted(Secret::<64>::concat(&[dst, b"TH-", label.as_bytes(), padding]).expose())
    }

    /// Appends bytes.
    #[inline(never)]
    pub fn and(mut self, parts: &[&[u8]]) -> Self {
        parts.iter().for_each(|part| self.0.update(part));
        self
    }

    /// Appends each field after its length, as `lv_encode` does.
    pub fn fields(self, fields: &[&[u8]]) -> Self {
        fields.iter().fold(self, |extract, field| extract.and(&[&length(field), field]))
    }

    #[inline(never)]
    pub fn finish(self) -> Secret<32> {
        Secret::concat(&[self.0.finalize().as_bytes()])
    }
}

/// The prefix that `lv_encode` gives a field, which must be shorter than 64 KiB.
pub fn length(field: &[u8]) -> [u8; 2] {
    (field.len() as u16).to_be_bytes()
}

/// `KDF.Expand`, to fill a slice.
#[inline(never)]
pub fn expand_into(prk: &Secret<32>, dst: &[u8; 32], label: &str, output: &mut [u8]) {
    let expanded = Hkdf::<Sha256>::from_prk(prk.expose())
        .map(|kdf| kdf.expand_multi_info(&[dst, label.as_bytes()], output));
    assert!(matches!(expanded, Ok(Ok(()))), "keys have 32 bytes, and outputs are short");
}

/// `KDF.Expand`.
pub fn expand<const N: usize>(prk: &Secret<32>, dst: &[u8; 32], label: &str) -> Secret<N> {
    let mut output = Secret::zero();
    expand_into(prk, dst, label, output.expose_mut());
    output
}
