//! CSI-FiSh signatures (Beullens, Kleinjung and Vercauteren, 2019). Signing is constant-time.
//!
//! A public key is 32 curves. With their twists they give 64 challenges, so 22 rounds give 132
//! bits. Making a public key takes 32 actions by keys; signing and verifying each take 22 actions
//! by elements.
//!
//! ```
//! use velu_core::csi_fish::SigningKey;
//! # let mut cx = velu_core::Context::from_seed(&[7; 32].into());
//!
//! let secret = SigningKey::from_seed(cx.secret());
//! let public = secret.verifying_key(&mut cx);
//!
//! let signature = secret.sign(b"firmware 1.2", &mut cx);
//! public.verify_vartime(b"firmware 1.2", &signature, &mut cx)?;
//! # Ok::<(), velu_core::Error>(())
//! ```

use core::array;

use velu_asm::ct::{Public, declassify};

use crate::csidh::{Curve, Element, Halt, Pace, SecretKey};
use crate::hash::Xof;
use crate::secret::field;
use crate::{Context, Error, Secret};

const CURVES: usize = 32;
const ROUNDS: usize = 22;
const DIGEST_BYTES: usize = 32;

/// The length of a verifying key.
pub const KEY_BYTES: usize = CURVES * Curve::BYTES;
/// The length of a signature: a digest, and an element for each round.
pub const SIGNATURE_BYTES: usize = DIGEST_BYTES + ROUNDS * Element::BYTES;

/// A secret key.
#[derive(Clone, Debug)]
pub struct SigningKey(Secret<32>);

/// A public key.
#[derive(Clone, Debug)]
pub struct VerifyingKey([Curve; CURVES]);

/// The hash of the commitments and the message.
fn digest(commitments: &[Curve; ROUNDS], message: &[u8]) -> [u8; DIGEST_BYTES] {
    let xof = Xof::new("velu csi-fish challenge");
    let xof = commitments.iter().fold(xof, |xof, curve| xof.and(curve.as_bytes()));
    *xof.and(message).finish().expose()
}

/// Which of the public curves a round asks about, and whether it asks about its twist.
fn challenge(digest: &[u8], round: usize) -> (usize, bool) {
    let byte = usize::from(digest[round]);
    (byte % CURVES, byte & CURVES != 0)
}

impl SigningKey {
    /// The key that a seed stands for. Stored data depends on this map, so it never changes.
    pub fn from_seed(seed: Secret<32>) -> Self {
        Self(seed)
    }

    fn part(&self, index: usize) -> SecretKey {
        let seed = Xof::new("velu csi-fish key 1").and(self.0.expose()).and(&[index as u8]);
        SecretKey::from_seed(&seed.finish())
    }

    /// Computes the public key that goes with this one.
    pub fn verifying_key(&self, cx: &mut Context) -> VerifyingKey {
        Pace::surely(|pace| self.verifying_key_paced(pace, cx))
    }

    pub(crate) fn verifying_key_paced(
        &self,
        pace: &mut Pace,
        cx: &mut Context,
    ) -> Result<VerifyingKey, Halt> {
        let mut key = VerifyingKey([Curve::BASE; CURVES]);
        for (index, curve) in key.0.iter_mut().enumerate() {
            *curve = pace.act(&|| self.part(index).begin_action(&Curve::BASE), cx)?.0;
        }
        Ok(key)
    }

    /// Signs a message.
    pub fn sign(&self, message: &[u8], cx: &mut Context) -> [u8; SIGNATURE_BYTES] {
        Pace::surely(|pace| self.sign_paced(message, pace, cx))
    }

    #[inline(never)]
    pub(crate) fn sign_paced(
        &self,
        message: &[u8],
        pace: &mut Pace,
        cx: &mut Context,
    ) -> Result<[u8; SIGNATURE_BYTES], Halt> {
        // Answering two challenges with one commitment gives a key away, so a generator that
        // repeats itself is not trusted alone.
        let seed = Xof::new("velu csi-fish nonces").and(self.0.expose());
        let mut nonces = seed.and(pace.once(|| cx.secret::<32>())?.expose()).and(message).stream();
        let mut commitments = [Curve::BASE; ROUNDS];
        let mut responses = [Element::ZERO; ROUNDS];
        for (commitment, element) in commitments.iter_mut().zip(&mut responses) {
            *commitment = loop {
                *element = Element::from_bytes(nonces.take::<64>().expose());
                let (curve, found) = pace.act(&|| element.begin_action(&Curve::BASE), cx)?;
                if found.reveal(Public::RejectedDraw) {
                    break curve;
                }
            };
        }

        let mut signature = [0; SIGNATURE_BYTES];
        let (head, body) = signature.split_at_mut(DIGEST_BYTES);
        head.copy_from_slice(&digest(&commitments, message));
        declassify(head, Public::Wire);
        for (round, (response, bytes)) in
            responses.iter_mut().zip(body.as_chunks_mut().0).enumerate()
        {
            let answer = || {
                match challenge(head, round) {
                    (index, false) => *response -= &Element::from(&self.part(index)),
                    (index, true) => *response += &Element::from(&self.part(index)),
                }
                response.to_bytes()
            };
            *bytes = *pace.once(answer)?.expose();
        }
        Ok(signature)
    }
}

impl VerifyingKey {
    /// Checks a key from the wire.
    pub fn from_bytes(bytes: &[u8; KEY_BYTES]) -> Result<Self, Error> {
        Pace::at_once(|pace| Self::from_bytes_paced(bytes, pace))
    }

    pub(crate) fn from_bytes_paced(bytes: &[u8; KEY_BYTES], pace: &mut Pace) -> Result<Self, Halt> {
        let mut key = Self([Curve::BASE; CURVES]);
        for (curve, bytes) in key.0.iter_mut().zip(bytes.as_chunks().0) {
            *curve = pace.validate(bytes)?;
        }
        Ok(key)
    }

    /// The encoding.
    pub fn to_bytes(&self) -> [u8; KEY_BYTES] {
        array::from_fn(|i| self.0[i / Curve::BYTES].as_bytes()[i % Curve::BYTES])
    }

    /// Checks a signature. The time depends on it, but not on the key, the message or the verdict.
    pub fn verify_vartime(
        &self,
        message: &[u8],
        signature: &[u8; SIGNATURE_BYTES],
        cx: &mut Context,
    ) -> Result<(), Error> {
        let is_valid = Pace::surely(|pace| self.verify_paced_vartime(message, signature, pace, cx));
        is_valid.then_some(()).ok_or(Error::Signature)
    }

    #[inline(never)]
    pub(crate) fn verify_paced_vartime(
        &self,
        message: &[u8],
        signature: &[u8; SIGNATURE_BYTES],
        pace: &mut Pace,
        cx: &mut Context,
    ) -> Result<bool, Halt> {
        let (head, body) = signature.split_at(DIGEST_BYTES);
        let encoded = |round: usize| field::<{ Element::BYTES }>(body, round * Element::BYTES);
        let responses: [_; ROUNDS] = array::from_fn(|round| Element::from_bytes(encoded(round)));
        let mut commitments: [_; ROUNDS] = array::from_fn(|round| match challenge(head, round) {
            (index, false) => self.0[index].clone(),
            (index, true) => self.0[index].twist(),
        });
        if pace.is_sliced() {
            for (response, curve) in responses.iter().zip(&mut commitments) {
                *curve = pace.act_vartime(response, curve, cx)?;
            }
        } else {
            Element::act_each_vartime(&responses, &mut commitments, cx);
        }

        let canonical =
            (0..ROUNDS).all(|round| responses[round].to_bytes().expose() == encoded(round));
        Ok(digest(&commitments, message) == head && canonical)
    }
}

#[test]
fn only_the_signed_message_and_the_exact_signature_pass() {
    use num_bigint::BigUint;

    let cx = &mut Context::seeded(1);
    let key = SigningKey::from_seed(cx.secret());
    let encoded = key.verifying_key(cx).to_bytes();
    let (public, signature) = (VerifyingKey::from_bytes(&encoded).unwrap(), key.sign(b"yes", cx));
    assert_eq!(public.verify_vartime(b"yes", &signature, cx), Ok(()));
    assert_eq!(public.verify_vartime(b"no", &signature, cx), Err(Error::Signature));
    assert!([false, true].iter().all(|&t| (0..ROUNDS).any(|i| challenge(&signature, i).1 == t)));

    // The same element, plus the class number.
    let mut minus_one = Element::ZERO;
    minus_one -= &Element::from_bytes(&[1]);
    let (mut changed, last) = (signature, SIGNATURE_BYTES - Element::BYTES);
    let sum = BigUint::from_bytes_le(&signature[last..])
        + BigUint::from_bytes_le(minus_one.to_bytes().expose())
        + 1u8;
    changed[last..].copy_from_slice(&sum.to_bytes_le());
    assert_eq!(public.verify_vartime(b"yes", &changed, cx), Err(Error::Signature));

    let mut spoiled = encoded;
    spoiled[KEY_BYTES - 5] ^= 1;
    assert!(matches!(VerifyingKey::from_bytes(&spoiled), Err(Error::Curve(_))));
}
