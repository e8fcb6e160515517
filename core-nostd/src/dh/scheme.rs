//! The four schemes. Each is a table of functions, so firmware links only those that it names.

use core::fmt;
use core::str::FromStr;

use velu_asm::ct::{Mask, Public, declassify};

use crate::csidh::{Curve, SecretKey};
use crate::hash::Xof;
use crate::secret::field;
use crate::{Context, Error, KeyFault, Secret, chs, x25519};

/// A kind of Diffie-Hellman.
#[derive(Clone, Copy)]
pub struct Scheme(&'static Table);

struct Table {
    code: u8,
    name: &'static str,
    public_key_bytes: usize,
    public_key: fn(&Secret<32>, &mut [u8], &mut Context),
    agree: fn(&Inputs, &mut Context) -> Result<Secret<32>, Error>,
}

/// What one party brings to an agreement. Both public keys have the scheme's length.
pub(super) struct Inputs<'a> {
    pub scheme: Scheme,
    pub seed: &'a Secret<32>,
    pub own: &'a [u8],
    pub peer: &'a [u8],
}

impl Scheme {
    /// X25519 as in RFC 7748, with keys of 32 bytes. It is not post-quantum.
    pub const X25519: Self = Self(&Table {
        code: 1,
        name: "x25519",
        public_key_bytes: 32,
        public_key: |seed, key, _| key.copy_from_slice(&x25519::public_key(seed)),
        agree: |inputs, _| checked_x25519(inputs.seed, field(inputs.peer, 0)),
    });

    /// The Costello-Hisil-Smith curve, with keys of 32 bytes. It is quicker, and not post-quantum.
    pub const CHS: Self = Self(&Table {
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
    });

    /// CSIDH-512, with keys of 64 bytes.
    pub const CSIDH: Self = Self(&Table {
        code: 3,
        name: "csidh",
        public_key_bytes: Curve::BYTES,
        public_key: |seed, key, cx| key.copy_from_slice(act(seed, &Curve::BASE, cx).as_bytes()),
        agree: |inputs, cx| {
            Ok(inputs.bind(&[act(inputs.seed, &checked_curve(inputs.peer)?, cx).as_bytes()]))
        },
    });

    /// CSIDH-512 and X25519, with keys of 96 bytes. It holds for as long as either does.
    pub const HYBRID: Self = Self(&Table {
        code: 4,
        name: "hybrid",
        public_key_bytes: Curve::BYTES + 32,
        public_key: |seed, key, cx| {
            let ([isogeny, scalar], (curve, point)) = (split(seed), key.split_at_mut(Curve::BYTES));
            curve.copy_from_slice(act(&isogeny, &Curve::BASE, cx).as_bytes());
            point.copy_from_slice(&x25519::public_key(&scalar));
        },
        agree: |inputs, cx| {
            let [isogeny, scalar] = split(inputs.seed);
            let point = checked_x25519(&scalar, field(inputs.peer, Curve::BYTES))?;
            let curve = act(&isogeny, &checked_curve(inputs.peer)?, cx);
            Ok(inputs.bind(&[curve.as_bytes(), point.expose()]))
        },
    });

    pub(crate) const ALL: [Self; 4] = [Self::X25519, Self::CHS, Self::CSIDH, Self::HYBRID];

    /// The length of its public keys.
    pub fn public_key_bytes(self) -> usize {
        self.0.public_key_bytes
    }

    /// Its byte in key files and commands.
    pub(crate) fn code(self) -> u8 {
        self.0.code
    }

    pub(crate) fn from_code(code: u8) -> Result<Self, Error> {
        Self::find(|table| table.code == code)
    }

    fn find(wanted: impl Fn(&Table) -> bool) -> Result<Self, Error> {
        Self::ALL.into_iter().find(|scheme| wanted(scheme.0)).ok_or(Error::Unsupported("scheme"))
    }

    /// Writes the public key of a seed to `key`, which has the scheme's length.
    pub(super) fn write_public_key(self, seed: &Secret<32>, key: &mut [u8], cx: &mut Context) {
        (self.0.public_key)(seed, key, cx);
        declassify(key, Public::Wire);
    }
}

impl Inputs<'_> {
    /// Checks the peer's key, and finds the shared secret.
    pub fn agree(&self, cx: &mut Context) -> Result<Secret<32>, Error> {
        (self.scheme.0.agree)(self, cx)
    }

    /// Hashes the raw secrets with the scheme and both public keys, the lesser first.
    fn bind(&self, secrets: &[&[u8]]) -> Secret<32> {
        let keys = Xof::new("velu dh secret 1").and(&[self.scheme.0.code]);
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

/// Validates the curve that a peer's key starts with. The base curve is refused too: with it, the
/// result would be this party's own public key.
fn checked_curve(peer: &[u8]) -> Result<Curve, Error> {
    let curve = field(peer, 0);
    if curve == Curve::BASE.as_bytes() {
        return Err(KeyFault::SmallOrder.into());
    }
    Ok(Curve::validate(curve)?)
}

fn act(seed: &Secret<32>, curve: &Curve, cx: &mut Context) -> Curve {
    SecretKey::from_seed(seed).act(curve, cx)
}

/// The hybrid's seeds for CSIDH and for X25519.
fn split(seed: &Secret<32>) -> [Secret<32>; 2] {
    let mut stream = Xof::new("velu dh hybrid key 1").and(seed.expose()).stream();
    [stream.take(), stream.take()]
}

impl PartialEq for Scheme {
    fn eq(&self, other: &Self) -> bool {
        self.code() == other.code()
    }
}

impl Eq for Scheme {}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name)
    }
}

impl fmt::Debug for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name)
    }
}

/// Parses `x25519`, `chs`, `csidh` or `hybrid`.
impl FromStr for Scheme {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::find(|table| table.name == name)
    }
}
