//! The SHA-3 functions that the protocols are built from.

use crate::Secret;
use crate::sponge::{Domain, RATE_256, Sponge};

/// cSHAKE256, or cSHAKE128 for a rate of 168, with a label as its customisation string.
#[derive(Clone)]
pub struct Xof<const RATE: usize = RATE_256>(Sponge);

/// The output of an [`Xof`].
pub struct Stream<const RATE: usize = RATE_256>(Sponge);

impl Xof {
    /// cSHAKE256. With an empty label it is SHAKE256.
    pub fn new(label: &str) -> Self {
        Self::with_rate(label)
    }
}

impl<const RATE: usize> Xof<RATE> {
    /// cSHAKE at the rate that the type names.
    #[inline(always)]
    pub fn with_rate(label: &str) -> Self {
        let domain = if label.is_empty() { Domain::Shake } else { Domain::CShake };
        let mut xof = Self(Sponge::new(RATE, domain));
        if !label.is_empty() {
            absorb_padded(&mut xof.0, RATE, &[b"", label.as_bytes()]);
        }
        xof
    }

    /// Appends bytes. Only the last part of an input may vary in length without a prefix.
    #[must_use]
    pub fn and(mut self, bytes: &[u8]) -> Self {
        self.0.absorb(bytes);
        self
    }

    /// Ends the input.
    pub fn stream(mut self) -> Stream<RATE> {
        self.0.pad();
        Stream(self.0)
    }

    /// The first `N` bytes of output.
    pub fn finish<const N: usize>(mut self) -> Secret<N> {
        let mut secret = Secret::zero();
        self.0.finish(&[], secret.expose_mut());
        secret
    }
}

impl<const RATE: usize> Stream<RATE> {
    /// Fills a slice with the next bytes.
    pub fn fill(&mut self, bytes: &mut [u8]) {
        self.0.squeeze(bytes);
    }

    /// The next `N` bytes.
    pub fn take<const N: usize>(&mut self) -> Secret<N> {
        let mut secret = Secret::zero();
        self.fill(secret.expose_mut());
        secret
    }
}

/// SP 800-185's digits of a number: its big-endian bytes without leading zeros, but at least one.
fn digits(value: &[u8; 8]) -> &[u8] {
    &value[value[..7].iter().take_while(|&&byte| byte == 0).count()..]
}

/// Absorbs `bytepad` of each string's `encode_string`, which fills whole blocks.
#[inline(never)]
fn absorb_padded(sponge: &mut Sponge, rate: usize, strings: &[&[u8]]) {
    sponge.absorb(&[1, rate as u8]);
    for string in strings {
        let bits = (8 * string.len() as u64).to_be_bytes();
        [&[digits(&bits).len() as u8], digits(&bits), string]
            .iter()
            .for_each(|part| sponge.absorb(part));
    }
    sponge.end_block();
}

/// KMAC256 (SP 800-185) of the concatenated `parts`.
pub fn kmac<const N: usize>(key: &[u8], label: impl AsRef<[u8]>, parts: &[&[u8]]) -> Secret<N> {
    let mut tag = Secret::zero();
    kmac_bytes(key, label.as_ref(), parts, tag.expose_mut());
    tag
}

/// The same, with as many bytes as `output` holds.
pub fn kmac_into(key: &[u8], label: &str, parts: &[&[u8]], output: &mut [u8]) {
    kmac_bytes(key, label.as_bytes(), parts, output);
}

#[inline(never)]
fn kmac_bytes(key: &[u8], label: &[u8], parts: &[&[u8]], output: &mut [u8]) {
    let mut sponge = Sponge::new(RATE_256, Domain::CShake);
    absorb_padded(&mut sponge, RATE_256, &[b"KMAC", label]);
    absorb_padded(&mut sponge, RATE_256, &[key]);
    parts.iter().for_each(|part| sponge.absorb(part));
    let bits = (8 * output.len() as u64).to_be_bytes();
    sponge.finish(&[digits(&bits), &[digits(&bits).len() as u8]], output);
}
