//! The parameters, and the two forms of a ciphertext: ours on the wire, and SEAL's.
//!
//! SEAL 4.0's loader is not hardened, so it never sees a length or a header that a peer wrote. A
//! peer supplies coefficients, whose number and range are checked here, and a seed.

use velu_core::Error;
use velu_core::internal::aborted;

/// N, the degree of the ring: a plaintext holds this many numbers modulo 65537.
pub const SLOTS: usize = 8192;
/// The plaintext modulus t.
pub const PLAIN_MODULUS: u64 = 65537;
/// The primes of the ciphertext modulus. Keys use all three, fresh ciphertexts the first two, and
/// replies the first.
pub const PRIMES: [u64; 3] = [0xfff_ffff_fffd_8001, 0xfff_ffff_fffe_8001, 0xfff_ffff_ffff_c001];

const VERSION: u8 = 1;
const SEED_BYTES: usize = 64;
/// One polynomial modulo one prime, in 64-bit words.
const ROW_BYTES: usize = 8 * SLOTS;
const SEAL_HEADER_BYTES: usize = 16;
/// What SEAL writes before the coefficients, and between them and a seed.
const PREFIX_BYTES: usize = 2 * SEAL_HEADER_BYTES + 81;
const INFIX_BYTES: usize = SEAL_HEADER_BYTES + 1;

/// SEAL's hash of the parameters at one level.
pub type ParametersId = [u8; 32];

/// The shape of a pair of polynomials.
#[derive(Clone, Copy)]
pub struct Layout {
    pub primes: usize,
    /// Whether a seed stands for the second polynomial.
    seeded: bool,
    ntt: bool,
}

impl Layout {
    pub const KEY: Self = Self { primes: 3, seeded: true, ntt: true };
    pub const REQUEST: Self = Self { primes: 2, seeded: true, ntt: false };
    pub const FLOOD: Self = Self { primes: 2, seeded: false, ntt: false };
    pub const REPLY: Self = Self { primes: 1, seeded: false, ntt: false };

    const fn coefficient_bytes(self) -> usize {
        (2 - self.seeded as usize) * self.primes * ROW_BYTES
    }

    /// The length on the wire: a version, the parameters' hash, the coefficients, and any seed.
    pub const fn wire_bytes(self) -> usize {
        1 + size_of::<ParametersId>() + self.coefficient_bytes() + self.seeded as usize * SEED_BYTES
    }

    pub const fn seal_bytes(self) -> usize {
        PREFIX_BYTES + self.coefficient_bytes() + self.seeded as usize * (INFIX_BYTES + SEED_BYTES)
    }

    /// Our form of something that SEAL has saved.
    pub fn to_wire(self, id: &ParametersId, saved: &[u8]) -> Vec<u8> {
        let (coefficients, rest) = saved[PREFIX_BYTES..].split_at(self.coefficient_bytes());
        [&[VERSION][..], id, coefficients, rest.get(INFIX_BYTES..).unwrap_or_default()].concat()
    }

    /// Checks a peer's bytes, and gives SEAL's form of them.
    pub fn check(self, id: &ParametersId, wire: &[u8]) -> Result<Vec<u8>, Error> {
        if wire.len() != self.wire_bytes() {
            return Err(aborted("a BFV ciphertext has the wrong length"));
        }
        let body = wire.strip_prefix(&[VERSION]).and_then(|rest| rest.strip_prefix(id));
        let body =
            body.ok_or(aborted("a BFV ciphertext has another version or other parameters"))?;
        let (coefficients, seed) = body.split_at(self.coefficient_bytes());
        let mut rows = coefficients.chunks(ROW_BYTES).zip(PRIMES[..self.primes].iter().cycle());
        if rows
            .any(|(row, &prime)| row.as_chunks().0.iter().any(|&c| u64::from_le_bytes(c) >= prime))
        {
            return Err(aborted("a BFV ciphertext has a coefficient out of range"));
        }
        let mut bytes = self.blank(id, seed);
        self.coefficients(&mut bytes).copy_from_slice(coefficients);
        Ok(bytes)
    }

    /// SEAL's uncompressed form, with every coefficient zero.
    pub fn blank(self, id: &ParametersId, seed: &[u8]) -> Vec<u8> {
        let word = |value: usize| (value as u64).to_le_bytes();
        // Magic, this header's length, version 4.0, no compression, and the whole object's length.
        let header = |length: usize| [[0x5e, 0xa1, 16, 4, 0, 0, 0, 0], word(length)].concat();
        let mut bytes = Vec::with_capacity(self.seal_bytes());
        bytes.extend(header(self.seal_bytes()));
        bytes.extend(id);
        bytes.push(self.ntt.into());
        let (polynomials, scale, correction) = (word(2), 1f64.to_le_bytes(), word(1));
        bytes.extend([polynomials, word(SLOTS), word(self.primes), scale, correction].concat());
        bytes.extend(header(SEAL_HEADER_BYTES + 8 + self.coefficient_bytes()));
        bytes.extend(word(self.coefficient_bytes() / 8));
        bytes.resize(PREFIX_BYTES + self.coefficient_bytes(), 0);
        if self.seeded {
            const BLAKE2XB: u8 = 1;
            bytes.extend(header(INFIX_BYTES + SEED_BYTES));
            bytes.push(BLAKE2XB);
            bytes.extend(seed);
        }
        bytes
    }

    /// The coefficients within SEAL's form: by polynomial, then by prime.
    pub fn coefficients(self, bytes: &mut [u8]) -> &mut [u8] {
        &mut bytes[PREFIX_BYTES..][..self.coefficient_bytes()]
    }
}
