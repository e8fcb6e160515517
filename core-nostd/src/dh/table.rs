//! What each scheme computes. It is a table of functions, so firmware links only those that it names.

use velu_asm::Array;
use velu_asm::ct::{Mask, Public, declassify};

use crate::csidh::validation::Validation;
use crate::csidh::{Bytes, Key, Parameters, Supersingular};
use crate::hash::Xof;
use crate::secret::field;
use crate::{Context, Error, KeyFault, Secret, chs, x25519};

pub(crate) struct Table {
    /// Its byte in key files and commands.
    pub code: u8,
    pub name: &'static str,
    pub public_key_bytes: usize,
    public_key: fn(&Secret<32>, &mut [u8], &mut Context),
    agree: fn(&Inputs, &mut Context) -> Result<Secret<32>, Error>,
}

/// What one party brings to an agreement. Both public keys have the scheme's length.
pub(super) struct Inputs<'a> {
    pub scheme: &'static Table,
    pub seed: &'a Secret<32>,
    pub own: &'a [u8],
    pub peer: &'a [u8],
}

impl Table {
    pub(super) const X25519: Self = Self {
        code: 1,
        name: "x25519",
        public_key_bytes: 32,
        public_key: |seed, key, _| key.copy_from_slice(&x25519::public_key(seed)),
        agree: |inputs, _| checked_x25519(inputs.seed, field(inputs.peer, 0)),
    };

    pub(super) const CHS: Self = Self {
        code: 2,
        name: "chs",
        public_key_bytes: 32,
        public_key: |seed, key, _| {
            let x = chs::diffie_hellman(seed, &chs::BASE_POINT);
            key.copy_from_slice(x.expect("the base point has order N").expose());
        },
        agree: |inputs, _| {
            Ok(inputs.bind(&[chs::diffie_hellman(inputs.seed, field(inputs.peer, 0))?.expose()]))
        },
    };

    pub(super) const fn csidh<P: Parameters>(code: u8, name: &'static str) -> Self {
        Self {
            code,
            name,
            public_key_bytes: Bytes::<P>::LEN,
            public_key: public_curve::<P>,
            agree: |inputs, cx| {
                let curve = shared_curve::<P>(inputs.seed, inputs.peer, cx)?;
                Ok(inputs.bind(&[curve.coefficient().as_ref()]))
            },
        }
    }

    /// Its public key is CSIDH's and then X25519's.
    pub(super) const fn hybrid<P: Parameters>(code: u8, name: &'static str) -> Self {
        Self {
            code,
            name,
            public_key_bytes: Bytes::<P>::LEN + 32,
            public_key: |seed, key, cx| {
                let [isogeny, scalar] = split::<P>(seed);
                let (curve, point) = key.split_at_mut(Bytes::<P>::LEN);
                public_curve::<P>(&isogeny, curve, cx);
                point.copy_from_slice(&x25519::public_key(&scalar));
            },
            agree: |inputs, cx| {
                let [isogeny, scalar] = split::<P>(inputs.seed);
                let (curve, point) = inputs.peer.split_at(Bytes::<P>::LEN);
                let point = checked_x25519(&scalar, field(point, 0))?;
                let curve = shared_curve::<P>(&isogeny, curve, cx)?;
                Ok(inputs.bind(&[curve.coefficient().as_ref(), point.expose()]))
            },
        }
    }

    /// Writes the public key of a seed to `key`, which has the scheme's length.
    pub(super) fn write_public_key(&self, seed: &Secret<32>, key: &mut [u8], cx: &mut Context) {
        (self.public_key)(seed, key, cx);
        declassify(key, Public::Wire);
    }
}

impl Inputs<'_> {
    /// Checks the peer's key, and finds the shared secret.
    pub fn agree(&self, cx: &mut Context) -> Result<Secret<32>, Error> {
        (self.scheme.agree)(self, cx)
    }

    /// Hashes the raw secrets with the scheme and both public keys, the lesser first.
    fn bind(&self, secrets: &[&[u8]]) -> Secret<32> {
        let keys = Xof::new("velu dh secret 1").and(&[self.scheme.code]);
        let keys = keys.and(self.own.min(self.peer)).and(self.own.max(self.peer));
        secrets.iter().fold(keys, |xof, secret| xof.and(secret)).finish()
    }
}

/// X25519 that refuses a point of small order. The result is zero for every scalar or for none, so
/// the verdict shows nothing of the scalar.
fn checked_x25519(scalar: &Secret<32>, u: &[u8; 32]) -> Result<Secret<32>, Error> {
    let shared = x25519::x25519(scalar, u);
    let small = Mask::equal_bytes(shared.expose(), &[0; 32]).reveal(Public::Wire);
    if small { Err(KeyFault::SmallOrder.into()) } else { Ok(shared) }
}

fn public_curve<P: Parameters>(seed: &Secret<32>, key: &mut [u8], cx: &mut Context) {
    key.copy_from_slice(Key::<P>::from_seed(seed).act(&P::Curve::BASE, cx).coefficient().as_ref());
}

/// Validates a peer's curve, and acts on it. The base curve is refused too: with it, the result would
/// be this party's own public key.
fn shared_curve<P: Parameters>(
    seed: &Secret<32>,
    peer: &[u8],
    cx: &mut Context,
) -> Result<P::Curve, Error> {
    if peer.iter().all(|&byte| byte == 0) {
        return Err(KeyFault::SmallOrder.into());
    }
    let peer = Array::from_slice(peer).ok_or(KeyFault::Length)?;
    let curve = Validation::<P>::new(peer).finish_with_progress(cx)?;
    Ok(Key::<P>::from_seed(seed).act(&curve, cx))
}

/// A hybrid's seeds for CSIDH and for X25519. A larger size adds its code, so that one seed's
/// hybrids have different X25519 keys.
fn split<P: Parameters>(seed: &Secret<32>) -> [Secret<32>; 2] {
    let size: &[u8] = if P::CODE == 1 { &[] } else { &[P::CODE] };
    let mut stream = Xof::new("velu dh hybrid key 1").and(seed.expose()).and(size).stream();
    [stream.take(), stream.take()]
}
