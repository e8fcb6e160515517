//! OQUAKE (section 6 of the draft): an ML-KEM key, made uniform, under two Feistel rounds of the
//! password. Its first message is s ‖ T ‖ ρ, and its response is ct ‖ h.

use super::configuration::{Configuration, MAX_RANK};
use super::kdf::{Agreed, Extract, expand, expand_into};
use crate::lattice::kemeleon::{self, ENCODED_BYTES, PACKED_BYTES};
use crate::{Context, Error, Secret};

/// Room for the uniform part ut of any key, and so for any ML-KEM key too.
type Buffer = Secret<{ MAX_RANK * ENCODED_BYTES + 4 }>;

/// The length of the first message.
pub const fn init_bytes<C: Configuration>() -> usize {
    64 + C::RANK * ENCODED_BYTES + 32
}

/// The length of the response.
pub const fn response_bytes<C: Configuration>() -> usize {
    C::CIPHERTEXT_BYTES + 32
}

/// What `Init` draws.
pub struct Randomness {
    /// ML-KEM's d and z.
    pub seed: Secret<64>,
    /// Kemeleon's m for each polynomial, little-endian.
    pub multiples: [Secret<40>; MAX_RANK],
    /// The Feistel network's r.
    pub r: Secret<64>,
}

impl Randomness {
    /// Draws all of it.
    pub fn new(cx: &mut Context) -> Self {
        let multiples = core::array::from_fn(|_| kemeleon::random_multiple(cx));
        Self { multiples, seed: cx.secret(), r: cx.secret() }
    }
}

/// The effective password, and the functions that it keys.
struct Password<'a> {
    dst: &'a [u8; 32],
    effective: Secret<32>,
}

impl<'a> Password<'a> {
    /// The public context is CPace's transcript hash, and the secret one its key.
    fn new(dst: &'a [u8; 32], prs: &[u8], cpace: &Agreed<64>) -> Self {
        let contexts = [&cpace.th[..], cpace.key.expose()];
        let prk = Extract::new(prs, dst, "OQUAKE-context").fields(&contexts).finish();
        Self { dst, effective: expand(&prk, dst, "effective_PRS") }
    }

    fn extract(&self, parts: &[&[u8]]) -> Extract {
        Extract::new(self.effective.expose(), self.dst, "OQUAKE").and(parts)
    }

    /// Writes T from ut, or ut from T.
    fn pad_vector(&self, rho: &[u8], r: &Secret<64>, from: &[u8], to: &mut [u8]) {
        expand_into(&self.extract(&[rho, r.expose()]).finish(), self.dst, "T_pad", to);
        to.iter_mut().zip(from).for_each(|(pad, byte)| *pad ^= byte);
    }

    /// s from r, or r from s.
    fn pad_seed(&self, rho: &[u8], t: &[u8], from: &[u8]) -> Secret<64> {
        expand(&self.extract(&[rho, t]).finish(), self.dst, "s_pad").xor(from)
    }
}

/// The hashes that end in the keys, as far as the first message takes them.
struct Hashes {
    keys: Extract,
    transcript: Extract,
}

impl Hashes {
    fn new(password: &Password, cpace: &Agreed<64>, [s, t, rho]: [&[u8]; 3], ut: &[u8]) -> Self {
        Self {
            keys: password.extract(&[s, t, rho, ut, rho]),
            transcript: Extract::transcript(password.dst, "OQUAKE").fields(&[&cpace.th, s, t, rho]),
        }
    }

    /// The tag h, and what is agreed if that is the tag which was sent.
    fn finish(self, dst: &[u8; 32], ciphertext: &[u8], k: &Secret<32>) -> (Secret<32>, Agreed) {
        let prk = self.keys.and(&[ciphertext, k.expose()]).finish();
        let h = expand(&prk, dst, "confirm");
        let th = *self.transcript.fields(&[ciphertext, h.expose()]).finish().expose();
        (h, Agreed { key: expand(&prk, dst, "key"), th })
    }
}

/// The party that sends the key, between `Init` and `Finish`. In CPaceOQUAKE that is the server.
pub struct Initiator {
    seed: Secret<64>,
    hashes: Hashes,
}

impl Initiator {
    /// `Init`, which writes the first message.
    #[inline(never)]
    pub fn new<C: Configuration>(
        prs: &[u8],
        cpace: &Agreed<64>,
        randomness: &Randomness,
        init: &mut [u8],
    ) -> Self {
        let (s, rest) = init.split_at_mut(64);
        let (t, rho) = rest.split_at_mut(C::RANK * ENCODED_BYTES);
        let (mut key, mut ut) = (Buffer::zero(), Buffer::zero());
        let key = &mut key.expose_mut()[..C::RANK * PACKED_BYTES + 32];
        let ut = &mut ut.expose_mut()[..t.len()];
        C::public_key(&randomness.seed, key);
        let (polynomials, seed) = key.as_chunks();
        rho.copy_from_slice(seed);
        for (i, encoded) in ut.as_chunks_mut().0.iter_mut().enumerate() {
            kemeleon::encode(&polynomials[i], &randomness.multiples[i], encoded);
        }

        let password = Password::new(&C::DST, prs, cpace);
        password.pad_vector(rho, &randomness.r, ut, t);
        s.copy_from_slice(password.pad_seed(rho, t, randomness.r.expose()).expose());
        Self {
            seed: randomness.seed.clone(),
            hashes: Hashes::new(&password, cpace, [s, t, rho], ut),
        }
    }

    /// `Finish`. Where the draft goes on with a random key, this is [`Error::Denied`].
    #[inline(never)]
    pub fn finish<C: Configuration>(self, response: &[u8]) -> Result<Agreed, Error> {
        let (ciphertext, h) = response.split_at(C::CIPHERTEXT_BYTES);
        let k = C::decapsulate(&self.seed, ciphertext);
        let (expected, agreed) = self.hashes.finish(&C::DST, ciphertext, &k);
        expected.check_tag(h).map(|()| agreed)
    }
}

/// `Respond`, which writes the response. Every first message hides some key under every password,
/// so the error is never met.
#[inline(never)]
pub fn respond<C: Configuration>(
    prs: &[u8],
    cpace: &Agreed<64>,
    init: &[u8],
    m: &Secret<32>,
    response: &mut [u8],
) -> Result<Agreed, Error> {
    let (s, rest) = init.split_at(64);
    let (t, rho) = rest.split_at(C::RANK * ENCODED_BYTES);
    let (mut key, mut ut) = (Buffer::zero(), Buffer::zero());
    let key = &mut key.expose_mut()[..C::RANK * PACKED_BYTES + 32];
    let ut = &mut ut.expose_mut()[..t.len()];

    let password = Password::new(&C::DST, prs, cpace);
    password.pad_vector(rho, &password.pad_seed(rho, t, s), t, ut);
    let (polynomials, seed) = key.as_chunks_mut();
    seed.copy_from_slice(rho);
    for (polynomial, encoded) in polynomials.iter_mut().zip(ut.as_chunks().0) {
        kemeleon::decode(encoded, polynomial);
    }

    let (ciphertext, tag) = response.split_at_mut(C::CIPHERTEXT_BYTES);
    let k = C::encapsulate(key, m, ciphertext)?;
    let (h, agreed) =
        Hashes::new(&password, cpace, [s, t, rho], ut).finish(&C::DST, ciphertext, &k);
    tag.copy_from_slice(h.expose());
    Ok(agreed)
}
