//! The SHA-3 functions that the protocols are built from.

use cshake::digest::{ExtendableOutput, Update, XofReader};
use cshake::{CShake, CShakeReader};

use crate::Secret;

const RATE_256: usize = 136;

/// cSHAKE256, or cSHAKE128 for a rate of 168, with a label as its customisation string.
#[derive(Clone)]
pub struct Xof<const RATE: usize = RATE_256>(CShake<RATE>);

/// The output of an [`Xof`].
pub struct Stream<const RATE: usize = RATE_256>(CShakeReader<RATE>);

impl Xof {
    /// cSHAKE256. With an empty label it is SHAKE256.
    pub fn new(label: &str) -> Self {
        Self::with_rate(label)
    }
}

impl<const RATE: usize> Xof<RATE> {
    /// cSHAKE at the rate that the type names.
    #[inline(never)]
    pub fn with_rate(label: &str) -> Self {
        Self(CShake::new_with_function_name(b"", label.as_bytes()))
    }

    /// Appends bytes. Only the last part of an input may vary in length without a prefix.
    #[must_use]
    pub fn and(mut self, bytes: &[u8]) -> Self {
        self.absorb(bytes);
        self
    }

    #[inline(never)]
    fn absorb(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    /// Ends the input.
    #[inline(never)]
    pub fn stream(self) -> Stream<RATE> {
        Stream(self.0.finalize_xof())
    }

    /// The first `N` bytes of output.
    pub fn finish<const N: usize>(self) -> Secret<N> {
        self.stream().take()
    }
}

impl<const RATE: usize> Stream<RATE> {
    /// Fills a slice with the next bytes.
    #[inline(never)]
    pub fn fill(&mut self, bytes: &mut [u8]) {
        self.0.read(bytes);
    }

    /// The next `N` bytes.
    pub fn take<const N: usize>(&mut self) -> Secret<N> {
        let mut secret = Secret::zero();
        self.fill(secret.expose_mut());
        secret
    }
}

/// KMAC256 (SP 800-185) of the concatenated `parts`.
pub fn kmac<const N: usize>(key: &[u8], label: impl AsRef<[u8]>, parts: &[&[u8]]) -> Secret<N> {
    kmac_stream(key, label.as_ref(), parts, N).take()
}

/// The same, with as many bytes as `output` holds.
pub fn kmac_into(key: &[u8], label: &str, parts: &[&[u8]], output: &mut [u8]) {
    kmac_stream(key, label.as_bytes(), parts, output.len()).fill(output);
}

#[inline(never)]
fn kmac_stream(key: &[u8], label: &[u8], parts: &[&[u8]], length: usize) -> Stream {
    /// The big-endian bytes of `value` without leading zeros, but at least one.
    fn digits(value: &[u8; 8]) -> &[u8] {
        &value[value[..7].iter().take_while(|&&byte| byte == 0).count()..]
    }
    let (key_bits, output_bits) =
        ((8 * key.len() as u64).to_be_bytes(), (8 * length as u64).to_be_bytes());
    let (key_bits, output_bits) = (digits(&key_bits), digits(&output_bits));
    let padding = (RATE_256 - (3 + key_bits.len() + key.len()) % RATE_256) % RATE_256;
    let keyed = Xof::<RATE_256>(CShake::new_with_function_name(b"KMAC", label))
        .and(&[1, RATE_256 as u8, key_bits.len() as u8])
        .and(key_bits)
        .and(key)
        .and(&[0; RATE_256][..padding]);
    let message = parts.iter().fold(keyed, |xof, part| xof.and(part));
    message.and(output_bits).and(&[output_bits.len() as u8]).stream()
}
