//! ML-KEM (FIPS 203) on seeds and bytes, in under 6 KB of stack.
//!
//! A secret key stays a seed, and the matrix is sampled an entry at a time. That takes time that
//! depends on the matrix's seed ρ. Nothing else does.

use sha3::{Digest, Sha3_256, Sha3_512};
use velu_asm::Guard;
use velu_asm::ct::{Mask, Public, declassify};

use super::polynomial::Polynomial;
use super::vector::{Q, unpack};
use crate::hash::Xof;
use crate::secret::field;
use crate::{Error, Secret};

const MAX_RANK: usize = 3;
/// The lengths of a polynomial in a key, in a ciphertext's u and in its v.
const T_BYTES: usize = 384;
const U_BYTES: usize = 320;
const V_BYTES: usize = 128;
const ETA_2: usize = 2;

/// A parameter set. Every slice that it is given has that set's length.
pub struct MlKem {
    rank: usize,
    eta_1: usize,
}

#[inline(never)]
fn g(first: &[u8], second: &[u8]) -> Secret<64> {
    let mut hash = Secret::zero();
    Sha3_512::new_with_prefix(first).chain_update(second).finalize_into(hash.expose_mut().into());
    hash
}

#[inline(never)]
fn h(key: &[u8]) -> [u8; 32] {
    Sha3_256::digest(key).into()
}

/// Room for a transformed vector, a sum of products, and one factor.
struct Scratch {
    vector: [Polynomial; MAX_RANK],
    sum: Polynomial,
    factor: Polynomial,
}

impl Scratch {
    const ZERO: Self = Self {
        vector: [Polynomial::ZERO; MAX_RANK],
        sum: Polynomial::ZERO,
        factor: Polynomial::ZERO,
    };

    /// Adds the inner product of the vector with the transforms that `entry` writes.
    fn add_products(&mut self, rank: usize, entry: &dyn Fn(usize, &mut Polynomial)) {
        for (j, held) in self.vector[..rank].iter().enumerate() {
            entry(j, &mut self.factor);
            self.sum.add_product(&self.factor, held);
        }
    }

    /// Makes that inner product the sum, and transforms it back.
    fn inner_product(&mut self, rank: usize, entry: &dyn Fn(usize, &mut Polynomial)) {
        self.sum.clear();
        self.add_products(rank, entry);
        self.sum.transform_sum_back();
    }
}

impl MlKem {
    /// ML-KEM-512.
    pub const BITS_512: Self = Self { rank: 2, eta_1: 3 };
    /// ML-KEM-768.
    pub const BITS_768: Self = Self { rank: 3, eta_1: 2 };

    /// The length of an encapsulation key, which is the vector t and then ρ.
    pub const fn key_bytes(&self) -> usize {
        self.rank * T_BYTES + 32
    }

    /// The length of a ciphertext.
    pub const fn ciphertext_bytes(&self) -> usize {
        self.rank * U_BYTES + V_BYTES
    }

    /// The transform of a polynomial of s, e or y.
    fn sample_secret(&self, seed: &[u8], nonce: usize, polynomial: &mut Polynomial) {
        polynomial.clear();
        polynomial.add_noise(self.eta_1, seed, nonce);
        polynomial.transform();
    }

    /// `K-PKE.KeyGen`, which leaves s as the vector.
    #[inline(never)]
    fn generate(&self, seed: &Secret<64>, key: &mut [u8], scratch: &mut Scratch) {
        let seeds = g(&seed.expose()[..32], &[self.rank as u8]);
        let ((t, rho), sigma) = (key.split_at_mut(self.rank * T_BYTES), &seeds.expose()[32..]);
        rho.copy_from_slice(&seeds.expose()[..32]);
        declassify(rho, Public::MatrixSeed);
        (0..self.rank).for_each(|i| self.sample_secret(sigma, i, &mut scratch.vector[i]));
        for (i, bytes) in t.chunks_exact_mut(T_BYTES).enumerate() {
            self.sample_secret(sigma, self.rank + i, &mut scratch.sum);
            scratch.sum.begin_sum();
            scratch.add_products(self.rank, &|j, entry| entry.sample_vartime(rho, [j, i]));
            scratch.sum.end_sum();
            scratch.sum.encode(bytes);
        }
    }

    /// `K-PKE.Encrypt` under the coins that FIPS 203 derives, and the secret that comes with them.
    /// `emit` is given each polynomial of the ciphertext, and where its bytes belong.
    #[inline(never)]
    fn encrypt(
        &self,
        key: &[u8],
        m: &[u8; 32],
        scratch: &mut Scratch,
        emit: &mut dyn FnMut(&Polynomial, core::ops::Range<usize>),
    ) -> Secret<32> {
        let (seeds, t) = (g(m, &h(key)), &key[..self.rank * T_BYTES]);
        let (mut rho, coins) = (*field::<32>(key, t.len()), &seeds.expose()[32..]);
        declassify(&mut rho, Public::MatrixSeed);
        (0..self.rank).for_each(|i| self.sample_secret(coins, i, &mut scratch.vector[i]));
        for i in 0..self.rank {
            scratch.inner_product(self.rank, &|j, entry| entry.sample_vartime(&rho, [i, j]));
            scratch.sum.add_noise(ETA_2, coins, self.rank + i);
            emit(&scratch.sum, i * U_BYTES..(i + 1) * U_BYTES);
        }
        scratch.inner_product(self.rank, &|j, entry| entry.decode(&t[j * T_BYTES..]));
        scratch.sum.add_noise(ETA_2, coins, 2 * self.rank);
        scratch.sum.add_decompressed(m);
        emit(&scratch.sum, self.rank * U_BYTES..self.ciphertext_bytes());
        Secret::from(*field(seeds.expose(), 0))
    }

    /// Writes the encapsulation key of the seed d ‖ z. In a PAKE or an OT, its vector is a secret.
    #[inline(never)]
    pub fn public_key(&self, seed: &Secret<64>, key: &mut [u8]) {
        let _guard = Guard::enter();
        let mut scratch = Scratch::ZERO;
        self.generate(seed, key, &mut scratch);
    }

    /// FIPS 203's modulus check. It shows only its verdict, and a secret key always passes.
    #[inline(never)]
    pub fn check(&self, key: &[u8]) -> Result<(), Error> {
        let pairs = key[..self.rank * T_BYTES].as_chunks().0.iter().map(|&triple| unpack(triple));
        let room = |coefficient: u32| (Q - 1).wrapping_sub(coefficient);
        let spare = pairs.fold(0, |all, [low, high]| all | room(low) | room(high));
        if Mask::negative(spare as i32).reveal(Public::Wire) { Err(Error::KemKey) } else { Ok(()) }
    }

    /// Writes a ciphertext for a key, made from the randomness `m`, and gives the secret in it.
    #[inline(never)]
    pub fn encapsulate(
        &self,
        key: &[u8],
        m: &[u8; 32],
        ciphertext: &mut [u8],
    ) -> Result<Secret<32>, Error> {
        self.check(key)?;
        let _guard = Guard::enter();
        let mut scratch = Scratch::ZERO;
        Ok(self.encrypt(key, m, &mut scratch, &mut |part, at| part.compress(&mut ciphertext[at])))
    }

    /// The shared secret. A spoiled ciphertext gives an unrelated one, never an error.
    #[inline(never)]
    pub fn decapsulate(&self, seed: &Secret<64>, ciphertext: &[u8]) -> Secret<32> {
        let _guard = Guard::enter();
        let mut scratch = Scratch::ZERO;
        let mut key = Secret::<{ Self::BITS_768.key_bytes() }>::zero();
        let key = &mut key.expose_mut()[..self.key_bytes()];
        self.generate(seed, key, &mut scratch);

        let ((u, v), mut m) = (ciphertext.split_at(self.rank * U_BYTES), Secret::<32>::zero());
        scratch.inner_product(self.rank, &|j, entry| {
            entry.clear();
            entry.add_decompressed(&u[j * U_BYTES..][..U_BYTES]);
            entry.transform();
        });
        scratch.sum.negate();
        scratch.sum.add_decompressed(v);
        scratch.sum.compress(m.expose_mut());

        let mut genuine = Mask::TRUE;
        let mut shared = self.encrypt(key, m.expose(), &mut scratch, &mut |part, at| {
            let mut again = Secret::<U_BYTES>::zero();
            let again = &mut again.expose_mut()[..at.len()];
            part.compress(again);
            genuine &= Mask::equal_bytes(again, &ciphertext[at]);
        });
        (!genuine).copy(shared.expose_mut(), rejection(seed, ciphertext).expose());
        shared
    }
}

/// J(z ‖ c).
#[inline(never)]
fn rejection(seed: &Secret<64>, ciphertext: &[u8]) -> Secret<32> {
    Xof::new("").and(&seed.expose()[32..]).and(ciphertext).finish()
}
