//! The X-Wing KEM: ML-KEM-768 and X25519 (draft-connolly-cfrg-xwing-kem).

use crate::hash::Xof;
use crate::lattice::ml_kem_768::{
    CIPHERTEXT_BYTES as LATTICE_CIPHERTEXT, KEM, KEY_BYTES as LATTICE_KEY,
};
use crate::sponge::sha3_256;
use crate::x25519::{self, x25519};
use crate::{Context, Error, Secret};

/// The length of a public key.
pub const PUBLIC_KEY_BYTES: usize = LATTICE_KEY + 32;
/// The length of a ciphertext.
pub const CIPHERTEXT_BYTES: usize = LATTICE_CIPHERTEXT + 32;

/// ML-KEM's public key, and then X25519's.
pub type PublicKey = [u8; PUBLIC_KEY_BYTES];
/// ML-KEM's ciphertext, and then an ephemeral X25519 key.
pub type Ciphertext = [u8; CIPHERTEXT_BYTES];

/// The ML-KEM part of a key or ciphertext, and its X25519 point.
fn split<const N: usize>(bytes: &[u8]) -> (&[u8; N], &[u8; 32]) {
    bytes.first_chunk().zip(bytes.last_chunk()).expect("the callers' arrays hold both parts")
}

#[inline(never)]
fn combine(
    lattice: &Secret<32>,
    curve: &Secret<32>,
    ephemeral: &[u8; 32],
    recipient: &[u8; 32],
) -> Secret<32> {
    sha3_256(&[lattice.expose(), curve.expose(), ephemeral, recipient, br"\.//^\"]).into()
}

/// A secret key, as its seed.
///
/// ML-KEM's key generation takes time that depends on its matrix seed, which is part of the
/// public key, and on nothing else.
#[derive(Clone)]
pub struct SecretKey(pub Secret<32>);

impl SecretKey {
    #[inline(never)]
    fn expand(&self) -> (Secret<64>, Secret<32>) {
        let mut stream = Xof::new("").and(self.0.expose()).stream();
        (stream.take(), stream.take())
    }

    /// Expands the seed and computes its public key.
    #[inline(never)]
    pub fn public_key(&self) -> PublicKey {
        let (seed, scalar) = self.expand();
        let mut key = [0; _];
        KEM.public_key(&seed, &mut key[..LATTICE_KEY]);
        key[LATTICE_KEY..].copy_from_slice(&x25519::public_key(&scalar));
        key
    }

    /// The shared secret. A spoiled ciphertext gives an unrelated one, never an error.
    #[inline(never)]
    pub fn decapsulate(&self, ciphertext: &Ciphertext) -> Secret<32> {
        let (seed, scalar) = self.expand();
        let (lattice, ephemeral) = split::<LATTICE_CIPHERTEXT>(ciphertext);
        let shared = KEM.decapsulate(&seed, lattice);
        combine(&shared, &x25519(&scalar, ephemeral), ephemeral, &x25519::public_key(&scalar))
    }
}

/// Checks that a key is canonical.
pub fn check(key: &PublicKey) -> Result<(), Error> {
    KEM.check(&key[..LATTICE_KEY])
}

/// A ciphertext for a key, and the secret that it carries.
pub fn encapsulate(key: &PublicKey, cx: &mut Context) -> Result<(Ciphertext, Secret<32>), Error> {
    encapsulate_with(key, &cx.secret())
}

/// The same from given randomness: ML-KEM's, and then the ephemeral scalar.
#[inline(never)]
pub fn encapsulate_with(
    key: &PublicKey,
    randomness: &Secret<64>,
) -> Result<(Ciphertext, Secret<32>), Error> {
    let ((m, scalar), (lattice, recipient)) =
        (split(randomness.expose()), split::<LATTICE_KEY>(key));
    let mut ciphertext = [0; _];
    let shared = KEM.encapsulate(lattice, m, &mut ciphertext[..LATTICE_CIPHERTEXT])?;
    let scalar = Secret::from(*scalar);
    let ephemeral = x25519::public_key(&scalar);
    let shared = combine(&shared, &x25519(&scalar, recipient), &ephemeral, recipient);
    ciphertext[LATTICE_CIPHERTEXT..].copy_from_slice(&ephemeral);
    Ok((ciphertext, shared))
}

#[cfg(test)]
mod tests {
    use x_wing::{Decapsulate as _, Decapsulator, KeyExport as _};

    use super::*;

    #[test]
    fn agrees_with_the_x_wing_crate() {
        let mut cx = Context::seeded(1);
        for _ in 0..8 {
            let ours = SecretKey(cx.secret());
            let theirs = x_wing::DecapsulationKey::from(*ours.0.expose());
            assert_eq!(ours.public_key()[..], theirs.encapsulation_key().to_bytes()[..]);

            let (ciphertext, shared) = encapsulate(&ours.public_key(), &mut cx).unwrap();
            assert_eq!(shared.expose()[..], theirs.decapsulate(&ciphertext.into())[..]);

            let (ciphertext, shared) =
                theirs.encapsulation_key().encapsulate_deterministic(&cx.nonce().into());
            assert_eq!(ours.decapsulate(&ciphertext.into()).expose()[..], shared[..]);
        }
    }
}
