//! CSIKE, a key encapsulation that rests on CSIDH alone. Everything is constant-time.
//!
//! Where the OPUS paper leaves it open, this is hashed ElGamal over the group action, with a
//! confirmation tag and re-encryption. A key takes one action, and each operation two.
//!
//! ```
//! use velu_core::csike::{DecapsulationKey, EncapsulationKey};
//! # let mut cx = velu_core::Context::from_seed(&[7; 32].into());
//!
//! let secret = DecapsulationKey::from_seed(&cx.secret(), &mut cx);
//! let public = EncapsulationKey::from_bytes(secret.encapsulation_key().as_bytes())?;
//!
//! let (ciphertext, sent) = public.encapsulate(&mut cx);
//! let received = secret.decapsulate(&ciphertext, &mut cx)?;
//! assert_eq!(sent.expose(), received.expose());
//! # Ok::<(), velu_core::Error>(())
//! ```

use velu_asm::ct::Mask;

use crate::csidh::{Curve, Halt, Pace, SecretKey};
use crate::hash::Xof;
use crate::secret::field;
use crate::{Context, Error, Secret};

/// The length of an encapsulation key.
pub const KEY_BYTES: usize = Curve::BYTES;
/// The length of a ciphertext: a curve, a padded message and a tag.
pub const CIPHERTEXT_BYTES: usize = Curve::BYTES + 32 + 32;

/// A public key.
#[derive(Clone, Debug)]
pub struct EncapsulationKey(Curve);

/// A secret key.
#[derive(Clone)]
pub struct DecapsulationKey {
    key: SecretKey,
    /// The seed of implicit rejection, which derives the secrets for false ciphertexts.
    rejection: Secret<32>,
    public: EncapsulationKey,
}

/// Everything that follows from the encapsulated message.
struct Coins {
    ephemeral: SecretKey,
    tag: Secret<32>,
    shared: Secret<32>,
}

fn pad(ephemeral: &Curve, joint: &Curve) -> Secret<32> {
    Xof::new("velu csike pad").and(ephemeral.as_bytes()).and(joint.as_bytes()).finish()
}

fn act(key: &SecretKey, curve: &Curve, pace: &mut Pace, cx: &mut Context) -> Result<Curve, Halt> {
    Ok(pace.act(&|| key.begin_action(curve), cx)?.0)
}

impl EncapsulationKey {
    /// Checks a key from the wire.
    pub fn from_bytes(bytes: &[u8; KEY_BYTES]) -> Result<Self, Error> {
        Pace::at_once(|pace| Self::from_bytes_paced(bytes, pace))
    }

    pub(crate) fn from_bytes_paced(bytes: &[u8; KEY_BYTES], pace: &mut Pace) -> Result<Self, Halt> {
        pace.validate(bytes).map(Self)
    }

    /// The encoding.
    pub fn as_bytes(&self) -> &[u8; KEY_BYTES] {
        self.0.as_bytes()
    }

    /// A ciphertext, and the fresh secret that it holds.
    pub fn encapsulate(&self, cx: &mut Context) -> ([u8; CIPHERTEXT_BYTES], Secret<32>) {
        Pace::surely(|pace| self.encapsulate_paced(pace, cx))
    }

    pub(crate) fn encapsulate_paced(
        &self,
        pace: &mut Pace,
        cx: &mut Context,
    ) -> Result<([u8; CIPHERTEXT_BYTES], Secret<32>), Halt> {
        let message = pace.once(|| cx.secret())?;
        let coins = self.coins(&message);
        let ephemeral = act(&coins.ephemeral, &Curve::BASE, pace, cx)?;
        let joint = act(&coins.ephemeral, &self.0, pace, cx)?;
        let padded = pad(&ephemeral, &joint).xor(message.expose());
        let parts = [&ephemeral.as_bytes()[..], padded.expose(), coins.tag.expose()];
        Ok((*Secret::concat(&parts).expose(), coins.shared))
    }

    fn coins(&self, message: &Secret<32>) -> Coins {
        let mut stream =
            Xof::new("velu csike coins").and(self.as_bytes()).and(message.expose()).stream();
        let ephemeral = SecretKey::from_seed(&stream.take());
        Coins { ephemeral, tag: stream.take(), shared: stream.take() }
    }
}

impl DecapsulationKey {
    /// The key that a seed stands for. Stored data depends on this map, so it never changes.
    pub fn from_seed(seed: &Secret<32>, cx: &mut Context) -> Self {
        Pace::surely(|pace| Self::from_seed_paced(seed, pace, cx))
    }

    pub(crate) fn from_seed_paced(
        seed: &Secret<32>,
        pace: &mut Pace,
        cx: &mut Context,
    ) -> Result<Self, Halt> {
        let mut stream = Xof::new("velu csike key 1").and(seed.expose()).stream();
        let key = SecretKey::from_seed(&stream.take());
        let public = EncapsulationKey(act(&key, &Curve::BASE, pace, cx)?);
        Ok(Self { public, rejection: stream.take(), key })
    }

    /// The public key that goes with this one.
    pub fn encapsulation_key(&self) -> &EncapsulationKey {
        &self.public
    }

    /// The secret in a ciphertext. An invalid curve, which anyone could see, is an error. Any
    /// other false ciphertext silently gives a secret that its sender does not know.
    pub fn decapsulate(
        &self,
        ciphertext: &[u8; CIPHERTEXT_BYTES],
        cx: &mut Context,
    ) -> Result<Secret<32>, Error> {
        Pace::at_once(|pace| self.decapsulate_paced(ciphertext, pace, cx))
    }

    pub(crate) fn decapsulate_paced(
        &self,
        ciphertext: &[u8; CIPHERTEXT_BYTES],
        pace: &mut Pace,
        cx: &mut Context,
    ) -> Result<Secret<32>, Halt> {
        let ephemeral = pace.validate(field(ciphertext, 0))?;
        let (padded, tag) = ciphertext[Curve::BYTES..].split_at(32);
        let joint = act(&self.key, &ephemeral, pace, cx)?;
        let mut coins = self.public.coins(&pad(&ephemeral, &joint).xor(padded));

        // With the same ephemeral curve, the padded message would be the same too.
        let again = act(&coins.ephemeral, &Curve::BASE, pace, cx)?;
        let genuine = Mask::equal_bytes(again.as_bytes(), ephemeral.as_bytes())
            & Mask::equal_bytes(coins.tag.expose(), tag);
        let rejected =
            Xof::new("velu csike rejection").and(self.rejection.expose()).and(ciphertext);
        (!genuine).copy(coins.shared.expose_mut(), rejected.finish::<32>().expose());
        Ok(coins.shared)
    }
}

#[test]
fn a_changed_ciphertext_gives_an_unrelated_secret() {
    let cx = &mut Context::seeded(1);
    let key = DecapsulationKey::from_seed(&cx.secret(), cx);
    let (ciphertext, shared) = key.public.encapsulate(cx);
    let changed = |start: usize, bytes: &[u8]| {
        let mut changed = ciphertext;
        changed[start..][..bytes.len()].copy_from_slice(bytes);
        changed
    };
    // Only re-encryption catches this one: its message and tag are right, under another curve.
    let message = pad(&Curve::BASE, &key.public.0).xor(&[0; 32]);
    let coins = key.public.coins(&message);
    let forged = *Secret::concat(&[&[0; 96], coins.tag.expose()]).expose();

    let mut seen = vec![*shared.expose(), *coins.shared.expose()];
    for false_one in [changed(0, &[0; 64]), changed(64, &[0; 4]), changed(124, &[0; 4]), forged] {
        let [first, second] = [(); 2].map(|()| *key.decapsulate(&false_one, cx).unwrap().expose());
        assert!(first == second && !seen.contains(&first));
        seen.push(first);
    }
    assert!(matches!(key.decapsulate(&changed(0, &[0; 4]), cx), Err(Error::Curve(_))));
    assert_eq!(key.decapsulate(&ciphertext, cx).unwrap().expose(), shared.expose());
}
