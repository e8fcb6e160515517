//! The paper's Figure 2, slot by slot.
//!
//! The paper multiplies by the messages, but SEAL's time for that depends on the factor, and it
//! refuses zero. So the factor is a uniform ρ: the reply is Enc(m0 + b·ρ), with δ = m1 − m0 − ρ in
//! clear, and the chooser adds b·δ.

#[cfg(test)]
mod tests;

use velu_core::{Context, Error};
use zeroize::Zeroizing;

use crate::layout::{Layout, PLAIN_MODULUS as T, PRIMES, SLOTS};
use crate::seal::{Ciphertext, Encryptor, Seal, SecretKey};

/// The length of a public key.
pub const KEY_BYTES: usize = Layout::KEY.wire_bytes();
/// The length of a request.
pub const REQUEST_BYTES: usize = Layout::REQUEST.wire_bytes();
/// The length of a reply.
pub const REPLY_BYTES: usize = Layout::REPLY.wire_bytes() + DELTA_BYTES * SLOTS;
/// The most replies under one key. Together they are within 2^-40 of replies that depend on no
/// unchosen message.
pub const MAX_REPLIES: usize = 1 << 16;

const DELTA_BYTES: usize = 3;
/// The flood is uniform over this many bits, around zero. Decryption bears twice as wide a one.
const FLOOD_BITS: u32 = 102;

/// The receiver, who holds the secret key.
pub struct Chooser {
    seal: Seal,
    key: SecretKey,
}

impl Chooser {
    /// Makes a key pair, and gives the public key for the [`Responder`].
    pub fn new() -> Result<(Self, Vec<u8>), Error> {
        let seal = Seal::new()?;
        let (key, public) = seal.generate()?;
        Ok((Self { seal, key }, public))
    }

    /// Encrypts a choice, 0 or 1, for each slot.
    pub fn request(&self, choices: &[u64; SLOTS]) -> Result<Vec<u8>, Error> {
        self.seal.encrypt_seeded(&self.key, &self.seal.encode(choices)?)
    }

    /// What each slot's choice selected. No error depends on the key or the choices.
    pub fn open(&self, choices: &[u64; SLOTS], reply: &[u8]) -> Result<Zeroizing<Vec<u64>>, Error> {
        let (cipher, deltas) = reply.split_at(reply.len().saturating_sub(DELTA_BYTES * SLOTS));
        let mut slots = self.seal.decrypt(&self.key, &self.seal.read(Layout::REPLY, cipher)?)?;
        for ((slot, choice), &[a, b, c]) in slots.iter_mut().zip(choices).zip(deltas.as_chunks().0)
        {
            let delta = u64::from(u32::from_le_bytes([a, b, c, 0]));
            *slot = slot.wrapping_add(choice.wrapping_mul(delta)) % T;
        }
        Ok(slots)
    }
}

/// The sender, who computes on the chooser's ciphertexts.
pub struct Responder {
    seal: Seal,
    key: Encryptor,
    /// Buffers that are kept from one reply to the next, so that they are zeroed only once.
    draws: Zeroizing<Vec<u8>>,
    mask: Zeroizing<Vec<u64>>,
    flood: Zeroizing<Vec<u8>>,
}

impl Responder {
    /// Checks the chooser's public key.
    pub fn new(public_key: &[u8]) -> Result<Self, Error> {
        let seal = Seal::new()?;
        Ok(Self {
            key: seal.read_key(public_key)?,
            draws: vec![0; size_of::<u128>() * SLOTS].into(),
            mask: vec![0; SLOTS].into(),
            flood: Layout::FLOOD.blank(seal.id(Layout::FLOOD), &[]).into(),
            seal,
        })
    }

    /// Offers two numbers below 2^16 in each slot.
    pub fn reply(
        &mut self,
        request: &[u8],
        [m0, m1]: &[[u64; SLOTS]; 2],
        cx: &mut Context,
    ) -> Result<Vec<u8>, Error> {
        self.draw_mask(cx);
        let mut cipher = self.select(request, m0)?;
        self.flood(&mut cipher, cx)?;
        self.seal.switch_down(&mut cipher)?;
        let mut reply = self.seal.write(Layout::REPLY, &cipher)?;
        reply.reserve_exact(DELTA_BYTES * SLOTS);
        for ((m0, m1), rho) in m0.iter().zip(m1).zip(self.mask.iter()) {
            reply.extend_from_slice(&((2 * T + m1 - m0 - rho) % T).to_le_bytes()[..DELTA_BYTES]);
        }
        Ok(reply)
    }

    /// Draws the mask ρ from 128 bits for each slot, using that 2^64 is 1 modulo t.
    fn draw_mask(&mut self, cx: &mut Context) {
        cx.fill(&mut self.draws);
        for (rho, [low, high]) in self.mask.iter_mut().zip(word_pairs(&self.draws)) {
            *rho = (low % T + high % T) % T;
        }
    }

    /// Computes Enc(m0 + b·ρ). The fresh encryption of m0 is what re-randomises it.
    fn select(&self, request: &[u8], m0: &[u64]) -> Result<Ciphertext, Error> {
        let seal = &self.seal;
        let mut cipher = seal.read(Layout::REQUEST, request)?;
        seal.multiply(&mut cipher, &seal.encode(&self.mask)?)?;
        seal.add(&mut cipher, &seal.encrypt(&self.key, &seal.encode(m0)?)?)?;
        Ok(cipher)
    }

    /// Adds (e, 0), which drowns the product of ρ and the request's noise.
    fn flood(&mut self, cipher: &mut Ciphertext, cx: &mut Context) -> Result<(), Error> {
        cx.fill(&mut self.draws);
        let (words, _) = Layout::FLOOD.coefficients(&mut self.flood).as_chunks_mut();
        for (row, &prime) in words.chunks_mut(SLOTS).zip(&PRIMES[..Layout::FLOOD.primes]) {
            let centre = prime - ((1u128 << (FLOOD_BITS - 1)) % u128::from(prime)) as u64;
            for (word, [low, high]) in row.iter_mut().zip(word_pairs(&self.draws)) {
                *word = residue(low >> 4, high >> (124 - FLOOD_BITS), centre, prime).to_le_bytes();
            }
        }
        self.seal.add(cipher, &self.seal.adopt(&self.flood)?)
    }
}

fn word_pairs(bytes: &[u8]) -> impl Iterator<Item = [u64; 2]> {
    bytes.as_chunks().0.as_chunks().0.iter().map(|pair| pair.map(u64::from_le_bytes))
}

/// low + 2^60·high + addend, modulo a prime within 2^18 of 2^60, without a branch. `low` and
/// `addend` are below 2^60, and `high` is below 2^42.
fn residue(low: u64, high: u64, addend: u64, prime: u64) -> u64 {
    let excess = (1 << 60) - prime;
    let sum = low.wrapping_add(high.wrapping_mul(excess)).wrapping_add(addend);
    let folded = (sum & ((1 << 60) - 1)).wrapping_add((sum >> 60).wrapping_mul(excess));
    let reduced = folded.wrapping_sub(prime);
    reduced.wrapping_add(prime & (reduced as i64 >> 63) as u64)
}
