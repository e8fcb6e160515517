//! ML-KEM (FIPS 203) on seeds and bytes, in under 7 KB of stack.
//!
//! A secret key stays a seed, and the matrix is sampled an entry at a time. That takes time that
//! depends on the matrix's seed ρ. Nothing else does.

use core::ops::Range;

use velu_asm::Guard;
use velu_asm::ct::{Mask, Public, declassify};

use super::polynomial::Polynomial;
use super::vector::{Q, unpack};
use crate::secret::field;
use crate::sponge::{sha3_256, sha3_512, shake256};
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
    sha3_512(&[first, second], hash.expose_mut());
    hash
}

/// Room for a transformed vector.
type Vector = [Polynomial; MAX_RANK];
const EMPTY: Vector = [Polynomial::ZERO; MAX_RANK];

/// Is given each polynomial of a ciphertext, and where its bytes belong.
type Emit<'a> = &'a mut dyn FnMut(&Polynomial, Range<usize>);

/// Room for a sum of products, and one factor.
struct Scratch {
    sum: Polynomial,
    factor: Polynomial,
}

impl Scratch {
    const ZERO: Self = Self { sum: Polynomial::ZERO, factor: Polynomial::ZERO };

    /// Adds the inner product of a vector with the transforms that `entry` writes.
    fn add_products(&mut self, vector: &[Polynomial], entry: &dyn Fn(usize, &mut Polynomial)) {
        for (j, held) in vector.iter().enumerate() {
            entry(j, &mut self.factor);
            self.sum.add_product(&self.factor, held);
        }
    }

    /// Makes that inner product the sum.
    fn inner_product(&mut self, vector: &[Polynomial], entry: &dyn Fn(usize, &mut Polynomial)) {
        self.sum.clear();
        self.add_products(vector, entry);
    }
}

/// What an encryption needs of a key's vector t, which is its inner product with y.
enum Recipient<'a> {
    /// t itself.
    Public(&'a [u8]),
    /// s, the seed σ of e, and room for a sum. As t is As + e, the product is s · Aᵀy + e · y, and
    /// the encryption makes Aᵀy anyway. So the key's owner samples the matrix only once.
    Own { s: &'a [Polynomial], sigma: &'a [u8], sum: &'a mut Polynomial },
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

    /// Fills `vector` with the transform of s or y.
    #[inline(never)]
    fn sample_vector<'a>(&self, seed: &[u8], vector: &'a mut Vector) -> &'a [Polynomial] {
        (0..self.rank).for_each(|i| self.sample_secret(seed, i, &mut vector[i]));
        &vector[..self.rank]
    }

    /// ρ ‖ σ.
    fn expand(&self, seed: &Secret<64>) -> Secret<64> {
        g(&seed.expose()[..32], &[self.rank as u8])
    }

    /// `K-PKE.KeyGen`, given ρ ‖ σ and s.
    #[inline(never)]
    fn generate(&self, seeds: &Secret<64>, s: &[Polynomial], key: &mut [u8]) {
        let ((t, rho), sigma) = (key.split_at_mut(self.rank * T_BYTES), &seeds.expose()[32..]);
        let mut scratch = Scratch::ZERO;
        rho.copy_from_slice(&seeds.expose()[..32]);
        declassify(rho, Public::MatrixSeed);
        for (i, bytes) in t.chunks_exact_mut(T_BYTES).enumerate() {
            self.sample_secret(sigma, self.rank + i, &mut scratch.sum);
            scratch.sum.begin_sum();
            scratch.add_products(s, &|j, entry| entry.sample_vartime(rho, [j, i]));
            scratch.sum.end_sum();
            scratch.sum.encode(bytes);
        }
    }

    /// `K-PKE.Encrypt` under the coins that FIPS 203 derives, and the secret that comes with them.
    #[inline(never)]
    fn encrypt(
        &self,
        (mut recipient, mut rho, key_hash): (Recipient, [u8; 32], &[u8; 32]),
        m: &[u8; 32],
        emit: Emit,
    ) -> Secret<32> {
        let (seeds, mut y, mut scratch) = (g(m, key_hash), EMPTY, Scratch::ZERO);
        let coins = &seeds.expose()[32..];
        let y = self.sample_vector(coins, &mut y);
        declassify(&mut rho, Public::MatrixSeed);
        for i in 0..self.rank {
            scratch.inner_product(y, &|j, entry| entry.sample_vartime(&rho, [i, j]));
            if let Recipient::Own { s, sigma, sum } = &mut recipient {
                scratch.factor.copy_from(&scratch.sum);
                scratch.factor.end_sum();
                sum.add_product(&scratch.factor, &s[i]);
                self.sample_secret(sigma, self.rank + i, &mut scratch.factor);
                sum.add_product(&scratch.factor, &y[i]);
            }
            scratch.sum.transform_sum_back();
            scratch.sum.add_noise(ETA_2, coins, self.rank + i);
            emit(&scratch.sum, i * U_BYTES..(i + 1) * U_BYTES);
        }
        let v = match recipient {
            Recipient::Own { sum, .. } => sum,
            Recipient::Public(t) => {
                scratch.inner_product(y, &|j, entry| entry.decode(&t[j * T_BYTES..]));
                &mut scratch.sum
            }
        };
        v.transform_sum_back();
        v.add_noise(ETA_2, coins, 2 * self.rank);
        v.add_decompressed(m);
        emit(v, self.rank * U_BYTES..self.ciphertext_bytes());
        Secret::from(*field(seeds.expose(), 0))
    }

    /// `K-PKE.Decrypt`.
    #[inline(never)]
    fn decrypt(&self, s: &[Polynomial], ciphertext: &[u8]) -> Secret<32> {
        let ((u, v), mut m) = (ciphertext.split_at(self.rank * U_BYTES), Secret::zero());
        let mut scratch = Scratch::ZERO;
        scratch.inner_product(s, &|j, entry| {
            entry.clear();
            entry.add_decompressed(&u[j * U_BYTES..][..U_BYTES]);
            entry.transform();
        });
        scratch.sum.transform_sum_back();
        scratch.sum.negate();
        scratch.sum.add_decompressed(v);
        scratch.sum.compress(m.expose_mut());
        m
    }

    /// Writes the encapsulation key of the seed d ‖ z. In a PAKE or an OT, its vector is a secret.
    #[inline(never)]
    pub fn public_key(&self, seed: &Secret<64>, key: &mut [u8]) {
        let _guard = Guard::enter();
        let (seeds, mut s) = (self.expand(seed), EMPTY);
        self.generate(&seeds, self.sample_vector(&seeds.expose()[32..], &mut s), key);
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
        let hash = key_hash(key);
        let recipient = (Recipient::Public(key), *field(key, self.rank * T_BYTES), hash.expose());
        Ok(self.encrypt(recipient, m, &mut |part, at| part.compress(&mut ciphertext[at])))
    }

    /// The shared secret. A spoiled ciphertext gives an unrelated one, never an error.
    pub fn decapsulate(&self, seed: &Secret<64>, ciphertext: &[u8]) -> Secret<32> {
        self.decapsulate_with(seed, None, ciphertext)
    }

    /// The same. Given the [`key_hash`], it need not make the key again, and takes two thirds as long.
    #[inline(never)]
    pub(crate) fn decapsulate_with(
        &self,
        seed: &Secret<64>,
        key_hash: Option<&Secret<32>>,
        ciphertext: &[u8],
    ) -> Secret<32> {
        let _guard = Guard::enter();
        let (seeds, mut s, mut sum) = (self.expand(seed), EMPTY, Polynomial::ZERO);
        let (rho, sigma) = (*field(seeds.expose(), 0), &seeds.expose()[32..]);
        let s = self.sample_vector(sigma, &mut s);
        let key_hash = key_hash.cloned().unwrap_or_else(|| self.hash_of_generated(&seeds, s));
        let recipient = (Recipient::Own { s, sigma, sum: &mut sum }, rho, key_hash.expose());

        let mut genuine = Mask::TRUE;
        let mut shared =
            self.encrypt(recipient, self.decrypt(s, ciphertext).expose(), &mut |part, at| {
                let mut again = Secret::<U_BYTES>::zero();
                let again = &mut again.expose_mut()[..at.len()];
                part.compress(again);
                genuine &= Mask::equal_bytes(again, &ciphertext[at]);
            });
        let mut rejection = Secret::<32>::zero();
        shake256(&[&seed.expose()[32..], ciphertext], rejection.expose_mut());
        (!genuine).copy(shared.expose_mut(), rejection.expose());
        shared
    }

    #[inline(never)]
    fn hash_of_generated(&self, seeds: &Secret<64>, s: &[Polynomial]) -> Secret<32> {
        let mut key = Secret::<{ Self::BITS_768.key_bytes() }>::zero();
        let key = &mut key.expose_mut()[..self.key_bytes()];
        self.generate(seeds, s, key);
        key_hash(key)
    }
}

/// FIPS 203's H of an encapsulation key.
pub fn key_hash(key: &[u8]) -> Secret<32> {
    sha3_256(&[key]).into()
}
